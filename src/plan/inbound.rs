//! Finds what leads into a stretch of the game's code: one scan of the bytes for candidates, each of which is
//! confirmed by decoding around it only if it would matter.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::fmt;
use std::ops::Range;

use iced_x86::{Instruction, Mnemonic, OpKind};
use memchr::{memchr3_iter, memmem};

use crate::Va;
use crate::pe::Image;
use crate::x86::decode::{self, Approach, FUNCTION_REACH};

/// How far a short branch can be from its target.
const SHORT_REACH: u32 = 130;
/// How far from a site a detour may come to lie, once short branches to it have been given detours too.
const SURROUNDINGS: u32 = 4 * SHORT_REACH;
/// The scan tells wanted addresses from others in granules of this many bytes.
const GRANULE: u32 = 64;
const MAX_TABLE_ENTRIES: u32 = 4096;

/// A way into the game's code.
#[derive(Clone, Copy)]
pub struct Entry {
    /// Where the branch or the pointer is.
    pub from: Va,
    pub to: Va,
    pub via: Via,
}

#[derive(Clone, Copy)]
pub enum Via {
    /// A direct branch. Only one that is `sure` may be changed.
    Branch {
        instruction: Instruction,
        sure: bool,
    },
    JumpTable,
    Pointer,
    /// The entry point, an export, or a place in one of the lists that Windows checks pointers against.
    Loader,
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.via {
            Via::Branch { instruction, .. } => write!(f, "the branch `{}`", decode::describe(instruction))?,
            Via::JumpTable => f.write_str("the jump table entry")?,
            Via::Pointer => f.write_str("the pointer")?,
            Via::Loader => f.write_str("the loader's table")?,
        }
        write!(f, " at {} leads to {}", self.from, self.to)
    }
}

/// The bytes that look like ways into the code near some sites.
pub struct Inbound<'a> {
    image: &'a Image,
    /// The target and address of what may be a `rel32` branch, ascending.
    branches: Vec<(Va, Va)>,
    /// The value and address of what may be a pointer, ascending.
    pointers: Vec<(Va, Va)>,
    /// The target and address of each entry in the loader's tables, ascending.
    listed: Vec<(Va, Va)>,
    /// The tables that `jmp [table + register*4]` instructions name.
    tables: OnceCell<HashSet<Va>>,
}

impl<'a> Inbound<'a> {
    pub fn scan(image: &'a Image, sites: impl Iterator<Item = Range<Va>>) -> Inbound<'a> {
        let mut inbound =
            Inbound { image, branches: Vec::new(), pointers: Vec::new(), listed: Vec::new(), tables: OnceCell::new() };
        let sites: Vec<_> = sites.filter(|site| decode::is_code(image, site.start)).collect();
        let Some(last) = sites.iter().map(|site| site.end.0).max() else { return inbound };
        let low = sites[0].start.0.saturating_sub(SURROUNDINGS);
        let granule = |address: u32| (address.wrapping_sub(low) / GRANULE) as usize;
        // All other addresses share one granule past the end, which spares the scan a branch that it cannot predict.
        let far = granule(last.saturating_add(SURROUNDINGS)) + 1;
        let mut near_a_site = vec![false; far + 1];
        for site in sites {
            let (from, to) = (site.start.0.saturating_sub(SURROUNDINGS), site.end.0.saturating_add(SURROUNDINGS));
            near_a_site[granule(from)..=granule(to)].fill(true);
        }
        let wanted = |address: u32| near_a_site[granule(address).min(far)];

        (inbound.branches, inbound.pointers) = rayon::join(|| long_branches(image, wanted), || pointers(image, wanted));
        inbound.listed = image.listed_entry_points().filter(|(_, to)| wanted(to.0)).map(|(at, to)| (to, at)).collect();
        inbound.listed.sort_unstable();
        inbound
    }

    /// Whether a long branch, the loader, a relocated pointer or an immediate names `address`. Chance hardly ever does.
    pub fn vouches_for(&self, address: Va) -> bool {
        let range = address..address + 1;
        let is_real = |slot| !self.image.relocations().is_empty() || self.immediate_holder(slot).is_some();
        !aimed_at(&self.branches, &range).is_empty()
            || !aimed_at(&self.listed, &range).is_empty()
            || aimed_at(&self.pointers, &range).iter().any(|&(_, slot)| is_real(slot))
    }

    /// The instruction whose 32-bit immediate lies at `slot`.
    fn immediate_holder(&self, slot: Va) -> Option<Instruction> {
        let holder = *decode::is_code(self.image, slot).then(|| Approach::to(self.image, slot))?.straddler()?;
        let has_immediate = holder.op_kinds().any(|kind| kind == OpKind::Immediate32);
        (has_immediate && decode::extent(&holder).end == slot + 4).then_some(holder)
    }

    /// The ways into `range`, in which the game's instructions start at `starts`.
    pub fn entries(&self, range: Range<Va>, starts: &[Va]) -> Vec<Entry> {
        if range.is_empty() {
            return Vec::new();
        }
        let is_start = |address: &Va| starts.binary_search(address).is_ok();
        let branches = aimed_at(&self.branches, &range).iter().copied().chain(self.short_branches(range.clone()));
        let branches = branches.filter_map(|(to, from)| {
            let known = if range.contains(&from) { Some(is_start(&from)) } else { None };
            Some(Entry { from, to, via: self.confirm_branch(from, known, is_start(&to))? })
        });
        let pointers = aimed_at(&self.pointers, &range).iter().filter(|(to, _)| is_start(to));
        let pointers =
            pointers.filter_map(|&(to, from)| Some(Entry { from, to, via: self.confirm_pointer(from, to)? }));
        let listed = aimed_at(&self.listed, &range).iter().filter(|(to, _)| is_start(to));
        branches.chain(pointers).chain(listed.map(|&(to, from)| Entry { from, to, via: Via::Loader })).collect()
    }

    /// An instruction that reads or writes `range` as data, as code that modifies itself does.
    pub fn access_to(&self, range: &Range<Va>) -> Option<Instruction> {
        let in_code = aimed_at(&self.pointers, range).iter().filter(|(_, slot)| decode::is_code(self.image, *slot));
        in_code.copied().find_map(|(address, slot)| {
            let approach = Approach::to(self.image, slot);
            let accesses =
                |it: &Instruction| it.mnemonic() != Mnemonic::Lea && decode::absolute_operand(it) == Some(address);
            approach.straddler().copied().filter(|it| accesses(it) && approach.is_sure_of(Va(it.ip32())))
        })
    }

    /// The addresses, from `start` on, of bytes that look like a jump to it.
    pub fn jumps_back_to(&self, start: Va) -> impl Iterator<Item = Va> {
        let range = start..start + 1;
        let candidates = aimed_at(&self.branches, &range).iter().copied().chain(self.short_branches(range));
        candidates.map(|(_, from)| from).filter(move |&from| {
            (start..start + FUNCTION_REACH).contains(&from) && !self.image.bytes_from(from).starts_with(&[0xE8])
        })
    }

    fn short_branches(&self, range: Range<Va>) -> impl Iterator<Item = (Va, Va)> {
        let section_start = self.image.section_at(range.start).map_or(range.start, |section| section.range.start);
        let start = Va(range.start.0.saturating_sub(SHORT_REACH)).max(section_start);
        let pairs = self.image.bytes_from(start).windows(2).take((range.end - start + SHORT_REACH) as usize);
        (start.0..).zip(pairs).filter_map(move |(at, pair)| {
            let target = Va(at.wrapping_add_signed(2 + i32::from(pair[1].cast_signed())));
            (matches!(pair[0], 0x70..=0x7F | 0xE0..=0xE3 | 0xEB) && range.contains(&target)).then_some((target, Va(at)))
        })
    }

    fn confirm_branch(&self, from: Va, known_start: Option<bool>, aims_at_a_start: bool) -> Option<Via> {
        let instruction = decode::at(self.image, from)?;
        if let Some(is_start) = known_start {
            return is_start.then_some(Via::Branch { instruction, sure: true });
        }
        if decode::is_in_jump_table(self.image, from) {
            return None;
        }
        let approach = Approach::to(self.image, from);
        // With a prefix, such as a branch hint, the instruction starts a byte earlier.
        let prefixed = approach.straddler().filter(|it| decode::extent(it).end == decode::extent(&instruction).end);
        if let Some(&whole) = prefixed.filter(|it| decode::branch_target(it) == decode::branch_target(&instruction)) {
            return Some(Via::Branch { instruction: whole, sure: false });
        }
        match approach.starts_instruction() {
            Some(is_start) => is_start.then_some(Via::Branch { instruction, sure: true }),
            None => aims_at_a_start.then_some(Via::Branch { instruction, sure: false }),
        }
    }

    fn confirm_pointer(&self, slot: Va, value: Va) -> Option<Via> {
        let image = self.image;
        let code_near = |at: Va| {
            decode::pointer_at(image, at)
                .filter(|to| to.0.abs_diff(value.0) < FUNCTION_REACH && decode::is_code(image, *to))
        };
        let earlier = (0..MAX_TABLE_ENTRIES).map(|index| Va(slot.0.wrapping_sub(4 * index)));
        let mut table_starts = earlier.take_while(|&at| code_near(at).is_some());
        if table_starts.clone().any(|at| self.tables().contains(&at)) {
            return Some(Via::JumpTable);
        }
        let is_operand =
            || self.immediate_holder(slot).is_some_and(|it| matches!(it.mnemonic(), Mnemonic::Push | Mnemonic::Mov));
        let has_a_like_neighbour = || {
            let neighbours = [Va(slot.0.wrapping_sub(4)), slot + 4].into_iter().filter_map(code_near);
            slot.0.is_multiple_of(4)
                && neighbours.into_iter().any(|to| Approach::to(image, to).starts_instruction() == Some(true))
        };
        // Colours and coordinates look like addresses too. So one in the midst of code must be in a table that is used.
        let may_start_a_function = || {
            let before = Approach::to(image, value).instructions;
            before.last().is_none_or(|last| decode::ends_flow(last) || decode::is_filler(last) || last.is_call_near())
        };
        let is_named = |table: Va| self.code().any(|code| memmem::find(code, &table.0.to_le_bytes()).is_some());
        let is_real = !image.relocations().is_empty()
            || is_operand()
            || has_a_like_neighbour() && (may_start_a_function() || table_starts.any(is_named));
        is_real.then_some(Via::Pointer)
    }

    fn code(&self) -> impl Iterator<Item = &[u8]> {
        let sections = self.image.sections().iter().filter(|section| section.executable);
        sections.map(|section| self.image.bytes_from(section.range.start))
    }

    fn tables(&self) -> &HashSet<Va> {
        self.tables.get_or_init(|| {
            let jumps = self.code().flat_map(|bytes| {
                memmem::find_iter(bytes, &[0xFF, 0x24]).filter_map(|at| decode::first(&bytes[at..], Va(0)))
            });
            jumps.filter(|jump| jump.memory_index_scale() == 4).map(|jump| Va(jump.memory_displacement32())).collect()
        })
    }
}

/// The target and address of all that looks like a `rel32` branch to a `wanted` address, ascending.
fn long_branches(image: &Image, wanted: impl Fn(u32) -> bool) -> Vec<(Va, Va)> {
    let mut found = Vec::new();
    for section in image.sections().iter().filter(|section| section.executable) {
        let (start, bytes) = (section.range.start, image.bytes_from(section.range.start));
        for at in memchr3_iter(0xE8, 0xE9, 0x0F, bytes) {
            let (length, distance) = match bytes[at..] {
                [0xE8 | 0xE9, a, b, c, d, ..] => (5, [a, b, c, d]),
                [0x0F, 0x80..=0x8F, a, b, c, d, ..] => (6, [a, b, c, d]),
                _ => continue,
            };
            let target = start + at as u32 + length + u32::from_le_bytes(distance);
            if wanted(target.0) {
                found.push((target, start + at as u32));
            }
        }
    }
    found.sort_unstable();
    found
}

/// The value and address of all that looks like a pointer to a `wanted` address, ascending.
fn pointers(image: &Image, wanted: impl Fn(u32) -> bool) -> Vec<(Va, Va)> {
    let relocated = image.relocations().iter().filter_map(|&at| Some((decode::pointer_at(image, at)?, at)));
    let mut found: Vec<_> = relocated.filter(|(value, _)| wanted(value.0)).collect();
    for section in image.sections().iter().filter(|_| image.relocations().is_empty()) {
        let (start, bytes) = (section.range.start, image.bytes_from(section.range.start));
        let (mut at, step) = (0, if section.executable { 1 } else { 4 });
        while let Some(&[a, b, c, d]) = bytes.get(at..at + 4) {
            let value = u32::from_le_bytes([a, b, c, d]);
            if wanted(value) {
                found.push((Va(value), start + at as u32));
            }
            at += step;
        }
    }
    found.sort_unstable();
    found
}

fn aimed_at<'a>(candidates: &'a [(Va, Va)], range: &Range<Va>) -> &'a [(Va, Va)] {
    let from = &candidates[candidates.partition_point(|(to, _)| *to < range.start)..];
    &from[..from.partition_point(|(to, _)| *to < range.end)]
}

//! Finds, from the two files alone, where a detoured function's own code now starts.
//!
//! A detour may mute a function or change its arguments, so a probe or stub on the entry would miss that or undo it.

use std::collections::BTreeMap;
use std::ops::Range;

use iced_x86::{Code, Decoder, DecoderOptions, FlowControl, Instruction};

use crate::Va;
use crate::pe::Image;

const JUMP: u8 = 0xE9;
const JUMP_SIZE: u32 = 5;
/// How far into a function a detour is taken to reach.
const MOST_MOVED: u32 = 48;
/// How much hook code may lie among the moved instructions.
const MOST_BETWEEN: u32 = 512;

/// A patched exe beside the stock one.
pub struct Detours<'a> {
    pub stock: &'a Image,
    patched: &'a Image,
    /// The code that the patch added.
    pub new_code: Range<Va>,
    /// For each place in the game that the new code jumps to, where it does so.
    jumps_back: BTreeMap<Va, Vec<Va>>,
}

impl<'a> Detours<'a> {
    pub fn between(stock: &'a Image, patched: &'a Image) -> Detours<'a> {
        let added =
            patched.sections().iter().find(|section| section.executable && section.range.start >= stock.range().end);
        let new_code = added.map_or(Va(0)..Va(0), |section| section.range.clone());
        let mut jumps_back = BTreeMap::<Va, Vec<Va>>::new();
        for offset in memchr::memchr_iter(JUMP, patched.bytes_from(new_code.start)) {
            let site = new_code.start + offset as u32;
            if let Some(target) = jump_target(patched, site).filter(|target| stock.range().contains(target)) {
                jumps_back.entry(target).or_default().push(site);
            }
        }
        Detours { stock, patched, new_code, jumps_back }
    }

    /// Where the function at `entry` runs its first instruction, with the stack and registers of an entry.
    pub fn body(&self, entry: Va) -> Va {
        if !jump_target(self.patched, entry).is_some_and(|target| self.new_code.contains(&target)) {
            return entry;
        }
        let mut moved = Vec::new();
        for instruction in instructions(self.stock, entry) {
            moved.push(instruction);
            if !flows_on(&instruction) || Va(instruction.next_ip32()) - entry >= JUMP_SIZE {
                break;
            }
        }
        let found = match moved.last() {
            Some(last) if flows_on(last) => self.before_jump_back(entry, &moved),
            Some(_) => self.only_copy(&moved),
            None => None,
        };
        found.unwrap_or(entry)
    }

    /// The best likeness of `moved` that runs straight to the first jump back into the function.
    fn before_jump_back(&self, entry: Va, moved: &[Instruction]) -> Option<Va> {
        let (_, sites) = self.jumps_back.range(entry + JUMP_SIZE..entry + MOST_MOVED).next()?;
        let starts = sites.iter().flat_map(|&site| {
            let reach = MOST_BETWEEN.min(site - self.new_code.start);
            (1..=reach).map(move |back| (Va(site.0 - back), site))
        });
        let runs_to = |start, site: Va| {
            let mut way = instructions(self.patched, start).take_while(|it| flows_on(it) && it.ip32() < site.0);
            way.any(|instruction| instruction.next_ip32() == site.0)
        };
        let likely = starts.map(|(start, site)| (self.likeness(start, moved), start, site));
        let likely = likely.filter(|&(likeness, start, site)| likeness > 0 && runs_to(start, site));
        likely.max_by_key(|&(likeness, start, _)| (likeness, start)).map(|(_, start, _)| start)
    }

    /// For a function that was moved whole: its copy, unless other code looks the same.
    fn only_copy(&self, moved: &[Instruction]) -> Option<Va> {
        let first = &moved[0];
        let starts: Vec<Va> = if first.flow_control() == FlowControl::UnconditionalBranch {
            self.jumps_back.get(&Va(first.near_branch32()))?.clone()
        } else {
            let opcode = self.stock.bytes_from(Va(first.ip32()))[0];
            let offsets = memchr::memchr_iter(opcode, self.patched.bytes_from(self.new_code.start));
            offsets.map(|offset| self.new_code.start + offset as u32).collect()
        };
        let mut copies = starts.into_iter().filter(|&start| self.likeness(start, moved) == moved.len());
        copies.next().filter(|_| copies.next().is_none())
    }

    /// How many of `moved` the patched exe has at `start`.
    fn likeness(&self, start: Va, moved: &[Instruction]) -> usize {
        let is_branch = |it: &Instruction| it.near_branch_target() != 0;
        let is_alike = |(copy, original): &(Instruction, &Instruction)| {
            copy == *original || is_branch(copy) && is_branch(original) && copy.mnemonic() == original.mnemonic()
        };
        instructions(self.patched, start).zip(moved).take_while(is_alike).count()
    }
}

fn instructions(image: &Image, start: Va) -> impl Iterator<Item = Instruction> {
    let decoder = Decoder::with_ip(32, image.bytes_from(start), start.into(), DecoderOptions::NONE);
    decoder.into_iter().take_while(|instruction| !instruction.is_invalid())
}

fn jump_target(image: &Image, site: Va) -> Option<Va> {
    let jump = instructions(image, site).next().filter(|instruction| instruction.code() == Code::Jmp_rel32_32)?;
    Some(Va(jump.near_branch32()))
}

fn flows_on(instruction: &Instruction) -> bool {
    use FlowControl::{IndirectBranch, Return, UnconditionalBranch};
    !matches!(instruction.flow_control(), Return | UnconditionalBranch | IndirectBranch)
}

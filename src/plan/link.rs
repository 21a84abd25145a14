//! Gives the new code and data their addresses, and fills in every reference to them.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::Arc;

use super::detour::{Detour, Layout, Step};
use super::sites::{Chunk, Form, Sites};
use super::{Block, Content, Edit, Fixup, Plan, Segment};
use crate::pe::Image;
use crate::x86::encode::{NOP, Object, Position, Reference, TRAP, Use};
use crate::x86::{Code, Item, Label, Operation, Target, decode, function};
use crate::{Error, Result, Va};

/// The most new data, in bytes.
const MAX_DATA: u64 = 256 << 20;
const RESERVED_ALIGNMENT: u64 = 16;

/// What the rules add to the game.
#[derive(Default)]
pub struct Additions {
    pub code: Vec<Chunk>,
    pub data: Vec<Chunk>,
    /// Zeroed variables: the label, and the size and change of each.
    pub reserved: indexmap::IndexMap<String, (u32, usize)>,
}

/// A place whose segment may have no address yet.
#[derive(Clone, Copy)]
enum Spot {
    Game(Va),
    Code(u32),
    Data(u32),
}

/// An object's references, and what they need of it once its bytes have been laid down.
struct Unit {
    start: Spot,
    labels: HashMap<Label, u32>,
    references: Vec<Reference>,
    change: usize,
    /// The index of the edit that holds its bytes, if it lies in the game.
    edit: usize,
}

pub struct Linker<'a> {
    image: &'a Image,
    sites: &'a Sites,
    plan: Plan,
    units: Vec<Unit>,
    globals: BTreeMap<Arc<str>, Spot>,
    /// The offset in the new code of what stood at each address inside a detour.
    moved: HashMap<Va, u32>,
    /// The end of each edit that leaves nothing to branch to but its start.
    swallowed: BTreeMap<Va, Va>,
}

impl Spot {
    fn plus(self, offset: u32) -> Spot {
        match self {
            Spot::Game(address) => Spot::Game(address + offset),
            Spot::Code(start) => Spot::Code(start.wrapping_add(offset)),
            Spot::Data(start) => Spot::Data(start.wrapping_add(offset)),
        }
    }
}

impl<'a> Linker<'a> {
    pub fn new(image: &'a Image, sites: &'a Sites) -> Linker<'a> {
        let (units, globals, moved, swallowed) = Default::default();
        Linker { image, sites, plan: Plan::default(), units, globals, moved, swallowed }
    }

    /// The plan's code, data, edits, blocks and fixups, and the address of each global label.
    pub fn link(mut self, layout: Layout, additions: &Additions) -> Result<(Plan, BTreeMap<Arc<str>, Va>)> {
        for chunk in &additions.code {
            self.add_code(&chunk.code, chunk.change)?;
        }
        for detour in &layout.detours {
            self.add_detour(detour)?;
        }
        let in_place: Vec<Va> = layout.in_place.iter().map(|(address, _)| *address).collect();
        for (address, object) in layout.in_place {
            self.add_in_place(address, object)?;
        }
        self.add_data(additions)?;

        self.plan.code.size = self.plan.code.bytes.len() as u32;
        (self.plan.code.address, self.plan.data.address) = self.image.room(self.plan.code.size)?;
        for block in &mut self.plan.blocks {
            block.range = self.plan.code.address + block.range.start.0..self.plan.code.address + block.range.end.0;
        }
        for unit in std::mem::take(&mut self.units) {
            for reference in &unit.references {
                self.fill_in(&unit, reference).map_err(|error| self.sites.blame(unit.change, error))?;
            }
        }
        in_place.into_iter().try_for_each(|address| self.check_settled_branches(address))?;
        self.plan.edits.sort_by_key(|edit| edit.address);
        self.plan.fixups.sort_by_key(|fixup| fixup.at);
        let labels = self.globals.iter().map(|(name, &spot)| (name.clone(), self.address_of(spot))).collect();
        Ok((self.plan, labels))
    }

    fn define(&mut self, name: Arc<str>, spot: Spot, change: usize) -> Result<()> {
        if self.globals.insert(name.clone(), spot).is_some() {
            let error =
                Error::invalid(format!("the global label `{name}` is defined twice")).help("rename one of them");
            return Err(self.sites.blame(change, error));
        }
        Ok(())
    }

    /// Takes over the labels and references of `object`, and gives its bytes.
    fn add_unit(&mut self, code: &Code, object: Object, start: Spot, change: usize) -> Result<Vec<u8>> {
        for (item, extent) in code.items.iter().zip(&object.extents) {
            if let Item::Label(Label::Global(name)) = item {
                self.define(name.clone(), start.plus(extent.start), change)?;
            }
        }
        let Object { bytes, labels, references, .. } = object;
        if !references.is_empty() {
            self.units.push(Unit { start, labels, references, change, edit: self.plan.edits.len() });
        }
        Ok(bytes)
    }

    fn code_size(&self) -> u32 {
        self.plan.code.bytes.len() as u32
    }

    fn add_code(&mut self, code: &Code, change: usize) -> Result<()> {
        let start = self.code_size();
        let object = code.encode(Position::Code(start)).map_err(|error| self.sites.blame(change, error))?;
        for (item, extent) in code.items.iter().zip(&object.extents).filter(|(_, extent)| !extent.is_empty()) {
            let content = match item {
                Item::Operation(operation) => operation.moved_from.map_or(Content::Code, Content::Displaced),
                _ => Content::Table,
            };
            let range = Va(start + extent.start)..Va(start + extent.end);
            match self.plan.blocks.last_mut() {
                Some(last) if last.change == change && continues(last, content) => last.range.end = range.end,
                _ => self.plan.blocks.push(Block { range, change, content }),
            }
        }
        let bytes = self.add_unit(code, object, Spot::Code(start), change)?;
        self.plan.code.bytes.extend(bytes);
        Ok(())
    }

    fn add_detour(&mut self, detour: &Detour) -> Result<()> {
        let sites = self.sites;
        let start = detour.range.start;
        let entry = match sites.by_address.get(&start).and_then(|site| site.wrappers.as_ref()) {
            Some(wrappers) => (wrappers.outermost.clone(), wrappers.original.clone()),
            None => (format!("qs_detour_{:X}", start.0), format!("qs_detour_{:X}", start.0)),
        };
        self.define(entry.1.into(), Spot::Code(self.code_size()), detour.change)?;
        let (mut changes, mut resume) = (Vec::new(), None);
        for step in &detour.steps {
            let range = step.range();
            if range.start != start {
                self.moved.insert(range.start, self.code_size());
            }
            let site = sites.by_address.get(&range.start);
            changes.extend(site.iter().flat_map(|site| site.changes()));
            if let Some(before) = site.and_then(|site| site.before.as_ref()) {
                self.add_code(&before.code, before.change)?;
            }
            let moved;
            let (code, change) = match (step, site.and_then(|site| site.replacement.as_ref())) {
                (_, Some(replacement)) => (replacement.instructions(), replacement.chunk.change),
                (Step::Moved(instruction), None) => {
                    moved = Code::from_game(self.image, [*instruction]);
                    (&moved, detour.change)
                }
                (Step::Replaced(_), None) => unreachable!("the step was made from a replacement"),
            };
            let keeps_return = range.end == detour.range.end && self.last_callee_may_look_back(code);
            let returning = keeps_return.then(|| code.returning_to_game(range.end)).flatten();
            let code = returning.as_ref().unwrap_or(code);
            self.add_code(code, change)?;
            resume = code.falls_through().then_some(range.end);
        }
        if let Some(resume) = resume {
            self.add_code(&Code::of(Operation::jump(Target::Game(resume))), detour.change)?;
        }
        let jump = Code::of(Operation::jump(Target::global(&entry.0)));
        let bytes = self.add_unit(&jump, jump.encode(Position::Game(start))?, Spot::Game(start), detour.change)?;
        self.swallowed.insert(start, detour.range.end);
        self.add_edit(detour.range.clone(), bytes, TRAP, changes);
        Ok(())
    }

    /// Whether `code` may end by calling a function that uses its return address. An indirect callee is unknown.
    fn last_callee_may_look_back(&self, code: &Code) -> bool {
        match code.operations().last().and_then(|last| last.branch.as_ref()) {
            Some(Target::Game(callee)) => function::reads_return_address(self.image, *callee),
            _ => true,
        }
    }

    fn add_in_place(&mut self, address: Va, mut object: Object) -> Result<()> {
        let Some((_, replacement)) = self.sites.replacement_over(address) else { return Ok(()) };
        let Chunk { code, change } = &replacement.chunk;
        if matches!(replacement.form, Form::Exact(None)) {
            self.keep_relocations(address, &mut object);
        }
        let bytes = self.add_unit(code, object, Spot::Game(address), *change)?;
        if !matches!(replacement.form, Form::Exact(_)) {
            self.swallowed.insert(address, replacement.end);
        }
        self.add_edit(address..replacement.end, bytes, NOP, vec![*change]);
        Ok(())
    }

    /// An address that is written over a relocated one must move with the game too, even if it is spelt as a number.
    fn keep_relocations(&self, address: Va, object: &mut Object) {
        for &at in decode::relocations_in(self.image, address..address + object.size()) {
            let offset = at - address;
            let value = object.bytes[offset as usize..].first_chunk().map(|bytes| Va(u32::from_le_bytes(*bytes)));
            if let Some(value) = value.filter(|value| self.image.range().contains(value))
                && object.references.iter().all(|reference| reference.offset.abs_diff(offset) >= 4)
            {
                object.references.push(Reference { offset, target: Target::Game(value), used_as: Use::Pointer });
            }
        }
    }

    fn add_edit(&mut self, range: Range<Va>, mut new: Vec<u8>, filler: u8, changes: Vec<usize>) {
        let old = self.image.bytes_from(range.start)[..(range.end - range.start) as usize].to_vec();
        new.resize(old.len(), filler);
        self.plan.edits.push(Edit { address: range.start, old, new, changes });
    }

    fn add_data(&mut self, additions: &Additions) -> Result<()> {
        for Chunk { code, change } in &additions.data {
            let start = self.plan.data.bytes.len().next_multiple_of(4);
            let object = code.encode(Position::Data(start as u32)).map_err(|error| self.sites.blame(*change, error))?;
            let bytes = self.add_unit(code, object, Spot::Data(start as u32), *change)?;
            self.plan.variables.push((*change, bytes.len() as u32));
            self.plan.data.bytes.resize(start, 0);
            self.plan.data.bytes.extend(bytes);
        }
        let mut end = self.plan.data.bytes.len() as u64;
        for (label, &(size, change)) in &additions.reserved {
            let start = end.next_multiple_of(RESERVED_ALIGNMENT);
            end = start + u64::from(size);
            if end > MAX_DATA {
                let error = Error::invalid(format!("the new data is larger than the limit of {MAX_DATA} bytes"));
                return Err(self.sites.blame(change, error.help("ask for less")));
            }
            self.plan.variables.push((change, size));
            self.define(label.as_str().into(), Spot::Data(start as u32), change)?;
        }
        self.plan.data.size = end as u32;
        Ok(())
    }

    fn address_of(&self, spot: Spot) -> Va {
        match spot {
            Spot::Game(address) => address,
            Spot::Code(offset) => self.plan.code.address + offset,
            Spot::Data(offset) => self.plan.data.address + offset,
        }
    }

    fn resolve(&self, unit: &Unit, reference: &Reference) -> Result<Spot> {
        match &reference.target {
            Target::Game(address) => match self.moved.get(address).filter(|_| reference.used_as != Use::Operand) {
                Some(&offset) => Ok(Spot::Code(offset)),
                None => Ok(Spot::Game(*address)),
            },
            Target::Label(label @ Label::Local(_), past) => {
                let offset =
                    unit.labels.get(label).ok_or_else(|| Error::invalid("a label was used but never placed"))?;
                Ok(unit.start.plus(offset.wrapping_add_signed(*past)))
            }
            Target::Label(Label::Global(name), past) => {
                self.globals.get(name).map(|spot| spot.plus(past.cast_unsigned())).ok_or_else(|| {
                    let known = self.globals.keys().map(AsRef::as_ref);
                    Error::invalid(format!("no code defines the label `{name}`")).suggest(name, known, "define it")
                })
            }
        }
    }

    fn fill_in(&mut self, unit: &Unit, reference: &Reference) -> Result<()> {
        let (spot, target_spot) = (unit.start.plus(reference.offset), self.resolve(unit, reference)?);
        let (at, target) = (self.address_of(spot), self.address_of(target_spot));
        let relative = reference.used_as == Use::Branch;
        match target_spot {
            Spot::Game(_) if relative => self.check_landing(target)?,
            Spot::Data(_) if relative => {
                return Err(Error::invalid("a branch leads into data, which cannot be run")
                    .help("to go to the address that it holds, put its name in [brackets]"));
            }
            _ => {}
        }
        let into_game = matches!(target_spot, Spot::Game(_));
        if !relative || matches!(spot, Spot::Game(_)) != into_game {
            self.plan.fixups.push(Fixup { at, target, relative, into_game });
        }
        let Plan { code: Segment { bytes: code, .. }, data: Segment { bytes: data, .. }, edits, .. } = &mut self.plan;
        let place = match spot {
            Spot::Game(_) => &mut edits[unit.edit].new[reference.offset as usize..],
            Spot::Code(offset) => &mut code[offset as usize..],
            Spot::Data(offset) => &mut data[offset as usize..],
        };
        place[..4].copy_from_slice(&if relative { target - (at + 4) } else { target.0 }.to_le_bytes());
        Ok(())
    }

    fn check_landing(&self, target: Va) -> Result<()> {
        if !decode::is_code(self.image, target) {
            return Err(Error::refused(format!("a branch leads to {target}, which is not in the exe's code"))
                .help("check the address; a number without 0x is decimal"));
        }
        match self.swallowed.range(..target).next_back().filter(|(_, end)| target < **end) {
            Some((start, end)) => {
                Err(Error::refused(format!("a branch leads to {target}, into the overwritten bytes {start}..{end}"))
                    .help(format!("aim it at {start} or {end}")))
            }
            None => Ok(()),
        }
    }

    /// Checks the branches to the game that a replacement in place has already encoded.
    fn check_settled_branches(&self, address: Va) -> Result<()> {
        let settled = self.sites.replacement_over(address).filter(|(_, it)| !matches!(it.form, Form::FarReaching));
        let Some((_, replacement)) = settled else { return Ok(()) };
        replacement.instructions().operations().try_for_each(|operation| match operation.branch {
            Some(Target::Game(target)) => {
                self.check_landing(target).map_err(|error| self.sites.blame(replacement.chunk.change, error))
            }
            _ => Ok(()),
        })
    }
}

/// Whether `content` carries on from where `block` ends.
fn continues(block: &Block, content: Content) -> bool {
    match (block.content, content) {
        (Content::Displaced(first), Content::Displaced(next)) => next - first == block.range.end - block.range.start,
        (earlier, later) => earlier == later,
    }
}

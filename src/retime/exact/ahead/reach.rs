//! Finds all the code that some functions lead to by direct calls and jumps.

use std::collections::{BTreeMap, BTreeSet};

use iced_x86::{FlowControl, Instruction};

use crate::Va;
use crate::pe::Image;
use crate::x86::decode;
use crate::x86::function::Function;

/// A set of functions that is closed under direct calls.
pub struct Reach<'a> {
    image: &'a Image,
    /// The functions that are not entered.
    ends: BTreeSet<Va>,
    /// The addresses that are known to start functions.
    entries: BTreeSet<Va>,
    /// Each function by its entry. One that cannot be decoded, or that is one of the ends, has no code.
    pub functions: BTreeMap<Va, Option<Function>>,
}

impl<'a> Reach<'a> {
    /// No functions yet.
    pub fn new(image: &'a Image, ends: BTreeSet<Va>, known: impl IntoIterator<Item = Va>) -> Reach<'a> {
        let entries = known.into_iter().chain(ends.iter().copied()).collect();
        Reach { image, ends, entries, functions: BTreeMap::new() }
    }

    /// Adds the function at `entry` with all that it leads to, and gives the entries that are new.
    pub fn add(&mut self, entry: Va) -> Vec<Va> {
        let (mut pending, mut added) = (vec![entry], Vec::new());
        while let Some(entry) = pending.pop() {
            if self.functions.contains_key(&entry) {
                continue;
            }
            let function = (!self.ends.contains(&entry)).then(|| self.whole_function(entry)).flatten();
            pending.extend(function.iter().flat_map(Function::calls).map(|(_, callee)| callee));
            self.functions.insert(entry, function);
            added.push(entry);
        }
        added
    }

    /// A jump that looks like a tail call may be a part of a loop, so it is followed unless it leads to a known entry.
    fn whole_function(&self, entry: Va) -> Option<Function> {
        let (mut function, mut tried) = (Function::at(self.image, entry).ok()?, BTreeSet::new());
        loop {
            let jumps = function.instructions.iter().filter(|it| it.flow_control() != FlowControl::Call);
            let mut outside = jumps.filter_map(decode::branch_target).filter(|&to| function.index_of(to).is_none());
            let Some(to) = outside.find(|to| !self.entries.contains(to) && tried.insert(*to)) else {
                return Some(function);
            };
            if let Ok(Function { instructions, cases, .. }) = Function::at(self.image, to) {
                function.instructions.extend(instructions);
                function.instructions.sort_by_key(Instruction::ip32);
                function.instructions.dedup_by_key(|instruction| instruction.ip32());
                function.cases.extend(cases);
            }
        }
    }

    /// The functions that may move the drawing position, which is the global at `position`.
    pub fn drawing(&self, position: Va) -> BTreeSet<Va> {
        let (mut callers, mut pending) = (BTreeMap::<Va, Vec<Va>>::new(), Vec::new());
        for function in self.functions.values().flatten() {
            function.calls().for_each(|(_, callee)| callers.entry(callee).or_default().push(function.entry));
            let draws = |it: &Instruction| decode::absolute_operand(it) == Some(position) || is_open(function, it);
            pending.extend(function.instructions.iter().any(draws).then_some(function.entry));
        }
        let mut drawing = BTreeSet::new();
        while let Some(entry) = pending.pop() {
            drawing.insert(entry);
            pending.extend(callers.remove(&entry).unwrap_or_default());
        }
        drawing
    }
}

/// Whether `instruction` calls or jumps through a pointer, to somewhere that the code does not tell.
pub fn is_open(function: &Function, instruction: &Instruction) -> bool {
    matches!(instruction.flow_control(), FlowControl::IndirectCall | FlowControl::IndirectBranch)
        && !function.cases.contains_key(&Va(instruction.ip32()))
}

//! Where a function can go, and what it leaves in a field, when a test has a given outcome.

use std::collections::{BTreeMap, BTreeSet};

use iced_x86::FlowControl;

use super::Test;
use crate::Va;
use crate::retime::rescale::flow::{Flow, Given, Id, Noise, Op};
use crate::x86::decode::is_call;

/// A function's paths, less those that some conditions rule out.
pub struct Paths<'a> {
    flow: &'a Flow,
    conditions: BTreeMap<Id, bool>,
    /// For a jump through a table, the instruction that it goes to.
    jumps: BTreeMap<usize, usize>,
    /// An instruction that ends a path, as one that loads a value anew for a loop's next object.
    end: Option<usize>,
}

impl<'a> Paths<'a> {
    pub fn all(flow: &'a Flow) -> Paths<'a> {
        Paths { flow, conditions: BTreeMap::new(), jumps: BTreeMap::new(), end: None }
    }

    /// The paths on which the variable of `test` is `value`.
    pub fn given(flow: &'a Flow, test: &Test, value: i64) -> Paths<'a> {
        let values = test.slice.run(test.variable, value, Noise::Mixed);
        let conditions = flow.users(test.flags).filter_map(|id| Some((id, values[test.slice.position(id)?] != 0)));
        Paths { conditions: conditions.collect(), ..Paths::all(flow) }
    }

    /// The paths that are left once every branch that `given` decides is decided.
    pub fn decided_by(given: &Given<'a>) -> Paths<'a> {
        let (flow, mut paths) = (given.flow, Paths::all(given.flow));
        for (id, node) in flow.live() {
            match node.op {
                Op::Condition(_) => paths.conditions.extend(given.value(id).map(|holds| (id, holds != 0))),
                Op::Use if flow.function.cases.contains_key(&flow.address(id)) => {
                    let target = given.value(node.inputs[0]).and_then(|to| flow.function.index_of(Va(to)));
                    paths.jumps.extend(target.map(|target| (node.at, target)));
                }
                _ => {}
            }
        }
        paths
    }

    /// The same paths, cut off where they come to the instruction of `node`.
    pub fn until(self, node: Id) -> Paths<'a> {
        Paths { end: Some(self.flow.nodes[node].at), ..self }
    }

    fn successors(&self, index: usize) -> Vec<usize> {
        if let Some(&target) = self.jumps.get(&index) {
            return vec![target];
        }
        let function = &self.flow.function;
        let branches = function.instructions[index].flow_control() == FlowControl::ConditionalBranch;
        let taken = self.conditions.iter().find(|(id, _)| branches && self.flow.nodes[**id].at == index);
        let next = function.successors(index).into_iter();
        next.filter(|&next| taken.is_none_or(|(_, &taken)| taken != (next == index + 1))).collect()
    }

    /// The instructions that can run, from that of `node` on.
    pub fn from(&self, node: Id) -> BTreeSet<usize> {
        self.onwards(self.flow.nodes[node].at)
    }

    /// The instructions that lead to that of `node`, and those that can run from there on.
    pub fn reached_with(&self, node: Id) -> BTreeSet<usize> {
        let (mut earlier, mut pending) = (BTreeSet::new(), vec![self.flow.nodes[node].at]);
        while let Some(index) = pending.pop() {
            pending.extend(self.flow.sources[index].iter().filter(|&&source| source < index && earlier.insert(source)));
        }
        earlier.into_iter().chain(self.from(node)).collect()
    }

    /// The instructions that can run, from the one with this index on.
    pub fn onwards(&self, index: usize) -> BTreeSet<usize> {
        let (mut reached, mut pending) = (BTreeSet::new(), vec![index]);
        while let Some(index) = pending.pop() {
            if reached.insert(index) {
                pending.extend(self.successors(index).into_iter().filter(|&next| Some(next) != self.end));
            }
        }
        reached
    }

    /// Whether the function can end, from the instruction with this index, without coming to `node`, and comes to it only
    /// through a call, after which a compiler knows nothing of memory.
    pub fn may_skip(&self, index: usize, node: Id) -> bool {
        let target = self.flow.nodes[node].at;
        let (mut seen, mut pending, mut ends) = (BTreeSet::new(), vec![(index, false)], false);
        while let Some((index, has_called)) = pending.pop() {
            if index == target && !has_called {
                return false;
            }
            if index != target && seen.insert((index, has_called)) {
                let has_called = has_called || is_call(&self.flow.function.instructions[index]);
                let next = self.successors(index);
                ends |= next.is_empty();
                pending.extend(next.into_iter().map(|next| (next, has_called)));
            }
        }
        ends
    }

    /// The instructions that can run at all.
    pub fn reached(&self) -> BTreeSet<usize> {
        // The first node is a register's value on entry.
        self.from(0)
    }

    /// Whether `user` can be given `value`, on these paths through `reached`.
    pub fn brings(&self, (value, user): (Id, Id), reached: &BTreeSet<usize>) -> bool {
        let is_choice = matches!(self.flow.op(user), Op::Phi | Op::Select);
        let is_made = reached.contains(&self.flow.nodes[user].at) && reached.contains(&self.flow.nodes[value].at);
        is_made && (!is_choice || self.choices(user, 8, reached).contains(&value))
    }

    /// The values that `stores` may leave last, from `start` on. `None` is a path with no store.
    pub fn fates(&self, start: Id, stores: &[Id], bits: u32) -> BTreeSet<Option<Id>> {
        let flow = self.flow;
        let (mut seen, mut last_stores) = (BTreeSet::new(), BTreeSet::new());
        let mut pending = vec![(flow.nodes[start].at, None)];
        while let Some((index, earlier)) = pending.pop() {
            let last = stores.iter().copied().find(|&store| flow.nodes[store].at == index).or(earlier);
            if seen.insert((index, last)) {
                let next = self.successors(index);
                if next.is_empty() || next.iter().any(|&next| Some(next) == self.end) {
                    last_stores.insert(last);
                }
                pending.extend(next.into_iter().filter(|&next| Some(next) != self.end).map(|next| (next, last)));
            }
        }
        let reached = self.from(start);
        let values = |store: Id| self.choices(flow.nodes[store].inputs[1], bits, &reached).into_iter().map(Some);
        last_stores.into_iter().flat_map(|last| last.map_or(vec![None], |store| values(store).collect())).collect()
    }

    /// As [`Flow::choices`], on these paths through `reached`.
    fn choices(&self, value: Id, bits: u32, reached: &BTreeSet<usize>) -> Vec<Id> {
        let flow = self.flow;
        let (mut pending, mut seen, mut choices) = (vec![value], BTreeSet::new(), Vec::new());
        while let Some(id) = pending.pop().map(|id| flow.low(id, bits)) {
            let node = &flow.nodes[id];
            match node.op {
                _ if !seen.insert(id) => {}
                Op::Select => match self.conditions.get(&node.inputs[0]) {
                    Some(&holds) => pending.push(node.inputs[if holds { 1 } else { 2 }]),
                    None => pending.extend(&node.inputs[1..]),
                },
                Op::Phi if Some(node.at) != self.end && reached.contains(&node.at) => {
                    let Some(register) = flow.before[node.at].registers.iter().position(|&held| held == id) else {
                        pending.extend(&node.inputs);
                        continue;
                    };
                    let sources = reached.iter().filter(|&&source| self.successors(source).contains(&node.at));
                    pending.extend(sources.map(|&source| flow.after[source].registers[register]));
                }
                _ => choices.push(id),
            }
        }
        choices
    }
}

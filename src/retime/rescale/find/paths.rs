//! Where a function can go, and what it leaves in a field, when a test has a given outcome.

use std::collections::{BTreeMap, BTreeSet};

use iced_x86::FlowControl;

use super::Test;
use crate::retime::rescale::flow::{Flow, Id, Noise, Op};

/// A function's paths, less those that some conditions rule out.
pub struct Paths<'a> {
    flow: &'a Flow,
    conditions: BTreeMap<Id, bool>,
    /// An instruction that ends a path, as one that loads a value anew for a loop's next object.
    end: Option<usize>,
}

impl<'a> Paths<'a> {
    pub fn all(flow: &'a Flow) -> Paths<'a> {
        Paths { flow, conditions: BTreeMap::new(), end: None }
    }

    /// The paths on which the variable of `test` is `value`.
    pub fn given(flow: &'a Flow, test: &Test, value: i64) -> Paths<'a> {
        let values = test.slice.run(test.variable, value, Noise::Mixed);
        let conditions = flow.users(test.flags).filter_map(|id| Some((id, values[test.slice.position(id)?] != 0)));
        Paths { conditions: conditions.collect(), ..Paths::all(flow) }
    }

    /// The same paths, cut off where they come to the instruction of `node`.
    pub fn until(self, node: Id) -> Paths<'a> {
        Paths { end: Some(self.flow.nodes[node].at), ..self }
    }

    fn successors(&self, index: usize) -> Vec<usize> {
        let function = &self.flow.function;
        let branches = function.instructions[index].flow_control() == FlowControl::ConditionalBranch;
        let taken = self.conditions.iter().find(|(id, _)| branches && self.flow.nodes[**id].at == index);
        let next = function.successors(index).into_iter();
        next.filter(|&next| taken.is_none_or(|(_, &taken)| taken != (next == index + 1))).collect()
    }

    /// The instructions that can run, from that of `node` on.
    pub fn from(&self, node: Id) -> BTreeSet<usize> {
        let (mut reached, mut pending) = (BTreeSet::new(), vec![self.flow.nodes[node].at]);
        while let Some(index) = pending.pop() {
            if reached.insert(index) {
                pending.extend(self.successors(index).into_iter().filter(|&next| Some(next) != self.end));
            }
        }
        reached
    }

    /// The instructions that can run at all.
    pub fn reached(&self) -> BTreeSet<usize> {
        // The first node is a register's value on entry.
        self.from(0)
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

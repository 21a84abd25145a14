//! A small piece of a function's arithmetic that can be run on numbers.

use std::collections::{BTreeSet, VecDeque};

use super::{Flow, Id, Op, View, mask};

/// No compiler spends more nodes than this on one constant.
const MAX_NODES: usize = 48;

/// The nodes that some roots are computed from, back to its leaves.
#[derive(Clone, Debug)]
pub struct Slice {
    /// Ascending, and so with inputs first.
    pub nodes: Vec<Id>,
    steps: Vec<Step>,
    /// Sums of a leaf and a constant, each with that leaf and constant. Where `v` is `u + 1`, clang may add `u` and 1
    /// again in place of `v`, so to try a value of `v` is to try one of `u`.
    sums: Vec<(Id, Id, u32)>,
}

/// What a run puts in the other leaves, and in the bits above its variable.
#[derive(Clone, Copy, Debug)]
pub enum Noise {
    Zeros,
    Mixed,
    Even,
    Ones,
}

impl Noise {
    pub const ALL: [Noise; 4] = [Noise::Zeros, Noise::Mixed, Noise::Even, Noise::Ones];
}

#[derive(Clone, Copy, Debug)]
enum Step {
    /// A value from outside, of which so many low bits can be set.
    Leaf(u32),
    /// A masked value from outside: noise sets only these bits.
    Masked(u32),
    /// An operation, with the positions of its inputs.
    Apply(Op, [usize; 3]),
}

impl Slice {
    /// Goes back from `roots` as far as nodes that are not arithmetic, or for which `is_leaf` holds.
    pub fn new(flow: &Flow, roots: &[Id], is_leaf: impl Fn(Id) -> bool) -> Slice {
        let (mut members, mut inner): (BTreeSet<Id>, BTreeSet<Id>) = (roots.iter().copied().collect(), BTreeSet::new());
        let mut pending: VecDeque<Id> = roots.iter().copied().collect();
        while let Some(id) = pending.pop_front() {
            let node = &flow.nodes[id];
            let wanted = members.len() < MAX_NODES && (roots.contains(&id) || !is_leaf(id));
            if node.known.is_some() || node.op.is_arithmetic() && wanted {
                inner.insert(id);
                let needed = operation(flow, id).1.iter().filter(|_| node.known.is_none() || wanted);
                pending.extend(needed.filter(|&&input| members.insert(input)));
            }
        }
        let nodes: Vec<Id> = members.into_iter().collect();
        let step = |id: &Id| {
            let node = &flow.nodes[*id];
            let (op, inputs) = operation(flow, *id);
            let positions: Option<Vec<usize>> = inputs.iter().map(|input| nodes.binary_search(input).ok()).collect();
            match (positions.filter(|_| inner.contains(id)), node.known, node.op) {
                (Some(at), ..) => Step::Apply(op, std::array::from_fn(|k| at.get(k).copied().unwrap_or(0))),
                (_, Some(value), _) => Step::Apply(Op::Const(value, super::Spelling::Implied), [0; 3]),
                (.., Op::Load { bits }) => Step::Leaf(mask(bits)),
                (.., Op::And) => Step::Masked(flow.nodes[node.inputs[1]].known.unwrap_or(u32::MAX)),
                _ => Step::Leaf(u32::MAX),
            }
        };
        let sum = |&id: &Id| {
            let (leaf, offset) = flow.without_offset(id, 32, &|_| false);
            (offset != 0 && !inner.contains(&id) && nodes.contains(&leaf)).then_some((id, leaf, offset.cast_unsigned()))
        };
        Slice { steps: nodes.iter().map(step).collect(), sums: nodes.iter().filter_map(sum).collect(), nodes }
    }

    /// The position of `id` in [`Slice::nodes`] and in the values of a run.
    pub fn position(&self, id: Id) -> Option<usize> {
        self.nodes.binary_search(&id).ok()
    }

    /// The nodes whose values come from outside.
    pub fn leaves(&self) -> impl Iterator<Item = Id> {
        self.nodes.iter().zip(&self.steps).filter(|(_, step)| !matches!(step, Step::Apply(..))).map(|(id, _)| *id)
    }

    /// The nodes that are computed from `leaf`.
    pub fn dependants(&self, flow: &Flow, leaf: Id) -> Vec<Id> {
        let mut found = vec![leaf];
        for (&id, step) in self.nodes.iter().zip(&self.steps) {
            if matches!(step, Step::Apply(..)) && flow.nodes[id].inputs.iter().any(|input| found.contains(input)) {
                found.push(id);
            }
        }
        found.split_off(1)
    }

    /// A copy in which each of these constants has a new value.
    pub fn with_constants(&self, constants: &[(Id, u32)]) -> Slice {
        let mut copy = self.clone();
        for &(id, value) in constants {
            if let Some(position) = self.position(id) {
                copy.steps[position] = Step::Apply(Op::Const(value, super::Spelling::Implied), [0; 3]);
            }
        }
        copy
    }

    /// Every node's value when `variable` is `value`.
    pub fn run(&self, variable: View, value: i64, noise: Noise) -> Vec<u32> {
        let mut values = vec![0; self.nodes.len()];
        for (position, (&id, step)) in self.nodes.iter().zip(&self.steps).enumerate() {
            let ahead = self.sums.iter().find(|sum| (sum.0, sum.1) == (variable.node, id));
            if let Some(&(.., offset)) = ahead {
                values[position] = (value as u32).wrapping_sub(offset);
                continue;
            }
            values[position] = match *step {
                Step::Apply(op, [a, b, c]) => op.apply([values[a], values[b], values[c]]),
                Step::Leaf(settable) | Step::Masked(settable) => {
                    let other = match noise {
                        Noise::Zeros => 0,
                        Noise::Ones => u32::MAX,
                        Noise::Even => 0x7F4A_7C16u32.wrapping_mul(2 * position as u32 + 1),
                        Noise::Mixed => 0x9E37_79B1u32.wrapping_mul(2 * position as u32 + 1),
                    };
                    let own = if id == variable.node { mask(variable.bits) } else { 0 };
                    (value as u32 & own | other & !own)
                        & if matches!(step, Step::Masked(_)) { settable | own } else { settable }
                }
            };
        }
        values
    }
}

/// A node's operation and inputs. What a narrow write leaves above it is no input unless something uses that.
fn operation(flow: &Flow, id: Id) -> (Op, &[Id]) {
    let node = &flow.nodes[id];
    match node.op {
        Op::Insert { bits } if flow.demanded(id) <= bits => (Op::Extend { bits, signed: false }, &node.inputs[1..]),
        op => (op, &node.inputs),
    }
}

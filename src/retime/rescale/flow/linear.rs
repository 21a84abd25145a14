//! A value as a sum of multiples of other values, however the compiler spread that over instructions.

use std::ops::RangeInclusive;

use super::{Flow, Id, Op, extend, mask};

/// How many nodes one sum may be spread over.
const MAX_NODES: usize = 96;
/// How many pointers deep two addresses are compared.
const MAX_POINTERS: u32 = 3;

/// The number that the low `bits` of a node stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct View {
    pub node: Id,
    pub bits: u32,
    pub signed: bool,
}

impl View {
    /// The numbers that it can be.
    pub fn range(self) -> RangeInclusive<i64> {
        let highest = i64::from(mask(self.bits) >> u32::from(self.signed));
        (if self.signed { -highest - 1 } else { 0 })..=highest
    }

    /// Values to try it with: its extremes, each side of the multiples of `step` near those and near zero, and
    /// a spread of sizes.
    pub fn samples(self, step: i64) -> Vec<i64> {
        let range = self.range();
        let (first, last) = (*range.start(), *range.end());
        let multiples = [0, step, -step, 2 * step, 7 * step, first / step * step, last / step * step];
        let near = multiples.into_iter().chain([first, last]).flat_map(|centre| centre - 1..=centre + 1);
        let spread = (1..self.bits).flat_map(|shift| {
            let odd = 0x6A09_E667 >> shift;
            [1 << shift, 0x5DEE_CE6D >> shift, -odd, last - odd]
        });
        near.chain(spread).filter(|value| range.contains(value)).collect()
    }
}

/// `constant` plus each term's value times its factor.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Linear {
    pub terms: Vec<(View, i32)>,
    pub constant: i32,
    /// The nodes that the sum is spread over.
    pub through: Vec<Id>,
}

impl Linear {
    /// Just this value.
    pub fn of(view: View) -> Linear {
        Linear { terms: vec![(view, 1)], ..Linear::default() }
    }

    /// The factor of the term for `node`, or 0.
    pub fn factor(&self, node: Id) -> i32 {
        self.terms.iter().find(|(view, _)| view.node == node).map_or(0, |term| term.1)
    }

    fn add_term(&mut self, view: View, factor: i32) {
        match self.terms.iter_mut().find(|(known, _)| *known == view) {
            Some(term) => term.1 = term.1.wrapping_add(factor),
            None => self.terms.push((view, factor)),
        }
    }
}

impl Flow {
    /// The low `bits` of `root` as a sum. Below the root, a node for which `is_term` holds is not looked into.
    pub fn linear(&self, root: Id, bits: u32, is_term: &dyn Fn(Id) -> bool) -> Linear {
        let mut sum = Linear::default();
        let mut pending = vec![(root, 1i32)];
        while let Some((id, factor)) = pending.pop() {
            let id = self.low(id, bits);
            let node = &self.nodes[id];
            let known = |position: usize| self.nodes[node.inputs[position]].known.map(u32::cast_signed);
            let part = |position: usize, times: i32| (node.inputs[position], factor.wrapping_mul(times));
            if let Some(value) = node.known {
                sum.constant = sum.constant.wrapping_add(factor.wrapping_mul(value.cast_signed()));
                continue;
            }
            let open = sum.through.len() < MAX_NODES && (id == root || !is_term(id));
            match (node.op, open) {
                (Op::Add, true) => pending.extend([part(0, 1), part(1, 1)]),
                (Op::Sub, true) => pending.extend([part(0, 1), part(1, -1)]),
                (Op::Shl, true) if known(1).is_some() => {
                    pending.extend(known(1).map(|count| part(0, 1 << (count & 31))))
                }
                (Op::Mul, true) if known(1).is_some() => pending.extend(known(1).map(|times| part(0, times))),
                (Op::Mul, true) if known(0).is_some() => pending.extend(known(0).map(|times| part(1, times))),
                (Op::Extend { bits, signed }, _) => {
                    let (inner, offset) = self.without_offset(node.inputs[0], bits, is_term);
                    // An offset is taken not to wrap, as in `512 * (short)(c - 40)`.
                    sum.add_term(View { node: inner, bits, signed: signed || offset != 0 && bits > 8 }, factor);
                    sum.constant = sum.constant.wrapping_add(factor.wrapping_mul(offset));
                    continue;
                }
                _ => {
                    sum.add_term(View { node: id, bits, signed: true }, factor);
                    continue;
                }
            }
            sum.through.push(id);
        }
        let narrow = |value: i32| extend(value.cast_unsigned(), bits, true) as i32;
        sum.terms = sum.terms.iter().map(|&(view, factor)| (view, narrow(factor))).filter(|term| term.1 != 0).collect();
        Linear { constant: narrow(sum.constant), ..sum }
    }

    /// `id` as another value plus a constant.
    pub fn without_offset(&self, id: Id, bits: u32, is_term: &dyn Fn(Id) -> bool) -> (Id, i32) {
        let id = self.low(id, bits);
        let node = &self.nodes[id];
        let sign = match node.op {
            Op::Add if !is_term(id) => 1,
            Op::Sub if !is_term(id) => -1,
            _ => return (id, 0),
        };
        match self.nodes[node.inputs[1]].known {
            Some(offset) => (self.low(node.inputs[0], bits), (sign * extend(offset, bits, true)) as i32),
            None => (id, 0),
        }
    }

    /// The address that a load or store uses, unless that is on the stack.
    pub fn place(&self, access: Id) -> Option<Linear> {
        let node = &self.nodes[access];
        let address = *node.inputs.first().filter(|_| matches!(node.op, Op::Load { .. } | Op::Store { .. }))?;
        let place = self.linear(address, 32, &|_| false);
        (!place.terms.iter().any(|(view, _)| matches!(self.op(view.node), Op::Stack { .. }))).then_some(place)
    }

    /// Whether two loads or stores use one address. A pointer that is loaded twice is taken not to have changed.
    pub fn same_place(&self, first: Id, second: Id) -> bool {
        self.same_place_within(first, second, MAX_POINTERS)
    }

    fn same_place_within(&self, first: Id, second: Id, pointers: u32) -> bool {
        let (Some(first), Some(second)) = (self.place(first), self.place(second)) else { return false };
        first.constant == second.constant && self.same_base_within(&first, &second, pointers)
    }

    /// Whether two addresses differ only by a constant.
    pub fn same_base(&self, first: &Linear, second: &Linear) -> bool {
        self.same_base_within(first, second, MAX_POINTERS)
    }

    fn same_base_within(&self, first: &Linear, second: &Linear, pointers: u32) -> bool {
        let same = |a: Id, b: Id| a == b || pointers > 0 && self.same_place_within(a, b, pointers - 1);
        let in_second = |a: &(View, i32)| second.terms.iter().any(|b| a.1 == b.1 && same(a.0.node, b.0.node));
        first.terms.len() == second.terms.len() && first.terms.iter().all(in_second)
    }

    /// The loads that `id` is a copy of, and the stores that write it.
    pub fn accesses(&self, id: Id) -> Vec<Id> {
        let mut accesses = self.stores_of(id);
        for (choice, _) in self.choices(id, id, 8) {
            accesses.extend(matches!(self.op(choice), Op::Load { .. }).then_some(choice));
            accesses.extend(if choice == id { Vec::new() } else { self.stores_of(choice) });
        }
        accesses
    }
}

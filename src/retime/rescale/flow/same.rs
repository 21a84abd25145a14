//! Which nodes are one value of the source, and what is computed from a value.

use std::collections::{BTreeSet, VecDeque};
use std::ops::RangeInclusive;

use iced_x86::{FlowControl, InstructionInfoFactory, Mnemonic, Register};

use super::callee::is_read;
use super::{Flow, Id, Op, View, extend};
use crate::x86::decode::{is_call, is_write};
use crate::x86::function::Function;

/// How many nodes are followed from one value.
const MAX_NODES: usize = 256;
const MAX_ORIGINS: usize = 16;
const MAX_RECOMPUTED: u32 = 3;

impl Flow {
    /// `id` as an earlier value plus a constant, whatever its width.
    pub fn base(&self, mut id: Id) -> (Id, i64) {
        let mut offset = 0;
        loop {
            id = self.low(id, 8);
            let node = &self.nodes[id];
            let known = |position: usize| self.nodes[node.inputs[position]].known;
            let (position, sign) = match node.op {
                Op::Add | Op::Sub if known(1).is_some() => (1, if node.op == Op::Add { 1 } else { -1 }),
                Op::Add if known(0).is_some() => (0, 1),
                Op::Shl if known(1) == Some(0) => (1, 0),
                _ => return (id, offset),
            };
            offset += sign * extend(known(position).unwrap_or(0), 32, true);
            id = node.inputs[1 - position];
        }
    }

    /// The [`Flow::base`] of `id`, and of whatever each path brings to it.
    pub fn origins(&self, id: Id) -> Vec<(Id, i64)> {
        let (mut origins, mut next) = (vec![self.base(id)], 0);
        while let Some(&(origin, offset)) = origins.get(next).filter(|_| next < MAX_ORIGINS) {
            for &input in self.nodes[origin].inputs.iter().filter(|_| self.op(origin) == Op::Phi) {
                let (base, more) = self.base(input);
                if self.nodes[base].known.is_none() && origins.iter().all(|known| known.0 != base) {
                    origins.push((base, offset + more));
                }
            }
            next += 1;
        }
        origins
    }

    /// `first - second`, if the compiler knew that to be a constant on some path.
    pub fn distance(&self, first: Id, second: Id) -> Option<i64> {
        self.distance_by(first, second, |a, b| a == b || self.is_optimised && self.read_alike(a, b, true))
    }

    /// As [`Flow::distance`], also where only the programmer knew that a field stays as it is between two loads.
    pub fn distance_in_source(&self, first: Id, second: Id) -> Option<i64> {
        self.distance_by(first, second, |a, b| self.is_recomputed(a, b, MAX_RECOMPUTED))
    }

    /// Whether two nodes do the same arithmetic, so many operations deep, on loads that read alike.
    fn is_recomputed(&self, first: Id, second: Id, depth: u32) -> bool {
        let (a, b) = (&self.nodes[first], &self.nodes[second]);
        let has_same_inputs = || a.inputs.iter().zip(&b.inputs).all(|(&a, &b)| self.is_recomputed(a, b, depth - 1));
        first == second
            || a.known.is_some() && a.known == b.known
            || self.read_alike(first, second, false)
            || depth > 0 && a.op == b.op && a.op.is_arithmetic() && has_same_inputs()
    }

    fn distance_by(&self, first: Id, second: Id, same: impl Fn(Id, Id) -> bool) -> Option<i64> {
        let others = self.origins(second);
        let by_origin = |(a, offset): (Id, i64)| Some(offset - others.iter().find(|b| same(a, b.0))?.1);
        self.origins(first).into_iter().find_map(by_origin).or_else(|| self.distance_of_sums(first, second, same))
    }

    /// A compiler may add up `a - b + 9` in another order than `a - b`.
    fn distance_of_sums(&self, first: Id, second: Id, same: impl Fn(Id, Id) -> bool) -> Option<i64> {
        let [first, second] = [first, second].map(|id| self.linear(id, 32, &|_| false));
        let is_shared = |a: &(View, i32)| second.terms.iter().any(|b| a.1 == b.1 && same(a.0.node, b.0.node));
        let is_alike = first.terms.len() == second.terms.len() && first.terms.iter().all(is_shared);
        (first.terms.len() > 1 && is_alike).then(|| i64::from(first.constant) - i64::from(second.constant))
    }

    /// Whether these are two loads of one field, after the same stores to it.
    pub fn read_alike(&self, first: Id, second: Id, calls_may_store: bool) -> bool {
        if ![first, second].iter().all(|&id| matches!(self.op(id), Op::Load { .. })) || !self.same_place(first, second)
        {
            return false;
        }
        let stores: BTreeSet<usize> = self.stores_at(first).into_iter().map(|store| self.nodes[store].at).collect();
        let stores = |at: usize| stores.contains(&at) || calls_may_store && is_call(&self.function.instructions[at]);
        let last_stores = |load: Id| {
            let (mut seen, mut pending) = (BTreeSet::new(), self.sources[self.nodes[load].at].clone());
            while let Some(at) = pending.pop() {
                if seen.insert(at) && !stores(at) {
                    pending.extend(&self.sources[at]);
                }
            }
            seen.into_iter().filter(|&at| stores(at)).collect::<Vec<_>>()
        };
        last_stores(first) == last_stores(second)
    }

    /// Every store to the place that `access` uses.
    pub fn stores_at(&self, access: Id) -> Vec<Id> {
        let stores =
            self.live().filter(|(id, node)| matches!(node.op, Op::Store { .. }) && self.same_place(*id, access));
        stores.map(|(id, _)| id).collect()
    }

    /// What uses `id`, less a return that may only have found it left over in eax.
    pub fn real_users(&self, id: Id) -> Vec<Id> {
        let returns = |user: &Id| self.op(*user) == Op::Use && self.instruction(*user).mnemonic() == Mnemonic::Ret;
        let is_left_over =
            |user: &Id| returns(user) || self.op(*user) == Op::Phi && self.users(*user).all(|user| returns(&user));
        let (left_over, others): (Vec<Id>, Vec<Id>) = self.users(id).partition(is_left_over);
        if others.is_empty() { left_over } else { others }
    }

    /// The numbers that `id` can be, if it is a narrow value plus a constant.
    pub fn range(&self, id: Id) -> Option<RangeInclusive<i64>> {
        let (narrow, offset) = self.without_offset(id, 32, &|_| false);
        let Op::Extend { bits, signed } = self.op(narrow) else { return None };
        let range = View { node: narrow, bits, signed }.range();
        Some(range.start() + i64::from(offset)..=range.end() + i64::from(offset))
    }

    /// How many low bits of `id` matter, masks considered.
    pub fn used_bits(&self, id: Id) -> u32 {
        self.used_bits_within(id, 0)
    }

    fn used_bits_within(&self, id: Id, depth: u32) -> u32 {
        const MAX_DEPTH: u32 = 4;
        let used = self.real_users(id).into_iter().map(|user| {
            let kept = self.nodes[user].inputs.get(1).and_then(|&input| self.nodes[input].known);
            let wanted = match (self.op(user), kept) {
                (Op::And, Some(kept)) => 32 - kept.leading_zeros(),
                _ if depth < MAX_DEPTH && self.op(user).is_arithmetic() => self.used_bits_within(user, depth + 1),
                _ => self.demanded(user),
            };
            let positions = self.nodes[user].inputs.iter().enumerate().filter(|input| *input.1 == id);
            positions.map(|(position, _)| self.op(user).demands(position, wanted)).max().unwrap_or(0)
        });
        used.max().unwrap_or(0)
    }

    /// The nodes that work on `id` itself, in any width.
    pub fn readers(&self, id: Id) -> Vec<Id> {
        let mut readers = Vec::new();
        for user in self.real_users(id) {
            match self.op(user) {
                Op::Insert { .. } if self.nodes[user].inputs[1] != id => {}
                Op::Insert { .. } | Op::Extend { .. } => readers.extend(self.readers(user)),
                _ => readers.push(user),
            }
        }
        readers.sort_unstable();
        readers.dedup();
        readers
    }

    /// `start`, and the arithmetic that is done on it, short of the nodes for which `stops` holds.
    pub fn cone(&self, start: Id, stops: impl Fn(Id) -> bool) -> Vec<Id> {
        let (mut cone, mut pending) = (BTreeSet::from([start]), VecDeque::from([start]));
        while let Some(id) = pending.pop_front().filter(|_| cone.len() < MAX_NODES) {
            pending.extend(
                self.users(id).filter(|&user| self.op(user).is_arithmetic() && !stops(user) && cone.insert(user)),
            );
        }
        cone.into_iter().collect()
    }

    /// Whether `id`, or anything that it is computed from, is `wanted`.
    pub fn rests_on(&self, id: Id, wanted: impl Fn(Id) -> bool) -> bool {
        let (mut seen, mut pending) = (BTreeSet::from([id]), VecDeque::from([id]));
        while let Some(id) = pending.pop_front().filter(|_| seen.len() < MAX_NODES) {
            if wanted(id) {
                return true;
            }
            pending.extend(self.nodes[id].inputs.iter().filter(|&&input| seen.insert(input)));
        }
        false
    }
}

/// For each instruction, those that can run just before it.
pub(super) fn sources(function: &Function) -> Vec<Vec<usize>> {
    let mut sources = vec![Vec::new(); function.instructions.len()];
    for index in 0..function.instructions.len() {
        function.successors(index).into_iter().for_each(|next| sources[next].push(index));
    }
    sources
}

/// Whether the compiler may have worked across statements. Unoptimised code has a frame pointer, keeps nothing in a
/// register past a call, and loads a pointer anew after each store through it.
pub(super) fn is_optimised(function: &Function) -> bool {
    let mut factory = InstructionInfoFactory::new();
    let mut has_frame = false;
    // The registers that the current statement has written.
    let mut written = Vec::new();
    for instruction in &function.instructions {
        has_frame |= (instruction.op0_register(), instruction.op1_register()) == (Register::EBP, Register::ESP);
        let info = factory.info(instruction);
        let is_general =
            |register: &Register| register.is_gpr32() && !matches!(register, Register::ESP | Register::EBP);
        let used = |test: fn(_) -> bool| {
            let used = info.used_registers().iter().filter(move |used| test(used.access()));
            used.map(|used| used.register().full_register32()).filter(is_general)
        };
        let saves = instruction.mnemonic() == Mnemonic::Push && instruction.op0_register().is_gpr();
        if !saves && used(is_read).any(|register| !written.contains(&register)) {
            return true;
        }
        written.extend(used(is_write));
        let is_field = |base| !matches!(base, Register::ESP | Register::EBP);
        if matches!(instruction.flow_control(), FlowControl::Call | FlowControl::IndirectCall) {
            written = vec![Register::EAX, Register::EDX];
        } else if info.used_memory().iter().any(|used| is_write(used.access()) && is_field(used.base())) {
            // In `c++ > 30` and `++c > 30`, the value is used after its store.
            written.retain(|&register| register != instruction.memory_base());
        }
    }
    // One statement is too short to tell by. Only unoptimised code reads a variable on the stack again for each use.
    let reads = function.instructions.iter().filter(|it| it.mnemonic() == Mnemonic::Mov && it.op0_register().is_gpr());
    let slots: Vec<u32> =
        reads.filter(|it| it.memory_base() == Register::EBP).map(|it| it.memory_displacement32()).collect();
    !has_frame || slots.iter().collect::<BTreeSet<_>>().len() == slots.len()
}

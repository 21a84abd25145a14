//! Constants and steps in arithmetic on floats.

use std::collections::{BTreeSet, VecDeque};

use iced_x86::{Mnemonic, Register};

use super::{Constant, Encoding, Form, Literal, Reading, fields_around, offsets};
use crate::retime::rescale::flow::{FloatOp, Flow, Id, Op};
use crate::retime::rescale::role::Role;
use crate::x86::decode::is_call;

/// How many nodes may lie between a step and its store.
const MAX_NODES: usize = 32;
/// The bytes of arguments that a function such as `fmin` or `clamp` takes.
const MAX_ARGUMENT_BYTES: i32 = 24;

pub fn find(flow: &Flow) -> Vec<Constant> {
    let mut found = Vec::new();
    for (id, node) in flow.live() {
        let Op::Floats(op) = node.op else { continue };
        for side in 0..2 {
            let (own, other) = (node.inputs[side], node.inputs[1 - side]);
            let mut add = |readings, fields, chosen| {
                found.push(Constant { node: id, readings, fields, form: Form::FloatOperand { side, chosen } });
            };
            let choices = flow.choices(own, id, 32);
            // Among other values, a constant is a limit or a default, and no operand of the source's.
            let constants: Option<Vec<_>> = choices.iter().map(|choice| constant(flow, choice.0)).collect();
            for (&part, &(number, encoding)) in choices.iter().zip(constants.iter().flatten()) {
                let is_plain = part.1 == id && encoding == Encoding::Loaded;
                let chosen = (!is_plain).then(|| Literal { parts: vec![part], encoding, callees: Vec::new() });
                if number.is_normal() {
                    add(readings(op, side, number), fields_around(flow, other, id), chosen);
                }
            }
            if let (FloatOp::Add, _) | (FloatOp::Sub, 1) = (op, side)
                && let Some(store) = store_back(flow, id, other, constants.is_none())
                && !is_payout(flow, own, store)
            {
                add(vec![Reading::new(Role::StepOf, 0.0, constants.is_none())], offsets(flow, [store]), None);
            }
        }
    }
    found
}

fn constant(flow: &Flow, id: Id) -> Option<(f64, Encoding)> {
    match flow.op(id) {
        Op::Float(number) => Some((number, Encoding::Loaded)),
        _ => Some((f32::from_bits(flow.nodes[id].known?).into(), Encoding::FloatBits)),
    }
}

/// Compilers turn `x / 4` into `x * 0.25`, and `x - 1.5` into `x + -1.5`.
fn readings(op: FloatOp, side: usize, number: f64) -> Vec<Reading> {
    let (listed, also) = (Reading::listed, Reading::also);
    match (op, side) {
        (FloatOp::Sub, 1) => vec![listed(Role::Add, -number)],
        (FloatOp::Add | FloatOp::Sub, _) => vec![listed(Role::Add, number)],
        (FloatOp::Div, 1) => vec![listed(Role::DivideBy, number), also(Role::MultiplyBy, 1.0 / number)],
        (FloatOp::Div, _) => vec![listed(Role::MultiplyBy, number)],
        (FloatOp::Mul, _) => {
            vec![listed(Role::MultiplyBy, number), also(Role::MultiplyBy, -number), also(Role::DivideBy, 1.0 / number)]
        }
        (FloatOp::Compare, _) => vec![listed(Role::CompareWith, number), also(Role::Exceeds, number)],
    }
}

/// The store that puts `sum` where `old` came from, perhaps after a limit or further steps.
/// With `may_be_later`, `old` may itself be such a step.
fn store_back(flow: &Flow, sum: Id, old: Id, may_be_later: bool) -> Option<Id> {
    let mut earlier = vec![old];
    for next in (0..MAX_NODES).take_while(|_| may_be_later) {
        let Some(&id) = earlier.get(next) else { break };
        for (choice, _) in flow.choices(id, id, 32) {
            earlier.extend(flow.nodes[choice].inputs.iter().filter(|&&input| is_added_to(flow, input, choice)));
        }
    }
    let loads: Vec<Id> = earlier[1..].iter().copied().filter(|&id| matches!(flow.op(id), Op::Load { .. })).collect();
    let accesses = [flow.accesses(old), loads].concat();
    let (mut seen, mut pending) = (BTreeSet::from([sum]), VecDeque::from([sum]));
    while let Some(value) = pending.pop_front().filter(|_| seen.len() < MAX_NODES) {
        let is_back = |store: &Id| accesses.iter().any(|&access| flow.same_place(access, *store));
        if let Some(store) = flow.stores_of(value).into_iter().find(is_back) {
            return Some(store);
        }
        let carries = |user: Id| matches!(flow.op(user), Op::Phi | Op::Select) || is_added_to(flow, value, user);
        let later = flow.users(value).filter_map(|user| carries(user).then_some(user).or(result_of_call(flow, user)));
        pending.extend(later.filter(|&later| seen.insert(later)));
    }
    None
}

fn is_added_to(flow: &Flow, value: Id, sum: Id) -> bool {
    flow.op(sum) == Op::Floats(FloatOp::Add)
        || flow.op(sum) == Op::Floats(FloatOp::Sub) && flow.nodes[sum].inputs[0] == value
}

/// Whether `amount` is the field's own value made whole, as an accumulator's is: `n = floor(rem); rem -= n`.
fn is_payout(flow: &Flow, amount: Id, store: Id) -> bool {
    let is_field = |id: Id| matches!(flow.op(id), Op::Load { .. }) && flow.same_place(id, store);
    let (at, instruction) = (flow.nodes[amount].at, flow.instruction(amount));
    let operands: Vec<Id> = match instruction.mnemonic() {
        _ if flow.op(amount) != Op::Unknown => return false,
        Mnemonic::Call => arguments(flow, at).take(1).map(|argument| argument.0).collect(),
        // An integer goes to the x87 by way of the stack.
        Mnemonic::Fild => flow.before[at].slots.values().map(|slot| slot.value).collect(),
        Mnemonic::Frndint | Mnemonic::Roundss | Mnemonic::Roundsd | Mnemonic::Cvtsi2ss | Mnemonic::Cvtsi2sd => {
            vec![amount]
        }
        _ => return false,
    };
    operands.into_iter().any(|operand| flow.rests_on(operand, is_field))
}

/// The values on the stack that the call at `at` may take, each with the node that put it there.
fn arguments(flow: &Flow, at: usize) -> impl Iterator<Item = (Id, Id)> {
    let state = &flow.before[at];
    let slots = state.points_to(&flow.nodes, Register::ESP).into_iter().flat_map(|(base, offset)| {
        state.slots.range((base, offset)..(base, offset.saturating_add(MAX_ARGUMENT_BYTES)))
    });
    slots.map(|(_, slot)| (slot.value, slot.writer))
}

/// The float that the next call returns, if `spill` writes one of its arguments.
pub fn result_of_call(flow: &Flow, spill: Id) -> Option<Id> {
    let first = flow.nodes[spill].at;
    let instructions = flow.function.instructions[first..].iter().take(MAX_NODES);
    let at = first + instructions.take_while(|_| flow.op(spill) == Op::Spill).position(is_call)?;
    arguments(flow, at).any(|(_, writer)| writer == spill).then(|| flow.after[at].x87.first().copied())?
}

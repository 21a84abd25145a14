//! Constants and steps in arithmetic on floats.

use super::{Constant, Form, Reading, fields_around, offsets};
use crate::retime::rescale::flow::{FloatOp, Flow, Id, Op};
use crate::retime::rescale::role::Role;

pub fn find(flow: &Flow) -> Vec<Constant> {
    let mut found = Vec::new();
    for (id, node) in flow.live() {
        let Op::Floats(op) = node.op else { continue };
        for side in 0..2 {
            let (own, other) = (node.inputs[side], node.inputs[1 - side]);
            let mut add = |readings, fields| {
                found.push(Constant { node: id, readings, fields, form: Form::FloatOperand { side } })
            };
            let constant = if let Op::Float(number) = flow.op(own) { Some(number) } else { None };
            if let Some(number) = constant.filter(|number| number.is_normal()) {
                add(readings(op, side, number), fields_around(flow, other, id));
            }
            if let (FloatOp::Add, _) | (FloatOp::Sub, 1) = (op, side)
                && let Some(store) = store_back(flow, id, other)
            {
                let reading = Reading { role: Role::StepOf, number: 0.0, listed: constant.is_none() };
                add(vec![reading], offsets(flow, [store]));
            }
        }
    }
    found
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

/// The store that puts `sum` where `old` came from.
fn store_back(flow: &Flow, sum: Id, old: Id) -> Option<Id> {
    let chosen = flow.users(sum).filter(|&user| matches!(flow.op(user), Op::Phi | Op::Select));
    let mut stores = std::iter::once(sum).chain(chosen).flat_map(|value| flow.stores_of(value));
    stores.find(|&store| flow.accesses(old).into_iter().any(|access| flow.same_place(access, store)))
}

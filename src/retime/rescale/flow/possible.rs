//! The few values that a choice between constants can have, whether it was compiled with branches or without.

use iced_x86::ConditionCode;

use super::{Id, Node, Op};
use crate::x86::function::Function;

const MAX_VALUES: usize = 4;
const MAX_DEPTH: u32 = 8;

/// The values that `id` can have, ascending, if they are few.
pub fn possible_values(function: &Function, nodes: &[Node], id: Id) -> Option<Vec<u32>> {
    within(function, nodes, id, MAX_DEPTH)
}

fn within(function: &Function, nodes: &[Node], id: Id, depth: u32) -> Option<Vec<u32>> {
    let (node, depth) = (&nodes[id], depth.checked_sub(1)?);
    let input =
        |position: usize| node.inputs.get(position).map_or(Some(vec![0]), |&it| within(function, nodes, it, depth));
    let all = |from: usize| Some((from..node.inputs.len()).map(input).collect::<Option<Vec<_>>>()?.concat());
    let constant = node.inputs.get(1).and_then(|&it| nodes[it].known);
    let instruction = &function.instructions[node.at];
    let is_setcc = instruction.condition_code() != ConditionCode::None && instruction.op_count() == 1;
    let mut values = match (node.known, node.op, constant) {
        (Some(known), ..) => vec![known],
        (_, Op::Condition(_), _) => vec![0, 1],
        (_, Op::Unknown, _) if is_setcc => vec![0, 1],
        (_, Op::And, Some(bit)) if bit.is_power_of_two() => vec![0, bit],
        (_, op @ Op::Shr { bits, .. }, Some(count)) if count == bits - 1 => vec![0, op.apply([u32::MAX, count, 0])],
        (_, Op::Phi, _) if node.inputs.len() > 1 => all(0)?,
        (_, Op::Select, _) => all(1)?,
        (_, Op::Insert { .. }, _) => input(1)?,
        (_, op @ (Op::Add | Op::Sub | Op::Mul | Op::Shl | Op::And | Op::Or | Op::Xor | Op::Extend { .. }), _) => {
            let seconds = input(1)?;
            input(0)?.into_iter().flat_map(|a| seconds.iter().map(move |&b| op.apply([a, b, 0]))).collect()
        }
        _ => return None,
    };
    values.sort_unstable();
    values.dedup();
    (values.len() <= MAX_VALUES).then_some(values)
}

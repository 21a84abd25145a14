//! Divisions and right shifts: values that step by one at each multiple of a number.

use std::collections::{BTreeMap, HashSet};

use super::{Constant, Form, Fraction, Reading, Remainder, Rounding, Term, fields_around, first_positive, result_bits};
use crate::retime::rescale::flow::{Flow, Id, Linear, Noise, Op, Slice, View, extend, mask};
use crate::retime::rescale::role::Role;

/// The divisions and shifts, and the nodes that are only their working.
pub fn find(flow: &Flow, remainders: &[Remainder]) -> (Vec<Constant>, HashSet<Id>) {
    let mut found: BTreeMap<Id, Term> = BTreeMap::new();
    // `a / 4 % 6` is worked out by way of `a / 4 / 6`, which is no division of `a` by 24.
    let is_wrapped =
        |id: Id| matches!(flow.op(id), Op::Shr { .. }) && remainders.iter().any(|it| it.variable.node == id);
    for (root, node) in flow.live() {
        let shifts = matches!(node.op, Op::Shr { .. });
        if !(shifts || matches!(node.op, Op::Add | Op::Sub | Op::MulHigh { .. } | Op::Quotient { .. })) {
            continue;
        }
        // On a narrow value, the first stage of a long sequence may already give the quotient. The last one counts.
        if let Some(term) = shifts.then(|| division(flow, root, &is_wrapped)).flatten() {
            let stages = term.slice.nodes.iter().filter(|id| {
                found.get(id).is_some_and(|stage| (stage.variable, stage.factor) == (term.variable, term.factor))
            });
            if let Some(stage) = stages.copied().next() {
                found.remove(&stage);
                found.insert(root, term);
                continue;
            }
        }
        if let Some(term) = division(flow, root, &|id| found.contains_key(&id) || is_wrapped(id)) {
            found.insert(root, term);
        }
    }
    let inner: HashSet<Id> = found.values().flat_map(|term| term.slice.dependants(flow, term.variable.node)).collect();
    let shifts: Vec<_> = flow
        .live()
        .filter(|(id, _)| !inner.contains(id) && remainders.iter().all(|it| !it.working.contains(id)))
        .filter_map(|(id, _)| Some((id, shift(flow, id)?)))
        .collect();
    let constants = found.into_iter().chain(shifts).map(|(node, term)| {
        let divisor = term.factor.over as f64;
        let readings = match term.rounding {
            Rounding::Down => vec![Reading::listed(Role::ShiftBy, divisor.log2())],
            Rounding::Unsigned if is_power_of_two(term.factor.over) => {
                vec![Reading::listed(Role::ShiftBy, divisor.log2()), Reading::also(Role::DivideBy, divisor)]
            }
            _ => vec![Reading::listed(Role::DivideBy, divisor)],
        };
        Constant { node, readings, fields: fields_around(flow, term.variable.node, node), form: Form::Term(term) }
    });
    (constants.collect(), inner)
}

fn is_power_of_two(number: i64) -> bool {
    number.count_ones() == 1
}

/// `root` as C's division of one of the values that it is computed from, the earliest that will do.
fn division(flow: &Flow, root: Id, is_leaf: &dyn Fn(Id) -> bool) -> Option<Term> {
    result_bits(flow, root).filter(|_| flow.nodes[root].known.is_none())?;
    let is_leaf =
        |id| is_leaf(id) || matches!(flow.op(id), Op::Xor | Op::Or | Op::Rotate { .. } | Op::Remainder { .. });
    let whole = Slice::new(flow, &[root], is_leaf);
    let divides = |id: &Id| matches!(flow.op(*id), Op::Shr { .. } | Op::MulHigh { .. } | Op::Quotient { .. });
    let variables = whole.nodes.iter().copied().filter(|&id| id != root && flow.nodes[id].known.is_none());
    // A `div` shows its dividend. `p * 255 / 12` is also `21 * p + p / 4`, which nobody wrote.
    let is_dividend = |id: &Id| {
        !matches!(flow.op(root), Op::Quotient { .. }) || flow.low(*id, 8) == flow.low(flow.nodes[root].inputs[1], 8)
    };
    variables.filter(is_dividend).filter(|&id| whole.dependants(flow, id).iter().any(divides)).find_map(|variable| {
        let slice = Slice::new(flow, &[root], |id| id == variable || is_leaf(id));
        let is_plain_shift = |term: &Term| {
            term.rounding == Rounding::Unsigned
                && is_power_of_two(term.factor.over)
                && !matches!(flow.op(root), Op::Quotient { .. })
        };
        fit(flow, root, &slice, variable, Rounding::TowardZero).filter(|term| !is_plain_shift(term))
    })
}

/// `root` as a right shift. One that only keeps the sign is a test, and not a quantity.
fn shift(flow: &Flow, root: Id) -> Option<Term> {
    let node = &flow.nodes[root];
    let Op::Shr { bits, .. } = node.op else { return None };
    let count = flow.nodes[node.inputs[1]].known.filter(|&count| count < bits - 1 && node.known.is_none())?;
    // A shift that ends a division which was not recognised is no constant of the source's.
    let operand = &flow.nodes[flow.low(node.inputs[0], 8)];
    let is_biased =
        || flow.distance(operand.inputs[1], operand.inputs[2]).is_some_and(|bias| bias.abs() + 1 == 1 << count);
    let is_reciprocal = |&id: &Id| flow.nodes[id].known.is_some();
    if operand.op == Op::Select && is_biased()
        || matches!(operand.op, Op::MulHigh { .. }) && operand.inputs.iter().any(is_reciprocal)
    {
        return None;
    }
    [flow.low(node.inputs[0], 8), flow.low(node.inputs[0], 16), node.inputs[0]]
        .into_iter()
        .find_map(|variable| fit(flow, root, &Slice::new(flow, &[root], |id| id == variable), variable, Rounding::Down))
}

/// Tries whether `root` is a multiple of `node`, plus or minus a quotient of it, plus what does not depend on it.
fn fit(flow: &Flow, root: Id, slice: &Slice, node: Id, signed_rounding: Rounding) -> Option<Term> {
    let (position, widest) = (slice.position(root)?, result_bits(flow, root)?);
    let loaded = if let Op::Load { bits } = flow.op(node) { bits } else { 32 };
    let widths = [(32, 32), (32, 16), (16, 16), (32, 8), (16, 8), (8, 8)];
    // Where only low bits of a quotient are used, the others may be wrong.
    let is_enough = |&(bits, _): &(u32, u32)| signed_rounding == Rounding::TowardZero && flow.used_bits(root) <= bits;
    let narrow_results = [(16, 32), (8, 32), (8, 16)].into_iter().filter(is_enough);
    widths.into_iter().chain(narrow_results).filter(|&(bits, own)| bits <= widest && own <= loaded).find_map(
        |(bits, own)| {
            let unsigned = View { node, bits: own, signed: false };
            let at = |value, noise| slice.run(unsigned, value, noise)[position];
            // With all of the variable zero, so that a result that depends on its spare bits does not fit.
            let origins = Noise::ALL.map(|noise| slice.run(View { bits: 32, ..unsigned }, 0, noise)[position]);
            let slope = at(1, Noise::Zeros).wrapping_sub(origins[0]);
            let rest = |value: i64, noise: Noise| {
                let straight = origins[noise as usize].wrapping_add(slope.wrapping_mul(value as u32));
                at(value, noise).wrapping_sub(straight) & mask(bits)
            };
            let divisor =
                first_positive((mask(own) >> u32::from(own == 32)).into(), |value| rest(value, Noise::Zeros) != 0)?;
            let sign = Some(extend(rest(divisor, Noise::Zeros), bits, true)).filter(|sign| sign.abs() == 1)?;
            let factor = Fraction { times: 1, over: divisor };
            let (variable, rounding) =
                [(View { signed: true, ..unsigned }, signed_rounding), (unsigned, Rounding::Unsigned)]
                    .into_iter()
                    .find(|&(view, rounding)| {
                        let expected = |value| (sign * factor.of(value, rounding)) as u32 & mask(bits);
                        view.samples(divisor)
                            .into_iter()
                            .all(|value| Noise::ALL.into_iter().all(|noise| rest(value, noise) == expected(value)))
                    })?;
            let (amount, slice) = (Linear::of(variable), slice.clone());
            Some(Term {
                bits,
                sign: sign as i32,
                amount,
                factor,
                rounding,
                slice,
                variable,
                entangled: None,
                whole: None,
                only_when: None,
            })
        },
    )
}

//! Multipliers, whether by `imul`, shifts or chains of `lea`.

use std::collections::{BTreeMap, HashSet};

use super::{
    Constant, Form, Fraction, Reading, Remainder, Rounding, Step, Term, fields_around, is_stored, result_bits,
};
use crate::retime::rescale::flow::{Flow, Id, Linear, Op, Slice, View};
use crate::retime::rescale::role::Role;

/// The multipliers, but for those in `inner`. A quotient that is multiplied back is the working of a remainder:
/// that product is no match, and its division is dropped from `divisions` or marked.
pub fn find(
    flow: &Flow,
    inner: &HashSet<Id>,
    steps: &[Step],
    remainders: &[Remainder],
    divisions: &mut Vec<Constant>,
) -> Vec<Constant> {
    let is_step = |id: Id| {
        is_stored(flow, id) && flow.without_offset(id, 32, &|_| false).1 != 0
            || steps.iter().any(|step| step.root == id && step.is_of_field && step.amount.terms.is_empty())
    };
    let is_term = |id: Id| inner.contains(&id) || is_step(id) || remainders.iter().any(|it| it.root == id);
    let ends =
        flow.live().map(|(id, _)| id).filter(|id| is_linear(flow, *id) && !inner.contains(id) && is_end(flow, *id));
    let sums: Vec<(u32, Linear)> = ends
        .filter_map(|end| {
            let bits = result_bits(flow, end)?.min(flow.demanded(end));
            Some((bits, flow.linear(end, bits, &is_term)))
        })
        .collect();

    let mut products: BTreeMap<(Id, Id), Term> = BTreeMap::new();
    let mut spread: BTreeMap<Id, Vec<(View, i32)>> = BTreeMap::new();
    for (bits, sum) in &sums {
        sum.through.iter().for_each(|&id| spread.entry(id).or_default().extend(&sum.terms));
        for &(variable, total) in sum.terms.iter().filter(|(_, factor)| factor.unsigned_abs() > 1) {
            let placed = sum.through.iter().filter(|&&id| result_bits(flow, id).is_some_and(|held| held >= *bits));
            let factors = placed.map(|&id| (id, flow.linear(id, *bits, &is_term).factor(variable.node)));
            let first = factors.filter(|(_, factor)| factor.unsigned_abs() == total.unsigned_abs()).min();
            let Some((root, factor)) = first else { continue };
            let term = Term {
                bits: result_bits(flow, root).unwrap_or(32).min(flow.demanded(root)),
                sign: factor.signum(),
                amount: Linear::of(variable),
                factor: Fraction::whole(factor.unsigned_abs().into()),
                rounding: Rounding::TowardZero,
                slice: Slice::new(flow, &[root], |id| id == variable.node || is_term(id)),
                variable,
                entangled: None,
                whole: None,
                only_when: None,
            };
            products.insert((root, variable.node), term);
        }
    }
    divisions.retain_mut(|division| keeps_division(flow, division, remainders, &mut products));
    products.retain(|(root, _), _| !remainders.iter().any(|it| it.working.contains(root)));

    let constants = products.into_iter().map(|((node, source), mut term)| {
        let factors = spread[&node].iter().filter(|(view, _)| view.node == source).map(|term| term.1.unsigned_abs());
        let other = factors.into_iter().find(|&factor| i64::from(factor) != term.factor.times);
        term.entangled = other.map(|factor| format!("a multiplication by {factor}"));
        let number = term.factor.times as f64;
        // In 8 bits, a multiplication by 224 is one by -32.
        let wrapped = (term.bits < 32).then(|| f64::from(1u32 << term.bits) - number);
        let others = [-number].into_iter().chain(wrapped).map(|other| Reading::also(Role::MultiplyBy, other));
        let readings = [Reading::listed(Role::MultiplyBy, number)].into_iter().chain(others).collect();
        Constant { node, readings, fields: fields_around(flow, source, node), form: Form::Term(term) }
    });
    constants.collect()
}

fn is_linear(flow: &Flow, id: Id) -> bool {
    let node = &flow.nodes[id];
    let is_known = |position: usize| flow.nodes[node.inputs[position]].known.is_some();
    match node.op {
        Op::Add | Op::Sub => true,
        Op::Shl => is_known(1),
        Op::Mul => is_known(0) || is_known(1),
        _ => false,
    }
}

/// Whether anything uses `id` as a number in its own right, and not as part of a sum or as an address.
fn is_end(flow: &Flow, id: Id) -> bool {
    flow.users(id).any(|user| match flow.op(user) {
        Op::Load { .. } => false,
        Op::Store { .. } => flow.nodes[user].inputs[1] == id,
        _ => !is_linear(flow, user),
    })
}

fn keeps_division(
    flow: &Flow,
    division: &mut Constant,
    remainders: &[Remainder],
    products: &mut BTreeMap<(Id, Id), Term>,
) -> bool {
    let Form::Term(quotient) = &mut division.form else { return true };
    let divisor = quotient.factor.over;
    let mut working = Vec::new();
    products.retain(|&(root, source), product| {
        let undoes = source == division.node && product.factor.times == divisor;
        if undoes {
            working.extend(flow.linear(root, product.bits, &|id| id == source).through);
        }
        !undoes
    });
    let remainder = remainders.iter().find(|it| it.working.contains(&division.node));
    if working.is_empty() && remainder.is_none() {
        return true;
    }
    match remainder {
        Some(remainder) => working.extend(remainder.working.iter().chain([&remainder.root])),
        None => quotient.entangled = Some(format!("the remainder by {divisor}")),
    }
    let mut users: Vec<Id> = flow.real_users(division.node);
    while let Some(user) = users.pop() {
        match flow.op(user) {
            Op::Extend { .. } | Op::Insert { .. } => users.extend(flow.users(user)),
            _ if working.contains(&user) => {}
            _ => return true,
        }
    }
    false
}

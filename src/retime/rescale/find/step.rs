//! Steps: what is added to a field before it is stored again.

use std::collections::BTreeMap;

use iced_x86::Mnemonic;

use super::{Constant, Form, Fraction, Reading, Remainder, Rounding, Term, is_stored, offsets, result_bits};
use crate::retime::rescale::flow::{Flow, Id, Linear, Op, Slice, View, extend, possible_values};
use crate::retime::rescale::role::Role;

/// Each constant step, and each whole step whatever it is made of.
pub fn constants(flow: &Flow, steps: &[Step]) -> Vec<Constant> {
    let mut found: BTreeMap<(Id, Role, i64), Constant> = BTreeMap::new();
    // A sum that is stored in its own field and in another is a step.
    let (own, others): (Vec<&Step>, Vec<&Step>) = steps.iter().partition(|step| step.is_of_field);
    for constant in own.into_iter().chain(others).flat_map(|step| step.constants(flow)) {
        let Reading { role, number, .. } = constant.readings[0];
        let is_chosen = matches!(&constant.form, Form::Term(term) if term.only_when.is_some());
        found.entry((constant.node, role, if is_chosen { number as i64 } else { 0 })).or_insert(constant);
    }
    found.into_values().collect()
}

pub fn find(flow: &Flow, remainders: &[Remainder]) -> Vec<Step> {
    let mut found = Vec::new();
    for (store, node) in flow.live() {
        let Op::Store { bits: bits @ ..=32 } = node.op else { continue };
        let (mut pending, mut seen) = (vec![(node.inputs[1], bits)], Vec::new());
        while let Some((value, kept)) = pending.pop() {
            for (root, _) in flow.choices(value, store, bits) {
                if seen.contains(&root) {
                    continue;
                }
                seen.push(root);
                let inputs = &flow.nodes[root].inputs;
                let remainder = remainders.iter().find(|remainder| remainder.root == root);
                match (flow.op(root), inputs.get(1).and_then(|&input| flow.nodes[input].known)) {
                    // An angle is often wrapped after its step, and a narrow field widened.
                    _ if remainder.is_some() => pending.extend(remainder.map(|it| (it.variable.node, bits))),
                    (Op::And, Some(mask)) => pending.push((inputs[0], kept.min(32 - mask.leading_zeros()))),
                    (Op::Extend { bits: narrow, .. }, _) => pending.push((inputs[0], kept.min(narrow))),
                    (Op::Add | Op::Sub, _) => {
                        let Some(step) = Step::at(flow, store, root, bits, remainders) else { continue };
                        // On some paths, the field's earlier value may have been stepped without being stored.
                        pending.extend(step.is_of_field.then_some((step.field.node, bits)));
                        found.push(Step { kept, ..step });
                    }
                    _ => {}
                }
            }
        }
    }
    found
}

fn is_half_of_64_bits(flow: &Flow, sum: Id) -> bool {
    let takes_carry = |id: Id| {
        let instruction = flow.instruction(id);
        let only_reads_it =
            instruction.op0_register().is_gpr() && instruction.op0_register() == instruction.op1_register();
        matches!(instruction.mnemonic(), Mnemonic::Adc | Mnemonic::Sbb) && !only_reads_it
    };
    let mut flags = flow.users(sum).filter(|&user| matches!(flow.op(user), Op::Flags { .. }));
    takes_carry(sum) || flags.any(|flags| flow.users(flags).any(takes_carry))
}

#[derive(Clone, Debug)]
pub struct Step {
    pub store: Id,
    pub root: Id,
    pub bits: u32,
    /// How many low bits of the sum a mask lets through.
    pub kept: u32,
    /// The field's earlier value.
    pub field: View,
    pub amount: Linear,
    /// If not, it adds a constant to some other value, which `field` then is: `end = now + 20`.
    pub is_of_field: bool,
}

impl Step {
    fn at(flow: &Flow, store: Id, root: Id, bits: u32, remainders: &[Remainder]) -> Option<Step> {
        let bits = bits.min(result_bits(flow, root).filter(|_| !is_half_of_64_bits(flow, root))?);
        let is_term = |id| is_stored(flow, id) || remainders.iter().any(|it| it.root == id);
        let mut amount = flow.linear(root, bits, &is_term);
        let is_field = |id| flow.accesses(id).into_iter().any(|access| flow.same_place(access, store));
        let own = amount.terms.iter().position(|&(view, factor)| factor == 1 && is_field(view.node));
        let is_plain =
            |&(view, factor): &(View, i32)| factor == 1 && !matches!(flow.op(view.node), Op::Phi | Op::Condition(_));
        let other = amount.terms.iter().position(is_plain).filter(|_| amount.constant != 0);
        let (field, _) = amount.terms.remove(own.or(other)?);
        // What is worked out from the sum so far, and taken off again, is no part of the step: `rem -= rem >> 8 << 8`.
        let is_paid_out =
            |&id: &Id| id != root && amount.terms.iter().any(|term| flow.rests_on(term.0.node, |it| it == id));
        let earlier = amount
            .through
            .iter()
            .copied()
            .filter(is_paid_out)
            .find_map(|id| Step::at(flow, store, id, bits, remainders).filter(|step| step.is_of_field));
        earlier.or(Some(Step { store, root, bits, kept: bits, field, amount, is_of_field: own.is_some() }))
    }

    fn constants(&self, flow: &Flow) -> Vec<Constant> {
        let whole = self.constant(flow, self.root, Reading::listed(Role::StepOf, 0.0), self.amount.clone(), 1);
        if let Some(choices) = self.choices(flow) {
            let chosen = choices.into_iter().filter(|&number| number != 0 && self.is_of_field).map(|number| {
                let one = Linear { constant: 1, ..Linear::default() };
                let mut chosen = self.constant(flow, self.root, Reading::listed(Role::Add, number.into()), one, number);
                if let Form::Term(term) = &mut chosen.form {
                    term.only_when = Some((self.amount.clone(), number));
                }
                chosen
            });
            return chosen
                .chain(self.is_of_field.then(|| Constant { readings: vec![Reading::also(Role::StepOf, 0.0)], ..whole }))
                .collect();
        }
        let number = self.amount.constant;
        if number == 0 {
            return vec![whole];
        }
        let has_it = |id: &Id| {
            let sum = flow.linear(*id, self.bits, &|id| is_stored(flow, id));
            result_bits(flow, *id).is_some() && sum.constant == number && sum.factor(self.field.node) == 1
        };
        let first = self.amount.through.iter().copied().filter(has_it).min().unwrap_or(self.root);
        let one = Linear { constant: 1, ..Linear::default() };
        let mut fixed = self.constant(flow, first, Reading::listed(Role::Add, number.into()), one, number);
        // Among other terms, a choice cannot be told from the constant that it is added to.
        let chooses = |(view, factor): &&(View, i32)| {
            let values = possible_values(&flow.function, &flow.nodes, view.node).unwrap_or_default();
            values.iter().any(|&value| (i64::from(value.cast_signed()) * i64::from(*factor)).abs() > 1)
        };
        if let (Form::Term(term), Some((choice, _))) = (&mut fixed.form, self.amount.terms.iter().find(chooses)) {
            term.entangled = Some(format!("another step, which {} chooses", flow.quoted(choice.node)));
        }
        if !self.is_of_field {
            return vec![Constant { readings: vec![Reading::last_resort(Role::Add, number.into())], ..fixed }];
        }
        // In a byte, adding 200 and taking 56 are one instruction. Before `& 0xFFF`, so are 4032 and -64.
        let bits = self.bits.min(self.kept);
        let wrapped = f64::from(number) - f64::from(number.signum()) * f64::from(bits).exp2();
        if bits < self.bits && wrapped.abs() < f64::from(number).abs() {
            fixed.readings = vec![Reading::listed(Role::Add, wrapped), Reading::also(Role::Add, number.into())];
        } else if bits < 32 {
            fixed.readings.push(Reading::also(Role::Add, wrapped));
        }
        let listed = !self.amount.terms.is_empty();
        vec![fixed, Constant { readings: vec![Reading { listed, ..whole.readings[0] }], ..whole }]
    }

    /// The constants that the step is one of. `up ? 16 : -16` can be compiled as `32 * up - 16`.
    fn choices(&self, flow: &Flow) -> Option<Vec<i32>> {
        let [(choice, factor)] = self.amount.terms[..] else { return None };
        let values = possible_values(&flow.function, &flow.nodes, choice.node)?.into_iter();
        let amount = |value| {
            (extend(value, choice.bits, choice.signed) as i32).wrapping_mul(factor).wrapping_add(self.amount.constant)
        };
        let amounts: Vec<i32> =
            values.map(|value| extend(amount(value).cast_unsigned(), self.bits, true) as i32).collect();
        // `a += 8 + (c > 0)` has a constant step, and another of 1.
        let is_flag = !matches!(flow.op(choice.node), Op::Phi | Op::Select)
            && matches!(amounts[..], [a, b] if a.abs_diff(b) == 1);
        (!is_flag).then_some(amounts)
    }

    fn constant(&self, flow: &Flow, node: Id, reading: Reading, mut amount: Linear, times: i32) -> Constant {
        // The step of `y -= lift` is `lift`, since the lowest number has no opposite.
        let sign = match (&mut amount.terms[..], amount.constant) {
            ([(_, factor @ -1)], 0) => std::mem::replace(factor, 1),
            _ => 1,
        };
        let is_term = |id| id == self.field.node || self.amount.factor(id) != 0;
        let term = Term {
            bits: result_bits(flow, node).unwrap_or(32).min(self.bits),
            sign,
            amount,
            factor: Fraction::whole(times.into()),
            rounding: Rounding::TowardZero,
            slice: Slice::new(flow, &[node], is_term),
            variable: self.field,
            entangled: None,
            whole: None,
            only_when: None,
        };
        Constant { node, readings: vec![reading], fields: offsets(flow, [self.store]), form: Form::Term(term) }
    }
}

//! Steps: what is added to a field before it is stored again.

use std::collections::BTreeMap;

use iced_x86::Mnemonic;

use super::{Constant, Form, Fraction, Reading, Rounding, Term, is_stored, offsets, result_bits};
use crate::retime::rescale::flow::{Flow, Id, Linear, Op, Slice, View};
use crate::retime::rescale::role::Role;

/// Each constant step, and each whole step whatever it is made of.
pub fn constants(flow: &Flow, steps: &[Step]) -> Vec<Constant> {
    let all = steps.iter().flat_map(|step| step.constants(flow));
    all.map(|it| ((it.node, it.readings[0].role), it)).collect::<BTreeMap<_, _>>().into_values().collect()
}

pub fn find(flow: &Flow) -> Vec<Step> {
    let mut found = Vec::new();
    for (store, node) in flow.live() {
        let Op::Store { bits: bits @ ..=32 } = node.op else { continue };
        let (mut pending, mut seen) = (vec![node.inputs[1]], Vec::new());
        while let Some(value) = pending.pop() {
            for (root, _) in flow.choices(value, store, bits) {
                if seen.contains(&root) {
                    continue;
                }
                seen.push(root);
                let inputs = &flow.nodes[root].inputs;
                match flow.op(root) {
                    // An angle is often masked after its step, and a narrow field widened.
                    Op::And if flow.nodes[inputs[1]].known.is_some() => pending.push(inputs[0]),
                    Op::Extend { .. } => pending.push(inputs[0]),
                    Op::Add | Op::Sub => {
                        let Some(step) = Step::at(flow, store, root, bits) else { continue };
                        // On some paths, the field's earlier value may have been stepped without being stored.
                        pending.push(step.field.node);
                        found.push(step);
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

pub struct Step {
    pub store: Id,
    pub root: Id,
    pub bits: u32,
    /// The field's earlier value.
    pub field: View,
    pub amount: Linear,
}

impl Step {
    fn at(flow: &Flow, store: Id, root: Id, bits: u32) -> Option<Step> {
        let bits = bits.min(result_bits(flow, root).filter(|_| !is_half_of_64_bits(flow, root))?);
        let mut amount = flow.linear(root, bits, &|id| is_stored(flow, id));
        let is_field = |id| flow.accesses(id).into_iter().any(|access| flow.same_place(access, store));
        let position = amount.terms.iter().position(|&(view, factor)| factor == 1 && is_field(view.node))?;
        let (field, _) = amount.terms.remove(position);
        Some(Step { store, root, bits, field, amount })
    }

    fn constants(&self, flow: &Flow) -> Vec<Constant> {
        let whole = self.constant(flow, self.root, Reading::listed(Role::StepOf, 0.0), self.amount.clone(), 1);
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
        // `up ? 16 : -16` can be compiled as `32 * up - 16`.
        let chooses =
            |(view, factor): &&(View, i32)| matches!(flow.op(view.node), Op::Condition(_)) && factor.unsigned_abs() > 1;
        if let (Form::Term(term), Some((choice, _))) = (&mut fixed.form, self.amount.terms.iter().find(chooses)) {
            term.entangled = Some(format!("another step, which {} chooses", flow.quoted(choice.node)));
        }
        // In a byte, adding 200 and taking 56 are one instruction.
        let wrapped = f64::from(number) - f64::from(number.signum()) * f64::from(self.bits).exp2();
        fixed.readings.extend((self.bits < 32).then(|| Reading::also(Role::Add, wrapped)));
        let listed = !self.amount.terms.is_empty();
        vec![fixed, Constant { readings: vec![Reading { listed, ..whole.readings[0] }], ..whole }]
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
        };
        Constant { node, readings: vec![reading], fields: offsets(flow, [self.store]), form: Form::Term(term) }
    }
}

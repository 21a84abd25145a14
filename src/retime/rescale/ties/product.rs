//! What a compiler makes of a multiplier: it knows that the product's low bits are 0, and it multiplies out sums and tests.

use super::{Context, Likelihood, Tie};
use crate::retime::rescale::edit::Action;
use crate::retime::rescale::factor::Rescaled;
use crate::retime::rescale::find::{Form, Fraction, Rounding, Stride, may_follow};
use crate::retime::rescale::flow::{FlagsOf, Id, Op, mask};
use crate::retime::rescale::role::Role;

impl Context<'_> {
    pub(super) fn product(&self, rescaled: &Rescaled) -> Vec<Tie> {
        let mut ties = self.uses_of_zero_bits(rescaled);
        ties.extend(self.narrowed_factor(rescaled));
        ties.extend(self.unwrapped_factor(rescaled));
        if self.flow.is_optimised {
            ties.extend(self.multiplied_step(rescaled));
            ties.extend(self.other_multiples(rescaled));
            ties.extend(self.loop_steps(rescaled));
        }
        let (old, new) = (rescaled.term.factor.times, rescaled.new);
        ties.extend(self.constant_results_of(rescaled.root, |product| {
            Some(new.of(product / old, Rounding::TowardZero)).filter(|_| product % old == 0)
        }));
        ties.extend(self.bits_of_product(rescaled));
        ties.extend(self.tests_of_product(rescaled));
        ties
    }

    /// `a * 16 & 0xFFF` compiles with `& 0xFF0`, and `a * 16 + 7` with `| 7`.
    fn uses_of_zero_bits(&self, rescaled: &Rescaled) -> Vec<Tie> {
        let (flow, Rescaled { root, term, new, .. }) = (self.flow, rescaled);
        let is_passed_on = |id| {
            matches!(
                flow.op(id),
                Op::Add
                    | Op::Sub
                    | Op::And
                    | Op::Or
                    | Op::Xor
                    | Op::Extend { .. }
                    | Op::Insert { .. }
                    | Op::Flags { .. }
            )
        };
        let cone = flow.cone(*root, |id| !is_passed_on(id));
        // What is multiplied may end in zeros of its own.
        let operand = flow.linear(term.variable.node, term.bits, &|_| false);
        let own_zeros = operand.terms.iter().fold(operand.constant, |bits, term| bits | term.1).trailing_zeros();
        let zeros = (term.factor.times.trailing_zeros() + own_zeros).min(32);
        let left = if new.over > 1 { 0 } else { new.times.trailing_zeros() };
        let freed = if left < zeros { mask(zeros) & !((1 << left) - 1) } else { 0 };
        let tie = cone.iter().copied().filter(|&id| id != *root && freed != 0).filter_map(|id| {
            let &[first, second] = &flow.nodes[id].inputs[..] else { return None };
            let known = flow.nodes[second].known;
            match flow.op(id) {
                Op::And | Op::Flags { of: FlagsOf::Test, .. } => {
                    let kept = known.filter(|&kept| (left + 1..=zeros).contains(&kept.trailing_zeros()))?;
                    let follow = vec![Action::SetConstant((second, id), kept | freed)];
                    // By itself, the product has nothing in those bits that the source could have wanted rid of.
                    let sum = flow.linear(first, term.bits, &|id| id == term.variable.node);
                    let likelihood = if sum.terms.len() == 1 { Likelihood::Likely(true) } else { Likelihood::Unclear };
                    Some(
                        Tie::unclear(id, "may have been narrowed to the bits that the product can have", Some(follow))
                            .with(likelihood),
                    )
                }
                // In a byte, `240 - a * 32` is `a * 32 ^ 240`.
                Op::Xor if known.is_some_and(|bits| bits & freed != 0) => {
                    Some(Tie::unclear(id, "may be a sum that relies on the product's empty bits", None))
                }
                Op::Or | Op::Xor if known.is_none_or(|bits| bits & freed != 0 && bits <= mask(zeros)) => {
                    let is_masked =
                        [first, second].iter().any(|it| cone.contains(it) && flow.op(flow.low(*it, 8)) == Op::And);
                    let follow = (flow.op(id) == Op::Or && !is_masked).then(|| vec![Action::AddInstead(id)]);
                    Some(Tie::unclear(id, "may be an addition into the product's empty bits", follow))
                }
                _ => None,
            }
        });
        tie.collect()
    }

    /// `a * 16 & 64` compiles as `a & 4`.
    fn bits_of_product(&self, rescaled: &Rescaled) -> Vec<Tie> {
        let (flow, Rescaled { root, term, new, .. }) = (self.flow, rescaled);
        let shift = Some(term.factor.times).filter(|it| it.count_ones() == 1).map(i64::ilog2);
        let tie = flow.readers(term.variable.node).into_iter().filter_map(|reader| {
            let (shift, &[_, second]) = (shift?, &flow.nodes[reader].inputs[..]) else { return None };
            let kept = flow.nodes[second]
                .known
                .filter(|_| matches!(flow.op(reader), Op::And | Op::Flags { of: FlagsOf::Test, .. }))?;
            let is_explained = self.is_named(reader)
                || self.survey.is_in_threshold_of(reader, term.variable.node)
                || flow.rests_on(*root, |id| id == reader)
                || self.survey.divisions().any(|(_, slice)| slice.position(reader).is_some());
            let less = Some(new.times)
                .filter(|it| it.count_ones() == 1 && new.over == 1)
                .and_then(|it| shift.checked_sub(it.ilog2()));
            let moved = less
                .map(|less| u64::from(kept) << less)
                .filter(|&it| matches!(flow.op(reader), Op::Flags { bits, .. } if it <= mask(bits).into()));
            let follow = moved.map(|moved| vec![Action::SetConstant((second, reader), moved as u32)]);
            (!is_explained).then(|| Tie::unclear(reader, "may take some bits of the product", follow))
        });
        tie.collect()
    }

    /// `a++; b = a * 8` compiles as `old * 8 + 8`.
    fn multiplied_step(&self, rescaled: &Rescaled) -> Option<Tie> {
        let (flow, Rescaled { root, term, .. }) = (self.flow, rescaled);
        let is_it = |stride: &&Stride| {
            stride.by() != 0 && stride.step.is_of_field && stride.reads_old_value(flow, term.variable.node)
        };
        let stride = self.survey.strides.iter().filter(is_it).find(|stride| may_follow(flow, *root, &stride.step))?;
        let sums = flow.cone(*root, |id| !matches!(flow.op(id), Op::Add | Op::Sub | Op::Or));
        let has_offset = |&id: &Id| flow.linear(id, term.bits, &|id| id == term.variable.node).constant != 0;
        let offset = sums.into_iter().filter(|&id| flow.nodes[id].result.is_some()).find(has_offset)?;
        let mut stepped = rescaled.clone();
        stepped.term.amount.constant = stride.by() as i32;
        let suspicion = format!("may hold the step of {}, multiplied", flow.quoted(stride.step.root));
        Some(Tie::unclear(offset, suspicion, Some(vec![Action::Instead(vec![stepped])])))
    }

    /// `k = a * 16; c = k * 3` compiles as `a * 48`, and `k / 4` as `a * 4`.
    fn other_multiples(&self, rescaled: &Rescaled) -> Vec<Tie> {
        let Rescaled { root, term, new, .. } = rescaled;
        let tie = self.survey.constants.iter().filter(|it| it.node != *root && !self.is_named(it.node)).filter_map(
            |constant| {
                let (Form::Term(other), Role::MultiplyBy) = (&constant.form, constant.readings[0].role) else {
                    return None;
                };
                let (own, times) = (term.factor.times, other.factor.times);
                let is_tied = times != own && (times % own == 0 || own % times == 0);
                self.flow.distance(other.variable.node, term.variable.node).filter(|&it| it == 0 && is_tied)?;
                let (times, over) = (times * new.times, own * new.over);
                let new = if times % over == 0 { Fraction::whole(times / over) } else { Fraction { times, over } };
                let rescaled = Rescaled { root: constant.node, term: other.clone(), new, carries: false };
                let can_follow = other.entangled.is_none()
                    && term.slice.position(constant.node).is_none()
                    && i32::try_from(times).is_ok();
                Some(Tie::unclear(
                    constant.node,
                    "may be a multiple of the product",
                    can_follow.then(|| vec![Action::Rescale(rescaled)]),
                ))
            },
        );
        tie.collect()
    }

    /// In a loop over `i`, `i * 3` compiles as a second variable that goes up by 3.
    fn loop_steps(&self, rescaled: &Rescaled) -> Vec<Tie> {
        let flow = self.flow;
        let is_used = |id: Id| {
            let sums = flow.cone(id, |id| {
                !matches!(flow.op(id), Op::Add | Op::Sub | Op::And | Op::Shr { .. } | Op::Extend { .. })
            });
            sums.into_iter()
                .any(|sum| !flow.stores_of(sum).is_empty() || flow.users(sum).any(|user| flow.op(user) == Op::Spill))
        };
        let steps = flow.live().filter(|(_, node)| node.op == Op::Phi).filter_map(|(phi, node)| {
            let (step, by) = node
                .inputs
                .iter()
                .map(|&input| (input, flow.base(input)))
                .find_map(|(input, (base, by))| (base == phi && by != 0).then_some((input, by)))?;
            let is_field = flow
                .origins(phi)
                .iter()
                .any(|origin| flow.stores_of(step).iter().any(|&it| flow.same_place(it, origin.0)));
            (by % rescaled.term.factor.times == 0 && !is_field && is_used(phi)).then_some(step)
        });
        steps
            .map(|step| {
                Tie::unclear(step, "may keep the product up in a loop", None).advising("if it does, use a hook")
            })
            .collect()
    }

    /// `a * 8 >= 256` compiles as `a >= 32`.
    fn tests_of_product(&self, rescaled: &Rescaled) -> Vec<Tie> {
        let (flow, Rescaled { root, term, new, .. }) = (self.flow, rescaled);
        let tie = self.unnamed_tests(term.variable.node).into_iter().filter_map(|(test, distance)| {
            let cuts = test.thresholds();
            // The code keeps only the first value that passes. A limit on the product shows the number itself.
            let limit = |factor: i64| {
                let selects = flow
                    .users(test.flags)
                    .flat_map(|condition| flow.users(condition))
                    .filter(|&it| flow.op(it) == Op::Select);
                let mut limits =
                    selects.flat_map(|it| flow.nodes[it].inputs[1..].to_vec()).filter_map(|it| flow.nodes[it].known);
                limits
                    .find(|&limit| i64::from(limit) / term.factor.times == factor - 1)
                    .map(|limit| i64::from(limit) + 1)
            };
            let first = |factor: i64| {
                let product = limit(factor).unwrap_or(factor * term.factor.times);
                -Fraction { times: -new.over, over: new.times.max(1) }.of(product, Rounding::Down)
            };
            let moved = |&cut: &i64| match test.equalities().any(|value| value + 1 == cut) {
                true => (cut, first(cut - 1 - distance) + 1 + distance),
                false => (cut, first(cut - distance) + distance),
            };
            let moved: Vec<(i64, i64)> = cuts.iter().map(moved).collect();
            let is_sign = cuts.iter().all(|cut| matches!(cut - distance, 0 | 1));
            let is_derived = test.slice.position(*root).is_some();
            (!is_sign && !is_derived).then(|| {
                Tie::unclear(
                    test.flags,
                    "may be a test of the product",
                    Some(vec![Action::MoveCuts(test.clone(), moved)]),
                )
            })
        });
        tie.collect()
    }
}

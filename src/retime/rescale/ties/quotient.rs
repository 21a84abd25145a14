//! What may be computed from a quotient without using it: `a / 5 >= 6` compiles as `a >= 30`.
//!
//! Such code gives one result for all the dividends that have one quotient.

use iced_x86::Mnemonic;

use super::{Context, Tie};
use crate::Result;
use crate::retime::rescale::edit::{Action, Substitute};
use crate::retime::rescale::factor::{Rescaled, new_divisor};
use crate::retime::rescale::find::{Form, Fraction, Remainder, Rounding, Shape, Term};
use crate::retime::rescale::flow::{Id, Noise, Op, Slice, View};

impl Context<'_> {
    pub(super) fn quotient(&self, rescaled: &Rescaled) -> Vec<Tie> {
        let mut ties = self.tests_of_quotient(rescaled);
        ties.extend(self.other_divisions(rescaled.term.variable, rescaled.term.factor.over, rescaled.new.over));
        let (old, new) = (rescaled.term.factor.over, rescaled.new.over);
        ties.extend(
            self.constant_results_of(rescaled.root, |quotient| (new % old == 0).then(|| quotient / (new / old))),
        );
        ties.extend(self.shared_working(rescaled));
        ties.extend(self.masks_of_quotient(rescaled));
        ties.extend(self.narrowed_dividend(rescaled));
        ties.extend(self.lost_sign(rescaled));
        ties
    }

    pub(super) fn remainder(&self, remainder: &Remainder) -> Result<Vec<Tie>> {
        let (old, new) = (remainder.divisor, new_divisor(self.request)?);
        let mut ties = self.other_divisions(remainder.variable, old, new);
        let periods = self.survey.tests().filter(|test| {
            test.shape == Shape::Period(old)
                && test.slice.position(remainder.root).is_none()
                && self.flow.distance(test.variable.node, remainder.variable.node) == Some(0)
                && !self.is_named(test.flags)
        });
        ties.extend(periods.map(|test| {
            Tie::unclear(test.flags, "may be a test of the remainder", Some(vec![Action::Period(test.clone(), new)]))
        }));
        Ok(ties)
    }

    fn tests_of_quotient(&self, rescaled: &Rescaled) -> Vec<Tie> {
        let Rescaled { root, term, new, .. } = rescaled;
        let quotient = |dividend: i64| term.factor.of(dividend, term.rounding);
        // The least dividend that has this quotient.
        let first = |quotient: i64| match term.rounding {
            Rounding::TowardZero if quotient <= 0 => (quotient - 1) * new.over + 1,
            _ => quotient * new.over,
        };
        let tests = self.unnamed_tests(term.variable.node).into_iter();
        let tie = tests.filter(|(test, _)| term.slice.position(test.flags).is_none()).filter_map(|(test, distance)| {
            let moved = |&cut: &i64| {
                let dividend = cut - distance;
                (quotient(dividend) != quotient(dividend - 1)).then(|| (cut, first(quotient(dividend)) + distance))
            };
            let cuts: Vec<(i64, i64)> = test.thresholds().iter().map(moved).collect::<Option<_>>()?;
            let moves = cuts.iter().any(|(old, new)| old != new) && test.slice.position(*root).is_none();
            let follow = (!rescaled.carries).then(|| vec![Action::MoveCuts(test.clone(), cuts)]);
            moves.then(|| Tie::unclear(test.flags, "may be a test of the quotient", follow))
        });
        tie.collect()
    }

    /// `a / 15 / 60` compiles as `a / 900`, and `a % 15` shares its working with `a / 15`.
    fn other_divisions(&self, dividend: View, old: i64, new: i64) -> Vec<Tie> {
        let flow = self.flow;
        let is_remainder = matches!(self.found.constant.form, Form::Remainder(_));
        let others = self.survey.constants.iter().filter(|other| other.node != self.found.constant.node);
        let tie = others.filter_map(|other| match &other.form {
            Form::Term(term) if term.factor.over > 1 && !self.is_named(other.node) => {
                let is_same = term.factor.over == old;
                let is_tied = match is_remainder {
                    true => is_same && flow.distance_in_source(term.variable.node, dividend.node) == Some(0),
                    false => {
                        !is_same
                            && term.factor.over % old == 0
                            && flow.distance(term.variable.node, dividend.node) == Some(0)
                    }
                };
                let new = Fraction { times: 1, over: term.factor.over / old * new };
                let can_follow = term.entangled.is_none() && new.over <= i32::MAX.into();
                let rescaled = Rescaled { root: other.node, term: term.clone(), new, carries: false };
                let suspicion = if is_same { "divides by the same number" } else { "may divide the quotient further" };
                is_tied
                    .then(|| Tie::unclear(other.node, suspicion, can_follow.then(|| vec![Action::Rescale(rescaled)])))
            }
            Form::Remainder(remainder) if !is_remainder && !self.is_named(other.node) => {
                let is_tied = remainder.divisor == old
                    && flow.distance_in_source(remainder.variable.node, dividend.node) == Some(0);
                let [keep, follow] = [old, new].map(|divisor| Some(vec![Action::Modulo(remainder.clone(), divisor)]));
                let shares = remainder.working.contains(&self.found.constant.node)
                    || flow.address(other.node) == flow.address(self.found.constant.node);
                let tie = Tie::unclear(other.node, "takes the remainder by the same number", follow);
                is_tied.then_some(if shares { Tie { keep, ..tie } } else { tie })
            }
            _ => None,
        });
        tie.collect()
    }

    /// In `a / 8 % 6`, gcc takes the quotient's sign from the working of the division.
    fn shared_working(&self, rescaled: &Rescaled) -> Vec<Tie> {
        let (flow, Rescaled { root, term, .. }) = (self.flow, rescaled);
        let results = flow.cone(*root, |_| false);
        let is_copy =
            |id: Id| flow.low(id, 8) == flow.low(term.variable.node, 8) || flow.low(id, 8) == flow.low(*root, 8);
        let working = term.slice.dependants(flow, term.variable.node).into_iter().filter(|&id| !is_copy(id));
        let is_own = |id: Id| {
            self.survey.divisions().any(|(view, slice)| view.node == term.variable.node && slice.position(id).is_some())
        };
        let readers = working
            .flat_map(|id| flow.readers(id))
            .filter(|&id| flow.op(id).is_arithmetic() && !is_own(id) && !results.contains(&id));
        let rejoins = |&id: &Id| flow.cone(id, |it| flow.op(it) == Op::Select).iter().any(|it| results.contains(it));
        let tie = |id| {
            Tie::unclear(id, "uses the division's working beside its result", None)
                .advising("if it stands for the quotient, use a hook")
        };
        readers.filter(rejoins).map(tie).collect()
    }

    /// `a >> 2 & 1` compiles as `a & 4`.
    fn masks_of_quotient(&self, rescaled: &Rescaled) -> Vec<Tie> {
        let (flow, Rescaled { root, term, .. }) = (self.flow, rescaled);
        let is_working = |id: Id| {
            id == *root
                || self
                    .survey
                    .divisions()
                    .any(|(view, slice)| view.node != id && slice.dependants(flow, view.node).contains(&id))
        };
        let is_mask = |id: Id| {
            let masks = flow.op(id) == Op::And
                || flow.instruction(id).mnemonic() == Mnemonic::Test && matches!(flow.op(id), Op::Flags { .. });
            masks && flow.nodes[flow.nodes[id].inputs[1]].known.is_some() && !is_working(id)
        };
        let is_threshold = |id: Id| {
            flow.real_users(id).into_iter().chain([id]).any(|it| self.survey.is_in_threshold_of(it, term.variable.node))
        };
        let readers = flow.readers(term.variable.node).into_iter().filter(|&reader| flow.op(reader).is_arithmetic());
        let tie = readers.filter_map(|reader| {
            let cone = flow.cone(reader, |id| id == *root || flow.op(id) == Op::Select);
            let mut masks = cone.into_iter().filter(|&id| reader != *root && is_mask(id) && !is_threshold(id));
            let mask = masks.find(|&mask| self.depends_only_on_quotient(mask, term))?;
            let by = Substitute::Requantised { old: term.factor, new: rescaled.new, rounding: term.rounding };
            let is_apart = term.slice.position(reader).is_none() && !rescaled.carries;
            let follow = is_apart.then(|| vec![Action::Substitute { reader, value: term.variable, by }]);
            Some(Tie::unclear(mask, "may take some bits of the quotient", follow))
        });
        // What `bt` does is not followed.
        let bits =
            flow.readers(term.variable.node).into_iter().filter(|&id| flow.instruction(id).mnemonic() == Mnemonic::Bt);
        let bits = bits.map(|id| Tie::unclear(id, "may test a bit of the quotient", None));
        tie.chain(bits).filter(|tie| !self.is_named(tie.node)).collect()
    }

    fn depends_only_on_quotient(&self, id: Id, term: &Term) -> bool {
        let slice = Slice::new(self.flow, &[id], |leaf| leaf == term.variable.node);
        let at =
            |value: i64| slice.position(id).map(|position| slice.run(term.variable, value, Noise::Mixed)[position]);
        let (divisor, mut samples) = (term.factor.over, term.variable.samples(term.factor.over));
        samples.retain(|&value| value >= 0);
        samples.iter().all(|&value| at(value) == at(value / divisor * divisor))
            && samples.iter().any(|&value| at(value) != at(0))
    }
}

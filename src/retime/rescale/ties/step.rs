//! What may have a step folded into it: after `a += 16`, a compiler may compute `a + 5` as `old + 21`.

use super::{Context, Likelihood, Tie};
use crate::retime::rescale::edit::{Action, Substitute};
use crate::retime::rescale::factor::Rescaled;
use crate::retime::rescale::find::{Evidence, FoldedTest, Paths, Shape, Stride, Test, may_follow};
use crate::retime::rescale::flow::{FlagsOf, Id, Linear, Op, View, extend, mask};
use crate::retime::rescale::role::Role;
use crate::rules::rescale::Matches;
use crate::{Error, Result};

const HOLDS_STEP: &str = "may have the step folded into it";
const REPEATS: &str = "if the field counts frames, use `counter` with `once` in place of this line";

impl Context<'_> {
    pub(super) fn step(&self, rescaled: &Rescaled) -> Result<Vec<Tie>> {
        let is_it = |stride: &&Stride| {
            stride.step.field == rescaled.term.variable && stride.step.amount.through.contains(&rescaled.root)
        };
        let Some(stride) = self.survey.strides.iter().find(is_it) else { return Ok(Vec::new()) };
        self.check_direction(stride, rescaled)?;
        let readers = self.readers(stride);
        // A test of such a sum goes wherever the sum does.
        let tests =
            stride.tests.iter().filter(|it| readers.iter().all(|tie| it.test.slice.position(tie.node).is_none()));
        let mut ties: Vec<Tie> = tests.filter_map(|test| self.folded_test(test, rescaled)).collect();
        ties.extend(readers);
        ties.extend(self.constant_results(stride));
        ties.extend(self.recomputed_sums(stride));
        ties.extend(self.limit(stride));
        ties.extend(self.differences(stride));
        ties.extend(self.stepped_amounts(stride));
        ties.extend(self.merged_steps(rescaled));
        ties.extend(self.repeated_equalities(stride, rescaled));
        Ok(ties)
    }

    /// Before `& 0xFFF`, adding 4032 is how a compiler takes 64 off, and a quarter of one is not a quarter of the other.
    fn check_direction(&self, stride: &Stride, rescaled: &Rescaled) -> Result<()> {
        let (request, kept, named) = (self.request, stride.step.kept, rescaled.term.factor.times);
        let opposite = extend(named as u32, kept.max(1), true);
        if request.role != Role::Add
            || request.to.is_some()
            || kept >= stride.step.bits
            || opposite.abs() >= named.abs()
        {
            return Ok(());
        }
        let error = format!(
            "only {kept} bits of the sum at {} are kept, so {named} may stand for {opposite}",
            self.flow.address(rescaled.root)
        );
        let forward = request.new_number(None)?.round().to_string();
        let readings = [("if it does", vec![("add", opposite.to_string())]), ("if it does not", vec![("to", forward)])];
        Err(Error::refused(error).help(request.offer("use one of these lines", readings)))
    }

    fn folded_test(&self, folded: &FoldedTest, rescaled: &Rescaled) -> Option<Tie> {
        let FoldedTest { test, evidence, replacement } = folded;
        // Another line that names its number has said which value it tests.
        let named = self.all.iter().find(|(_, other)| other.constant.node == test.flags);
        let named =
            named.filter(|(role, _)| matches!(role, Role::CompareWith | Role::Exceeds)).map(|it| it.1.lead != 0);
        let is_derived = matches!(evidence, Evidence::Derived | Evidence::Borrows);
        let likelihood = match (named, evidence) {
            (Some(follows), _) => Likelihood::Certain(follows),
            (_, Evidence::Derived) => return None,
            // `a -= 16; if (a < 0) a = 0` compiles as `if (a >= 16) a -= 16; else a = 0` does.
            (_, Evidence::Clamps | Evidence::Resets) if rescaled.carries || rescaled.term.factor.times.abs() == 1 => {
                Likelihood::Likely(true)
            }
            _ => Likelihood::Unclear,
        };
        let mut follow = vec![Action::Drift { test: test.clone(), is_derived }];
        let mut keep = Vec::from_iter(is_derived.then(|| Action::Pin(test.clone())));
        keep.extend(replacement.filter(|_| *evidence == Evidence::Restarts).map(|part| Action::StepConstant(part, 1)));
        let repeats = idles(rescaled) && test.equalities().next().is_some() && replacement.is_none();
        follow.extend(repeats.then(|| Action::HoldOnce(test.clone())));
        let tie = Tie { keep: (!repeats).then_some(keep), ..Tie::unclear(test.flags, HOLDS_STEP, Some(follow)) };
        Some(Tie { advice: repeats.then_some(REPEATS), ..tie }.with(likelihood))
    }

    /// The instructions that take the old value into a calculation that could have absorbed the step.
    fn readers(&self, stride: &Stride) -> Vec<Tie> {
        let (flow, step) = (self.flow, &stride.step);
        let is_copy = |id: Id| id == step.field.node || matches!(flow.op(id), Op::Load { .. } | Op::Phi);
        let olds = flow.live().map(|(id, _)| id).filter(|&id| is_copy(id) && stride.reads_old_value(flow, id));
        let mut ties = Vec::new();
        for old in olds {
            for reader in flow.readers(old).into_iter().filter(|reader| !step.amount.through.contains(reader)) {
                let is_working = self
                    .survey
                    .divisions()
                    .any(|(view, slice)| view.node == step.root && slice.position(reader).is_some());
                if is_working || self.absorbs_step(stride, old, reader) {
                    let value = View { node: old, ..step.field };
                    let follow = Some(vec![Action::Substitute { reader, value, by: Substitute::Stepped }]);
                    let likelihood = if is_working { Likelihood::Certain(true) } else { Likelihood::Unclear };
                    ties.push(Tie::unclear(reader, HOLDS_STEP, follow).with(likelihood));
                }
            }
        }
        ties
    }

    fn absorbs_step(&self, stride: &Stride, old: Id, reader: Id) -> bool {
        let (flow, step, by) = (self.flow, &stride.step, stride.by());
        let ends = |id: Id| step.amount.through.contains(&id) || matches!(flow.op(id), Op::Select | Op::Flags { .. });
        let has_amount = |sum: &Linear| step.amount.terms.iter().any(|term| sum.factor(term.0.node) != 0);
        let is_in_step = |id: Id| step.amount.terms.iter().any(|term| flow.rests_on(term.0.node, |it| it == id));
        let is_term = |id: Id| id == old || id == step.root || step.amount.factor(id) != 0;
        // A step that leaves some bits as they were leaves no trace in what is made of those.
        let spares = |bits: u32| by != 0 && bits < step.bits && by & i64::from(mask(bits.max(1))) == 0;
        let absorbs = |id: Id| {
            let (node, users) = (&flow.nodes[id], flow.real_users(id));
            let constant = node.inputs.get(1).and_then(|&input| flow.nodes[input].known);
            let is_only_tested = || users.iter().all(|&user| self.survey.is_in_threshold_of(user, old));
            let is_address = |user: &Id| {
                matches!(flow.op(*user), Op::Load { .. } | Op::Store { .. }) && flow.nodes[*user].inputs[0] == id
            };
            match (node.op, constant) {
                (Op::Add | Op::Sub, _) if by != 0 && flow.base(id) == flow.base(step.root) && !is_only_tested() => true,
                // On a byte, `(a + 44) / 240` can pass for a division of `a` that rounds.
                (Op::Add, Some(offset)) if offset == step.amount.constant.cast_unsigned() && is_in_step(id) => true,
                _ if self.survey.divisions().any(|(view, slice)| view.node == old && slice.position(id).is_some()) => {
                    false
                }
                (Op::Add | Op::Sub, _) if users.iter().all(is_address) && id < step.root => false,
                (Op::Add | Op::Sub, _) => {
                    let sum = flow.linear(id, step.bits.min(flow.demanded(id)), &is_term);
                    let holds_it = (step.amount.constant != 0 || self.request.role == Role::Add) && sum.constant != 0
                        || has_amount(&sum);
                    sum.factor(old) != 0 && holds_it && !is_only_tested()
                }
                (Op::Flags { of: FlagsOf::Compare, .. }, Some(_)) => {
                    by != 0 && !self.survey.is_in_threshold_of(id, old)
                }
                (Op::And, Some(kept)) | (Op::Flags { .. }, Some(kept)) if id == reader => {
                    !self.survey.is_in_threshold_of(id, old) && spares(32 - kept.leading_zeros())
                }
                (Op::Flags { .. }, None) => {
                    node.inputs.iter().any(|&input| step.amount.factor(flow.low(input, 8)) != 0)
                }
                (Op::Xor, Some(_)) => by != 0,
                (Op::Store { bits }, _) => spares(bits),
                _ => false,
            }
        };
        let cone =
            if flow.op(reader).is_arithmetic() && !ends(reader) { flow.cone(reader, ends) } else { vec![reader] };
        // `up ? a + 16 : a - 16` is two steps, and not one made from the other.
        let is_own_step = |id: Id| {
            let is_twin =
                |other: &Stride| stride.stores.contains(&other.step.store) && other.by().abs() == by.abs() && by != 0;
            self.all.iter().any(|(role, other)| matches!(role, Role::Add | Role::StepOf) && other.constant.node == id)
                || self.survey.strides.iter().any(|other| other.step.root == id && is_twin(other))
        };
        !cone.iter().copied().any(is_own_step) && cone.into_iter().any(absorbs) && may_follow(flow, reader, step)
    }

    /// `a = b + c + 20; a++` can be compiled as a second sum of `b` and `c`, and 21.
    fn recomputed_sums(&self, stride: &Stride) -> Vec<Tie> {
        let (flow, step) = (self.flow, &stride.step);
        let expanded = |id: Id| flow.linear(id, step.bits, &|id| id == step.root);
        let own = expanded(step.root).terms;
        let stores = flow.stores_at(step.store).into_iter().filter(|_| flow.is_optimised && !step.is_of_field);
        let sums =
            stores.flat_map(|store| flow.choices(flow.nodes[store].inputs[1], store, step.bits)).map(|choice| choice.0);
        let is_alike = |&id: &Id| {
            id != step.root && !self.is_named(id) && own.iter().all(|term| expanded(id).terms.contains(term))
        };
        let is_apart = |id: &Id| !flow.rests_on(*id, |it| it == step.field.node);
        sums.filter(is_alike)
            .filter(is_apart)
            .map(|id| Tie::unclear(id, HOLDS_STEP, None).advising("if it does, use a hook"))
            .collect()
    }

    /// Constants that go into the field in place of the step's result. `if (x) a = 100; a += 8` can store 108.
    fn constant_results(&self, stride: &Stride) -> Vec<Tie> {
        let (flow, step) = (self.flow, &stride.step);
        let stored =
            stride.stores.iter().flat_map(|&store| flow.choices(flow.nodes[store].inputs[1], store, step.bits));
        let tie = |part: (Id, Id)| {
            flow.nodes[part.0].known.filter(|&known| known & mask(step.bits) != 0 && !self.is_part_named(part))?;
            let tie = Tie::unclear(part.0, "may be the step's result", Some(vec![Action::StepConstant(part, 1)]));
            if stride.results.contains(&part) {
                return Some(tie.with(Likelihood::Likely(true)));
            }
            let is_explained = |it: &FoldedTest| it.evidence != Evidence::Unclear && it.replacement == Some(part);
            let tests_result = |test: &&Test| flow.rests_on(test.flags, |id| id == step.root);
            let brings =
                |test: &Test| self.is_decided_by(test, |paths| paths.brings(part, &paths.reached_with(test.flags)));
            let is_limit =
                stride.tests.iter().any(is_explained) || self.survey.tests().filter(tests_result).any(brings);
            (!is_limit && self.stands_in_for(part.1, step.root, step.store)).then_some(tie)
        };
        stored.filter(|_| step.amount.terms.is_empty() || self.request.role == Role::Add).filter_map(tie).collect()
    }

    /// Whether a path through `user` may be one on which the compiler has left out the step `root`.
    pub(super) fn stands_in_for(&self, user: Id, root: Id, store: Id) -> bool {
        let (flow, paths) = (self.flow, Paths::all(self.flow));
        let is_stepped_later =
            paths.from(user).contains(&flow.nodes[root].at) && !paths.from(root).contains(&flow.nodes[user].at);
        let is_overwriting = user != store
            && !Paths::all(flow).until(store).reached().contains(&flow.nodes[user].at)
            && flow.nodes[user].at != flow.nodes[store].at;
        flow.is_optimised && !is_stepped_later && !is_overwriting
    }

    /// In `v += 48; a += v`, the 48 is no step of `a`, although it ends up there.
    fn stepped_amounts(&self, stride: &Stride) -> Vec<Tie> {
        let amount = &stride.step.amount;
        let is_stepped = |other: &&Stride| {
            other.step.is_of_field
                && other.by() != 0
                && other.step.root != stride.step.root
                && amount.factor(other.step.field.node) != 0
        };
        let others = self.survey.strides.iter().filter(is_stepped);
        let others = others.filter(|_| amount.constant != 0 && self.request.role == Role::Add);
        others.map(|other| Tie::unclear(other.step.root, HOLDS_STEP, None).advising("if it does, use a hook")).collect()
    }

    /// `old = a; a += v; moved = a - old` compiles as `moved = v`.
    fn differences(&self, stride: &Stride) -> Vec<Tie> {
        let (flow, step) = (self.flow, &stride.step);
        let speeds =
            step.amount.terms.iter().map(|term| term.0.node).filter(|&id| matches!(flow.op(id), Op::Load { .. }));
        let copies = speeds
            .flat_map(|speed| flow.stores_of(speed).into_iter().filter(move |&store| !flow.same_place(store, speed)));
        let copies = copies.filter(|_| flow.is_optimised && self.request.role == Role::StepOf);
        copies
            .map(|store| Tie::unclear(store, "stores the step, perhaps as the new value less the old", None))
            .collect()
    }

    /// gcc compiles `a >= 16 ? a - 16 : 0` as `max(a, 16) - 16`.
    fn limit(&self, stride: &Stride) -> Option<Tie> {
        let (flow, step) = (self.flow, &stride.step);
        let choice =
            Some(step.field.node).filter(|&id| matches!(flow.op(id), Op::Select | Op::Phi) && flow.is_optimised)?;
        let (part, limit) = flow
            .choices(choice, choice, step.bits)
            .into_iter()
            .find_map(|part| Some((part, flow.nodes[part.0].known?)))?;
        let is_at_limit = |test: &&Test| {
            let limit = extend(limit, test.variable.bits, test.variable.signed);
            matches!(*test.thresholds(), [cut] if cut == limit || cut == limit + 1)
        };
        let decides =
            |test: &Test| self.is_decided_by(test, |paths| paths.brings(part, &paths.reached_with(test.flags)));
        self.survey
            .tests()
            .filter(is_at_limit)
            .find(|test| decides(test) && stride.by() != 0 && !self.is_part_named(part))?;
        let tie = Tie::unclear(
            choice,
            "may be a limit on the result, less the step",
            Some(vec![Action::StepConstant(part, -1)]),
        );
        (limit != 0).then_some(tie)
    }

    /// `a += b; a += c` compiles as `a += b + c`, and each would have been rounded by itself.
    fn merged_steps(&self, rescaled: &Rescaled) -> Option<Tie> {
        let amount = &rescaled.term.amount;
        let parts = amount.terms.len() + usize::from(amount.constant != 0);
        let is_one_step = self.request.matches == Matches::Exactly(1);
        let matters = if is_one_step { amount.constant != 0 } else { !rescaled.carries };
        if self.request.role != Role::StepOf || parts < 2 || !self.flow.is_optimised || !matters {
            return None;
        }
        let part = |amount| {
            let mut part = rescaled.clone();
            part.term.amount = amount;
            part
        };
        let terms = amount.terms.iter().map(|&term| part(Linear { terms: vec![term], ..Linear::default() }));
        let (suspicion, parts) = match is_one_step {
            true => (
                "adds a constant, which may be part of this step or a step of its own",
                vec![part(Linear { constant: 0, ..amount.clone() })],
            ),
            false => (
                "may add one sum, or several steps that are each rounded",
                terms.chain([part(Linear { terms: Vec::new(), ..amount.clone() })]).collect(),
            ),
        };
        Some(Tie {
            keep: Some(vec![Action::Instead(parts)]),
            ..Tie::unclear(rescaled.root, suspicion, Some(Vec::new()))
        })
    }

    /// A field that stands still on some ticks would stay equal to a number for several.
    fn repeated_equalities(&self, stride: &Stride, rescaled: &Rescaled) -> Vec<Tie> {
        let (flow, step) = (self.flow, &stride.step);
        let is_folded =
            |test: &Test| stride.tests.iter().any(|it| it.test.flags == test.flags && it.evidence != Evidence::Derived);
        let is_of_field = |test: &Test| {
            flow.accesses(test.variable.node).into_iter().any(|access| flow.same_place(access, step.store))
                || flow.distance(test.variable.node, step.root).is_some()
        };
        let before = Paths::all(flow).until(step.root).reached();
        let tie = |test: &Test| {
            let value = if let Shape::Period(_) = test.shape { 0 } else { test.equalities().next()? };
            let tests_result = flow.rests_on(test.flags, |id| id == step.root)
                || flow.op(test.variable.node) != Op::Phi
                    && Paths::all(flow).from(step.store).contains(&flow.nodes[test.variable.node].at);
            let at = flow.nodes[test.flags].at;
            let tie = Tie::unclear(test.flags, "would hold on several ticks in a row", None).advising(REPEATS);
            if tests_result && (at == flow.nodes[step.root].at || !before.contains(&at)) {
                return Some(
                    Tie { follow: Some(vec![Action::HoldOnce(test.clone())]), ..tie }.with(Likelihood::Likely(true)),
                );
            }
            let paths = Paths::given(flow, test, value).until(test.flags);
            let fates = paths.fates(test.flags, &stride.stores, step.bits);
            let stops_step = !paths.from(test.flags).contains(&flow.nodes[step.root].at) && !tests_result;
            let moves_on =
                fates.iter().all(|fate| fate.is_some_and(|it| flow.nodes[it].known.is_some() || it == step.field.node));
            (!stops_step && !moves_on).then_some(tie)
        };
        self.survey
            .tests()
            .filter(|test| idles(rescaled) && is_of_field(test) && !is_folded(test))
            .filter_map(tie)
            .collect()
    }
}

/// Whether the step may be 0 on some ticks of a frame in which it is not.
fn idles(rescaled: &Rescaled) -> bool {
    let (amount, new) = (&rescaled.term.amount, rescaled.new);
    rescaled.carries && (!amount.terms.is_empty() || (i64::from(amount.constant) * new.times).abs() < new.over)
}

//! What rests on where a threshold lies.

use std::collections::BTreeSet;

use super::{Context, Likelihood, Tie};
use crate::retime::rescale::edit::Action;
use crate::retime::rescale::factor::Rescaled;
use crate::retime::rescale::find::{Form, Fraction, Paths, Rounding, Term, Test, destinations, result_bits};
use crate::retime::rescale::flow::{Id, Linear, Op, Slice};
use crate::retime::rescale::role::Role;

impl Context<'_> {
    pub(super) fn threshold(&self, test: &Test) -> Vec<Tie> {
        let (Ok(asked), false) = (self.found.asked_cuts(self.survey, self.request), self.request.role == Role::OneIn)
        else {
            return Vec::new();
        };
        let Some((&old, &new)) = asked.first_key_value().filter(|(old, new)| old != new) else { return Vec::new() };
        let mut ties = self.crossed_tests(test, old, new);
        ties.extend(self.copies_of_test(test, new - old));
        ties.extend(self.distances(test, new - old));
        ties.extend(
            self.known_values(test, &Vec::from_iter(test.equalities().find(|&it| it == old).map(|it| (it, Some(new))))),
        );
        let switch = self.survey.switches.iter().filter(|switch| switch.guard == test.flags);
        let lookups = switch.map(|switch| {
            Tie::unclear(switch.lookup, "looks the value up in a table that the test keeps it within", None)
        });
        ties.extend(lookups.map(|tie| tie.advising("if the field counts frames, use `counter` in place of this line")));
        ties
    }

    /// A compiler skips a test whose outcome an earlier one has shown, and searches a `switch` by halves. Both need the
    /// thresholds to stay in order.
    fn crossed_tests(&self, test: &Test, old: i64, new: i64) -> Vec<Tie> {
        let flow = self.flow;
        let leads_to = |from: &Test, to: &Test| {
            self.is_decided_by(from, |paths| paths.from(from.flags).contains(&flow.nodes[to.flags].at))
        };
        let others = self.survey.tests().filter(|other| other.flags != test.flags);
        let tie = others.filter_map(|other| {
            let distance = flow.distance(other.variable.node, test.variable.node)?;
            let moved = |cut: i64| {
                self.moves.get(&other.flags).and_then(|moves| moves.cuts.get(&cut)).map_or(cut, |it| *it) - distance
            };
            let width = i64::from(test.equalities().any(|value| value == old));
            let side = |cut: i64, own: i64| (cut <= own, cut >= own + width);
            let is_crossed = |&cut: &i64| side(cut - distance, old) != side(moved(cut), new);
            let are_equalities = test.is_equality() && other.is_equality();
            if are_equalities
                || !other.thresholds().iter().any(is_crossed)
                || !(leads_to(test, other) || leads_to(other, test))
            {
                return None;
            }
            // It goes where the rule puts a threshold that it shares, or else it is rescaled alike.
            let shared = |cut: i64| {
                let mut named = self
                    .all
                    .iter()
                    .filter_map(|(_, it)| if let Form::Test(test) = &it.constant.form { Some(test) } else { None });
                named.find_map(|it| {
                    let distance = flow.distance(it.variable.node, other.variable.node)?;
                    Some(self.moves.get(&it.flags)?.cuts.get(&(cut + distance))? - distance)
                })
            };
            let alike = |cut: i64| {
                (cut - distance).saturating_mul(new).checked_div(old).unwrap_or(cut - distance + new) + distance
            };
            let placed = |&cut: &i64| match other.equalities().any(|value| value + 1 == cut) {
                true => (cut, alike(cut - 1) + 1),
                false => (cut, shared(cut).unwrap_or(alike(cut))),
            };
            let follow = vec![Action::MoveCuts(other.clone(), other.thresholds().iter().map(placed).collect())];
            let suspicion = "tests the same value, and the compiler may rely on the order of the two thresholds";
            Some(Tie::unclear(other.flags, suspicion, (!self.is_named(other.flags)).then_some(follow)))
        });
        // Two lines that put thresholds in a new order mean it.
        tie.filter(|tie| !self.is_named(tie.node)).collect()
    }

    /// A compiler may copy a test into each of the paths that lead to it. After `if (x) a++`, one copy tests `a + 1`.
    fn copies_of_test(&self, test: &Test, change: i64) -> Vec<Tie> {
        let flow = self.flow;
        let operand = |test: &Test| flow.nodes[test.flags].inputs[0];
        let cuts = |test: &Test| {
            let offset = flow.distance(operand(test), test.variable.node).unwrap_or(0);
            test.thresholds().iter().map(|cut| cut + offset).collect::<Vec<_>>()
        };
        let are_joined = |other: &Test| {
            let mut joins = flow.live().filter(|(_, node)| node.op == Op::Phi);
            let operands = [test, other].map(|test| flow.low(operand(test), 8));
            joins.any(|(_, join)| operands.iter().all(|&it| join.inputs.iter().any(|&input| flow.low(input, 8) == it)))
                && operands[0] != operands[1]
        };
        let others = self.survey.tests().filter(|other| flow.is_optimised && !self.is_named(other.flags));
        let tie = |copy: &Test| {
            let moved = copy.thresholds().iter().map(|&cut| (cut, cut + change)).collect();
            Tie::unclear(copy.flags, "may be a copy of the test", Some(vec![Action::MoveCuts(copy.clone(), moved)]))
        };
        others.filter(|other| cuts(other) == cuts(test) && are_joined(other)).map(tie).collect()
    }

    /// The distance to the threshold, on one side of it: `if (spent < 33) wait(33 - spent)`.
    fn distances(&self, test: &Test, change: i64) -> Vec<Tie> {
        let flow = self.flow;
        let threshold = self.request.number as i64 - self.found.lead;
        let is_multiplied = |value: Id| {
            self.all.iter().any(|(role, it)| {
                *role == Role::MultiplyBy
                    && matches!(&it.constant.form, Form::Term(term) if term.variable.node == value)
            })
        };
        // A test of `a & 63` counts as one of the low bits of `a`.
        let masked = Some(flow.base(flow.nodes[test.flags].inputs[0]).0).filter(|&id| flow.op(id) == Op::And);
        let tested = masked.filter(|_| !test.variable.bits.is_multiple_of(8)).unwrap_or(test.variable.node);
        let (mut ties, mut done) = (Vec::new(), BTreeSet::new());
        for (id, _) in flow.live().filter(|(_, node)| matches!(node.op, Op::Add | Op::Sub)) {
            let Some(bits) = result_bits(flow, id).map(|bits| bits.min(flow.demanded(id))) else { continue };
            let sum = flow.linear(id, bits, &|id| id == test.variable.node);
            let [(value, times)] = sum.terms[..] else { continue };
            let times = i64::from(times);
            let Some(distance) =
                Some(sum.constant).filter(|&it| it != 0).and_then(|_| flow.distance_in_source(value.node, tested))
            else {
                continue;
            };
            let is_distance = (i64::from(sum.constant) + times * (threshold + distance)) << (64 - bits) == 0;
            let is_only_tested =
                flow.real_users(id).into_iter().all(|user| self.survey.is_in_threshold_of(user, value.node));
            if !is_distance || done.contains(&id) || is_only_tested || self.is_named(id) || is_multiplied(value.node) {
                continue;
            }
            let cone = flow.cone(id, |_| false);
            let is_chosen = cone
                .iter()
                .any(|&it| flow.op(it) == Op::Select && flow.rests_on(flow.nodes[it].inputs[0], |it| it == test.flags));
            let is_guarded = |paths: &Paths<'_>| paths.from(test.flags).contains(&flow.nodes[id].at);
            let is_joined = |paths: &Paths<'_>| {
                flow.users(id).any(|user| paths.brings((id, user), &paths.reached_with(test.flags)))
            };
            if !(is_chosen || self.is_decided_by(test, is_guarded) || self.is_decided_by(test, is_joined)) {
                continue;
            }
            done.extend(cone);
            let accesses = flow.accesses(value.node);
            let is_stored_back =
                destinations(flow, id).into_iter().any(|store| accesses.iter().any(|&it| flow.same_place(it, store)));
            let term = Term {
                bits,
                sign: 1,
                amount: Linear { constant: 1, ..Linear::default() },
                factor: Fraction::whole(sum.constant.into()),
                rounding: Rounding::TowardZero,
                slice: Slice::new(flow, &[id], |leaf| leaf == value.node),
                variable: value,
                entangled: None,
                whole: None,
                only_when: None,
            };
            let new = Fraction::whole(i64::from(sum.constant) - times * change);
            let mut follow = vec![Action::Rescale(Rescaled { root: id, term, new, carries: false })];
            // The sum may be what sets the flags.
            follow.extend(test.slice.position(id).map(|_| Action::Pin(test.clone())));
            let likelihood =
                if times == -1 && !is_stored_back { Likelihood::Likely(true) } else { Likelihood::Unclear };
            ties.push(Tie::unclear(id, "may be the distance to the threshold", Some(follow)).with(likelihood));
        }
        ties
    }
}

//! A counter's tests: where each threshold goes, and the tables that a `switch` looks it up in.

use std::collections::BTreeMap;

use iced_x86::{FlowControl, Mnemonic, Register};

use super::{Context, Likelihood, Tie, follows};
use crate::retime::rescale::edit::{Action, Substitute};
use crate::retime::rescale::find::{Constant, Evidence, FoldedTest, Form, Paths, Shape, Stride, Test};
use crate::retime::rescale::flow::{Flow, Id, Op, View};
use crate::retime::rescale::request::Request;
use crate::retime::rescale::select::Match;
use crate::retime::rescale::survey::Survey;

/// No `switch` has a table with more entries.
const MAX_CASES: i64 = 1024;
/// Below this, a displacement is a field's offset and not a table's address.
const LOWEST_ADDRESS: u32 = 0x1_0000;

/// A lookup in a table of jumps, values or bits, and the test that keeps its index within it.
pub struct Switch {
    pub guard: Id,
    pub lookup: Id,
    index: View,
    /// The index less the guard's variable.
    distance: i64,
}

/// A function's lookups.
pub fn switches(flow: &Flow, constants: &[Constant]) -> Vec<Switch> {
    let tests = constants.iter().filter_map(|it| if let Form::Test(test) = &it.form { Some(test) } else { None });
    let bounds: Vec<&Test> = tests.filter(|test| cases(test).is_some()).collect();
    let switch = |lookup: Id| {
        let (node, instruction) = (&flow.nodes[lookup], flow.instruction(lookup));
        let register = match node.op {
            Op::Load { .. } if (LOWEST_ADDRESS..1 << 31).contains(&instruction.memory_displacement32()) => {
                Some(instruction.memory_index()).filter(|&it| it != Register::None).unwrap_or(instruction.memory_base())
            }
            Op::Use if instruction.mnemonic() == Mnemonic::Bt => instruction.op1_register(),
            Op::Shl | Op::Shr { .. } if instruction.op1_register() == Register::CL => Register::CL,
            _ => return None,
        };
        let index = View {
            node: flow.before[node.at].get(register)?,
            bits: 8 * register.size() as u32,
            signed: register != Register::CL,
        };
        bounds.iter().rev().find_map(|test| {
            let (distance, cases) = (flow.distance(index.node, test.variable.node)?, cases(test)?);
            let leads_there = |value| Paths::given(flow, test, value).reached().contains(&node.at);
            let is_guard = leads_there(cases.end - 1) && !leads_there(cases.end) && test.equalities().next().is_none();
            is_guard.then_some(Switch { guard: test.flags, lookup, index, distance })
        })
    };
    flow.live().filter_map(|(id, _)| switch(id)).collect()
}

/// The values that a bounds check lets through.
fn cases(test: &Test) -> Option<std::ops::Range<i64>> {
    let cases = match *test.thresholds() {
        [end] => 0..end,
        [start, end] => start..end,
        _ => return None,
    };
    (1..=MAX_CASES).contains(&(cases.end - cases.start)).then_some(cases)
}

fn folded<'a>(survey: &'a Survey<'_>, flags: Id) -> Option<(&'a Stride, &'a FoldedTest)> {
    let strides = survey.strides.iter().filter(|stride| stride.by() > 0 && stride.step.is_of_field);
    strides.into_iter().find_map(|stride| Some((stride, stride.tests.iter().find(|it| it.test.flags == flags)?)))
}

/// Whether a test means the stepped counter.
fn order(survey: &Survey<'_>, request: &Request<'_>, stride: &Stride, folded: &FoldedTest) -> Likelihood {
    // The frames under `once` show it, if the tests single them out in only one of the two readings.
    let frames = |test: &Test| -> Vec<i64> {
        let is_guard = survey.switches.iter().any(|switch| switch.guard == test.flags);
        cases(test).filter(|_| is_guard).map_or_else(|| test.equalities().collect(), |it| vec![it.start, it.end - 1])
    };
    let fits = |lead: i64| {
        let Some(frame) = frames(&folded.test).last().map(|last| last + lead) else { return false };
        let others = survey.tests().filter(|it| it.flags != folded.test.flags && frames(it) != frames(&folded.test));
        let is_taken =
            others.into_iter().any(|other| frames(other).iter().any(|&it| it == frame || it + stride.by() == frame));
        request.once.contains(&frame) && !is_taken
    };
    let is_listed = |lead: i64| frames(&folded.test).last().is_some_and(|last| request.once.contains(&(last + lead)));
    match folded.evidence {
        Evidence::Derived | Evidence::Borrows => Likelihood::Certain(true),
        Evidence::Resets => Likelihood::Likely(true),
        Evidence::Restarts => Likelihood::Likely(false),
        _ if fits(0) && !is_listed(stride.by()) => Likelihood::Likely(false),
        _ if fits(stride.by()) && !is_listed(0) => Likelihood::Likely(true),
        Evidence::Clamps | Evidence::Unclear => Likelihood::Unclear,
    }
}

/// What a counter's test falls short of the source's numbers by: `++c >= 48` can be compiled as `c >= 47`.
pub fn lead(survey: &Survey<'_>, request: &Request<'_>, flags: Id) -> i64 {
    let is_after = |(stride, test): &(&Stride, &FoldedTest)| {
        follows(request, survey.flow.address(flags), order(survey, request, stride, test)) == Some(true)
    };
    folded(survey, flags).filter(is_after).map_or(0, |(stride, _)| stride.by())
}

/// Where each of a test's thresholds goes, and single ticks that pass for an earlier one.
pub fn place_cuts(
    survey: &Survey<'_>,
    request: &Request<'_>,
    test: &Test,
    lead: i64,
) -> (BTreeMap<i64, i64>, Vec<(i64, i64)>) {
    let is_once = |value: i64| request.once.contains(&(value + lead));
    let first_tick = |value: i64| (value + lead) * i64::from(request.ratio) - lead;
    // After its first tick, a `once` frame passes for the next.
    let placed = |cut: i64| if is_once(cut - 1) && !is_once(cut) { first_tick(cut - 1) + 1 } else { first_tick(cut) };
    let cuts = test.thresholds();
    let mut moved: BTreeMap<i64, i64> = cuts.iter().map(|&cut| (cut, placed(cut))).collect();
    let is_guard = survey.switches.iter().any(|switch| switch.guard == test.flags);
    let spans = match cuts {
        [_] => Vec::from_iter(cases(test).filter(|_| is_guard || !test.variable.signed)),
        _ => cuts.as_chunks().0.iter().map(|&[start, end]| start..end).collect(),
    };
    // Where a span ends in several events, it holds on the first tick of each.
    let mut pulses = Vec::new();
    for span in spans {
        let first = span.clone().rev().take_while(|&value| is_once(value)).last();
        let Some(first) = first.filter(|&first| is_guard || first == span.start) else { continue };
        moved.insert(span.end, first_tick(first) + 1);
        pulses.extend((first + 1..span.end).map(|value| (first_tick(value), first_tick(first))));
    }
    (moved, pulses)
}

impl Context<'_> {
    pub(super) fn counter(&self, test: &Test) -> Vec<Tie> {
        let (request, lead) = (self.request, self.found.lead);
        if !matches!(test.shape, Shape::Cuts(_)) {
            return self.other_test(test).into_iter().collect();
        }
        let order = folded(self.survey, test.flags).map(|(stride, folded)| order(self.survey, request, stride, folded));
        let tie = Tie::unclear(
            test.flags,
            "may have the counter's step folded into it, as `++c == 5` has in `c == 4`",
            Some(Vec::new()),
        );
        let mut ties = Vec::from_iter(order.map(|likelihood| tie.with(likelihood)));
        let mut values: Vec<i64> = test.equalities().collect();
        for switch in self.survey.switches.iter().filter(|switch| switch.guard == test.flags) {
            let by = Substitute::Frame { offset: lead - switch.distance, once: request.once.clone() };
            let follow = vec![Action::Substitute { reader: switch.lookup, value: switch.index, by }];
            ties.push(
                Tie::unclear(switch.lookup, "looks the counter up", Some(follow)).with(Likelihood::Certain(true)),
            );
            values = cases(test).into_iter().flatten().collect();
        }
        let tick = |value: i64| {
            request.once.contains(&(value + lead)).then(|| (value + lead) * i64::from(request.ratio) - lead)
        };
        // A compiler also knows a value that only two thresholds together single out.
        values.extend(test.thresholds().iter().flat_map(|&cut| [cut - 1, cut]).filter(|&value| tick(value).is_some()));
        ties.extend(self.known_values(test, &values.into_iter().map(|value| (value, tick(value))).collect::<Vec<_>>()));
        ties.extend(self.computed_cases(test));
        ties.extend(self.between_events(test));
        ties
    }

    /// `case 3: play(11); case 4: play(12)` can be compiled as `play(c + 8)`.
    fn computed_cases(&self, test: &Test) -> Vec<Tie> {
        let (flow, lead) = (self.flow, self.found.lead);
        if !flow.is_optimised || place_cuts(self.survey, self.request, test, lead).1.is_empty() {
            return Vec::new();
        }
        let is_other_use = |id: Id| {
            self.survey.strides.iter().any(|it| it.step.is_of_field && it.step.root == id)
                || self.survey.tests().any(|it| it.flags == id)
                || self.survey.switches.iter().any(|it| flow.nodes[it.lookup].at == flow.nodes[id].at)
        };
        let is_inside = |id: Id| self.is_decided_by(test, |paths| paths.from(test.flags).contains(&flow.nodes[id].at));
        let values = flow.cone(test.variable.node, |id| {
            flow.distance(id, test.variable.node).is_none() || is_other_use(id) || is_inside(id)
        });
        let uses = values.into_iter().flat_map(|value| flow.users(value).map(move |user| (value, user)));
        let tie = uses
            .filter(|&(_, user)| {
                flow.op(user) != Op::Phi && is_inside(user) && !flow.cone(user, |_| false).into_iter().any(is_other_use)
            })
            .filter_map(|(node, reader)| {
                let by =
                    Substitute::Frame { offset: lead - flow.distance(node, test.variable.node)?, once: Vec::new() };
                let follow = vec![Action::Substitute { reader, value: View { node, ..test.variable }, by }];
                Some(Tie::unclear(reader, "may work out each case's number from the frame", Some(follow)))
            });
        tie.collect()
    }

    /// A threshold between two events cannot hold for one tick on either side.
    fn between_events(&self, test: &Test) -> Option<Tie> {
        let (request, lead) = (self.request, self.found.lead);
        let tick = |frame: i64| frame * i64::from(request.ratio);
        let ends_on = |(_, other): &(_, Match<'_>), frame: i64| {
            let Form::Test(test) = &other.constant.form else { return false };
            let is_case = self.survey.switches.iter().any(|it| it.guard == test.flags)
                && cases(test).is_some_and(|it| it.contains(&(frame - other.lead)));
            let (cuts, pulses) = place_cuts(self.survey, request, test, other.lead);
            is_case
                || cuts.values().any(|cut| cut + other.lead == tick(frame) + 1)
                || pulses.iter().any(|it| it.0 + other.lead == tick(frame))
        };
        let is_between = |frame: &i64| request.once.contains(frame) && request.once.contains(&(frame + 1));
        let mut frames = test.thresholds().iter().map(|cut| cut + lead - 1).filter(is_between);
        let frame = frames.find(|&frame| !self.all.iter().any(|other| ends_on(other, frame)))?;
        let suspicion = format!("may be all that tells frame {frame} from the next, and both are under `once`");
        Some(Tie::unclear(test.flags, suspicion, None).advising("if it is, use a hook"))
    }

    /// A test that is no threshold can be given the frame in place of the tick.
    fn other_test(&self, test: &Test) -> Option<Tie> {
        let flow = self.flow;
        let is_lookup =
            |id: Id| self.survey.switches.iter().any(|switch| switch.lookup == id && self.is_named(switch.guard));
        let has_period = self.survey.tests().any(|it| it.flags == test.flags && matches!(it.shape, Shape::Period(_)));
        if flow.rests_on(test.flags, is_lookup) || test.shape == Shape::Other && has_period {
            return None;
        }
        if let Shape::Period(period @ 3..) = test.shape {
            let follow = vec![Action::Period(test.clone(), period * i64::from(self.request.ratio))];
            return Some(Tie::unclear(
                test.flags,
                format!("is not a threshold, and may mark an event on one frame in {period}"),
                Some(follow),
            ));
        }
        let stored =
            flow.accesses(test.variable.node).into_iter().flat_map(|it| flow.stores_at(it).into_iter().chain([it]));
        let widths = stored
            .filter_map(|it| if let Op::Load { bits } | Op::Store { bits } = flow.op(it) { Some(bits) } else { None });
        let bits = widths.min().unwrap_or(32).min(32);
        let value =
            View { node: test.variable.node, bits, signed: self.request.scalar.map_or(bits > 8, |it| it.is_signed()) };
        let readers =
            flow.readers(value.node).into_iter().filter(|&reader| flow.rests_on(test.flags, |id| id == reader));
        let readers: Vec<Id> = readers.collect();
        let is_shared = |&reader: &Id| {
            flow.cone(reader, |id| flow.op(id) == Op::Select)
                .into_iter()
                .any(|id| !flow.stores_of(id).is_empty() && !flow.rests_on(id, |it| it == test.flags))
        };
        let is_table = flow.instruction(test.flags).flow_control() == FlowControl::IndirectBranch
            || flow.op(test.flags) == Op::Use;
        let can_follow = !readers.is_empty() && !readers.iter().any(is_shared) && !is_table;
        let by = Substitute::Frame { offset: 0, once: Vec::new() };
        let follow = can_follow
            .then(|| readers.iter().map(|&reader| Action::Substitute { reader, value, by: by.clone() }).collect());
        let tie = Tie::unclear(test.flags, "is not a threshold, and may need the counter in frames", follow);
        Some(if is_table { Tie { keep: None, ..tie.advising("use a hook") } } else { tie })
    }
}

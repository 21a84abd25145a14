//! Moves a test's thresholds: by its own constants, or else by setting the flags as the old value would have.

use std::collections::BTreeMap;

use iced_x86::{FlowControl, Register};

use super::frame::{Frame, name, narrowed, only_sets_flags};
use super::search::Search;
use super::{Editor, Stage};
use crate::retime::rescale::find::{Encoding, Form, Shape, Test, modulus};
use crate::retime::rescale::flow::{FlagsOf, Flow, Id, Noise, Op, Slice, View, extend};
use crate::retime::rescale::request::Request;
use crate::retime::rescale::role::Role;
use crate::retime::rescale::select::Match;
use crate::x86::decode;
use crate::{Error, Result, Va};

/// Where each of a test's cuts goes.
#[derive(Clone, Debug, Default)]
pub struct Moves(pub BTreeMap<i64, i64>);

impl Moves {
    /// What `request` asks of the test that it matched. Other matches move nothing.
    pub fn asked(flow: &Flow, request: &Request<'_>, found: Match<'_>) -> Result<Moves> {
        let Form::Test(Test { shape: Shape::Cuts(cuts), variable, .. }) = &found.constant.form else {
            return Ok(Moves::default());
        };
        if request.role == Role::Counter {
            return Ok(Moves(cuts.iter().map(|&cut| (cut, first_tick(request, cut))).collect()));
        }
        let change = request.new_integer(modulus(flow, *variable).map(|it| it as f64))? - request.number as i64;
        let cut = found.reading.number as i64 + i64::from(request.role == Role::Exceeds);
        let moved = [cut, cut + 1].into_iter().filter(|cut| cuts.contains(cut));
        Ok(Moves(moved.map(|cut| (cut, cut.saturating_add(change))).collect()))
    }

    fn of(&self, cut: i64) -> i64 {
        self.0.get(&cut).copied().unwrap_or(cut)
    }
}

/// The first tick on which a counter passes for `frame`. After its first tick, a `once` frame passes for the next.
fn first_tick(request: &Request<'_>, frame: i64) -> i64 {
    let ratio = i64::from(request.ratio);
    if request.once.contains(&(frame - 1)) && !request.once.contains(&frame) {
        (frame - 1) * ratio + 1
    } else {
        frame * ratio
    }
}

impl Editor<'_, '_> {
    pub(super) fn test(&mut self, test: &Test, found: Match<'_>, moves: &Moves) -> Result<()> {
        let test = self.as_declared(test);
        let instruction = self.flow.instruction(test.flags);
        match (&test.shape, self.request.role) {
            (&Shape::Period(period), Role::OneIn) => self.change_period(&test, period),
            (Shape::Cuts(cuts), _) => {
                self.explain_cuts(cuts, &Moves::asked(self.flow, self.request, found)?);
                self.move_cuts(&test, cuts, moves)?;
                self.mend_folded_steps(&test, found, cuts, moves)
            }
            _ => {
                let (address, text) = (Va(instruction.ip32()), decode::describe(instruction));
                Err(Error::refused(format!("`{text}` at {address} depends on the counter, and is not a threshold"))
                    .help("rescale the thresholds one by one with `compare_with`, and this with `one_in` or a hook"))
            }
        }
    }

    /// The test with its variable of the type that the rule declares, where the code is consistent with that.
    fn as_declared(&self, test: &Test) -> Test {
        let Some(scalar) = self.request.scalar else { return test.clone() };
        let mut declared = test.clone();
        declared.variable =
            View { bits: test.variable.bits.min(8 * scalar.size()), signed: scalar.is_signed(), ..test.variable };
        let agrees = match &test.shape {
            Shape::Cuts(cuts) => declared.variable.bits == test.variable.bits && declared.cuts(self.flow) == *cuts,
            Shape::Period(period) => declared.has_period(*period),
            Shape::Other => false,
        };
        if agrees { declared } else { test.clone() }
    }

    fn explain_cuts(&mut self, cuts: &[i64], own: &Moves) {
        let role = self.request.role;
        for (&old, &new) in own.0.iter().filter(|(old, _)| !cuts.contains(&(**old - 1))) {
            // A rule may count from the value after a step, or from the last value before the threshold.
            let shown = |cut: i64| if role == Role::Counter { cut } else { cut - old + self.request.number as i64 };
            let (old_text, new_text) = match own.0.get(&(old + 1)).map(|end| end - 1) {
                Some(last) if last > new => (format!("== {old}"), format!("in {new}..{last}")),
                Some(_) => (format!("== {}", shown(old)), format!("== {}", shown(new))),
                None => (role.spell(&shown(old).to_string()), role.spell(&shown(new).to_string())),
            };
            self.explain(&old_text, &new_text);
        }
    }

    fn move_cuts(&mut self, test: &Test, old: &[i64], moves: &Moves) -> Result<()> {
        let new: Vec<i64> = old.iter().map(|&cut| moves.of(cut)).collect();
        if new == old {
            return Ok(());
        }
        let declared = self.request.scalar.map(|scalar| View {
            bits: 8 * scalar.size().min(4),
            signed: scalar.is_signed(),
            ..test.variable
        });
        for view in declared.into_iter().chain([test.variable]) {
            if let Some(&outside) = new.iter().find(|&&cut| !view.range().contains(&cut)) {
                return Err(self.too_narrow(outside, view.bits));
            }
        }
        if !new.is_sorted_by(|a, b| a < b) {
            let address = Va(self.flow.instruction(test.flags).ip32());
            return Err(Error::refused(format!(
                "the test at {address} has the thresholds {old:?}, which would become {new:?}"
            ))
            .help("add a rule for each of them, or use `counter`"));
        }
        let stand_ins = |cuts: &[i64]| -> Vec<i64> { [cuts[0] - 1].into_iter().chain(cuts.iter().copied()).collect() };
        let (old_values, new_values) = (stand_ins(old), stand_ins(&new));
        // With each bit flipped in turn, the values also show a mask that lets through too much.
        let flipped = |value: &i64| {
            let (value, View { bits, signed, .. }) = (*value, test.variable);
            (0..bits).map(move |bit| extend(value as u32 ^ 1 << bit, bits, signed)).chain([value])
        };
        let expected = |value: i64| test.outcome(old_values[new.partition_point(|&cut| cut <= value)]);
        let is_right = |changed: &Test| {
            let agrees = |value: i64| changed.outcome(value) == expected(value);
            new_values.iter().flat_map(flipped).all(agrees) && changed.cuts(self.flow) == new
        };
        let shifts: Vec<i64> = old.iter().zip(&new).map(|(old, new)| new - old).collect();
        let widths = shifts.windows(2).map(|pair| pair[1] - pair[0]);
        let changes: Vec<i64> = shifts.iter().copied().chain(widths).collect();
        let guesses =
            |constant: i64| changes.iter().flat_map(|change| [constant + change, constant - change]).collect();
        if let Some(constants) = self.test_constants(test, guesses, is_right) {
            self.set_constants(&constants);
            return Ok(());
        }
        self.retest(test, "", &new, &old_values)
    }

    fn change_period(&mut self, test: &Test, old: i64) -> Result<()> {
        let new = self.request.new_integer(None)?;
        if !(2..=*test.variable.range().end()).contains(&new) {
            return Err(self.too_narrow(new, test.variable.bits));
        }
        self.explain(&Role::OneIn.spell(&old.to_string()), &Role::OneIn.spell(&new.to_string()));
        let is_right =
            |changed: &Test| (0..2).all(|it| changed.outcome(it) == test.outcome(it)) && changed.has_period(new);
        if let Some(constants) = self.test_constants(test, |constant| vec![constant + new - old], is_right) {
            self.set_constants(&constants);
            return Ok(());
        }
        let division = if test.variable.signed { "cdq\nidiv ecx" } else { "xor edx, edx\ndiv ecx" };
        self.retest(test, &format!("mov ecx, {new}\n{division}\nneg edx\nsbb eax, eax\nneg eax"), &[1], &[0, 1])
    }

    fn test_constants(
        &self,
        test: &Test,
        guesses: impl Fn(i64) -> Vec<i64>,
        is_right: impl Fn(&Test) -> bool,
    ) -> Option<Vec<(Id, u32)>> {
        let results: Vec<Id> = self.flow.users(test.flags).chain([test.flags]).collect();
        let samples = test.variable.samples(1);
        let search = Search {
            flow: self.flow,
            slice: &test.slice,
            variable: test.variable,
            results: &results,
            samples: &samples,
        };
        search.run(guesses, |changed: &Slice| is_right(&test.over(changed)))
    }

    /// Sorts the variable, after `prepare`, among `cuts`, and sets the flags as they were for that entry of `old_values`.
    fn retest(&mut self, test: &Test, prepare: &str, cuts: &[i64], old_values: &[i64]) -> Result<()> {
        let instruction = self.flow.instruction(test.flags);
        let Op::Flags { of, bits, .. } = self.flow.op(test.flags) else {
            unreachable!("only flags have cuts or a period")
        };
        let stage = match instruction.rflags_modified() {
            _ if only_sets_flags(instruction) => Stage::Itself,
            0 => Stage::Prepare,
            _ => Stage::Retest,
        };
        let mut frame = Frame::new(test.flags, stage, false);
        self.load(&mut frame, "eax", test.variable)?;
        frame.line(prepare);
        for (index, &value) in old_values.iter().enumerate() {
            let (left, right) = test.operands(self.flow, value);
            frame.line(format_args!("mov ecx, {}\nmov edx, {}", extend(left, bits, true), extend(right, bits, true)));
            if let Some(cut) = cuts.get(index) {
                frame.line(format_args!("cmp eax, {cut}\n{} sorted", if test.variable.signed { "jl" } else { "jb" }));
            }
        }
        let operation = match of {
            FlagsOf::Compare | FlagsOf::Difference => "cmp",
            FlagsOf::Test => "test",
            FlagsOf::Sum => "add",
        };
        let [left, right] = [Register::ECX, Register::EDX].map(|register| name(narrowed(register, bits)));
        frame.line(format_args!("sorted:\n{operation} {left}, {right}"));
        self.close(frame, "");
        Ok(())
    }

    /// Where it knows that `c == 37`, a compiler may turn `c + 1` into 38. That has to follow the 37.
    fn mend_folded_steps(&mut self, test: &Test, found: Match<'_>, cuts: &[i64], moves: &Moves) -> Result<()> {
        let (flow, survey) = (self.flow, self.survey);
        for &value in cuts.iter().filter(|&&cut| cuts.contains(&(cut + 1)) && moves.of(cut + 1) != cut + 1) {
            let elsewhere = [value - 1, value + 1].map(|other| reachable(flow, test, other));
            for stored in
                survey.constants.iter().filter(|it| it.fields.iter().any(|field| found.constant.fields.contains(field)))
            {
                let (Form::Literal(literal), reading) = (&stored.form, stored.readings[0]) else { continue };
                let (Encoding::Integer { .. }, Role::SetTo) = (literal.encoding, reading.role) else { continue };
                let step = reading.number as i64 - value;
                if step.abs() != 1 || elsewhere.iter().any(|reached| reached[flow.nodes[stored.node].at]) {
                    continue;
                }
                if moves.of(value + 1) != moves.of(value) + 1 {
                    let error = format!("on frame {value} the counter is set to {}, and not stepped", reading.number);
                    return Err(Error::refused(error).help(format!("add `once: [{value}]`")));
                }
                let new = moves.of(value) + step;
                self.explain(&Role::SetTo.spell(&(value + step).to_string()), &Role::SetTo.spell(&new.to_string()));
                self.set_part(literal.parts[0], new as u32, u32::MAX)?;
            }
        }
        Ok(())
    }
}

/// For each instruction, whether it can run when the variable of `test` is `value`.
fn reachable(flow: &Flow, test: &Test, value: i64) -> Vec<bool> {
    let values = test.slice.run(test.variable, value, Noise::Mixed);
    let decided: BTreeMap<usize, bool> = flow
        .users(test.flags)
        .filter_map(|id| Some((flow.nodes[id].at, values[test.slice.position(id)?] != 0)))
        .collect();
    let mut reached = vec![false; flow.function.instructions.len()];
    let mut pending: Vec<usize> = flow.function.index_of(flow.function.entry).into_iter().collect();
    while let Some(index) = pending.pop() {
        if !std::mem::replace(&mut reached[index], true) {
            let branches = flow.function.instructions[index].flow_control() == FlowControl::ConditionalBranch;
            let taken = decided.get(&index).filter(|_| branches);
            let next = flow.function.successors(index).into_iter();
            pending.extend(next.filter(|&next| taken.is_none_or(|&taken| taken != (next == index + 1))));
        }
    }
    reached
}

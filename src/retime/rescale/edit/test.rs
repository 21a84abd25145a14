//! Moves a test's thresholds: by its own constants, or else by setting the flags as the old value would have.

use std::collections::BTreeMap;

use iced_x86::{Instruction, Register};

use super::frame::{Frame, name, narrowed, only_sets_flags};
use super::search::Search;
use super::{Editor, Piece, Stage};
use crate::retime::rescale::find::{Encoding, Form, Paths, Shape, Test, are_two_equalities, ends_equality, modulus};
use crate::retime::rescale::flow::{FlagsOf, Flow, Id, Op, Slice, View, extend};
use crate::retime::rescale::request::Request;
use crate::retime::rescale::role::Role;
use crate::retime::rescale::select::Match;
use crate::rules::rescale::Quantity;
use crate::{Error, Result, Va};

/// How far the odds that a narrow value gives may be from those in the diff, as a share of them.
const MAX_CHANCE_ERROR: f64 = 0.1;

/// Where a test goes.
#[derive(Clone, Debug, Default)]
pub struct Moves {
    /// The new place of each cut that a line names.
    pub cuts: BTreeMap<i64, i64>,
    /// The change in a step that is folded into the test.
    pub(super) drift: Option<Drift>,
    /// The changes that move it, once one of the lines has made them.
    pieces: Option<Vec<(Instruction, Piece)>>,
}

/// What a step grows by.
#[derive(Clone, Debug)]
pub(super) enum Drift {
    Fixed(i64),
    /// As much as this variable says, since it differs from tick to tick.
    Carried(String),
}

impl Moves {
    fn of(&self, cut: i64) -> i64 {
        let drift = if let Some(Drift::Fixed(drift)) = self.drift { drift } else { 0 };
        self.cuts.get(&cut).copied().unwrap_or(cut).saturating_sub(drift)
    }
}

/// Where `request` puts the cuts of the test that it matched. Other matches move nothing.
pub fn asked_cuts(flow: &Flow, request: &Request<'_>, found: Match<'_>) -> Result<BTreeMap<i64, i64>> {
    let Form::Test(Test { shape: Shape::Cuts(cuts), variable, .. }) = &found.constant.form else {
        return Ok(BTreeMap::new());
    };
    if request.role == Role::Counter {
        return Ok(cuts.iter().map(|&cut| (cut, first_tick(request, cut + found.lead) - found.lead)).collect());
    }
    let change = request.new_integer(modulus(flow, *variable).map(|it| it as f64))? - request.number as i64;
    let cut = found.reading.number as i64 + i64::from(request.role == Role::Exceeds);
    let moved = [cut, cut + 1].into_iter().filter(|cut| cuts.contains(cut));
    Ok(moved.map(|cut| (cut, cut.saturating_add(change))).collect())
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
    pub(super) fn test(&mut self, test: &Test, found: Match<'_>) -> Result<()> {
        let test = self.as_declared(test);
        match (&test.shape, self.request.role) {
            (&Shape::Period(period), Role::OneIn) => self.change_period(&test, period),
            (Shape::Cuts(cuts), _) => {
                self.explain_cuts(cuts, &asked_cuts(self.flow, self.request, found)?, found.lead);
                self.move_cuts(&test, cuts)?;
                self.mend_folded_steps(&test, found, cuts)
            }
            _ => Err(Error::refused(format!(
                "{} depends on the counter, and is not a threshold",
                self.flow.quoted(test.flags)
            ))
            .help("rescale the thresholds one by one with `compare_with`, and this with `one_in` or a hook")),
        }
    }

    /// The test with its variable of the type that the rule declares, where the code is consistent with that.
    pub(super) fn as_declared(&self, test: &Test) -> Test {
        let Some(scalar) = self.request.scalar else { return test.clone() };
        let mut declared = test.clone();
        let known = if self.may_be_wider(test) { 32 } else { test.variable.bits };
        declared.variable = View { bits: known.min(8 * scalar.size()), signed: scalar.is_signed(), ..test.variable };
        let agrees = match &test.shape {
            Shape::Cuts(cuts) => declared.variable.bits == test.variable.bits && declared.cuts(self.flow) == *cuts,
            Shape::Period(period) => declared.has_period(*period),
            Shape::Other => false,
        };
        if agrees { declared } else { test.clone() }
    }

    /// A mask needs only the low byte of a field, so a compiler reads no more however wide the field is.
    fn may_be_wider(&self, test: &Test) -> bool {
        matches!(test.shape, Shape::Period(period) if period.count_ones() == 1)
            && self.flow.op(test.variable.node) == Op::Load { bits: 8 }
    }

    /// Refuses a period that the values of the variable do not give.
    fn check_period(&self, test: &Test, new: i64) -> Result<()> {
        let place = self.flow.quoted(test.variable.node);
        if self.request.scalar.is_none() && self.may_be_wider(test) && (new > 256 || new.count_ones() != 1) {
            return Err(Error::refused(format!("{place} reads one byte, and 1 in {new} needs the whole value"))
                .help("say how wide the value is with `type`, such as `type: u32`"));
        }
        if !(2..=*test.variable.range().end()).contains(&new) {
            return Err(self.too_narrow(new, test.variable.bits));
        }
        let values = f64::from(test.variable.bits).exp2();
        let range = test.variable.range();
        let real = values / (range.end() / new - range.start() / new + 1) as f64;
        if self.request.quantity == Quantity::Chance && (real / new as f64 - 1.0).abs() > MAX_CHANCE_ERROR {
            return Err(Error::refused(format!("{place} has {values} values, so 1 in {new} would be 1 in {real:.0}"))
                .help(format!("give a power of two with `to`, such as {}", (new as f64).log2().round().exp2())));
        }
        Ok(())
    }

    fn explain_cuts(&mut self, cuts: &[i64], own: &BTreeMap<i64, i64>, lead: i64) {
        let role = self.request.role;
        for (&old, &new) in own.iter().filter(|(old, _)| !ends_equality(cuts, **old)) {
            // A rule may count from the value after a step, or from the last value before the threshold.
            let shown =
                |cut: i64| if role == Role::Counter { cut + lead } else { cut - old + self.request.number as i64 };
            let (old_text, new_text) = match own.get(&(old + 1)).map(|end| end - 1) {
                Some(last) if last > new => {
                    (format!("== {}", shown(old)), format!("in {}..{}", shown(new), shown(last)))
                }
                Some(_) => (format!("== {}", shown(old)), format!("== {}", shown(new))),
                None => (role.spell(&shown(old).to_string()), role.spell(&shown(new).to_string())),
            };
            self.explain(&old_text, &new_text);
        }
    }

    /// Gives this edit the changes that move a test, which are the same for all the lines that move it.
    pub(super) fn move_cuts(&mut self, test: &Test, old: &[i64]) -> Result<()> {
        let (moves, start) = (self.moves[&test.flags].clone(), self.edit.pieces.len());
        match &moves.pieces {
            Some(pieces) => self.edit.pieces.extend_from_slice(pieces),
            None => self.place_cuts(test, old, &moves)?,
        }
        self.moves.entry(test.flags).or_default().pieces = Some(self.edit.pieces[start..].to_vec());
        Ok(())
    }

    fn place_cuts(&mut self, test: &Test, old: &[i64], moves: &Moves) -> Result<()> {
        let carried = if let Some(Drift::Carried(label)) = &moves.drift { Some(label.as_str()) } else { None };
        let mut new: Vec<i64> = old.iter().map(|&cut| moves.of(cut)).collect();
        if are_two_equalities(old) && new[2] < new[0] {
            new.rotate_left(2);
        }
        if new == old && carried.is_none() {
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
        if carried.is_some() {
            return self.retest(test, "", &new, carried, &old_values);
        }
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
        self.retest(test, "", &new, None, &old_values)
    }

    fn change_period(&mut self, test: &Test, old: i64) -> Result<()> {
        let new = self.request.new_integer(None)?;
        self.check_period(test, new)?;
        self.explain(&Role::OneIn.spell(&old.to_string()), &Role::OneIn.spell(&new.to_string()));
        let is_right =
            |changed: &Test| (0..2).all(|it| changed.outcome(it) == test.outcome(it)) && changed.has_period(new);
        if let Some(constants) = self.test_constants(test, |constant| vec![constant + new - old], is_right) {
            self.set_constants(&constants);
            return Ok(());
        }
        let division = if test.variable.signed { "cdq\nidiv ecx" } else { "xor edx, edx\ndiv ecx" };
        self.retest(test, &format!("mov ecx, {new}\n{division}\nneg edx\nsbb eax, eax\nneg eax"), &[1], None, &[0, 1])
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
    /// The cuts are less by what the variable `drift` holds.
    fn retest(
        &mut self,
        test: &Test,
        prepare: &str,
        cuts: &[i64],
        drift: Option<&str>,
        old_values: &[i64],
    ) -> Result<()> {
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
                frame.line(match drift {
                    Some(label) => format!("mov ebx, {cut}\nsub ebx, dword ptr [{label}]\ncmp eax, ebx"),
                    None => format!("cmp eax, {cut}"),
                });
                frame.line(if test.variable.signed || test.variable.bits < 32 { "jl sorted" } else { "jb sorted" });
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
    fn mend_folded_steps(&mut self, test: &Test, found: Match<'_>, cuts: &[i64]) -> Result<()> {
        let (flow, survey, moves) = (self.flow, self.survey, self.moves[&test.flags].clone());
        for &value in cuts.iter().filter(|&&cut| cuts.contains(&(cut + 1)) && moves.of(cut + 1) != cut + 1) {
            let elsewhere = [value - 1, value + 1].map(|other| Paths::given(flow, test, other).reached());
            for stored in
                survey.constants.iter().filter(|it| it.fields.iter().any(|field| found.constant.fields.contains(field)))
            {
                let (Form::Literal(literal), reading) = (&stored.form, stored.readings[0]) else { continue };
                let (Encoding::Integer { .. }, Role::SetTo) = (literal.encoding, reading.role) else { continue };
                let step = reading.number as i64 - value;
                let is_step = if found.lead == 0 { step.abs() == 1 } else { step == found.lead };
                if !is_step || elsewhere.iter().any(|reached| reached.contains(&flow.nodes[stored.node].at)) {
                    continue;
                }
                if moves.of(value + 1) != moves.of(value) + 1 {
                    let frame = value + found.lead;
                    let error = format!("on frame {frame} the counter is set to {}, and not stepped", reading.number);
                    return Err(Error::refused(error).help(format!("add `once: [{frame}]`")));
                }
                let new = moves.of(value) + step;
                self.explain(&Role::SetTo.spell(&(value + step).to_string()), &Role::SetTo.spell(&new.to_string()));
                self.set_part(literal.parts[0], new as u32, u32::MAX)?;
            }
        }
        Ok(())
    }
}

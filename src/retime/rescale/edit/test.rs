//! Moves a test's thresholds: by its own constants, or else by setting the flags as the old value would have.

use std::collections::BTreeMap;

use iced_x86::{Instruction, Register};

use super::frame::{Frame, name, narrowed, only_sets_flags};
use super::search::Search;
use super::{Editor, Piece, Stage, clash};
use crate::retime::rescale::find::{Shape, Test, are_two_equalities, ends_equality};
use crate::retime::rescale::flow::{FlagsOf, Id, Op, Slice, View, extend};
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
    /// Ticks that pass for another, each with that other.
    pub pulses: Vec<(i64, i64)>,
    /// The new period of a test for multiples.
    pub period: Option<i64>,
    /// The change in a step that is folded into the test.
    pub(super) drift: Option<Drift>,
    /// Whether the test reads that step's result, and so drifts by itself.
    pub(super) is_derived: bool,
    /// Whether its own arithmetic is changed for another reason, so that its flags must be set anew.
    pub(super) is_pinned: bool,
    /// The variable of a [`Drift::Varying`] step, on whose idle ticks an equality fails, and whether it counts down.
    pub(super) hold: Option<(String, bool)>,
    /// The changes that move it, once one of the lines has made them.
    pieces: Option<Vec<(Instruction, Piece)>>,
}

/// What a step grows by.
#[derive(Clone, Debug)]
pub(super) enum Drift {
    Fixed(i64),
    /// As much as this variable says, since it differs from tick to tick.
    Varying(String),
}

impl Drift {
    pub(super) fn operand(&self) -> String {
        match self {
            Drift::Fixed(change) => change.to_string(),
            Drift::Varying(label) => format!("dword ptr [{label}]"),
        }
    }
}

impl Editor<'_, '_> {
    pub(super) fn test(&mut self, test: &Test, found: Match<'_>) -> Result<()> {
        let test = self.as_declared(test);
        match (&test.shape, self.request.role) {
            (&Shape::Period(old), Role::OneIn) => {
                let new = self.request.new_integer(None)?;
                self.explain(&Role::OneIn.spell(&old.to_string()), &Role::OneIn.spell(&new.to_string()));
            }
            (Shape::Cuts(cuts), _) => {
                self.explain_cuts(cuts, &found.asked_cuts(self.survey, self.request)?, found.lead)
            }
            // Its ties say what becomes of it.
            _ => return Ok(()),
        }
        self.move_test(&test)
    }

    /// Notes a change to a test that no line names.
    pub(super) fn redirect(&mut self, test: &Test, change: impl FnOnce(&mut Moves)) -> Result<()> {
        let moves = self.moves.entry(test.flags).or_default();
        let before = (moves.cuts.clone(), moves.period, moves.is_pinned);
        change(moves);
        if moves.pieces.is_some() && before != (moves.cuts.clone(), moves.period, moves.is_pinned) {
            return Err(clash(self.flow.address(test.flags)));
        }
        self.move_test(&self.as_declared(test))
    }

    /// The test with its variable of the type that the rule declares, where the code is consistent with that.
    pub(super) fn as_declared(&self, test: &Test) -> Test {
        let Some(scalar) = self.request.scalar else {
            // A mask does not show a sign, and a source of random numbers gives no negative ones.
            let is_masked_chance = self.request.quantity == Quantity::Chance
                && matches!(test.shape, Shape::Period(period) if period.count_ones() == 1);
            let mut test = test.clone();
            test.variable.signed &= !is_masked_chance;
            return test;
        };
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
            let types = ["u8", "i16", "u16", "i32", "u32"].map(|name| ("", vec![("type", name.to_owned())]));
            return Err(Error::refused(format!("{place} reads one byte, and 1 in {new} needs the whole value"))
                .help(self.request.offer("say how wide the value is with `type`", types)));
        }
        if !(2..=*test.variable.range().end()).contains(&new) {
            return Err(self.request.too_narrow(new, test.variable.bits));
        }
        let values = f64::from(test.variable.bits).exp2();
        let range = test.variable.range();
        let real = values / (range.end() / new - range.start() / new + 1) as f64;
        if self.request.quantity == Quantity::Chance && (real / new as f64 - 1.0).abs() > MAX_CHANCE_ERROR {
            return Err(Error::refused(format!("{place} has {values} values, so 1 in {new} would be 1 in {real:.0}"))
                .help(self.request.offer(
                    "give a power of two",
                    [("", vec![("to", (new as f64).log2().round().exp2().to_string())])],
                )));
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
    pub(super) fn move_test(&mut self, test: &Test) -> Result<()> {
        let (moves, start) = (self.moves.entry(test.flags).or_default().clone(), self.edit.pieces.len());
        match (&moves.pieces, &test.shape) {
            (Some(pieces), _) => self.edit.pieces.extend_from_slice(pieces),
            (None, &Shape::Period(old)) => self.change_period(test, old, &moves)?,
            (None, _) => self.place_cuts(test, &moves)?,
        }
        self.moves.entry(test.flags).or_default().pieces = Some(self.edit.pieces[start..].to_vec());
        Ok(())
    }

    fn place_cuts(&mut self, test: &Test, moves: &Moves) -> Result<()> {
        let old = test.thresholds();
        let mut asked: Vec<i64> = old.iter().map(|cut| *moves.cuts.get(cut).unwrap_or(cut)).collect();
        if are_two_equalities(old) && asked[2] < asked[0] {
            asked.rotate_left(2);
        }
        let (fixed, varying) = match &moves.drift {
            Some(Drift::Fixed(change)) => (*change, None),
            Some(Drift::Varying(label)) => (0, Some(label.as_str())),
            None => (0, None),
        };
        let drifted: Vec<i64> = asked.iter().map(|cut| cut.saturating_sub(fixed)).collect();
        let new = if moves.is_derived { asked } else { drifted.clone() };
        let needs_code = moves.is_pinned
            || moves.hold.is_some()
            || !moves.pulses.is_empty()
            || varying.is_some() && !moves.is_derived;
        if new == old && !needs_code {
            return Ok(());
        }
        let declared = self.request.scalar.map(|scalar| View {
            bits: 8 * scalar.size().min(4),
            signed: scalar.is_signed(),
            ..test.variable
        });
        for view in declared.into_iter().chain([test.variable]) {
            if let Some(&outside) = new.iter().find(|&&cut| !view.range().contains(&cut)) {
                return Err(self.request.too_narrow(outside, view.bits));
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
        let mut prepare = String::new();
        for (index, (tick, other)) in moves.pulses.iter().enumerate() {
            prepare += &format!("cmp eax, {tick}\njne pulse{index}\nmov eax, {other}\npulse{index}:\n");
        }
        if let Some((label, is_downward)) = &moves.hold {
            prepare += &format!("cmp dword ptr [{label} + 4], 0\njne held\n");
            for (value, _) in drifted.iter().zip(old).filter(|(_, old)| test.equalities().any(|it| it == **old)) {
                let drift = varying.map(|label| format!("sub ebx, dword ptr [{label}]")).unwrap_or_default();
                let next = if *is_downward { "sub" } else { "add" };
                prepare +=
                    &format!("mov ebx, {value}\n{drift}\ncmp eax, ebx\nsete bl\nmovzx ebx, bl\n{next} eax, ebx\n");
            }
            prepare += "held:";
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
        if let Some(constants) = (!needs_code).then(|| self.test_constants(test, guesses, is_right)).flatten() {
            self.set_constants(&constants);
            return Ok(());
        }
        self.retest(test, &prepare, &drifted, varying, &old_values)
    }

    fn change_period(&mut self, test: &Test, old: i64, moves: &Moves) -> Result<()> {
        let new = moves.period.unwrap_or(old);
        if new != old {
            self.check_period(test, new)?;
        }
        let is_right =
            |changed: &Test| (0..2).all(|it| changed.outcome(it) == test.outcome(it)) && changed.has_period(new);
        if let Some(constants) =
            self.test_constants(test, |constant| vec![constant + new - old], is_right).filter(|_| moves.hold.is_none())
        {
            self.set_constants(&constants);
            return Ok(());
        }
        let division = if test.variable.signed { "cdq\nidiv ecx" } else { "xor edx, edx\ndiv ecx" };
        let hold =
            moves.hold.as_ref().map(|(label, _)| format!("cmp dword ptr [{label} + 4], 1\nsbb eax, eax\nor edx, eax"));
        let hold = hold.unwrap_or_default();
        self.retest(
            test,
            &format!("mov ecx, {new}\n{division}\n{hold}\nneg edx\nsbb eax, eax\nneg eax"),
            &[1],
            None,
            &[0, 1],
        )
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
}

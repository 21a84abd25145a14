//! The forms that a law's step can take, and which of them explain a change.

use crate::suggest::record::key::Key;

/// A larger divisor, multiplier or addend than these is more likely to be chance.
const MAX_DIVISOR: i64 = 128;
const MAX_MULTIPLIER: i64 = 16;
const MAX_ADDEND: u32 = 64;
/// The whole amounts that games spread over a lifetime, finest first.
pub const WHOLES: [i32; 4] = [4096, 256, 255, 128];
/// The shifts by which a 32-bit speed may have fewer fraction bits than what it moves.
const FIXED_POINT_SHIFTS: [u32; 4] = [4, 8, 12, 16];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Factor {
    Whole,
    Shift(u32),
    Over(i32),
    Times(i32),
}

/// In order of simplicity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Form {
    Number(i32),
    /// `source`, `source / 10` and the like.
    Part(Factor),
    /// `source + 3`: a speed that gravity has just changed.
    Plus(i32),
    /// `source - source / 10`, or with `+`: a speed that has just decayed or grown.
    Changed {
        grows: bool,
        by: Factor,
    },
    /// `(source - field) / 4`: easing towards a goal.
    Towards(Factor),
    /// `4096 / source`.
    Into(i32),
}

/// What a law adds or subtracts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Step {
    pub form: Form,
    pub source: Option<Key>,
    pub subtracts: bool,
    /// How far its amount is shifted left.
    pub shift: u32,
}

impl Factor {
    fn apply(self, value: i32) -> i32 {
        match self {
            Factor::Whole => value,
            Factor::Shift(bits) => value >> bits,
            Factor::Over(divisor) => value / divisor,
            Factor::Times(multiplier) => value.wrapping_mul(multiplier),
        }
    }

    /// Those that make `result` of `value`.
    fn between(value: i32, result: i32, is_loose: bool) -> Vec<Factor> {
        if value == 0 || result == 0 || (value < 0) != (result < 0) {
            return Vec::new();
        }
        let (large, small) = (i64::from(value).abs(), i64::from(result).abs());
        let mut factors = vec![Factor::Whole];
        factors.extend((1..=12).map(Factor::Shift));
        factors.extend(
            ((large / (small + 1) + 1).max(2)..=(large / small + i64::from(is_loose)).min(MAX_DIVISOR))
                .take(8)
                .map(|it| Factor::Over(it as i32)),
        );
        let times = if is_loose && small > 16 * large {
            1 << (small + small / 2).div_euclid(large).ilog2()
        } else {
            (small + large / 2) / large
        };
        factors.extend(
            (times > 1 && (times <= MAX_MULTIPLIER || times.count_ones() == 1)).then_some(Factor::Times(times as i32)),
        );
        let slack = if is_loose { 1 + result.unsigned_abs() / 8 } else { 0 };
        factors.retain(|factor| factor.apply(value).abs_diff(result) <= slack);
        factors
    }

    fn text(self, operand: &str) -> String {
        match self {
            Factor::Whole => operand.to_owned(),
            Factor::Shift(bits) => format!("{operand} >> {bits}"),
            Factor::Over(divisor) => format!("{operand} / {divisor}"),
            Factor::Times(multiplier) => format!("{operand} * {multiplier}"),
        }
    }
}

impl Step {
    pub fn number(change: i32) -> Step {
        Step { form: Form::Number(change.wrapping_abs()), source: None, subtracts: change < 0, shift: 0 }
    }

    /// The steps that make `change` of a source that holds `value`, for a field that holds `own`.
    /// With `is_loose`, those that come close are given too.
    pub fn explaining(change: i32, source: Key, value: i32, own: i32, is_loose: bool) -> Vec<Step> {
        let mut steps = Step::unshifted(change, source, value, own, is_loose);
        for shift in FIXED_POINT_SHIFTS.into_iter().filter(|&it| source.size == 4 && change.trailing_zeros() >= it) {
            let speeds = Step::unshifted(change >> shift, source, value, own, is_loose).into_iter();
            let speeds = speeds.filter(|step| matches!(step.form, Form::Plus(_) | Form::Changed { .. }));
            steps.extend(speeds.map(|step| Step { shift, ..step }));
        }
        steps
    }

    fn unshifted(change: i32, source: Key, value: i32, own: i32, is_loose: bool) -> Vec<Step> {
        let mut steps = Vec::new();
        let mut add = |form, subtracts| steps.push(Step { form, source: Some(source), subtracts, shift: 0 });
        for (amount, subtracts) in [(change, false), (change.wrapping_neg(), true)] {
            Factor::between(value, amount, is_loose).into_iter().for_each(|factor| add(Form::Part(factor), subtracts));
            let rest = amount.wrapping_sub(value);
            if rest != 0 && rest.unsigned_abs() <= MAX_ADDEND << if source.size == 4 { 8 } else { 0 } {
                add(Form::Plus(rest), subtracts);
            }
            for (rest, grows) in [(rest, true), (rest.wrapping_neg(), false)] {
                let factors = Factor::between(value, rest, false)
                    .into_iter()
                    .filter(|it| matches!(it, Factor::Shift(_) | Factor::Over(_)));
                factors.for_each(|by| add(Form::Changed { grows, by }, subtracts));
            }
            let wholes = WHOLES.into_iter().filter(|whole| value > 1 && (whole / value).abs_diff(amount) <= 1);
            wholes.for_each(|whole| add(Form::Into(whole), subtracts));
        }
        let factors = Factor::between(value.wrapping_sub(own), change, is_loose).into_iter();
        factors
            .filter(|it| matches!(it, Factor::Shift(_) | Factor::Over(_)))
            .for_each(|it| add(Form::Towards(it), false));
        steps
    }

    /// The change that it makes, given the values of its source and of the field.
    pub fn change(self, source: i32, own: i32) -> i32 {
        let amount = match self.form {
            Form::Number(number) => number,
            Form::Part(factor) => factor.apply(source),
            Form::Plus(number) => source.wrapping_add(number),
            Form::Changed { grows: true, by } => source.wrapping_add(by.apply(source)),
            Form::Changed { grows: false, by } => source.wrapping_sub(by.apply(source)),
            Form::Towards(factor) => factor.apply(source.wrapping_sub(own)),
            Form::Into(whole) => whole.checked_div(source).unwrap_or(0),
        } << self.shift;
        if self.subtracts { amount.wrapping_neg() } else { amount }
    }

    /// The amount, without its sign.
    pub fn text(self, source: &str, own: &str) -> String {
        let amount = match self.form {
            Form::Number(number) => number.to_string(),
            Form::Part(factor) => factor.text(source),
            Form::Plus(number) => format!("{source} {} {}", if number < 0 { '-' } else { '+' }, number.abs()),
            Form::Changed { grows, by } => {
                let part =
                    if matches!(by, Factor::Shift(_)) { format!("({})", by.text(source)) } else { by.text(source) };
                format!("{source} {} {part}", if grows { '+' } else { '-' })
            }
            Form::Towards(factor) => factor.text(&format!("({source} - {own})")),
            Form::Into(whole) => format!("{whole} / {source}"),
        };
        if self.shift == 0 { amount } else { format!("({amount}) * {}", 1 << self.shift) }
    }
}

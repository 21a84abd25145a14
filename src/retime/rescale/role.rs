//! The parts that a constant can play, and what each kind of quantity becomes at a higher rate.

use crate::rules::rescale::Quantity;

/// The key that a `scale` rule finds its constant with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    DivideBy,
    Modulo,
    ShiftBy,
    MultiplyBy,
    Add,
    StepOf,
    CompareWith,
    Exceeds,
    Counter,
    OneIn,
    Argument,
    SetTo,
}

impl Role {
    pub fn key(self) -> &'static str {
        match self {
            Role::DivideBy => "divide_by",
            Role::Modulo => "modulo",
            Role::ShiftBy => "shift_by",
            Role::MultiplyBy => "multiply_by",
            Role::Add => "add",
            Role::StepOf => "step_of",
            Role::CompareWith => "compare_with",
            Role::Exceeds => "exceeds",
            Role::Counter => "counter",
            Role::OneIn => "one_in",
            Role::Argument => "argument",
            Role::SetTo => "set_to",
        }
    }

    /// Whether its key names a field, and not a number.
    pub fn names_field(self) -> bool {
        matches!(self, Role::StepOf | Role::Counter)
    }

    /// The kinds of quantity that it can be. The first is the default.
    pub fn quantities(self) -> &'static [Quantity] {
        use Quantity::{Acceleration, Chance, Decay, Duration, Rate};
        match self {
            Role::DivideBy | Role::ShiftBy | Role::MultiplyBy => &[Rate, Acceleration, Decay, Duration, Chance],
            Role::Add | Role::StepOf => &[Rate, Acceleration, Duration],
            Role::CompareWith | Role::Exceeds | Role::Argument | Role::SetTo => {
                &[Duration, Rate, Acceleration, Decay, Chance]
            }
            Role::Counter | Role::Modulo => &[Duration],
            Role::OneIn => &[Chance, Duration],
        }
    }

    /// How a diff writes `number` in this role.
    pub fn spell(self, number: &str) -> String {
        match self {
            Role::DivideBy => format!("/{number}"),
            Role::Modulo => format!("%{number}"),
            Role::ShiftBy => format!(">>{number}"),
            Role::MultiplyBy => format!("*{number}"),
            Role::Add | Role::StepOf if number.starts_with('-') => number.to_owned(),
            Role::Add | Role::StepOf => format!("+{number}"),
            Role::CompareWith | Role::Counter => format!(">= {number}"),
            Role::Exceeds => format!("> {number}"),
            Role::OneIn => format!("1 in {number}"),
            Role::Argument => format!("({number})"),
            Role::SetTo => format!("= {number}"),
        }
    }
}

impl Quantity {
    /// What it is multiplied and divided by, unless it compounds.
    pub(super) fn factor(self, ratio: u32) -> Option<(u32, u32)> {
        match self {
            Quantity::Duration => Some((ratio, 1)),
            Quantity::Rate => Some((1, ratio)),
            Quantity::Acceleration => Some((1, ratio * ratio)),
            Quantity::Decay | Quantity::Chance => None,
        }
    }

    /// What `number` becomes. For a decay or a chance, `whole` stands for all of it.
    pub(super) fn rescale(self, number: f64, whole: f64, ratio: u32) -> f64 {
        let per_tick = |kept: f64| kept.powf(1.0 / f64::from(ratio));
        match (self.factor(ratio), self) {
            (Some((times, over)), _) => number * f64::from(times) / f64::from(over),
            (_, Quantity::Decay) => whole * per_tick(number / whole),
            _ => whole * (1.0 - per_tick(1.0 - number / whole)),
        }
    }

    /// What a divisor becomes. It grows whether it is itself a duration or gives a rate, and a decay by it
    /// is the share that is lost.
    pub(super) fn rescale_divisor(self, divisor: f64, ratio: u32) -> f64 {
        match self.factor(ratio) {
            Some((times, over)) => divisor * f64::from(times * over),
            None => 1.0 / Quantity::Chance.rescale(1.0 / divisor, 1.0, ratio),
        }
    }
}

/// A number as rules and diffs write it: whole, or to a float's precision.
pub fn written(number: f64) -> String {
    if number.fract() == 0.0 { format!("{number}") } else { format!("{}", number as f32) }
}

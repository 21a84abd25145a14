//! The keys of rescale rules.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Count, Formula, Located, Parsed};
use crate::expr::Scalar;
use crate::{Error, Result};

/// A constant to find in a function by what it does, and to rescale. One key names it; the rest are optional.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ScaleRule {
    /// The function.
    #[serde(rename = "in")]
    pub function: Formula,

    /// A division by this number.
    pub divide_by: Option<Formula>,
    /// The remainder by this number, as in `c % 30`.
    pub modulo: Option<Formula>,
    /// A right shift by this count.
    pub shift_by: Option<Formula>,
    /// A multiplication by this number.
    pub multiply_by: Option<Formula>,
    /// This number added to a field. A subtraction is a negative number.
    pub add: Option<Formula>,
    /// Whatever is added to this field or taken from it.
    pub step_of: Option<Formula>,
    /// A test by `>=`, `<`, `==` or `!=` against this number. `> 47` is the same as `>= 48`.
    pub compare_with: Option<Formula>,
    /// A test by `>` or `<=` against this number.
    pub exceeds: Option<Formula>,
    /// Every test of this field, which counts frames upwards.
    pub counter: Option<Formula>,
    /// A test for the multiples of this number, such as `rand() % 8 == 0`.
    pub one_in: Option<Formula>,
    /// This number passed to a function.
    pub argument: Option<Formula>,
    /// This number stored in a field.
    pub set_to: Option<Formula>,

    /// What kind of quantity it is, which decides its new value.
    #[serde(rename = "as")]
    pub quantity: Option<Located<Quantity>>,
    /// The new value, in place of the one that `as` gives.
    pub to: Option<Formula>,
    /// For a chance or a decay: the number that stands for all of it.
    pub out_of: Option<Formula>,
    /// Whether what a division leaves over is kept for the next tick. By default only `add` keeps it.
    pub carry: Option<bool>,
    /// With `counter`: the frames that hold an event, which must happen on one tick only.
    #[serde(default)]
    pub once: Vec<Count>,
    /// Whether other code that works from the same value changes with the constant. It is needed only where the code
    /// does not show that, and a refusal then says so.
    pub others: Option<Others>,
    /// The addresses of the instructions for which the opposite holds.
    #[serde(default)]
    pub except: Vec<Formula>,

    /// Only the match at this address, as `inspect` shows it.
    pub at: Option<Formula>,
    /// Only what works on this field, or ends up in it: `Struct.field`, an offset, or a global.
    pub field: Option<Formula>,
    /// The field's type, where no struct declares it. With `step_of`, it is the step's type.
    #[serde(rename = "type")]
    pub scalar: Option<Scalar>,
    /// With `argument`: only in calls to this function.
    pub of: Option<Formula>,
    /// How many matches there must be, or `all` for one or more. It is 1 by default, and `all` for `counter`.
    pub count: Option<Parsed<Matches>>,
}

/// How a number depends on the length of a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Quantity {
    /// A number of frames.
    Duration,
    /// So much a frame.
    Rate,
    /// So much a frame, added to a rate that is itself rescaled.
    Acceleration,
    /// The share that a frame keeps; for a divisor, the share that it loses.
    Decay,
    /// The chance that something happens in a frame.
    Chance,
}

impl fmt::Display for Quantity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// What becomes of code that the compiler may have derived from a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Others {
    /// It changes with the constant.
    Follow,
    /// It does what it did.
    Keep,
    /// As `keep`, even where the code suggests otherwise. Beside a step, it means the old value, as in `c++ == 4`.
    Before,
    /// As `follow`, even where the code suggests otherwise. It means the stepped value, as in `++c == 5`.
    After,
}

impl fmt::Display for Others {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// How many matches a rule expects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Matches {
    /// This many.
    Exactly(u32),
    /// One or more.
    All,
}

impl FromStr for Matches {
    type Err = Error;

    fn from_str(text: &str) -> Result<Matches> {
        match text.parse() {
            Ok(Count(count @ 1..)) => Ok(Matches::Exactly(count)),
            _ if text == "all" => Ok(Matches::All),
            _ => Err(Error::invalid(format!("`{text}` is not a number of matches")).help("use 1 or more, or `all`")),
        }
    }
}

/// A table to rescale each time that the game has built it.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PostprocessRule {
    /// The function that builds it.
    pub after: Formula,
    /// Where it is.
    pub table: Located<EntriesRule>,
    /// What to rescale in each entry.
    pub fields: Vec<Located<FieldRule>>,
}

/// A table's entries. `at` and `count` are read when the function is entered, and may use `arg0`, `arg1`... and `this`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EntriesRule {
    /// The address of the first.
    pub at: Formula,
    /// How many there are.
    pub count: Formula,
    /// The struct of each.
    pub of: Option<Located<String>>,
    /// The bytes from one to the next. It defaults to the struct's size.
    pub stride: Option<Count>,
}

/// A field of a table's entries: `field`, or else `offset` and `type`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FieldRule {
    /// Its name in the table's struct.
    pub field: Option<Located<String>>,
    /// Its distance from the entry's start.
    pub offset: Option<Count>,
    /// Its type.
    #[serde(rename = "type")]
    pub scalar: Option<Scalar>,
    /// What kind of quantity it is: a duration, a rate or an acceleration.
    pub scale: Quantity,
}

/// The largest error allowed in what is drawn, in the game's units. What is left out must be exact.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ToleranceRule {
    /// In each coordinate of a position.
    pub position: Option<Count>,
    /// In each angle.
    pub turn: Option<Count>,
    /// In each factor of a scale.
    pub scale: Option<Count>,
    /// In a fade or a brightness.
    pub fade: Option<Count>,
}

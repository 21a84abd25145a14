//! The keys that say how to run a game in the emulator.

use std::str::FromStr;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Count, Formula, Located, Named, Parsed};
use crate::expr::{Expr, Statement};
use crate::{Error, Result};

/// Steps, in order.
pub type Steps = Vec<Located<Parsed<Step>>>;

/// How to run a game's effects with none of its start-up code, and what to record.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct HarnessRule {
    /// The variables that trials and scenarios may set, with their defaults.
    #[serde(default)]
    pub variables: Named<Count>,
    /// Zeroed memory, by size. Each name stands for its address.
    #[serde(default)]
    pub buffers: Named<Count>,
    /// Which ids `effect` can have.
    pub effects: Option<EffectsRule>,
    /// Runs that are verified beside the effects, each with its variables and `frames`.
    #[serde(default)]
    pub scenarios: Named<Named<Count>>,
    /// The variables of each run of an effect or scenario. `casts` starts it that many times.
    #[serde(default)]
    pub trials: Vec<Named<Count>>,
    /// Steps that other steps call by name.
    #[serde(default)]
    pub routines: Named<Steps>,
    /// What to do once, before anything else.
    #[serde(default)]
    pub setup: Steps,
    /// What starts the effect or scenario.
    #[serde(default)]
    pub start: Steps,
    /// One pass of the game's loop.
    pub tick: Steps,
    /// Whether the effect has ended. Without it, a run lasts for its `frames`.
    pub finished: Option<Formula>,
    /// Functions of the game to watch or replace.
    #[serde(default)]
    pub functions: Named<FunctionRule>,
    /// Imports to replace. The common ones of the C runtime and of Windows have an answer already.
    #[serde(default)]
    pub imports: Named<FunctionRule>,
    /// For each function that gives random numbers, its state.
    #[serde(default)]
    pub generators: Named<Formula>,
    /// The variables that say how a thing is drawn.
    #[serde(default)]
    pub pose: PoseRule,
    /// Where a tick leaves its drawing commands.
    pub packets: Option<PacketsRule>,
    /// Memory that every tick draws into, which is therefore compared only on a frame's first tick.
    #[serde(default)]
    pub output: Vec<AreaRule>,
    /// Memory that is never compared.
    #[serde(default)]
    pub scratch: Vec<AreaRule>,
}

/// Which ids `effect` can have.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EffectsRule {
    /// The lowest.
    pub first: Count,
    /// The highest.
    pub last: Count,
    /// Whether the exe has the effect with the id `effect`, read from the file.
    #[serde(rename = "if")]
    pub condition: Option<Formula>,
}

/// What to do when a function's own code is reached.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct FunctionRule {
    /// Records each call as an event with this name.
    pub event: Option<String>,
    /// The event's values.
    pub values: Vec<Formula>,
    /// Steps for its entry, where `arg0` and so on are its arguments.
    #[serde(rename = "do")]
    pub steps: Steps,
    /// Makes it a stub with this result.
    pub returns: Option<Formula>,
    /// Makes it a stub only when this holds.
    #[serde(rename = "if")]
    pub condition: Option<Formula>,
    /// The bytes of arguments that the stub pops.
    pub pops: Count,
    /// For a stub that stands in for reading a file: the address of the file's name, for a run that then fails.
    pub file: Option<Formula>,
    /// Steps that set the pose. They are skipped inside another function that poses or draws.
    pub pose: Steps,
    /// The things that it draws. They too are skipped inside another function that poses or draws.
    pub draws: Vec<DrawRule>,
    /// Makes it a task. The tasks that rules name need no entry.
    pub task: Option<NodeRule>,
    /// Says that it makes a task's node.
    pub spawns: Option<SpawnRule>,
}

/// A thing, or a table of things, that a function draws with the pose as it stands.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct DrawRule {
    /// Whether it is drawn.
    #[serde(rename = "if")]
    pub condition: Option<Formula>,
    /// What tells it from the other things of its task, such as its mesh.
    pub what: Option<Formula>,
    /// Steps that complete its pose on entry.
    pub pose: Steps,
    /// Steps that complete its pose on return.
    pub after: Steps,
    /// Draws one thing for each `entry` of this table.
    pub table: Option<DrawnTableRule>,
}

/// An array of things that one call draws.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DrawnTableRule {
    /// What reports call it.
    pub name: String,
    /// Its address.
    pub at: Formula,
    /// The number of entries.
    pub count: Formula,
    /// The size of each.
    pub stride: Count,
}

/// A task's node, as the task is entered.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NodeRule {
    /// Its address.
    pub node: Formula,
    /// Its size in bytes.
    pub size: Count,
}

/// A function that makes a node, so that a reused address is not taken for the same thing.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SpawnRule {
    /// The new node, on return.
    pub node: Formula,
    /// The task that will be called with it, on entry.
    pub function: Option<Formula>,
    /// The node's size, on entry.
    pub size: Option<Formula>,
}

/// The variables that say how a thing is drawn. Each task starts with them at 0.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PoseRule {
    /// Its coordinates.
    pub position: Vec<Located<String>>,
    /// Its angles.
    pub turn: Vec<Located<String>>,
    /// Its sizes.
    pub scale: Vec<Located<String>>,
    /// Its fades, colours and scrolls.
    pub fade: Vec<Located<String>>,
    /// The angle of one whole turn.
    pub full_turn: Option<Formula>,
}

/// The list of drawing commands that a tick leaves. Formulas name the list's `entry` in hand.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PacketsRule {
    /// The first entry.
    pub first: Formula,
    /// Where the entries end so far.
    pub end: Formula,
    /// The size of each.
    pub stride: Count,
    /// The packet's bytes.
    pub data: AreaRule,
    /// More bytes that a copy of the packet must keep.
    pub context: Option<AreaRule>,
    /// The table that sorts the entries. A copy of a packet must be in the same bucket.
    pub buckets: Option<BucketsRule>,
    /// Whether it acts once, and must not be repeated between frames.
    pub once: Option<Formula>,
    /// Whether it redirects drawing. In a blended frame it acts once, and so may what lies between two such packets.
    pub sets_area: Option<Formula>,
    /// How many i32 depths the context starts with. A blend may move those, and must keep the rest.
    pub depths: Option<Count>,
    /// How it looks.
    pub picture: Option<PictureRule>,
}

/// A table of pointers, each to a chain of entries.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BucketsRule {
    /// Where it lies.
    pub table: AreaRule,
    /// The entry after `entry` in its chain.
    pub next: Formula,
}

/// How to read a packet's corners, colours and texels, to measure its motion and to paint it.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PictureRule {
    /// How many bytes of the data come before the first shape. If it is given, more shapes may follow that one.
    pub start: Option<Formula>,
    /// Which of `layouts` applies. In this formula, `entry` is the address of the shape's first byte if `start` is given.
    pub shape: Formula,
    /// For each shape, a letter for each byte: `xxyy` is a corner and `wwhh` a rectangle's size, as two i16; `rgb` is a
    /// colour, `uv` a texel, `.` padding and `#` any other byte. Four corners are a strip of two triangles.
    #[serde(default)]
    pub layouts: Named<Located<String>>,
    /// A shorter way than `layouts`, with which a packet's other words are not checked: where each corner lies.
    #[serde(default)]
    pub corners: Named<Vec<Count>>,
    /// The corners' units to a pixel.
    pub units: Formula,
    /// The colour of a shape whose layout has none, with red in the low byte.
    pub colour: Option<Formula>,
}

/// A stretch of memory.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AreaRule {
    /// Its address.
    pub at: Formula,
    /// Its size in bytes.
    pub size: Formula,
}

/// A statement or a call, which `for i in 0..6` at its end repeats.
#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    /// What it does. A bare call is an assignment to [`Step::DISCARD`].
    pub statement: Statement,
    /// The counter, with its first and last value.
    pub repeat: Option<(String, Expr, Expr)>,
}

impl Step {
    /// The variable that takes an unwanted result.
    pub const DISCARD: &str = "_";
}

impl FromStr for Step {
    type Err = Error;

    fn from_str(text: &str) -> Result<Step> {
        let (action, repeat) = text.rsplit_once(" for ").map_or((text, None), |(action, rest)| (action, Some(rest)));
        let repeat = repeat.map(|rest| {
            let parts = rest.split_once(" in ").and_then(|(name, range)| Some((name, range.split_once("..")?)));
            let (name, (first, last)) = parts.ok_or_else(|| {
                Error::invalid(format!("`for {rest}` is not a loop")).help("write it like `for slot in 0..6`")
            })?;
            Ok((name.trim().to_owned(), first.parse()?, last.parse()?))
        });
        let statement = action.parse().or_else(|error| {
            let call = format!("{} = {action}", Step::DISCARD).parse::<Statement>().ok();
            call.filter(|statement| matches!(statement.value, Expr::Call(..))).ok_or(error)
        })?;
        Ok(Step { statement, repeat: repeat.transpose()? })
    }
}

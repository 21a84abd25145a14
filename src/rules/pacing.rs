//! The keys that run a game's loop at a higher rate, and keep what it calls at the original pace.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Count, Formula, Line, Located, OneOrMore, Parsed, Pops};
use crate::expr::{Call, Scalar};

/// Replaces a loop's frame limiter, and counts the ticks.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PacerRule {
    /// The function that makes one pass of the loop. Outside it, every hook stands aside.
    #[serde(rename = "loop")]
    pub pass: Option<Formula>,
    /// In place of `loop`: a function that makes many passes, each of which ends at the limiter.
    #[serde(rename = "in")]
    pub within: Option<Formula>,
    /// Its call of the game's limiter, or the limiter itself for all its calls of that.
    pub limiter: Formula,
    /// For a wait that is part of the loop's own code: `limiter` is its first instruction, and this the one after it.
    pub resumes_at: Option<Formula>,
    /// Leaves the limiter's `call` as it is, for another program that reads it, and leads the loop round it.
    #[serde(default)]
    pub leave_call: bool,
    /// The bytes of arguments that the limiter pops.
    #[serde(default)]
    pub pops: Pops,
    /// Tested before each pass. If it is false, the pass runs as in the unpatched game.
    #[serde(rename = "if")]
    pub condition: Option<Formula>,
    /// A function that a pass calls unless the game is paused. A pass that does not call it uses up no tick.
    pub steps_in: Option<Formula>,
    /// An instruction that runs when a scene is set up. All that the hooks remember is dropped there.
    pub resets_at: Option<Formula>,
    /// A double in which the game's limiter leaves the milliseconds that the pass took.
    pub elapsed_ms: Option<Formula>,
}

/// Keeps one part of the loop at its pace. It has one site, and one kind: `skip`; `hold`, `set` and `freeze`;
/// `repeat`; `spread`; `latch`; `blend`; `draw_again`; or `blend_packets`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PacingRule {
    /// What diffs call it.
    pub name: String,
    /// The site: a function, whoever calls it.
    pub function: Option<Formula>,
    /// Narrows `function` to the calls of it that this other function makes.
    #[serde(rename = "in")]
    pub within: Option<Formula>,
    /// The site: one call instruction.
    pub call: Option<Formula>,
    /// The site, for `skip` alone: a stretch of a function's own instructions.
    pub code: Option<Located<StretchRule>>,
    /// The bytes of arguments that the function pops.
    #[serde(default)]
    pub pops: Pops,

    /// The ticks on which `skip`, `hold`, `set` and `freeze` act: `held` by default, `always`, or a test of `due(rate)`.
    pub when: Option<Formula>,
    /// A further test for them, which may name the call's arguments and registers.
    #[serde(rename = "if")]
    pub condition: Option<Formula>,

    /// Does not make the call.
    #[serde(default)]
    pub skip: bool,
    /// The result of a skipped call: a formula, or `last` for that of the last call made. It is 0 by default.
    pub returns: Option<Formula>,
    /// Calls to make in place of a skipped one.
    #[serde(default)]
    pub instead: Vec<Located<Parsed<Call>>>,
    /// Makes the calls of `instead` only if the frame's real tick called this function.
    pub only_after: Option<Formula>,

    /// Memory to put back after the call.
    #[serde(default)]
    pub hold: Vec<Located<MemoryRule>>,
    /// Changes that last for the call.
    #[serde(default)]
    pub set: Vec<Line>,
    /// Sets the engine's draw-only flag for the call, or with `false` clears it.
    pub freeze: Option<bool>,
    /// Bits to clear in the call's result, such as the one that ends a task.
    pub clear_result: Option<Count>,
    /// Clears the bits that end a task, which the profile's `engine` gives.
    #[serde(default)]
    pub keep_alive: bool,

    /// Memory that the call uses up. On held ticks it is filled again with what the real tick found there.
    #[serde(default)]
    pub repeat: Vec<Located<MemoryRule>>,
    /// Shares out calls that the game makes several times a frame.
    pub spread: Option<Located<SpreadRule>>,
    /// Saves up the key presses that the call finds on held ticks, and hands them over on the next real one.
    pub latch: Option<Located<LatchRule>>,
    /// Shows the call values that are part of the way from those last drawn to the game's current ones.
    pub blend: Option<Located<BlendRule>>,
    /// For a call that draws and then moves: while the scene lags, a real tick makes it again as a held tick would.
    pub draw_again: Option<Located<DrawAgainRule>>,
    /// Makes the call once a frame, and blends its packets. The whole scene then lags, unless they do so `alone`.
    #[serde(default)]
    pub blend_packets: bool,
    /// For `blend_packets`: only the call's own packets lag. Held ticks still make the call, and hide what it draws.
    #[serde(default)]
    pub alone: bool,
    /// For `blend_packets` on a call that is made several times a frame: a value that tells those apart.
    pub by: Option<Formula>,
    /// For `repeat` and `blend`: the call prepares the next tick's picture, and not this one's.
    #[serde(default)]
    pub ahead: bool,
}

/// Instructions inside one function.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct StretchRule {
    /// The first.
    pub from: Formula,
    /// The one to go on from when they are skipped.
    pub to: Formula,
}

/// Where a call leaves the bits of the keys that have just been pressed.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct LatchRule {
    /// The memory that it writes them to. By default they are its result.
    pub memory: Vec<Located<MemoryRule>>,
    /// A number from 0 to 15 that keeps calls apart, such as the pad's.
    pub by: Option<Formula>,
}

/// Some bytes, or the same bytes in each row of a table.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct MemoryRule {
    /// Their address.
    pub at: Formula,
    /// How many bytes.
    pub size: Count,
    /// How many rows; 1 by default. For `hold`, it may be read from the game.
    pub rows: Option<Formula>,
    /// The distance between rows.
    pub stride: Option<Count>,
}

/// What a call that is drawn again must not change.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct DrawAgainRule {
    /// Memory to put back before the second call, such as a cursor in the memory for packets.
    pub rewind: Vec<Located<MemoryRule>>,
    /// Memory to put back after the second call.
    pub hold: Vec<Located<MemoryRule>>,
}

/// A run of identical calls that starts at the entry's `call`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SpreadRule {
    /// How many steps the game makes in a second. Any that are not in this run are made on every tick.
    pub rate: Count,
    /// How many steps the run has.
    pub steps: Count,
    /// How many calls make one step; 1 by default.
    pub calls: Option<Count>,
}

/// What to blend. Formulas call the object `it`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BlendRule {
    /// For a game that moves and then draws: the values come from the last frame's, and reach this one's on its last tick.
    #[serde(default)]
    pub behind: bool,
    /// A table or list of objects. With none of this, `stepped_by` and `added_by`, the fields are globals.
    pub objects: Option<Located<ObjectsRule>>,
    /// With `behind`: finds the objects by the calls that add them to a list of things to draw.
    #[serde(default)]
    pub added_by: Vec<Located<AddedByRule>>,
    /// What tells an object from every other, from frame to frame: one value or several. By default, its address.
    #[serde(default)]
    pub id: OneOrMore<Formula>,
    /// Finds the objects by the calls that advance them during the entry's call.
    pub stepped_by: Option<Located<SteppedByRule>>,
    /// Which objects to blend.
    #[serde(rename = "if")]
    pub condition: Option<Formula>,
    /// The values.
    pub fields: Vec<Located<BlendFieldRule>>,
    /// While this holds, nothing moves until the next frame.
    pub cut_if: Option<Formula>,
    /// Has the values keep in step with blended packets.
    pub lag: Option<Lag>,
    /// A cut in these values is a cut of the whole picture, so no packet is blended across it.
    #[serde(default)]
    pub cuts_picture: bool,
    /// An earlier call instruction, from which on the blended values are already in place.
    pub from: Option<Formula>,
    /// Calls to make whenever an object's values have been changed or put back.
    #[serde(default)]
    pub then: Vec<Located<Parsed<Call>>>,
}

/// How a blend keeps in step with blended packets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Lag {
    /// The values lag when packets do, and are blended as usual at other times.
    Too,
    /// The values already move on every tick, and the call does not change them. They only lag, on real ticks too.
    Only,
}

/// One object, a table of them, or a linked list.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ObjectsRule {
    /// The first one's address. If it is 0, there are none.
    pub at: Formula,
    /// How many a table has.
    pub count: Option<Formula>,
    /// The distance between them.
    pub stride: Option<Count>,
    /// With `behind`: the one after `it` in a list, or 0.
    pub next: Option<Formula>,
}

/// A function that adds an object on a real tick.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AddedByRule {
    /// The function.
    pub function: Formula,
    /// Where the object will lie, worked out on entry.
    pub object: Formula,
    /// What tells it from every other, worked out on entry.
    pub id: OneOrMore<Formula>,
}

/// A function that advances an object after it has been drawn.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SteppedByRule {
    /// The function.
    pub function: Formula,
    /// The object, from the function's arguments.
    pub object: Formula,
    /// Holds for a call that starts the object afresh, and so finds no state to move from.
    pub restarts_if: Option<Formula>,
}

/// Neighbouring values of one type, or the same in each row of a table.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BlendFieldRule {
    /// The first one's address.
    pub at: Formula,
    /// Their type.
    #[serde(rename = "type")]
    pub scalar: Scalar,
    /// How many; 1 by default.
    pub count: Option<Count>,
    /// How many rows; 1 by default.
    pub rows: Option<Formula>,
    /// The distance between rows.
    pub stride: Option<Count>,
    /// Makes them angles, which go the short way round. This is a whole turn.
    pub turn: Option<Formula>,
    /// A change of more than this in one frame is a cut: the whole object stays until the next frame.
    pub cut_over: Option<Formula>,
    /// A write to them between `from` and the entry's call lasts for one picture, so the object then stays as drawn.
    #[serde(default)]
    pub overridable: bool,
}

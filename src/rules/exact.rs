//! The keys of exact rules.

use schemars::JsonSchema;
use serde::Deserialize;

use super::packets::CommandRule;
use super::{Assembly, Count, Formula, Line, Located, Named, Pops};

/// A function that draws something, and how that thing moves.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct TaskRule {
    /// The struct that the function is given.
    pub node: Option<Located<String>>,
    /// How it is given the node, where that is not the engine's way.
    pub passed_as: Option<Passing>,
    /// How it is kept from changing the game when it is called again.
    pub redraw: Redraw,
    /// Whether it draws before or after it moves its node.
    pub order: Order,
    /// Call it on its live node on every tick, because `scale` rules have rescaled it.
    pub every_tick: bool,
    /// A condition on all of `per_frame`, `blend` and `between`.
    #[serde(rename = "if")]
    pub condition: Option<Formula>,
    /// What a frame does to the node, such as `y += vy if c < 28`. Each law reads the frame's starting values.
    pub per_frame: Vec<Line>,
    /// Fields to move in a straight line to the values that the frame left in them.
    pub blend: Vec<Located<String>>,
    /// More changes for the ticks between frames, which are not laws of the game.
    pub between: Vec<Line>,
    /// With `move_then_draw`: how to step counters back, such as `frame -= 1`, so that the same frame is drawn.
    pub rewind: Vec<Line>,
    /// Arrays or other objects that the function draws from.
    pub tables: Vec<Located<TableRule>>,
    /// For each function that it calls, what a frame does to the arguments, such as `header.fade += 512`.
    pub calls: Named<Vec<Line>>,
    /// Memory outside the node that it writes, to be put back.
    pub writes: Vec<Located<RegionRule>>,
    /// Functions to mute while it is called again, beside the engine's.
    pub mutes: Named<MuteRule>,
}

/// Where a function finds its node.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Passing {
    /// The first argument on the stack.
    #[default]
    Arg0,
    /// In ecx, as C++ methods have it.
    This,
}

/// How a task is kept from changing the game when it is called again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Redraw {
    /// It runs to its end on a copy of its node, with the engine's side effects muted.
    #[default]
    Muted,
    /// The engine's draw-only flag is set, and it honours that.
    DrawOnly,
}

/// The order of a task's work.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Order {
    /// It draws its node as it finds it. The moving may also be another function's job.
    #[default]
    DrawThenMove,
    /// It moves its node, and draws the result.
    MoveThenDraw,
}

/// Structs that a task draws from.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TableRule {
    /// The struct of each entry.
    pub of: Located<String>,
    /// The function that fills it, for the diff to name.
    pub built_by: Option<Formula>,
    /// Its address, which may depend on the node's fields. `node + N` is a table inside the node.
    pub at: Option<Formula>,
    /// Instead of `at`, the node's field that points to it. Redraws then use a copy, so the game may have freed it.
    pub pointer: Option<Located<String>>,
    /// The number of entries; 1 by default. With `length` or `link`, the most that there can be.
    pub count: Option<Count>,
    /// With `pointer`: the number of entries, where that varies.
    pub length: Option<Formula>,
    /// With `pointer`: the field of each entry that points to the next, where they form a list.
    pub link: Option<Located<String>>,
    /// A condition on all of `per_frame`, `blend` and `between`.
    #[serde(rename = "if")]
    pub condition: Option<Formula>,
    /// What a frame does to each entry.
    #[serde(default)]
    pub per_frame: Vec<Line>,
    /// Fields to move in a straight line to the values that the frame left in them.
    #[serde(default)]
    pub blend: Vec<Located<String>>,
    /// More changes for the ticks between frames, which are not laws of the game.
    #[serde(default)]
    pub between: Vec<Line>,
    /// With `move_then_draw`: how to step counters back.
    #[serde(default)]
    pub rewind: Vec<Line>,
}

/// Memory to put back after a redraw.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RegionRule {
    /// Its address.
    pub at: Formula,
    /// Its size in bytes.
    pub size: Count,
    /// An address to fill it from for the redraw, where it is the game's copy of something that moves between frames.
    pub from: Option<Formula>,
    /// When it is written. Saving a large region only then is cheaper.
    #[serde(rename = "if")]
    pub condition: Option<Formula>,
}

/// What a muted function does instead of its work.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct MuteRule {
    /// Its result: a whole number, a float, or `spare` for memory that the caller may fill in. It is 0 by default.
    pub returns: Option<Formula>,
    /// The bytes of arguments that it pops.
    pub pops: Pops,
    /// With `returns: spare`: what the real function would copy into the new node from its parent.
    pub inherits: Option<Located<InheritsRule>>,
}

/// A part of a parent's node that its children start with.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct InheritsRule {
    /// The parent, such as `arg3`. Nothing is copied if it is 0.
    pub from: Formula,
    /// The part's offset in both nodes.
    pub offset: Count,
    /// Its size in bytes.
    pub size: Count,
}

/// How a game runs and draws its tasks.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EngineRule {
    /// The `call` that runs one frame of all tasks, or the function itself.
    pub tick: Formula,
    /// Which of the two `tick` is.
    #[serde(default)]
    pub tick_hook: TickHook,
    /// The bytes of arguments that the function it calls pops.
    #[serde(default)]
    pub pops: Pops,
    /// The result that means "not finished". With it, the frame's own result waits for its last tick.
    pub running: Option<Count>,
    /// The id of the effect that is playing.
    pub effect: Option<Formula>,
    /// How tasks are given their node.
    #[serde(default)]
    pub passed_as: Passing,
    /// The flag that tells tasks to draw and not move.
    pub draw_only: Option<DrawOnlyRule>,
    /// How a task ends, for `every_tick`.
    pub ending: Option<EndingRule>,
    /// Functions that must do nothing during a redraw.
    #[serde(default)]
    pub side_effects: Named<MuteRule>,
    /// Engine state that draws write and later read, to be put back after each tick between frames.
    #[serde(default)]
    pub restore: Vec<Located<RegionRule>>,
    /// How to repeat what was drawn outside any ruled task.
    pub replay: Option<ReplayRule>,
    /// What a copy of an effect's code needs to know, for rules that `look_ahead`.
    pub look_ahead: Option<Located<LookAheadRule>>,
}

/// How an effect is played ahead in a copy of its code.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct LookAheadRule {
    /// The functions whose calls through a pointer are calls of tasks.
    pub runners: Vec<Formula>,
    /// Globals that point to the object that is being drawn, where objects are not drawn in a fixed order.
    pub objects: Vec<Formula>,
    /// Functions that the copy does not run, because they reach outside the game's memory.
    pub skips: Named<MuteRule>,
    /// Functions that change nothing, and so are called as they are, even if they ask the system.
    pub queries: Vec<Formula>,
    /// Memory that the engine sets anew for each frame, such as the cursor of its own packets.
    pub cursors: Vec<Located<RegionRule>>,
    /// Memory that effects draw by and that may change between frames, such as the camera.
    pub view: Vec<Located<RegionRule>>,
    /// How far a new shape may move in its first frame before that is suspected of being a jump, in corners' units.
    pub jump: Count,
    /// Likewise for any other shape, beyond three times its recent steps.
    pub slack: Count,
}

/// Where the engine's tick is hooked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum TickHook {
    /// At one `call`. The function's other callers are left alone.
    #[default]
    Call,
    /// At the function's entry, whoever calls it and however.
    Entry,
}

/// The flag that tells tasks to draw and not move.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DrawOnlyRule {
    /// The address of its dword.
    pub at: Formula,
    /// The bits that a patch may set.
    pub set: Count,
    /// All the bits that tasks obey.
    pub mask: Count,
}

/// How a task ends.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EndingRule {
    /// The bits of its result that say so.
    pub result: Count,
    /// The offset of the function pointer in its node.
    pub function_at: Count,
}

/// The game's own assembly for repeating packets.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReplayRule {
    /// The global that grows as things are drawn.
    pub position: Formula,
    /// The file that defines the `qs_replay_` routines.
    pub file: Located<String>,
    /// Others that define some of them. All the files share the labels that start with `qs_`.
    #[serde(default)]
    pub more_files: Vec<Located<String>>,
    /// What a packet can hold. With these, the file may call `qs_packet_add`, and packets can be blended.
    #[serde(default)]
    pub commands: Vec<Located<CommandRule>>,
    /// The sizes of its variables, whose names start with `qs_`.
    #[serde(default)]
    pub data: Named<Count>,
    /// Assembly to run before instructions of the game. It saves the registers that it needs to.
    #[serde(default)]
    pub before: Named<Located<Assembly>>,
}

impl ReplayRule {
    /// All of its assembly files.
    pub fn files(&self) -> impl Iterator<Item = &Located<String>> {
        std::iter::once(&self.file).chain(&self.more_files)
    }
}

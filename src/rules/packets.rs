//! The keys that blend packets: what a packet holds, who drew it, and when a pair is in doubt.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Count, Formula, Located};

/// Without `effect`, turns blending on for every effect. With it, tunes that effect. Lengths are in the units of a
/// packet's corners.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct BlendingRule {
    /// A small packet that moves further than this in one frame has jumped, and holds. Large and fast ones get more.
    pub jump: Option<Count>,
    /// How far a packet may stray from the path that it was on, and still be recognised by it.
    pub slack: Option<Count>,
    /// The functions of tasks whose packets hold.
    pub hold: Vec<Formula>,
    /// Does not blend: what no task rule redraws is replayed, and the camera holds.
    pub replay: bool,
}

/// The commands whose top byte lies in one range. Words are counted from 0, which is the command's own.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CommandRule {
    /// The first and last value of that byte.
    pub codes: [Count; 2],
    /// Its length. If that is not given, the rest of the packet is not read.
    pub words: Option<Count>,
    /// The words that hold its corners, each as two `i16`. There are up to four.
    #[serde(default)]
    pub corners: Vec<Count>,
    /// The words whose low three bytes are its colours; only the first word by default.
    #[serde(default)]
    pub colours: Vec<Count>,
    /// The words whose low halves are places in a texture.
    #[serde(default)]
    pub texels: Vec<Count>,
    /// It acts on video memory, so its packet is not drawn again.
    #[serde(default)]
    pub once: bool,
    /// It redirects drawing, so its packet, and those between two such, are drawn only once.
    #[serde(default)]
    pub sets_area: bool,
}

/// A hook that tells the blender who is drawing. It has `function` or `watch`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TagRule {
    /// What diffs call it.
    pub name: String,
    /// What it marks the start of.
    pub marks: Mark,
    /// The function whose entry marks it.
    pub function: Option<Formula>,
    /// For an `object` or a `part`: a value that is read at each `draw`, `subface` and `link`, and marks it by changing.
    pub watch: Option<Formula>,
    /// The watched value is read only while this holds.
    #[serde(rename = "if")]
    pub condition: Option<Formula>,
    /// The values that tell it from others of its kind, and stay the same from frame to frame.
    #[serde(default)]
    pub is: Vec<Formula>,
    /// For a `draw` whose faces no tag counts: each face keeps its place in the texture.
    #[serde(default)]
    pub by_texture: bool,
    /// For a `transform`: the address of the packet that was drawn last. With it, the tag looks in the registers and on
    /// the stack for the pointer of a loop over an array, and can tell that from the game's pointer to its packets.
    pub last_packet: Option<Formula>,
    /// For a `point`: the address at which the function leaves it, as two `i16`.
    pub result: Option<Formula>,
    /// For `task`: how the function walks its queue.
    pub queue: Option<Located<QueueRule>>,
}

/// What a tag marks the start of. Each of the first four lies inside the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Mark {
    /// A task.
    Task,
    /// One of the things that a task draws.
    Object,
    /// A slot of an array, which may be filled anew at any time.
    Part,
    /// A call that draws one model.
    Draw,
    /// A new transform, which ends a part that has drawn and a draw that has returned.
    Transform,
    /// Memory that the next faces are made from. It tells them from others wherever it stays the same.
    Source,
    /// A face of a model, before any is culled.
    Face,
    /// Likewise, where no `face` has been counted since the last transform or owner.
    Subface,
    /// The projection of one vertex. Faces that no tag counts are known by these.
    Point,
    /// A packet. It only has the watched values read.
    Link,
}

/// How a function walks a queue of tasks.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct QueueRule {
    /// The first node, from the function's arguments.
    pub first: Formula,
    /// The node after `it`, or 0.
    pub next: Formula,
    /// The instruction that follows each task's call, with its result in eax. The flags are not kept there.
    pub after_each: Formula,
}

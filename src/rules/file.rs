//! The keys of a rule file.

use schemars::JsonSchema;
use serde::Deserialize;

use super::exact::{EngineRule, TaskRule};
use super::harness::HarnessRule;
use super::hooks::{DataRule, HookRule, ReplaceRule};
use super::key::Key;
use super::pacing::{PacerRule, PacingRule};
use super::packets::{BlendingRule, TagRule};
use super::profile::{ExpectRule, ProfileRule};
use super::rescale::{PostprocessRule, ScaleRule, ToleranceRule};
use super::{Count, Formula, Located, Named, Parsed, Signature, StructRule};

/// One YAML file: a rule, or a part of a game's profile.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RuleFile {
    /// What diffs, `--without` and packages call the rule. It defaults to the file's name.
    pub name: Option<Located<String>>,
    /// What the rule does, in a sentence.
    pub description: Option<String>,
    /// Who wrote it, for packages.
    pub author: Option<String>,
    /// The package's version, a decimal such as 1.2.
    pub version: Option<Located<String>>,
    /// The game whose profile and built-in rules this rule is laid over.
    pub game: Option<Located<String>>,
    /// The effect that the rule retimes. It replaces a built-in rule for the same effect.
    pub effect: Option<Located<Count>>,
    /// The rate that the game runs at. It defaults to the profile's.
    pub source_fps: Option<Located<Count>>,
    /// The only rates that the rule supports. By default it supports all.
    pub supports_fps: Vec<Located<Count>>,
    /// A built-in rule that applies only when `--rules` names it.
    pub optional: bool,
    /// What the guided install says that this optional rule adds. Without it, the rule is not offered there.
    pub offer: Option<String>,
    /// The rule only improves the picture. Unless it is asked for by name, a patch goes on without it where it does
    /// not fit the exe, fails, or cannot be verified.
    pub cosmetic: bool,
    /// Rules that this one cannot work without.
    pub needs: Vec<Located<String>>,
    /// Files in this file's folder whose symbols and structs this rule uses: YAML or `.map`.
    pub include: Vec<Located<String>>,

    /// Names for addresses.
    pub symbols: Named<Formula>,
    /// Layouts of the game's data.
    pub structs: Named<StructRule>,
    /// For each function, its arguments in order: a type, or the struct that the argument points to.
    pub arguments: Named<Named<Located<String>>>,
    /// For each function that pops its arguments or returns a float, how it does so.
    pub signatures: Named<Signature>,
    /// What must be true of the exe's code before anything is patched.
    pub expect: Vec<Located<ExpectRule>>,

    /// Makes this file a game's profile, under its `name`.
    pub profile: Option<Located<ProfileRule>>,
    /// How the game runs and draws its tasks, for exact rules.
    pub engine: Option<Located<EngineRule>>,
    /// How to run the game's effects in the emulator.
    pub harness: Option<Located<HarnessRule>>,

    /// The functions that draw the effect, and the laws that move them.
    pub tasks: Named<TaskRule>,
    /// Instead of `tasks`: moves what the effect draws towards its next frame, which a copy of its code plays ahead.
    /// It lists the functions that the effect reaches through pointers, such as its tasks.
    pub look_ahead: Option<Located<Vec<Formula>>>,
    /// The global that holds the effect's own packet cursor.
    pub cursor: Option<Formula>,
    /// The global that holds the end of the effect's packet buffer, if the effect checks it.
    pub cursor_limit: Option<Formula>,

    /// Blends the packets of every effect or, with `effect`, tunes how that one's are.
    pub blending: Option<Located<BlendingRule>>,
    /// Hooks that tell the blender who draws each packet.
    pub tags: Vec<Located<TagRule>>,

    /// Constants to rescale.
    pub scale: Vec<Located<ScaleRule>>,
    /// Tables to rescale once the game has built them.
    pub postprocess: Vec<Located<PostprocessRule>>,
    /// How far a rescaled effect may stray from the original.
    pub tolerance: Option<Located<ToleranceRule>>,

    /// Hand-written hooks.
    pub hooks: Vec<Located<HookRule>>,
    /// Edits in place.
    pub replace: Vec<Located<ReplaceRule>>,
    /// Named data for hooks.
    pub data: Named<Located<DataRule>>,
    /// For each DLL, the functions that hooks call.
    pub imports: Named<Vec<Located<String>>>,

    /// Runs the game's loop at the new rate.
    pub pacer: Option<Located<PacerRule>>,
    /// A key that speeds the game up while it is held, such as `Tab` or `F9`.
    pub fast_forward: Option<Located<Parsed<Key>>>,
    /// Keeps the rest of the loop at its original pace.
    pub pacing: Vec<Located<PacingRule>>,
}

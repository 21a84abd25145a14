//! Blending: copies of a frame's packets are drawn part of the way back to the last frame's. It only watches the game.
//!
//! The profile's replay code keeps the copies. `patches/packets_*.asm` pairs and moves them, and this module fits that
//! code to a game's [`commands`] and [`tags`].

mod commands;
pub mod lag;
mod layout;
mod tags;

use crate::intercept::recovery;
use crate::plan::Builder;
use crate::rules::exact::{EngineRule, ReplayRule};
use crate::rules::packets::BlendingRule;
use crate::rules::{Count, Located, Names, Rule, RuleSet};
use crate::{Error, Result};

pub use layout::{PICTURE, with_flags, with_layout};

const SOURCES: [&str; 26] = [
    include_str!("../../../patches/packets_frames.asm"),
    include_str!("../../../patches/packets_pictures.asm"),
    include_str!("../../../patches/packets_tags.asm"),
    include_str!("../../../patches/packets_records.asm"),
    include_str!("../../../patches/packets_shapes.asm"),
    include_str!("../../../patches/packets_runs.asm"),
    include_str!("../../../patches/packets_points.asm"),
    include_str!("../../../patches/packets_sources.asm"),
    include_str!("../../../patches/packets_groups.asm"),
    include_str!("../../../patches/packets_order.asm"),
    include_str!("../../../patches/packets_trails.asm"),
    include_str!("../../../patches/packets_anchors.asm"),
    include_str!("../../../patches/packets_loose.asm"),
    include_str!("../../../patches/packets_shifts.asm"),
    include_str!("../../../patches/packets_coherence.asm"),
    include_str!("../../../patches/packets_drift.asm"),
    include_str!("../../../patches/packets_search.asm"),
    include_str!("../../../patches/packets_overlaps.asm"),
    include_str!("../../../patches/packets_texels.asm"),
    include_str!("../../../patches/packets_lengths.asm"),
    include_str!("../../../patches/packets_crowds.asm"),
    include_str!("../../../patches/packets_cuts.asm"),
    include_str!("../../../patches/packets_surfaces.asm"),
    include_str!("../../../patches/packets_move.asm"),
    include_str!("../../../patches/packets_review.asm"),
    include_str!("../../../patches/packets_forecasts.asm"),
];
/// What the engine's tick and the replay code call, whether or not anything is blended.
const ENTRIES: [&str; 5] =
    ["qs_packets_open_effect", "qs_packets_choose", "qs_packets_blend", "qs_packets_move", "qs_shape_add"];
const DEFAULT_JUMP: u32 = 256;
const DEFAULT_SLACK: u32 = 4;
/// The blender's lengths stop at 65,534.
const MAX_LENGTH: u32 = 0x1FFF;
/// The blender adds a length up over the two coordinates of four corners.
const COORDINATES: u32 = 8;

/// The rule that turns blending on, and what it needs of the profile.
#[derive(Clone, Copy)]
pub struct Blender<'a> {
    rules: &'a RuleSet,
    rule: &'a Rule,
    keys: &'a Located<BlendingRule>,
    profile: &'a Rule,
    engine: &'a EngineRule,
    replay: &'a ReplayRule,
}

impl<'a> Blender<'a> {
    /// The blender of `rules`. A profile whose replay lists no `commands` has none.
    pub fn of(rules: &'a RuleSet) -> Option<Blender<'a>> {
        let profile = rules.profile.as_ref()?;
        let engine = profile.file.engine.as_ref()?;
        let replay = engine.replay.as_ref().filter(|replay| !replay.commands.is_empty())?;
        let mut general = rules.rules.iter().rev().filter(|rule| rule.file.effect.is_none());
        let (rule, keys) = general.find_map(|rule| Some((rule, rule.file.blending.as_ref()?)))?;
        Some(Blender { rules, rule, keys, profile, engine, replay })
    }

    fn install(self, runtime: &Names, builder: &mut Builder<'_>) -> Result<()> {
        let (name, lag) = (&self.rule.name, self.profile.ratio - 1);
        builder.begin(name, "blender", &self.keys.origin);
        builder.explain("an effect that draws anything outside an exact rule is blended whole, until it ends");
        builder.explain("its packets are paired with the last frame's, and copies move between the two");
        builder.explain(format!("corners, colours and depths lag by {lag} of {} ticks; events do not", lag + 1));
        explain(self.keys, builder);
        layout::reserve(builder);
        recovery::add_record(builder, name)?;
        let names = self.names(runtime)?;
        for source in SOURCES {
            builder.add_text(&names, &source.replace("qs_blending_rule", &recovery::record_of(name)))?;
        }
        builder.add_text(&names, layout::CONSTANTS)?;
        builder.add_text(&Names::default(), &self.tunings()?)?;
        lag::install(self.profile.ratio, builder)
    }

    fn names(self, runtime: &Names) -> Result<Names> {
        let numbers = [("RATIO", self.profile.ratio), ("TELLS_ITS_END", self.engine.running.is_some().into())];
        let mut names = layout::with_layout(runtime.clone()).with_numbers(numbers);
        names.define_symbol("POSITION", self.profile.names.address(&self.replay.position)?);
        Ok(names)
    }

    /// A Tuning for each effect that has its own, then the default one, then their lists of held tasks.
    fn tunings(self) -> Result<String> {
        let (mut rows, mut lists) = ("qs_tunings:\n".to_owned(), String::new());
        let tuned = self.rules.rules.iter().filter(|rule| rule.file.blending.is_some() || runs_live(rule));
        let tuned = tuned.filter_map(|rule| Some((rule.file.effect.as_ref()?.0, rule)));
        for (index, (effect, rule)) in tuned.chain([(0, self.rule)]).enumerate() {
            let keys = rule.file.blending.as_ref().unwrap_or(self.keys);
            let jump = COORDINATES * keys.jump.or(self.keys.jump).map_or(DEFAULT_JUMP, |jump| jump.0);
            let slack = COORDINATES * keys.slack.or(self.keys.slack).map_or(DEFAULT_SLACK, |slack| slack.0);
            let mut replay = keys.replay || runs_live(rule);
            if rule.file.effect.is_none() {
                rows += "qs_default_tuning:\n";
                replay |= self.rules.rules.iter().any(|rule| rule.file.effect.is_none() && runs_live(rule));
            }
            let held = rule.file.blending.as_ref().map_or(&[][..], |keys| &keys.hold);
            let list = if held.is_empty() { "0".into() } else { format!("held_{index}") };
            rows += &format!("dd {effect}, {jump}, {slack}, {}, {list}\n", u8::from(replay));
            lists += &format!("held_{index}:\n");
            for task in held {
                lists += &format!("dd offset {}\n", rule.names.address(task)?);
            }
            lists += "dd 0\n";
        }
        Ok(rows + &lists)
    }
}

/// A task that runs on every tick is ahead of any blended packet, and has to go on running.
fn runs_live(rule: &Rule) -> bool {
    rule.file.tasks.values().any(|task| task.every_tick)
}

fn explain(keys: &BlendingRule, builder: &mut Builder<'_>) {
    if keys.replay {
        return builder.explain("it is not blended: what no task redraws is replayed, and the camera holds");
    }
    let lines = [
        keys.jump.map(|Count(jump)| format!("a small packet holds if it moves more than {jump} units in a frame")),
        keys.slack.map(|Count(slack)| format!("a packet is known by its path if it strays at most {slack} units")),
    ];
    lines.into_iter().flatten().for_each(|line| builder.explain(line));
    keys.hold.iter().for_each(|task| builder.explain(format!("what the task {task} draws holds")));
}

/// Adds what the replay code calls to read a packet. It belongs to the change last begun.
pub fn install_reader(replay: &ReplayRule, builder: &mut Builder<'_>) -> Result<()> {
    if replay.commands.is_empty() { Ok(()) } else { commands::install(&replay.commands, builder) }
}

/// Adds the blender and its tags, or else routines that do nothing. `runtime` has the names of the engine's code.
pub fn plan(rules: &RuleSet, profile: &Rule, runtime: &Names, builder: &mut Builder<'_>) {
    let Some(blender) = Blender::of(rules) else {
        let labels = ENTRIES.map(|entry| format!("{entry}:\n")).concat();
        return builder.attempt(&profile.name, |builder| builder.add_text(runtime, &(labels + "xor eax, eax\nret")));
    };
    builder.attempt(&blender.rule.name, |builder| blender.install(runtime, builder));
    builder.attempt(&blender.rule.name, |builder| tags::plan(blender, &blender.names(runtime)?, builder));
    for rule in rules.rules.iter().filter(|rule| rule.file.effect.is_some()) {
        let Some(keys) = &rule.file.blending else { continue };
        builder.attempt(&rule.name, |builder| {
            builder.begin(&rule.name, "blending", &keys.origin);
            explain(keys, builder);
            keys.hold.iter().try_for_each(|task| builder.address(&rule.names, task).map(drop))
        });
    }
}

/// Checks all that can be checked without an exe.
pub fn check(rules: &RuleSet) -> Result<()> {
    let engine = rules.profile.iter().flat_map(|profile| &profile.file.engine);
    engine.flat_map(|engine| &engine.replay).try_for_each(|replay| commands::tables(&replay.commands).map(drop))?;
    for rule in &rules.rules {
        let Some(keys) = &rule.file.blending else { continue };
        if [keys.jump, keys.slack].into_iter().flatten().any(|length| length.0 > MAX_LENGTH) {
            let error = Error::invalid("`jump` or `slack` is longer than any step that can be blended");
            return Err(keys.blame(error.help(format!("use at most {MAX_LENGTH}"))));
        }
        if rules.profile.is_none() {
            let error = Error::invalid("`blending` needs the `engine` of a game's profile");
            return Err(keys.blame(error.help("name the `game`")));
        }
        keys.hold.iter().try_for_each(|task| rule.names.address(task).map(drop))?;
    }
    tags::check(rules)
}

//! Adds the runtime in `patches/` to a plan, fitted to one game's engine.

use std::ops::Range;

use super::layout;
use super::model::Region;
use super::resolve::region;
use super::scope::Scope;
use super::task_code::pointer;
use crate::expr::Expr;
use crate::hooks::Snippet;
use crate::intercept::{Site, preserve, recovery, signature};
use crate::plan::Builder;
use crate::retime::{clock, packets};
use crate::rules::exact::{EngineRule, ReplayRule, TickHook};
use crate::rules::{Located, Names, Rule};
use crate::x86::formula::Listing;
use crate::x86::{Code, assemble};
use crate::{Result, Va};

/// Code that runs before an instruction of the game, and its site.
type Hook = (Va, Code);

const SOURCES: [&str; 3] = [
    include_str!("../../../patches/exact_record.asm"),
    include_str!("../../../patches/exact_redraw.asm"),
    include_str!("../../../patches/exact_pointers.asm"),
];
const REPLAY_ROUTINES: [&str; 7] = [
    "qs_replay_begin",
    "qs_replay_survey",
    "qs_replay_keep",
    "qs_replay_start",
    "qs_replay_draw",
    "qs_replay_drop",
    "qs_replay_settle",
];

/// A game's engine, as its profile describes it.
pub struct Runtime<'a> {
    /// The profile.
    pub profile: &'a Rule,
    /// Its `engine`.
    pub engine: &'a Located<EngineRule>,
    /// The names that the runtime's assembly and the code generated for it use.
    pub names: Names,
}

impl<'a> Runtime<'a> {
    /// The runtime for `profile`'s game, if it has an engine.
    pub fn of(profile: &'a Rule) -> Option<Runtime<'a>> {
        let engine = profile.file.engine.as_ref()?;
        let (draw_only, ending) = (engine.draw_only.as_ref(), engine.ending.as_ref());
        let numbers = [
            ("RUNNING", engine.running),
            ("DRAW_ONLY_SET", draw_only.map(|flag| flag.set)),
            ("DRAW_ONLY_MASK", draw_only.map(|flag| flag.mask)),
            ("ENDED", ending.map(|ending| ending.result)),
            ("FUNCTION_AT", ending.map(|ending| ending.function_at)),
        ];
        let numbers = numbers.map(|(name, number)| (name, number.unwrap_or_default().0));
        Some(Runtime {
            profile,
            engine,
            names: packets::with_flags(layout::runtime_names(&profile.names)).with_numbers(numbers),
        })
    }

    /// Hooks the engine's tick. Unless the game `is_paced`, that hook also counts the ticks.
    pub fn install(&self, is_paced: bool, builder: &mut Builder<'_>) -> Result<()> {
        let (engine, ratio) = (self.engine, self.profile.ratio);
        builder.begin(&self.profile.name, &engine.tick.text, &engine.tick.origin);
        builder.explain(format!("runs the game's tasks on 1 tick in {ratio}, and redraws the ruled ones on the rest"));
        clock::reserve(builder);
        for (label, size) in layout::VARIABLES.map(|label| (label, 4)).into_iter().chain(layout::BUFFERS) {
            builder.reserve(label, size);
        }
        let site = if engine.tick_hook == TickHook::Call { Site::Call } else { Site::Entry };
        let site = site(builder.address(&self.profile.names, &engine.tick)?);
        let pops =
            signature(self.profile, None, site.function(builder), engine.pops).map_err(|it| builder.blame(it))?.pops;
        let (game_tick, restored) = (site.attach(builder, "qs_tick")?, self.restored()?);
        builder.reserve("qs_engine_saved", preserve::journal_size(restored.iter().map(|region| region.size)));
        let glue =
            format!("qs_game_tick:\njmp {game_tick}\n{}{}", self.end_tick(is_paced), self.description(&restored)?);
        let names = self.names.clone().with_numbers([("TICK_POPS", pops.0)]);
        SOURCES.into_iter().chain([glue.as_str()]).try_for_each(|text| builder.add_text(&names, text))?;
        preserve::install(builder)?;
        recovery::install(builder)?;
        engine.replay.iter().try_for_each(|replay| self.install_replay(replay, builder))?;
        // A game with no replay has none of these, and a profile need not take packets back or blend them.
        let required = if engine.replay.is_some() { REPLAY_ROUTINES.len() - 2 } else { 0 };
        let absent = REPLAY_ROUTINES[required..].iter().filter(|routine| !builder.has_label(routine));
        let absent: String = absent.map(|routine| format!("{routine}:\n")).collect();
        if absent.is_empty() { Ok(()) } else { builder.add_text(&self.names, &(absent + "ret")) }
    }

    /// Checks all that can be checked without an exe.
    pub fn check(&self) -> Result<()> {
        self.profile.names.resolve(&self.engine.tick, |_| None)?;
        self.engine.replay.iter().try_for_each(|replay| self.replay_code(replay, None).map(drop))?;
        self.description(&self.restored()?).map(drop)
    }

    fn restored(&self) -> Result<Vec<Region>> {
        let names = &self.profile.names;
        self.engine.restore.iter().map(|keys| region(&Scope::new(names), names, keys)).collect()
    }

    /// Gives the frame's result on its last tick, so that the game keeps calling until then.
    fn end_tick(&self, is_paced: bool) -> String {
        let mut listing = Listing::default();
        listing.line("qs_end_tick:\nmov eax, dword ptr [qs_result]");
        if self.engine.running.is_some() {
            let last = self.profile.ratio - 1;
            listing.line(format_args!(
                "cmp dword ptr [{}], {last}\nje last_tick\ncmp dword ptr [{}], 0\njne last_tick\nmov eax, RUNNING\nlast_tick:",
                clock::PHASE,
                clock::RUSHING
            ));
        }
        if !is_paced {
            listing.line(clock::advance(self.profile.ratio));
        }
        listing.line("jmp dword ptr [qs_tick_return]");
        listing.text
    }

    fn description(&self, restored: &[Region]) -> Result<String> {
        let (engine, names) = (self.engine, &self.profile.names);
        let effect = engine.effect.as_ref().map(|effect| names.resolve(effect, |_| None)).transpose()?;
        let flags = engine.draw_only.as_ref().map(|flag| names.address(&flag.at)).transpose()?;
        let position = engine.replay.as_ref().map(|replay| names.address(&replay.position)).transpose()?;
        let mut listing = Listing::default();
        listing.line("qs_current_effect:");
        listing.int(&effect.unwrap_or(Expr::Int(0))).map_err(|error| engine.blame(error))?;
        listing.line("ret\nqs_keep_engine:\nmov dword ptr [qs_engine_saved], 0");
        for Region { at, size, .. } in restored {
            preserve::keep(&mut listing, "[qs_engine_saved]", at, *size).map_err(|error| engine.blame(error))?;
        }
        listing.line(format_args!(
            "ret\nqs_engine:\ndd {}, {}",
            pointer(flags, "qs_no_flags"),
            pointer(position, "qs_no_position")
        ));
        Ok(listing.text)
    }

    fn install_replay(&self, replay: &ReplayRule, builder: &mut Builder<'_>) -> Result<()> {
        builder.begin(&self.profile.name, "replay", &replay.file.origin);
        builder.explain("what no rule redraws is shown again from copies of its packets");
        for (label, size) in replay.data.iter() {
            builder.reserve(label, size.0);
        }
        let (routines, hooks) = self.replay_code(replay, Some(builder.image.range()))?;
        routines.into_iter().for_each(|code| builder.add_code(code));
        packets::install_reader(replay, builder)?;
        hooks.into_iter().try_for_each(|(site, code)| builder.before(site, code))
    }

    /// The routines of each of the replay's files, and its hooks.
    fn replay_code(&self, replay: &ReplayRule, image: Option<Range<Va>>) -> Result<(Vec<Code>, Vec<Hook>)> {
        let scope = assemble::Scope { names: &self.names, image, places: &[] };
        let code =
            |snippet: Snippet<'_>| assemble::assemble(&snippet.text, &scope).map_err(|fault| snippet.locate(fault));
        let hook = |(site, text)| Ok((self.profile.names.address_of_key(site)?, code(Snippet::inline(text))?));
        Ok((
            replay.files().map(|file| code(Snippet::of_file(self.profile, file)?)).collect::<Result<_>>()?,
            replay.before.iter().map(hook).collect::<Result<_>>()?,
        ))
    }
}

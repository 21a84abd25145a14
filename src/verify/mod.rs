//! Plays each effect from the stock exe and from the patched one in the emulator, and compares the two.
//!
//! How a game is run, and what is recorded, comes wholly from the `harness` key of its profile.

mod advice;
mod blend;
mod clock;
mod compare;
mod coverage;
mod drift;
pub(crate) mod harness;
mod lagging;
mod laws;
pub(crate) mod lockstep;
mod motion;
mod outcome;
mod patch;
mod polygon;
pub(crate) mod probes;
mod rate;
mod recording;
pub(crate) mod script;
pub(crate) mod session;
mod state;
pub(crate) mod subject;
mod text;
mod variables;
mod verdict;

use std::borrow::Cow;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use indexmap::IndexMap;
pub(crate) use patch::follows;
use rayon::prelude::*;
pub use recording::{
    Channel, Class, Event, Generated, Identity, Kind, Packet, Recording, Shape, TaskCall, Thing, Tick,
};
pub use subject::Trial;
pub use verdict::{Cost, Focus, Hook, Mismatch, Moment, Outcome, Playback, Shown, Smoothness, Status, Trail, Verdict};

use self::coverage::Executed;
use self::harness::{Harness, numbers};
use self::lockstep::Course;
use self::patch::Patch;
use self::session::Session;
use self::subject::{Game, Subject};
use crate::pe::Image;
use crate::plan::Plan;
use crate::retime::pacing;
use crate::retime::packets::Blender;
use crate::rules::RuleSet;
use crate::{Error, Result, planner};

/// The most trials of one effect that are played again for their findings.
const MAX_PLAYBACKS: usize = 4;
pub(crate) const NO_HARNESS: &str = "the rules have no profile with a `harness`, which says how to run the game";

/// What to verify.
#[derive(Clone, Default)]
pub struct Options<'a> {
    /// Names or ids. With none, every effect that has a rule, and every scenario.
    pub effects: Vec<String>,
    /// Whether to play every effect that the exe has instead, with a rule or without.
    pub all: bool,
    /// The plan of these rules for the stock exe. Without it, they are planned again.
    pub plan: Option<&'a Plan>,
    /// The runs to make of each. With none, those of [`default_trials`].
    pub trials: Vec<Trial>,
    /// Whether to keep a [`Playback`] of each.
    pub playback: bool,
    /// Is told how many runs are done, out of how many.
    pub progress: Option<&'a (dyn Fn(usize, usize) + Sync)>,
}

/// Compares `patched` with `stock`. What the exes do is in the verdict; an error is in the rules or the options.
pub fn verify(rules: &RuleSet, stock: &Image, patched: &Image, options: &Options<'_>) -> Result<Verdict> {
    let game = game_of(rules)?;
    let subjects = match &game {
        None => Vec::new(),
        Some(game) if options.all => game.all_subjects(stock),
        Some(game) if options.effects.is_empty() => game.subjects(),
        Some(game) => options.effects.iter().map(|wanted| game.find(wanted, stock)).collect::<Result<_>>()?,
    };
    let plan =
        options.plan.map_or_else(|| planner::plan(rules, stock).map(Cow::Owned), |plan| Ok(Cow::Borrowed(plan)))?;
    let patch = Patch::new(stock, patched, &plan, pacing::limiter_sites(rules, stock), Blender::of(rules).is_some());
    let patch = Patch { lags: pacing::lags(rules), ..patch };
    let trials = if options.trials.is_empty() { default_trials(rules) } else { options.trials.clone() };
    let (done, executed) = (AtomicUsize::new(0), Mutex::new(Executed::default()));
    let outcome = |subject: &Subject<'_>| {
        let play = |(index, trial)| {
            let mut played = lockstep::play(subject, trial, &patch, (options.playback && index == 0).then_some(0))?;
            executed.lock().expect("no run panics").absorb(std::mem::take(&mut played.executed));
            if let Some(progress) = options.progress {
                progress(done.fetch_add(1, Ordering::Relaxed) + 1, subjects.len() * trials.len());
            }
            Ok(played)
        };
        // Later trials tend to be longer, and one that starts last would leave the other cores idle.
        let runs: Vec<_> = trials.par_iter().with_max_len(1).enumerate().rev().map(play).collect();
        let mut outcome = outcome::sum_up(subject, runs.into_iter().rev().collect::<Result<_>>()?);
        if options.playback {
            replay_findings(subject, &trials, &patch, &mut outcome)?;
        }
        Ok(outcome)
    };
    let effects = subjects.par_iter().with_max_len(1).map(outcome).collect::<Result<_>>()?;
    Ok(conclude(rules, &patch, effects, &executed.into_inner().expect("no run panics")))
}

/// Plays one effect or scenario, given by name or id, in the stock exe alone. An exe that cannot play it is refused.
pub fn record(rules: &RuleSet, stock: &Image, effect: &str, trial: &Trial) -> Result<Recording> {
    let game = game_of(rules)?.ok_or_else(|| Error::invalid(NO_HARNESS))?;
    let subject = game.find(effect, stock)?;
    let mut session = Session::new(&subject, trial, stock, None)?;
    let (mut recording, mut course) = (session.blank_recording(), Course::of(&session));
    let mut play = |session: &mut Session<'_>| {
        while let Some((frame, cast)) = course.next(recording.ticks.last().is_some_and(|tick| tick.finished))? {
            cast.map_or(Ok(()), |cast| session.start(cast))?;
            recording.ticks.push(session.tick(frame, 0)?);
        }
        Ok(())
    };
    play(&mut session).map_err(|error| Error::refused(session.explain(&error)))?;
    Ok(recording)
}

/// The ids of all the effects that `stock` has, with a rule or without.
pub fn effect_ids(rules: &RuleSet, stock: &Image) -> Result<Vec<u32>> {
    Ok(game_of(rules)?.map(|game| game.effect_ids(stock)).unwrap_or_default())
}

/// The trials that the game's harness lists, or else one with every variable at its default.
pub fn default_trials(rules: &RuleSet) -> Vec<Trial> {
    let listed = rules.profile.iter().flat_map(|profile| &profile.file.harness).flat_map(|harness| &harness.trials);
    let trials: Vec<_> = listed.map(|values| Trial::new(numbers(values))).collect();
    if trials.is_empty() { vec![Trial::default()] } else { trials }
}

/// Checks the game's harness, without an exe.
pub fn check(rules: &RuleSet) -> Result<()> {
    rules.profile.iter().try_for_each(|profile| Harness::resolve(profile).map(drop))
}

pub(crate) fn game_of(rules: &RuleSet) -> Result<Option<Game<'_>>> {
    let harness = rules.profile.as_ref().map(Harness::resolve).transpose()?.flatten();
    harness.map(|harness| Game::new(harness, &rules.rules)).transpose()
}

/// Plays again the trials that hold findings, so that a report can show each. The first that failed comes first.
fn replay_findings(subject: &Subject<'_>, trials: &[Trial], patch: &Patch<'_>, outcome: &mut Outcome) -> Result<()> {
    let mut last_frames = IndexMap::<String, u32>::new();
    for moment in outcome.details.iter().map(Mismatch::moment).chain(outcome.moments.values().cloned()) {
        let last = last_frames.entry(moment.trial).or_default();
        *last = moment.frame.max(*last);
    }
    let mut playbacks = Vec::new();
    for (name, frame) in last_frames.into_iter().take(MAX_PLAYBACKS) {
        let has_it = |kept: &mut Playback| kept.trial == name && kept.stock.ticks.len() > frame as usize;
        match (outcome.playback.take_if(has_it), trials.iter().find(|trial| trial.to_string() == name)) {
            (None, Some(trial)) => playbacks.extend(lockstep::play(subject, trial, patch, Some(frame))?.playback),
            (kept, _) => playbacks.extend(kept),
        }
    }
    if let Some(first) = outcome.playback.take().filter(|first| playbacks.iter().all(|it| it.trial != first.trial)) {
        playbacks.insert(if outcome.details.is_empty() { 0 } else { playbacks.len() }, first);
    }
    outcome.playback = (!playbacks.is_empty()).then(|| playbacks.remove(0));
    outcome.more_playbacks = playbacks;
    Ok(())
}

fn conclude(rules: &RuleSet, patch: &Patch<'_>, effects: Vec<Outcome>, executed: &Executed) -> Verdict {
    let hooks = coverage::hooks(patch, executed);
    let worst = effects.iter().map(|effect| effect.status).max().unwrap_or(Status::CouldNotVerify);
    let could_not_verify = match worst {
        _ if !rules.has_harness() => Some(NO_HARNESS),
        _ if effects.is_empty() => Some("no rule is for an effect, and the harness has no scenario"),
        Status::Passed if !hooks.is_empty() && hooks.iter().all(|hook| !hook.ran) => {
            Some("none of the patch's hooks ran")
        }
        _ => None,
    };
    let status = if could_not_verify.is_some() { Status::CouldNotVerify } else { worst };
    let mut warnings = Vec::new();
    if !patch.follows_plan && !patch.is_absent() {
        warnings
            .push("the patched exe is not what these rules make, so it may have hooks that are not listed".to_owned());
    }
    warnings.extend(coverage::warnings(rules, &effects, &hooks));
    Verdict {
        passed: status == Status::Passed,
        status,
        could_not_verify: could_not_verify.map(str::to_owned),
        fps: rules.fps,
        ticks_per_frame: rules.profile.as_ref().map_or(1, |profile| profile.ratio),
        paced_fps: effects.iter().find_map(|effect| effect.paced_fps),
        effects,
        hooks,
        warnings,
    }
}

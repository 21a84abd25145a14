//! Plays each effect from the stock exe and from the patched one in the emulator, and compares the two.
//!
//! How a game is run, and what is recorded, comes wholly from the `harness` key of its profile.

mod advice;
mod clock;
mod compare;
mod crowd;
mod detours;
mod drift;
pub(crate) mod harness;
mod laws;
pub(crate) mod lockstep;
mod motion;
mod outlines;
pub(crate) mod probes;
mod recording;
pub(crate) mod script;
pub(crate) mod session;
mod state;
pub(crate) mod subject;
mod variables;
mod verdict;

use std::collections::{BTreeMap, HashSet};
use std::sync::atomic::{AtomicUsize, Ordering};

pub(crate) use motion::JUMP_FACTOR;
use rayon::prelude::*;
pub use recording::{
    Channel, Class, Event, Generated, Identity, Kind, Packet, Recording, Shape, TaskCall, Thing, Tick,
};
pub use subject::Trial;
pub use verdict::{Cost, Mismatch, Outcome, Playback, Smoothness, Status, Verdict};

use self::detours::Detours;
use self::harness::{Harness, numbers};
use self::lockstep::{Course, Pair, Played};
use self::motion::Tally;
use self::session::Session;
use self::subject::{Game, Subject};
use crate::pe::Image;
use crate::rules::RuleSet;
use crate::{Error, Result};

pub(crate) const NO_HARNESS: &str = "the rules have no profile with a `harness`, which says how to run the game";

/// What to verify.
#[derive(Clone, Default)]
pub struct Options<'a> {
    /// Names or ids. With none, every effect that has a rule, and every scenario.
    pub effects: Vec<String>,
    /// The runs to make of each. With none, those of [`default_trials`].
    pub trials: Vec<Trial>,
    /// Whether to keep a [`Playback`] of each.
    pub playback: bool,
    /// Is told how many runs are done, out of how many.
    pub progress: Option<&'a (dyn Fn(usize, usize) + Sync)>,
}

/// Compares `patched` with `stock`. What the exes do is in the verdict; an error is in the rules or the options.
pub fn verify(rules: &RuleSet, stock: &Image, patched: &Image, options: &Options<'_>) -> Result<Verdict> {
    let Some(game) = game_of(rules)? else { return Ok(conclude(rules, Vec::new(), NO_HARNESS)) };
    let subjects = if options.effects.is_empty() {
        game.subjects()
    } else {
        options.effects.iter().map(|wanted| game.find(wanted, stock)).collect::<Result<_>>()?
    };
    let trials = if options.trials.is_empty() { default_trials(rules) } else { options.trials.clone() };
    let pair = Pair { stock, patched, detours: Detours::between(stock, patched) };
    let done = AtomicUsize::new(0);
    let outcome = |subject: &Subject<'_>| {
        let play = |(index, trial)| {
            let played = lockstep::play(subject, trial, &pair, options.playback && index == 0);
            if let Some(progress) = options.progress {
                progress(done.fetch_add(1, Ordering::Relaxed) + 1, subjects.len() * trials.len());
            }
            played
        };
        // Later trials tend to be longer, and one that starts last would leave the other cores idle.
        let runs: Vec<_> = trials.par_iter().with_max_len(1).enumerate().rev().map(play).collect();
        let mut runs = runs.into_iter().rev().collect::<Result<Vec<_>>>()?;
        let failed = runs.iter().position(|run| !run.mismatches.is_empty());
        if let Some(index) = failed.filter(|&index| options.playback && index > 0) {
            runs[0].playback = lockstep::play(subject, &trials[index], &pair, true)?.playback;
        }
        Ok(sum_up(subject, runs))
    };
    let effects = subjects.par_iter().with_max_len(1).map(outcome).collect::<Result<_>>()?;
    Ok(conclude(rules, effects, "no rule is for an effect, and the harness has no scenario"))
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

fn conclude(rules: &RuleSet, effects: Vec<Outcome>, why_none: &str) -> Verdict {
    let status = effects.iter().map(|effect| effect.status).max().unwrap_or(Status::CouldNotVerify);
    Verdict {
        passed: status == Status::Passed,
        status,
        could_not_verify: effects.is_empty().then(|| why_none.to_owned()),
        fps: rules.fps,
        ticks_per_frame: rules.profile.as_ref().map_or(1, |profile| profile.ratio),
        effects,
    }
}

fn sum_up(subject: &Subject<'_>, runs: Vec<Played>) -> Outcome {
    let mut outcome =
        Outcome { name: subject.name.clone(), id: subject.id, trials: runs.len(), no_lag: true, ..Outcome::default() };
    let mut tallies = BTreeMap::<Kind, Tally>::new();
    let mut errors = BTreeMap::<Class, f64>::new();
    for run in runs {
        outcome.frames += run.frames;
        outcome.no_lag &= !run.lags;
        outcome.details.extend(run.mismatches);
        outcome.costs.extend(run.costs);
        outcome.could_not_verify = outcome.could_not_verify.or(run.could_not_verify);
        outcome.playback = outcome.playback.or(run.playback);
        for (generator, [stock, patched]) in subject.harness.generators.iter().zip(run.generator_calls) {
            let calls = outcome.generator_calls.entry(generator.name.clone()).or_default();
            *calls = [calls[0] + stock, calls[1] + patched];
        }
        for (class, error) in run.errors {
            errors.entry(class).and_modify(|largest| *largest = largest.max(error)).or_insert(error);
        }
        for (kind, tally) in run.tallies {
            tallies.entry(kind).or_default().absorb(tally);
        }
    }
    for (kind, tally) in tallies {
        outcome.warnings.extend(advice::warnings(subject, &kind, &tally));
        outcome.kinds.push(Smoothness { name: subject.name_of_kind(&kind), task: kind.task, ..tally.counts });
    }
    let mut seen = HashSet::new();
    outcome.details.retain(|mismatch| seen.insert(verdict::sort_of(mismatch.function, &mismatch.problem)));
    outcome.mismatches = outcome.details.len();
    outcome.errors = subject.tolerance.map(|_| errors);
    outcome.busiest_tick = outcome.costs.iter().copied().max().unwrap_or_default();
    outcome.status = match (outcome.mismatches, &outcome.could_not_verify) {
        (0, None) => Status::Passed,
        (0, Some(_)) => Status::CouldNotVerify,
        _ => Status::Failed,
    };
    // Where the runs broke off before anything moved, nothing has been shown to be smooth.
    let unmeasured = if outcome.status == Status::Passed { 1.0 } else { 0.0 };
    outcome.smooth_share = outcome.kinds.iter().map(Smoothness::share).reduce(f64::min).unwrap_or(unmeasured);
    outcome.no_lag &= outcome.frames > 0;
    outcome
}

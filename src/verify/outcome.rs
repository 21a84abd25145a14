//! Sums up an effect's trials.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::lockstep::Played;
use super::motion::Tally;
use super::recording::{Class, Kind};
use super::verdict::{self, Finding, Outcome, Shown, Smoothness, Status};
use super::{Subject, advice};
use crate::Va;

pub fn sum_up(subject: &Subject<'_>, runs: Vec<Played>) -> Outcome {
    let mut outcome = Outcome { name: subject.name.clone(), id: subject.id, trials: runs.len(), ..Outcome::default() };
    let is_complete = runs.iter().all(|run| !run.has_diverged && run.could_not_verify.is_none());
    let (has_run, was_redrawn) = (runs.iter().any(|run| run.frames > 0), runs.iter().any(|run| run.was_redrawn));
    let was_blended = runs.iter().any(|run| run.was_blended);
    let is_redrawn = was_redrawn || !has_run && !subject.own_tasks.is_empty();
    outcome.shown = if was_blended { Shown::Blended } else { shown(subject, is_redrawn) };
    let lags = runs.iter().filter(|run| run.frames > 0).map(|run| run.lag_ticks);
    outcome.lag_ticks = lags.collect::<Option<Vec<_>>>().and_then(|lags| lags.into_iter().max());
    outcome.no_lag = outcome.lag_ticks == Some(0);

    let mut tallies = BTreeMap::<Kind, Tally>::new();
    let mut errors = BTreeMap::<Class, f64>::new();
    let (mut tasks_run, mut tasks_drawn) = (BTreeSet::new(), BTreeSet::new());
    for run in runs {
        outcome.frames += run.frames;
        outcome.details.extend(run.mismatches);
        outcome.costs.extend(run.costs);
        outcome.could_not_verify = outcome.could_not_verify.or(run.could_not_verify);
        outcome.playback = outcome.playback.or(run.playback);
        outcome.paced_fps = outcome.paced_fps.or(run.paced_fps);
        tasks_run.extend(run.tasks_run);
        tasks_drawn.extend(run.tasks_drawn);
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
    if was_blended && !subject.own_tasks.is_empty() {
        let unruled = tasks_drawn.into_iter().filter(|task| !subject.tasks.contains_key(task));
        let names = unruled.map(|task| subject.name_of_kind(&Kind { task, table: None }));
        outcome
            .warnings
            .extend(names.map(|name| format!("{name} has no rule but draws, so the whole effect is blended and lags")));
    }
    for (kind, tally) in tallies.into_iter().filter(|(_, tally)| tally.counts.ticks + tally.counts.jumps > 0) {
        for (warning, moment) in advice::warnings(subject, &kind, &tally) {
            outcome.moments.extend(moment.map(|moment| (warning.clone(), moment)));
            outcome.warnings.push(warning);
        }
        let (name, smooth_share) = (subject.name_of_kind(&kind), tally.share());
        outcome.kinds.push(Smoothness { name, task: kind.task, smooth_share, ..tally.counts });
    }
    if is_complete {
        note_idle_tasks(subject, &tasks_run, &mut outcome);
        // A run that broke off has not shown the effect's worst part.
        outcome.smooth_share = outcome.kinds.iter().filter_map(|kind| kind.smooth_share).reduce(f64::min);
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
    outcome
}

fn shown(subject: &Subject<'_>, is_redrawn: bool) -> Shown {
    match (subject.tolerance.is_some() || subject.tasks.values().any(|task| task.every_tick), is_redrawn) {
        (true, _) => Shown::Rescaled,
        (_, true) => Shown::Exact,
        _ => Shown::Replayed,
    }
}

/// A rule none of whose tasks runs in its effect is wrong. One task that never runs is only not verified.
fn note_idle_tasks(subject: &Subject<'_>, tasks_run: &BTreeSet<Va>, outcome: &mut Outcome) {
    let idle = subject.own_tasks.iter().filter(|task| !tasks_run.contains(task));
    let idle: Vec<String> = idle.map(|&task| subject.name_of(task)).collect();
    if idle.is_empty() || idle.len() < subject.own_tasks.len() {
        return outcome.warnings.extend(idle.iter().map(|task| format!("{task} never ran, so it is not verified")));
    }
    let problem = format!("none of the rule's tasks runs in effect {}: check its `effect`", subject.id.unwrap_or(0));
    outcome.details.push(Finding::new(problem, format!("calls of {}", idle.join(", ")), 0, 0).at(subject, "", 0, 0));
}

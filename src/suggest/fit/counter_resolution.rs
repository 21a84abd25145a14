//! Finds a finer way to count for a counter that is drawn only as a part of its limit, such as `128 / steps * step`.

use super::choice::Target;
use super::fitter::Fitter;
use super::model::Finer;
use super::steps::WHOLES;
use crate::suggest::experiment::samples::{Column, middling, spread};
use crate::suggest::experiment::series::Series;
use crate::suggest::experiment::study::Study;
use crate::suggest::record::key::Key;
use crate::{Result, Va};

/// How many more calls a finer count must reproduce, once it has reproduced a few.
const CHECKS: usize = 6;

impl Finer {
    /// What the counter must hold, under the new limit, to draw what it drew under the old.
    fn counter_for(&self, counter: i32, limit: i32) -> i32 {
        let (first, steps) = (i32::from(self.steps_first), self.steps);
        let shown =
            if self.divides_first { steps / limit * (counter + first) } else { steps * (counter + first) / limit };
        shown - first
    }

    /// The writes to the counters, and those to the limits.
    fn pokes(&self, series: &Series, call: usize, runs: impl Fn(&[u8]) -> bool) -> [Vec<(Va, Vec<u8>)>; 2] {
        let applies = |entry: &[u8]| runs(entry) && (0..self.limit.read(entry) - 1).contains(&self.counter.read(entry));
        let counter =
            |entry: &[u8]| applies(entry).then(|| self.counter_for(self.counter.read(entry), self.limit.read(entry)));
        [
            series.pokes(call, self.counter, counter),
            series.pokes(call, self.limit, |entry| applies(entry).then_some(self.steps)),
        ]
    }
}

/// Tries each limit that `counter` counts up to. Only what gives the very packets of `calls` is accepted.
pub fn find(
    study: &mut Study<'_, '_>,
    series: &Series,
    fitter: &mut Fitter<'_>,
    counter: &Column,
    calls: &[usize],
) -> Result<Option<Finer>> {
    let samples = fitter.samples;
    let is_limit = |limit: &&Column| {
        let gaps = || counter.values.iter().zip(&limit.values).map(|(counter, limit)| limit.wrapping_sub(*counter));
        let is_beside = limit.key.place == counter.key.place
            && !limit.key.overlaps(counter.key)
            && limit.key.size == counter.key.size;
        is_beside
            && limit.is_read
            && limit.counts_by.is_none()
            && !limit.runs()
            && gaps().min().is_some_and(|least| (0..=1).contains(&least))
    };
    let limits: Vec<Key> = samples.columns.iter().filter(is_limit).map(|limit| limit.key).collect();
    if counter.counts_by != Some(1) || limits.is_empty() {
        return Ok(None);
    }
    let changes = Target::of(samples, counter).changes;
    let rows_where = |change| (0..changes.len()).filter(|&row| changes[row] == Some(change)).collect::<Vec<_>>();
    let Some(condition) = fitter.condition(&rows_where(1), &rows_where(0)) else { return Ok(None) };
    for limit in limits.into_iter().take(2) {
        for steps in WHOLES.into_iter().filter(|&steps| limit.size > 1 || steps <= 255 && !limit.signed) {
            for (steps_first, divides_first) in [(true, true), (false, true), (false, false), (true, false)] {
                let finer = Finer {
                    counter: counter.key,
                    limit,
                    steps,
                    divides_first,
                    steps_first,
                    condition: condition.clone(),
                };
                if reproduces(study, series, &finer, calls)? {
                    return Ok(Some(finer));
                }
            }
        }
    }
    Ok(None)
}

fn reproduces(study: &mut Study<'_, '_>, series: &Series, finer: &Finer, calls: &[usize]) -> Result<bool> {
    let mut limit_matters = false;
    for call in middling(calls).into_iter().chain(spread(calls, CHECKS)) {
        let node = &study.calls[call].call.before;
        let runs = |entry: &[u8]| {
            let field = |key: Key| key.read(if key.place == series.place { entry } else { node });
            finer.condition.iter().all(|test| test.holds(&field))
        };
        let ([counters, limits], unchanged) = (finer.pokes(series, call, runs), study.unchanged(call)?);
        if study.poked(call, [&counters[..], &limits].concat())?.picture != unchanged.picture {
            return Ok(false);
        }
        // Where neither is drawn, any values give the same picture.
        limit_matters = limit_matters || study.poked(call, limits)?.picture != unchanged.picture;
    }
    Ok(limit_matters)
}

//! Chooses the step that explains the most of a field's changes, and asks the game where the samples cannot tell.

use std::collections::BTreeSet;

use super::steps::{Factor, Form, Step};
use crate::suggest::experiment::samples::{Column, Samples, spread};
use crate::suggest::record::key::Key;

/// What a field does.
pub struct Target<'a> {
    pub column: &'a Column,
    /// Each row's change, or none where any will do.
    pub changes: Vec<Option<i32>>,
    /// How far a law may be from a change.
    pub slack: u32,
    /// Whether it may also be off by a small part of the change.
    pub is_loose: bool,
    pub mask: Option<i32>,
}

/// Steps are first tried on this many rows, and only the best on all of them.
const SCREENING_ROWS: usize = 32;
const MAX_FINALISTS: usize = 48;
/// The most fields that are changed to choose between steps that fit equally well.
const MAX_QUESTIONS: usize = 4;
/// The most fields that are set aside for fitting by chance.
const MAX_IDLE: usize = 8;

/// Gives the field's change in a row if another field held this value there, where that can be tried.
pub type Oracle<'a> = &'a mut dyn FnMut(usize, Key, i32) -> Option<i32>;

pub struct Choice<'a> {
    pub samples: &'a Samples,
    pub target: &'a Target<'a>,
    pub oracle: Oracle<'a>,
}

/// The change that `step` makes in each row.
pub fn predictor<'a>(samples: &'a Samples, target: &Target<'a>, step: Step) -> impl Fn(usize) -> i32 + use<'a> {
    let (source, own) = (step.source.and_then(|key| samples.column(key)), target.column);
    move |row| step.change(source.map_or(0, |source| source.values[row]), own.values[row])
}

/// Values that no two forms of step make the same of.
fn odd_values(key: Key) -> [i32; 2] {
    let odd = if key.size == 1 { 101 } else { 1999 };
    [odd, if key.signed { -odd } else { odd / 2 }]
}

impl Choice<'_> {
    /// The best step for the `open` rows. `idle` lists the fields that have been found not to affect the target.
    pub fn best_step(mut self, open: &[usize], idle: &mut Vec<Key>) -> Option<Step> {
        let mut steps = self.candidates(open)?;
        loop {
            steps.retain(|step| step.source.is_none_or(|source| !idle.contains(&source)));
            let mut finalists = self.best_on(&spread(open, SCREENING_ROWS), steps.clone());
            let source = |step: &Step| step.source.and_then(|key| self.samples.column(key));
            let oddness = |source: &Column| (!source.is_read, source.key.size != self.target.column.key.size);
            finalists.sort_by_key(|step| (step.form, source(step).map(oddness)));
            finalists.truncate(MAX_FINALISTS);
            let mut ties = self.best_on(open, finalists);
            ties.sort_by_cached_key(|&step| self.error(open, step));

            let predict = predictor(self.samples, self.target, *ties.first()?);
            let rows: Vec<usize> = open.iter().copied().filter(|&row| self.target.is_met(row, predict(row))).collect();
            let &row = rows.get(rows.len() / 2)?;
            let step = self.break_tie(ties, row)?;
            match step.source.filter(|&source| idle.len() < MAX_IDLE && self.is_idle(source, row)) {
                Some(source) => idle.push(source),
                None => return Some(step),
            }
        }
    }

    /// Every step that explains one of a few rows.
    fn candidates(&self, open: &[usize]) -> Option<Vec<Step>> {
        let (own, change) = (self.target.column, |row: usize| self.target.changes[row].unwrap_or(0));
        let largest = *open.iter().max_by_key(|&&row| change(row).unsigned_abs())?;
        let may_drive = |it: &&Column| it.key.place.is_state() && (it.key == own.key || !it.key.overlaps(own.key));
        let mut steps = BTreeSet::new();
        for row in spread(open, 4).into_iter().chain([largest]) {
            steps.insert(Step::number(change(row)));
            for source in self.samples.columns.iter().filter(may_drive) {
                let is_likely = |step: &Step| match step.form {
                    // Nothing can be asked about an argument, so only what a counter may be multiplied by is tried.
                    form if !own.key.place.is_state() => {
                        source.is_read
                            && source.is_constant
                            && matches!(form, Form::Part(Factor::Whole | Factor::Times(_)) | Form::Into(_))
                    }
                    form => source.key != own.key || matches!(form, Form::Part(_)),
                };
                let (value, is_loose) = (source.values[row], self.target.is_loose);
                steps.extend(
                    Step::explaining(change(row), source.key, value, own.values[row], is_loose)
                        .into_iter()
                        .filter(is_likely),
                );
            }
        }
        Some(steps.into_iter().collect())
    }

    /// Those of `steps` that explain the most of `rows`.
    fn best_on(&self, rows: &[usize], steps: Vec<Step>) -> Vec<Step> {
        let score = |&step: &Step| {
            let predict = predictor(self.samples, self.target, step);
            rows.iter().filter(|&&row| self.target.is_met(row, predict(row))).count()
        };
        let scores: Vec<usize> = steps.iter().map(score).collect();
        let best = scores.iter().copied().max();
        steps.into_iter().zip(scores).filter(|(_, score)| Some(*score) == best).map(|(step, _)| step).collect()
    }

    /// How far off a step is in all, in the rows that it is close enough in.
    fn error(&self, rows: &[usize], step: Step) -> u64 {
        let predict = predictor(self.samples, self.target, step);
        let met = rows.iter().filter(|&&row| self.target.is_met(row, predict(row)));
        met.map(|&row| u64::from(predict(row).abs_diff(self.target.changes[row].unwrap_or(0)))).sum()
    }

    /// Whether the target changes as it did, whatever `source` holds.
    fn is_idle(&mut self, source: Key, row: usize) -> bool {
        let unchanged = Some(self.target.column.changes[row]);
        let is_masked = self.target.mask.is_some() && source == self.target.column.key;
        !is_masked && odd_values(source).into_iter().all(|value| (self.oracle)(row, source, value) == unchanged)
    }

    /// A field that had one value in every run fits as well as a number does, and `/ 16` as well as `>> 4` while
    /// nothing is negative. Giving the field other values tells which the game means.
    fn break_tie(&mut self, mut ties: Vec<Step>, row: usize) -> Option<Step> {
        let (own, mut asked) = (self.target.column.key, Vec::new());
        while let Some(key) = ties.iter().find_map(|step| step.source.filter(|key| !asked.contains(key)))
            && asked.len() < MAX_QUESTIONS
        {
            asked.push(key);
            for value in odd_values(key) {
                // No change at all shows only that the law no longer ran, as when a pointer leads elsewhere.
                let answer = (ties.len() > 1).then(|| (self.oracle)(row, key, value)).flatten();
                let Some(change) = answer.filter(|&change| change != 0) else { continue };
                let field = |wanted: Key| if wanted == key { value } else { self.samples.value(wanted, row) };
                let is_right = |step: &Step| {
                    let error = own.change(step.change(step.source.map_or(0, field), field(own)), change);
                    error & self.target.mask.unwrap_or(-1) == 0 || error.unsigned_abs() <= self.target.slack_for(change)
                };
                if ties.iter().any(is_right) {
                    ties.retain(is_right);
                }
            }
        }
        ties.first().copied()
    }
}

//! Finds the fewest and simplest laws that give a field's changes.

use super::choice::{Choice, Oracle, Target, predictor};
use super::conditions::{Features, Test};
use super::model::Law;
use crate::suggest::experiment::samples::{Column, Samples};

/// The most steps that are tried for one field, and so the most laws that it gets.
const MAX_TRIES: usize = 6;
/// A loose law may be off by one part in this many, which the eye does not see.
const LOOSENESS: u32 = 16;

#[derive(Default)]
pub struct Fit {
    /// Each law, and the rows that it explains.
    pub laws: Vec<(Law, Vec<usize>)>,
    /// The rows whose change is neither explained nor a jump.
    pub unexplained: usize,
    /// Whether the laws only come close.
    pub is_loose: bool,
    pub mask: Option<i32>,
}

/// Fits the fields of some samples.
pub struct Fitter<'a> {
    pub samples: &'a Samples,
    pub features: Features,
    /// Those found so far, which are tried first: fields that move together are best said to.
    conditions: Vec<Vec<Test>>,
}

impl<'a> Target<'a> {
    pub fn of(samples: &Samples, column: &'a Column) -> Target<'a> {
        let changes = samples.rows.iter().zip(&column.changes).map(|(row, &change)| row.continues.then_some(change));
        Target { column, changes: changes.collect(), slack: 0, is_loose: false, mask: None }
    }

    pub fn slack_for(&self, change: i32) -> u32 {
        if self.is_loose { 1 + change.unsigned_abs() / LOOSENESS } else { self.slack }
    }

    pub fn is_met(&self, row: usize, predicted: i32) -> bool {
        self.changes[row].is_none_or(|change| change.abs_diff(predicted) <= self.slack_for(change))
    }

    /// The same as an angle that wraps, if it has been seen to.
    pub fn wrapped(&self) -> Option<Target<'a>> {
        let (least, most) = (*self.column.values.iter().min()?, *self.column.values.iter().max()?);
        let turn = i32::try_from((most.cast_unsigned()).checked_add(1)?.checked_next_power_of_two()?).ok()?;
        let short = |change: i32| (change.wrapping_add(turn / 2)).rem_euclid(turn) - turn / 2;
        // A wrap goes on as the step before it went. A field that is reset does not.
        let goes_on =
            |(before, change): (i32, i32)| short(change).abs_diff(short(before)) <= short(before).unsigned_abs() / 2;
        let pairs = self.changes.windows(2).filter_map(|pair| pair[0].zip(pair[1]));
        let leaps: Vec<bool> = pairs.filter(|&(_, change)| short(change) != change).map(goes_on).collect();
        let wraps = 2 * leaps.iter().filter(|&&goes_on| goes_on).count() > leaps.len();
        (least >= 0 && (128..=0x8000).contains(&turn) && self.column.key.size > 1 && wraps).then(|| Target {
            changes: self.changes.iter().map(|change| change.map(short)).collect(),
            mask: Some(turn - 1),
            ..*self
        })
    }

    /// Asks that nothing moves in a last frame whose step, never drawn by the game, would go where `is_out` says.
    pub fn hold_at_the_end(&mut self, samples: &Samples, is_out: impl Fn(i32, i32) -> bool) {
        for row in
            (1..samples.rows.len()).filter(|&row| samples.rows[row - 1].continues && !samples.rows[row].continues)
        {
            let value = self.column.values[row];
            if is_out(value, value.saturating_add(self.changes[row - 1].unwrap_or(0))) {
                self.changes[row] = Some(0);
            }
        }
    }

    pub fn known_changes(&self) -> Vec<i32> {
        self.changes.iter().map(|change| change.unwrap_or(0)).collect()
    }
}

impl Fit {
    pub fn is_exact(&self) -> bool {
        self.unexplained == 0 && !self.laws.is_empty() && !self.is_loose
    }

    /// Whether it explains nearly all.
    pub fn is_good(&self) -> bool {
        self.explained() > 4 * self.unexplained
    }

    pub fn explained(&self) -> usize {
        self.laws.iter().map(|(_, rows)| rows.len()).sum()
    }

    pub fn to_laws(&self) -> Vec<Law> {
        let mut laws: Vec<_> = self.laws.iter().collect();
        laws.sort_by_key(|(_, rows)| rows.first());
        laws.into_iter().map(|(law, _)| law.clone()).collect()
    }
}

impl<'a> Fitter<'a> {
    pub fn new(samples: &'a Samples) -> Fitter<'a> {
        Fitter {
            samples,
            features: Features::of(samples, &|column| column.key.place.is_state()),
            conditions: Vec::new(),
        }
    }

    /// Arguments are worked out from counters, so a threshold on what moves is chance. In a loop an entry's counter is
    /// out of reach, and an argument's own value may have to do.
    pub fn of_arguments(samples: &'a Samples, is_in_loop: bool) -> Fitter<'a> {
        Fitter {
            samples,
            features: Features::of(samples, &|column| is_in_loop && !column.key.place.is_state()),
            conditions: Vec::new(),
        }
    }

    /// Fits `target` as an angle that wraps if that explains more, and otherwise as it is.
    pub fn fit(&mut self, target: &Target<'_>, oracle: Oracle<'_>) -> Fit {
        let wrapped = target.wrapped().map(|wrapped| self.cover(&wrapped, oracle));
        if wrapped.as_ref().is_some_and(Fit::is_exact) {
            return wrapped.unwrap_or_default();
        }
        let plain = self.cover(target, oracle);
        wrapped.filter(|wrapped| wrapped.explained() > plain.explained()).unwrap_or(plain)
    }

    /// Takes the law that explains the most rows, again and again.
    fn cover(&mut self, target: &Target<'_>, oracle: Oracle<'_>) -> Fit {
        let changes = target.known_changes();
        let is_jump = |row| self.samples.is_jump(&changes, row);
        let mut open: Vec<usize> = (0..changes.len()).filter(|&row| changes[row] != 0 && !is_jump(row)).collect();
        let mut fit = Fit { mask: target.mask, is_loose: target.is_loose, ..Fit::default() };
        let (mut taken, mut idle) = (vec![false; changes.len()], Vec::new());
        for _ in 0..MAX_TRIES {
            let Some(step) = Choice { samples: self.samples, target, oracle }.best_step(&open, &mut idle) else {
                break;
            };
            let predict = predictor(self.samples, target, step);
            let is_right = |row: usize| target.is_met(row, predict(row));
            let wanted: Vec<usize> = open.iter().copied().filter(|&row| is_right(row)).collect();
            let is_unwanted =
                |&row: &usize| target.changes[row].is_some() && predict(row) != 0 && (taken[row] || !is_right(row));
            let unwanted: Vec<usize> = (0..changes.len()).filter(is_unwanted).collect();
            let condition = (wanted.len() > 1).then(|| self.condition(&wanted, &unwanted)).flatten();
            let holds = |&row: &usize| condition.as_ref().is_some_and(|condition| self.features.hold(condition, row));
            let rows: Vec<usize> = wanted.iter().copied().filter(holds).collect();
            if let Some(condition) = condition.filter(|_| rows.len() > 1) {
                rows.iter().for_each(|&row| taken[row] = true);
                open.retain(|&row| !taken[row]);
                fit.laws.push((Law { step, condition }, rows));
            } else {
                fit.unexplained += wanted.len();
                open.retain(|&row| !is_right(row));
            }
        }
        fit.unexplained += open.len();
        fit
    }

    /// A condition that tells the rows apart.
    pub fn condition(&mut self, wanted: &[usize], unwanted: &[usize]) -> Option<Vec<Test>> {
        let separates = |known: &&Vec<Test>| {
            wanted.iter().all(|&row| self.features.hold(known, row))
                && !unwanted.iter().any(|&row| self.features.hold(known, row))
        };
        if let Some(known) = self.conditions.iter().find(separates).filter(|_| !unwanted.is_empty()) {
            return Some(known.clone());
        }
        let condition = self.features.separate(wanted, unwanted)?;
        self.conditions.push(condition.clone());
        Some(condition)
    }
}

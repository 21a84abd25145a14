//! Finds fades, scrolls and whatever else a task works out from a counter and hands to the functions that it calls.

use std::collections::{BTreeMap, BTreeSet};

use super::choice::Target;
use super::fitter::{Fit, Fitter};
use super::model::{Callee, Method, Motion};
use crate::suggest::experiment::rerun::{Experiment, Finding};
use crate::suggest::experiment::samples::{Column, middling};
use crate::suggest::experiment::sensitivity::{Sense, sense, visible_change};
use crate::suggest::experiment::series::{Series, Side};
use crate::suggest::experiment::slots::{self, Slots};
use crate::suggest::experiment::study::Study;
use crate::suggest::record::invocation::Invocation;
use crate::suggest::record::key::{Key, Place};
use crate::{Result, Va};

/// The most ways of ending that are tried as the last step of a fade.
const MAX_ENDINGS: usize = 8;

/// Gives the writes that move, in one call, all that the rule moves already.
pub type Moved<'m> = &'m dyn Fn(usize) -> Vec<(Va, Vec<u8>)>;

struct Search<'r, 'l, 'a> {
    study: &'r mut Study<'l, 'a>,
    moved: Moved<'r>,
    /// The functions and arguments that have laws.
    ruled: Vec<(Va, Key)>,
    /// Calls as they are with `moved` applied.
    followers: BTreeMap<usize, Finding>,
}

/// `side` is the state of the node that the laws will read. The entries of `tables` are drawn from their own counters.
pub fn learn(
    study: &mut Study<'_, '_>,
    (node, side): (&Series, Side),
    tables: &[&Series],
    moved: Moved<'_>,
) -> Result<Vec<Callee>> {
    let functions = slots::find(study, tables)?;
    let mut search = Search { study, moved, ruled: Vec::new(), followers: BTreeMap::new() };
    let mut callees = Vec::new();
    for mut slots in functions {
        let mut own = Vec::new();
        for column in slots.samples.columns.iter().filter(|column| column.counts_by.is_none()) {
            let is_fast = column.changes.windows(2).any(|pair| pair.iter().all(|change| change.unsigned_abs() > 1));
            if is_fast && !search.is_moved_already(&slots, column)? {
                own.push(column.key);
            }
        }
        if !own.is_empty() {
            node.add_columns(&mut slots.samples, side, |_| 0);
            callees.extend(Some(search.callee(&slots, &own)?).filter(|callee| !callee.motions.is_empty()));
        }
    }
    Ok(callees)
}

impl Search<'_, '_, '_> {
    fn nudged(&mut self, call: usize, invocation: &Invocation, key: Key, by: i32) -> Result<Finding> {
        self.study.run(&Experiment { nudge: Some((invocation.clone(), key, by)), ..self.study.experiment(call) })
    }

    fn callee(&mut self, slots: &Slots, own: &[Key]) -> Result<Callee> {
        let (function, stage) = (slots.function, self.study.stage);
        let mut callee = Callee { function, motions: Vec::new(), hints: BTreeMap::new() };
        let mut fitter = Fitter::of_arguments(&slots.samples, slots.is_in_loop);
        let mut broken = BTreeSet::new();
        for column in own.iter().filter_map(|&key| slots.samples.column(key)) {
            let (fit, name) = self.fit(slots, &mut fitter, column)?;
            // Moving one coordinate of a curve and not the other would leave the curve.
            if fit.explained() < fit.unexplained
                && !stage.draws(function)
                && self.sense(slots, column, &moving(column))? != Sense::Unseen
            {
                broken.insert(column.key.place);
            }
            if !fit.laws.is_empty() {
                let method = Method::PerFrame(fit.to_laws());
                callee.motions.push(Motion {
                    key: column.key,
                    method,
                    mask: fit.mask,
                    fallback: None,
                    stops_early: None,
                });
                // A plain argument of a function that does not pose, such as a sine, is not what its result becomes.
                let is_passed_on = column.key.place != Place::Arguments || stage.poses(function);
                callee.hints.insert(column.key, name.filter(|_| is_passed_on).unwrap_or("value".to_owned()));
            }
        }
        callee.motions.retain(|motion| !broken.contains(&motion.key.place));
        self.ruled.extend(callee.motions.iter().map(|motion| (function, motion.key)));
        Ok(callee)
    }

    /// Whether the argument is worked out from a field or an argument that has a law, or becomes such an argument.
    fn is_moved_already(&mut self, slots: &Slots, column: &Column) -> Result<bool> {
        let is_traced = |row: &usize| self.study.traces.contains_key(&slots.samples.rows[*row].call);
        let (near, far): (Vec<usize>, Vec<usize>) = moving(column).into_iter().partition(is_traced);
        for row in middling(if near.is_empty() { &far } else { &near }) {
            let (call, invocation) = (slots.samples.rows[row].call, &slots.invocations[row]);
            if !self.followers.contains_key(&call) {
                self.followers.insert(call, self.study.poked(call, (self.moved)(call))?);
            }
            let unchanged = self.study.unchanged(call)?;
            let differs = |finding: &Finding, of: &Invocation, key| {
                let [old, new] = [&*unchanged, finding].map(|it| it.invocations.find(of).and_then(|it| it.value(key)));
                new.is_some() && new != old
            };
            if differs(&self.followers[&call], invocation, column.key) {
                return Ok(true);
            }
            let made = &unchanged.invocations.list;
            let (earlier, later) = made.split_at(made.iter().position(|it| it.site == invocation.site).unwrap_or(0));
            for (function, key) in self.ruled.clone() {
                let is_it = |it: &&Invocation| it.function == function;
                if let Some(cause) = earlier.iter().rfind(is_it)
                    && differs(&self.nudged(call, cause, key, visible_change(key, 100))?, invocation, column.key)
                {
                    return Ok(true);
                }
                if let Some(effect) = later.iter().find(is_it)
                    && differs(
                        &self.nudged(call, invocation, column.key, visible_change(column.key, 100))?,
                        effect,
                        key,
                    )
                {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    fn sense(&mut self, slots: &Slots, column: &Column, rows: &[usize]) -> Result<Sense> {
        let shown =
            rows.iter().map(|&row| (slots.samples.rows[row].call, row)).filter(|&(call, _)| self.study.shows(call));
        let rows: BTreeMap<usize, usize> = shown.collect();
        let nudge = |study: &mut Study<'_, '_>, call: usize, by: i32| {
            let by = if column.key.size == 1 && column.values[rows[&call]] >= 128 { -by } else { by };
            study.run(&Experiment {
                nudge: Some((slots.invocations[rows[&call]].clone(), column.key, by)),
                ..study.experiment(call)
            })
        };
        let step = rows.values().next().map_or(0, |&row| column.changes[row]);
        sense(self.study, &rows.keys().copied().collect::<Vec<_>>(), visible_change(column.key, step), &nudge)
    }

    /// The laws that show. An argument that a frame leaves unset holds what another task left, which fits by chance.
    fn fit(&mut self, slots: &Slots, fitter: &mut Fitter<'_>, column: &Column) -> Result<(Fit, Option<String>)> {
        let (samples, runs) = (&slots.samples, (1..column.values.len()).filter(|&row| is_run(column, row)));
        let mut target = Target { slack: 1, ..Target::of(samples, column) };
        self.finish_fades(slots, &mut target)?;
        // A fade must not pass the round number that it is heading for.
        let highest = runs.map(|row| column.values[row + 1].unsigned_abs()).max().unwrap_or(0);
        let top = highest.checked_next_power_of_two().unwrap_or(u32::MAX).min(if column.key.size == 1 {
            255
        } else {
            u32::MAX
        });
        target.hold_at_the_end(samples, |value, next| value >= 0 && (next < 0 || next.unsigned_abs() > top));

        let (mut fit, mut name) = (fitter.fit(&target, &mut |_, _, _| None), None);
        for (law, rows) in std::mem::take(&mut fit.laws) {
            let has_run = rows.windows(2).any(|pair| pair[0] + 1 == pair[1] && is_run(column, pair[1]));
            if has_run && let Sense::Smooth(fed) = self.sense(slots, column, &rows)? {
                name = name.or(fed);
                fit.laws.push((law, rows));
            } else {
                fit.unexplained += rows.len();
            }
        }
        Ok((fit, name))
    }

    /// A fade-in often ends by no longer being asked for. Its last step is then one more of the same.
    fn finish_fades(&mut self, slots: &Slots, target: &mut Target<'_>) -> Result<()> {
        let (column, rows) = (target.column, &slots.samples.rows);
        let mut endings = BTreeMap::<(i32, i32), Vec<usize>>::new();
        for row in (2..rows.len()).filter(|&row| rows[row].continues && is_run(column, row - 1) && !is_run(column, row))
        {
            endings.entry((column.values[row], column.changes[row - 1])).or_default().push(row);
        }
        let mut endings: Vec<_> = endings.into_iter().collect();
        endings.sort_by_key(|(_, alike)| std::cmp::Reverse(alike.len()));
        for ((_, step), alike) in endings.into_iter().take(MAX_ENDINGS) {
            let shown =
                alike.iter().find(|&&row| self.study.shows(rows[row].call) && self.study.shows(rows[row].call + 1));
            let Some(&row) = shown else { continue };
            let call = rows[row].call;
            let (now, next) = (self.study.unchanged(call)?, self.study.unchanged(call + 1)?);
            let stepped = self.nudged(call, &slots.invocations[row], column.key, step)?.picture;
            // Other channels of the colour may have the same way to go.
            let gain = now.picture.colour_distance(&next.picture) - stepped.colour_distance(&next.picture);
            let is_close = column.changes[row].abs_diff(step) <= step.unsigned_abs() / 10;
            if gain > 0.75 * stepped.colour_distance(&now.picture)
                && (is_close
                    || self.nudged(call + 1, &slots.invocations[row + 1], column.key, -step)?.picture == next.picture)
            {
                alike.into_iter().for_each(|row| target.changes[row] = Some(step));
            }
        }
        Ok(())
    }
}

/// The rows in which the column changes.
fn moving(column: &Column) -> Vec<usize> {
    (0..column.changes.len()).filter(|&row| column.changes[row] != 0).collect()
}

/// Whether this row's step is the one before it again.
fn is_run(column: &Column, row: usize) -> bool {
    column.changes[row].unsigned_abs() > 1 && column.changes[row].abs_diff(column.changes[row - 1]) <= 1
}

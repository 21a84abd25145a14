//! Finds which fields of a node or a table move the picture, and by what laws.

use std::collections::{BTreeMap, BTreeSet};

use super::choice::Target;
use super::conditions::Operand;
use super::counter_resolution;
use super::fitter::{Fit, Fitter};
use super::hints;
use super::model::{Body, Law, Method, Motion};
use super::steps::{Factor, Form};
use crate::Result;
use crate::suggest::experiment::samples::{Column, Samples};
use crate::suggest::experiment::sensitivity::{
    Sense, calls_that_move, is_stored_before_drawing, nudge_field, sense, visible_change,
};
use crate::suggest::experiment::series::{Series, Side};
use crate::suggest::experiment::study::Study;
use crate::suggest::record::key::{Key, Place};

/// What was learnt of a node or a table.
pub struct Learnt {
    pub body: Body,
    /// Whether anything in it that changes feeds the picture.
    pub is_shown: bool,
    /// The fields that move the picture by no law that could be followed.
    lawless: Vec<Key>,
}

impl Learnt {
    /// What is left at the original rate.
    pub fn notes(&self) -> impl Iterator<Item = String> {
        self.lawless
            .iter()
            .map(|&key| format!("{}, which moves the picture by no law that fits", self.body.describe(key)))
    }
}

struct Learner<'r, 'l, 'a> {
    study: &'r mut Study<'l, 'a>,
    series: &'r Series,
    node: &'r Series,
}

pub fn learn(study: &mut Study<'_, '_>, series: &Series, node: &Series) -> Result<Learnt> {
    let before = series.samples(study, node, Side::Before);
    let mut fitter = Fitter::new(&before);
    let mut learner = Learner { study, series, node };
    let fits: Vec<(&Column, Fit)> =
        learner.moving(&before).into_iter().map(|it| (it, learner.fit(&mut fitter, it, Side::Before))).collect();
    let sources = |(column, fit): &(&Column, Fit)| -> Vec<Key> {
        let sources = fit
            .laws
            .iter()
            .filter(|(law, _)| !matches!(law.step.form, Form::Towards(_)))
            .filter_map(|(law, _)| law.step.source);
        sources.filter(|&source| source != column.key && fit.is_good()).collect()
    };
    let drivers: BTreeSet<Key> = fits.iter().flat_map(sources).collect();

    let mut learnt =
        Learnt { body: Body { size: series.stride, ..Body::default() }, is_shown: false, lawless: Vec::new() };
    let mut ahead = Vec::new();
    for (column, fit) in fits.iter().filter(|(column, _)| !drivers.contains(&column.key)) {
        let (key, calls) = (column.key, calls_that_move(learner.study, &before, &column.changes));
        let visible =
            visible_change(key, column.changes.iter().copied().max_by_key(|it| it.unsigned_abs()).unwrap_or(0));
        let found =
            sense(learner.study, &calls, visible, &|study, call, by| nudge_field(study, series, key, call, by))?;
        learnt.is_shown |= found != Sense::Unseen;
        learnt.body.held.extend((found == Sense::Abrupt).then_some(key));
        let Sense::Smooth(name) = found else { continue };
        learnt.body.hints.extend(name.map(|name| (key, name)));
        let motion = learner.motion(&before, column, fit);
        if !learner.is_stepped_first(&before, key, fit, &calls)? {
            learnt.lawless.extend(motion.is_none().then_some(key));
            learnt.body.motions.extend(motion);
        } else if let Some(motion) = motion.and_then(|motion| stopping_early(&before, motion)) {
            learnt.body.motions.push(motion);
        } else {
            ahead.push(key);
        }
    }
    // The laws of what drives a motion give it its curve.
    let mut next = 0;
    while let Some(motion) = learnt.body.motions.get(next) {
        let wanted: Vec<Key> = motion.laws().iter().filter_map(|law| law.step.source).collect();
        for (column, fit) in
            fits.iter().filter(|(column, fit)| wanted.contains(&column.key) && fit.is_exact() && fit.laws.len() <= 2)
        {
            if learnt.body.motions.iter().all(|known| known.key != column.key) && !ahead.contains(&column.key) {
                learnt.body.motions.push(by_laws(column.key, fit, Method::PerFrame));
            }
        }
        next += 1;
    }
    learner.look_ahead(&ahead, &mut learnt);
    learnt.is_shown |= learner.counters(&mut fitter, &mut learnt.body)?;
    hints::add(learner.study, &before, series.place, &mut learnt.body);
    Ok(learnt)
}

impl Learner<'_, '_, '_> {
    /// The fields that change in two frames running and are not counters. The busiest come first.
    fn moving<'s>(&self, samples: &'s Samples) -> Vec<&'s Column> {
        let mut chosen: Vec<&Column> = Vec::new();
        let mut own: Vec<&Column> = samples.columns.iter().filter(|it| it.key.place == self.series.place).collect();
        // What another task moves is known only by how it is read.
        own.retain(|it| self.series.stored.contains(&it.key) || it.is_read);
        own.sort_by_key(|it| (!self.series.stored.contains(&it.key), it.key.size != 2));
        for column in own.into_iter().filter(|it| it.runs()) {
            if chosen.iter().all(|known| !known.key.overlaps(column.key)) {
                chosen.push(column);
            }
        }
        chosen.retain(|it| it.counts_by.is_none() && it.changes.iter().any(|change| change.unsigned_abs() > 1));
        chosen.sort_by_key(|it| std::cmp::Reverse(it.changes.iter().filter(|&&change| change != 0).count()));
        chosen
    }

    fn fit(&mut self, fitter: &mut Fitter<'_>, column: &Column, side: Side) -> Fit {
        let (samples, key, series, node, study) =
            (fitter.samples, column.key, self.series, self.node, &mut *self.study);
        let mut oracle = |row: usize, source: Key, value: i32| {
            let row = samples.rows[row];
            let call = row.call + usize::from(side == Side::After);
            // The task cannot be asked about what another one moves.
            series.stored.contains(&key).then_some(())?;
            let holder =
                if source.place == series.place { series.address(call, row.part) } else { node.address(call, 0) };
            study.poked(call, vec![(holder + source.offset, source.bytes(value))]).ok()?.picture.0?;
            let from = if source == key { value } else { key.read(series.bytes(call, row.part, Side::Before)) };
            Some(key.change(from, key.read(study.read(series.address(call, row.part), series.stride))))
        };
        let mut target = Target::of(samples, column);
        if key.size == 1 {
            target.hold_at_the_end(samples, |_, next| !(0..=255).contains(&next));
            let fit = fitter.fit(&target, &mut oracle);
            if fit.is_exact() {
                return fit;
            }
            target = Target::of(samples, column);
        }
        let exact = fitter.fit(&target, &mut oracle);
        if exact.is_exact() && exact.laws.len() <= 2 {
            return exact;
        }
        // Many small laws are more likely to be pieces of one that has another form.
        let loose = fitter.fit(&Target { is_loose: true, ..target }, &mut oracle);
        let rank = |fit: &Fit| (fit.unexplained, fit.laws.len());
        if loose.is_good() && rank(&loose) < rank(&exact) { loose } else { exact }
    }

    /// Whether the picture shows the field as the call leaves it.
    fn is_stepped_first(&mut self, samples: &Samples, key: Key, fit: &Fit, calls: &[usize]) -> Result<bool> {
        if !is_stored_before_drawing(self.study, self.series, key) {
            return Ok(false);
        }
        // It may have been read before it was stepped, and then its driver does not show.
        let driver = fit.laws.first().filter(|_| fit.is_exact()).and_then(|(law, rows)| Some((law.step.source?, rows)));
        let Some((driver, _)) =
            driver.filter(|(driver, _)| *driver != key && driver.place == key.place && fit.laws.len() == 1)
        else {
            return Ok(true);
        };
        let series = self.series;
        let nudge = |study: &mut Study<'_, '_>, call, by| nudge_field(study, series, driver, call, by);
        let largest =
            samples.column(driver).and_then(|it| it.values.iter().copied().max_by_key(|value| value.unsigned_abs()));
        Ok(sense(self.study, calls, visible_change(driver, largest.unwrap_or(0)), &nudge)? != Sense::Unseen)
    }

    /// Exact laws, or else a blend, or else laws for most of the way.
    fn motion(&self, samples: &Samples, column: &Column, fit: &Fit) -> Option<Motion> {
        let blend = self.blend(samples, column, fit.mask);
        if fit.is_exact() || blend.is_none() && !fit.is_loose && fit.explained() > fit.unexplained {
            return Some(Motion { fallback: blend, ..by_laws(column.key, fit, Method::PerFrame) });
        }
        blend.map(|method| Motion { key: column.key, method, mask: fit.mask, fallback: None, stops_early: None })
    }

    /// A field can be blended if its task is what moves it, and its jumps are further than its steps.
    fn blend(&self, samples: &Samples, column: &Column, mask: Option<i32>) -> Option<Method> {
        let target = Target::of(samples, column);
        let changes = target.wrapped().filter(|_| mask.is_some()).unwrap_or(target).known_changes();
        let (mut longest_step, mut shortest_jump) = (0, i32::MAX);
        for (index, row) in samples.rows.iter().enumerate().filter(|(_, row)| row.continues) {
            if self.series.own_change(column.key, row.call, row.part) != column.changes[index] {
                return None;
            }
            let size = changes[index].saturating_abs();
            if samples.is_jump(&changes, index) {
                shortest_jump = shortest_jump.min(size);
            } else {
                longest_step = longest_step.max(size);
            }
        }
        let most = (shortest_jump < i32::MAX)
            .then(|| longest_step.max((shortest_jump - 1).min(longest_step.saturating_mul(2))));
        Some(Method::Blend { most })
    }

    /// Fits the fields that are stepped before they are drawn to the step that the next call will make.
    fn look_ahead(&mut self, keys: &[Key], learnt: &mut Learnt) {
        if keys.is_empty() {
            return;
        }
        let after = self.series.samples(self.study, self.node, Side::After);
        let mut fitter = Fitter::new(&after);
        for column in keys.iter().filter_map(|&key| after.column(key)) {
            let fit = self.fit(&mut fitter, column, Side::After);
            if fit.is_good() {
                learnt.body.motions.push(by_laws(column.key, &fit, Method::Ahead));
            } else {
                learnt.lawless.push(column.key);
            }
        }
    }

    /// Notes the counters that feed the picture, and looks for a finer way to count. Tells whether there are any.
    fn counters(&mut self, fitter: &mut Fitter<'_>, body: &mut Body) -> Result<bool> {
        let (samples, series) = (fitter.samples, self.series);
        let mut shown = BTreeMap::new();
        for column in
            samples.columns.iter().filter(|it| series.stored.contains(&it.key) && it.counts_by.is_some() && it.runs())
        {
            let calls = calls_that_move(self.study, samples, &column.changes);
            let nudge = |study: &mut Study<'_, '_>, call, by| nudge_field(study, series, column.key, call, by);
            if sense(self.study, &calls, 1, &nudge)? != Sense::Unseen {
                shown.insert(column.key, (column, calls));
            }
        }
        for (&key, (column, calls)) in &shown {
            if body.finer.is_none() {
                body.finer = counter_resolution::find(self.study, series, fitter, column, calls)?;
            }
            body.held.extend(body.finer.as_ref().is_none_or(|finer| finer.counter != key).then_some(key));
        }
        Ok(!shown.is_empty())
    }
}

fn by_laws(key: Key, fit: &Fit, method: fn(Vec<Law>) -> Method) -> Motion {
    Motion { key, method: method(fit.to_laws()), mask: fit.mask, fallback: None, stops_early: None }
}

/// An entry that steps by a constant field until its counter reaches a limit keeps that plain law.
fn stopping_early(samples: &Samples, motion: Motion) -> Option<Motion> {
    let ([law], Method::PerFrame(_)) = (motion.laws(), &motion.method) else { return None };
    let driver = samples.column(law.step.source?)?;
    let bounds = law.condition.iter().find_map(|test| match (test.operand, test.most) {
        (Operand::Gap(counter, limit), Some(-1)) if counter.place == Place::Entry => Some((counter, limit)),
        _ => None,
    })?;
    let is_plain = law.step.form == Form::Part(Factor::Whole) && driver.is_constant && driver.key.place == Place::Entry;
    is_plain.then_some(Motion { stops_early: Some(bounds), ..motion })
}

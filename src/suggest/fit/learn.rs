//! Drafts a rule from recorded runs, a task at a time.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexSet;
use rayon::prelude::*;

use super::arguments;
use super::model::{Body, Draft, Table, Task};
use super::motion;
use super::redraw;
use super::rewind;
use crate::rules::exact::{Order, Redraw};
use crate::suggest::experiment::address::Base;
use crate::suggest::experiment::regions::{self, Region};
use crate::suggest::experiment::rerun::Experiment;
use crate::suggest::experiment::sensitivity::visible_change;
use crate::suggest::experiment::series::{Series, Side};
use crate::suggest::experiment::study::{Labs, Seen, Study, calls_of};
use crate::suggest::record::recorder::Run;
use crate::suggest::record::stage::Stage;
use crate::{Error, Result, Va};

/// Drafts a rule from what the runs show.
pub fn draft(stage: &Stage<'_>, runs: &[Run<'_>]) -> Draft {
    let drawing = runs.iter().flat_map(|run| &run.calls).filter(|call| !call.packets.is_empty());
    let functions: IndexSet<Va> = drawing.map(|call| call.function).collect();
    let output = runs.first().map_or(&[][..], |run| run.history.skipped());
    let tasks: Vec<_> = functions.iter().map(|&function| (function, calls_of(function, runs))).collect();
    let cursors: Vec<BTreeSet<Va>> = tasks.iter().map(|(_, calls)| redraw::cursors(calls, output)).collect();
    let mut votes = BTreeMap::<Va, usize>::new();
    cursors
        .iter()
        .flatten()
        .filter(|it| stage.image.range().contains(it))
        .for_each(|&cursor| *votes.entry(cursor).or_default() += 1);
    let cursor = votes.into_iter().max_by_key(|&(_, votes)| votes).map(|(cursor, _)| cursor);

    let learnt = tasks.into_par_iter().map_init(
        || Labs::new(stage, runs),
        |labs, (function, calls)| {
            let mut study = Study::new(stage, function, calls, labs.as_mut().map_err(|error| error.clone())?);
            study.cursor = cursor;
            study.cursor_limit = redraw::cursor_limit(&mut study)?;
            Ok((task(&mut study)?, study.cursor_limit))
        },
    );
    let learnt: Vec<Result<_>> = learnt.collect();
    let mut draft = Draft { cursor, ..Draft::default() };
    for (&function, learnt) in functions.iter().zip(learnt) {
        match learnt {
            Ok((task, limit)) => {
                draft.cursor_limit = draft.cursor_limit.or(limit);
                draft.tasks.push(task);
            }
            Err(error) => draft.replay(function, &error.message),
        }
    }
    if runs.iter().any(|run| run.has_stray_packets) {
        draft.replayed.push("what is drawn outside any task".to_owned());
    }
    draft
}

/// An error says why the task cannot be redrawn.
fn task(study: &mut Study<'_, '_>) -> Result<Task> {
    let calls = || study.calls.iter().map(|seen| seen.call);
    if calls().any(|call| call.runs_tasks) {
        return Err(Error::refused("it also runs other tasks, which a redraw would run again"));
    }
    if calls().any(|call| call.acts_once) {
        return Err(Error::refused("among its packets is one that must not be repeated"));
    }
    if study.typical.is_empty() || calls().any(|call| call.before.is_empty() || call.after.len() != call.before.len()) {
        return Err(Error::refused("the size of its node is not known"));
    }
    let reached = calls().flat_map(|call| &call.side_effects).copied();
    let mutes = reached.filter(|function| !study.stage.mutes[function].by_engine).collect();
    let mut invoked = calls().flat_map(|call| &call.invocations.list).map(|invocation| invocation.function);
    let draws_with = invoked.find(|&function| study.stage.draws(function));
    let mut task = Task { function: study.function, mutes, draws_with, seen: seen(&study.calls), ..Task::default() };

    let regions = regions::find(study)?;
    if redraw::honours_draw_only(study)? {
        (task.redraw, task.mutes) = (Redraw::DrawOnly, BTreeSet::new());
    }
    let node = Series::of_node(study, &regions)?;
    let learnt = motion::learn(study, &node, &node)?;
    task.left.extend(learnt.notes());
    task.node = learnt.body;
    let mut series = Vec::new();
    for region in &regions {
        series.extend(add_region(study, &node, region, &mut task)?);
    }
    if task.tables.is_empty()
        && task.redraw == Redraw::Muted
        && let Some(body) = rewind::moving_first(study, &node, &task.node)?
    {
        (task.node, task.order) = (body, Order::MoveThenDraw);
    } else if !redraw::is_faithful(study, &task.tables, task.redraw == Redraw::DrawOnly)? {
        return Err(Error::refused("called again, it draws something else, as a task does that draws at random"));
    }

    let bodies =
        std::iter::once((&node, &task.node)).chain(series.iter().zip(task.tables.iter().map(|table| &table.entry)));
    let moved = |call| bodies.clone().flat_map(|(series, body)| moved(series, body, call)).collect();
    let side = if task.order == Order::MoveThenDraw { Side::After } else { Side::Before };
    let counted = series.iter().zip(&task.tables).filter(|(_, table)| table.count > 1 && !table.entry.held.is_empty());
    let counted: Vec<&Series> = counted.map(|(series, _)| series).collect();
    task.callees = arguments::learn(study, (&node, side), &counted, &moved)?;
    Ok(task)
}

/// Makes a region a table of the task, or one of its `writes`, or nothing. Gives a table's series.
fn add_region(study: &mut Study<'_, '_>, node: &Series, region: &Region, task: &mut Task) -> Result<Option<Series>> {
    let is_inner = region.at.base == Base::Node;
    if region.is_state {
        let series = Series::of_table(study, region)?;
        let learnt = motion::learn(study, &series, node)?;
        task.left.extend(learnt.notes());
        if learnt.body.moves() || learnt.is_shown && !is_inner {
            task.tables.push(Table { at: region.at.clone(), count: region.count, entry: learnt.body });
            return Ok(Some(series));
        }
    }
    if region.is_written && !is_inner && (task.redraw == Redraw::Muted || is_written_under_draw_only(study, region)?) {
        task.writes.push((region.at.clone(), region.size()));
    }
    Ok(None)
}

fn is_written_under_draw_only(study: &mut Study<'_, '_>, region: &Region) -> Result<bool> {
    for index in std::iter::once(region.seen_in).chain(study.typical.clone()) {
        let trace = study.run_traced(&Experiment { draw_only: true, ..study.experiment(index) })?;
        let range = region.in_call(study.calls[index]).unwrap_or_default();
        if trace.accesses.iter().any(|access| access.stores && range.contains(&access.address)) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The writes that move, far enough to show, each field that `body` moves.
fn moved(series: &Series, body: &Body, call: usize) -> Vec<(Va, Vec<u8>)> {
    let mut pokes = Vec::new();
    for (index, key) in body.motions.iter().map(|motion| motion.key).enumerate() {
        // Unequal amounts, so that none cancels another.
        let by = visible_change(key, if key.size == 4 { 1 << 21 } else { 100 }) + 7 + 3 * index as i32;
        pokes.extend(series.pokes(call, key, |entry| Some(key.read(entry).wrapping_add(by))));
    }
    if let Some(finer) = &body.finer {
        pokes.extend(series.pokes(call, finer.limit, |entry| Some(finer.limit.read(entry) + 5)));
    }
    pokes
}

/// The first and last frame in which the first run's calls drew, and the number of their nodes.
fn seen(calls: &[Seen<'_>]) -> (u32, u32, usize) {
    let first_run = calls.iter().filter(|seen| std::ptr::eq(seen.history, calls[0].history) && seen.call.drew);
    let frames = || first_run.clone().map(|seen| seen.call.frame);
    let objects: BTreeSet<u32> = first_run.clone().map(|seen| seen.call.object).collect();
    (frames().min().unwrap_or(0), frames().max().unwrap_or(0), objects.len())
}

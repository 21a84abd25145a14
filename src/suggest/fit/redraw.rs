//! Finds how a task can be called again: where its packets go, and what keeps it from changing the game.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::rc::Rc;

use super::model::Table;
use crate::suggest::experiment::rerun::{Experiment, Finding};
use crate::suggest::experiment::samples::{middling, spread};
use crate::suggest::experiment::study::{Seen, Study};
use crate::{Result, Va};

/// A cursor lies no further than this from the packets that it has just passed.
const CURSOR_REACH: u32 = 0x100;
/// A buffer's end lies no further than this from its cursor.
const BUFFER_REACH: u32 = 0x10_0000;

/// The globals that calls move past the packets that they make, but for those in `output`, which a redraw may move.
pub fn cursors(calls: &[Seen<'_>], output: &[Range<Va>]) -> BTreeSet<Va> {
    let showing: Vec<Seen<'_>> = calls.iter().copied().filter(|seen| !seen.call.packets.is_empty()).collect();
    let mut cursors = BTreeSet::new();
    for Seen { call, history, .. } in spread(&showing, 12) {
        let edits = history.between(call.entered, call.returned).iter();
        let dwords = edits.flat_map(|edit| (edit.at.0..).step_by(4).map(Va).zip(edit.bytes.as_chunks().0));
        for (address, new) in dwords.filter(|(address, _)| !output.iter().any(|range| range.contains(address))) {
            let new = Va(u32::from_le_bytes(*new));
            if call.packets.iter().any(|packet| new - packet.end < CURSOR_REACH) {
                let old = Va(history.read_u32(call.entered, address));
                let starts_there =
                    call.packets.iter().any(|packet| packet.start - old < CURSOR_REACH && packet.end <= new);
                cursors.extend(starts_there.then_some(address));
            }
        }
    }
    cursors
}

/// The global that the task compares its cursor with, if it stops drawing once the cursor points elsewhere.
pub fn cursor_limit(study: &mut Study<'_, '_>) -> Result<Option<Va>> {
    let (Some(cursor), Some(&index)) = (study.cursor, middling(&study.typical).first()) else { return Ok(None) };
    let Seen { call, history, .. } = study.calls[index];
    if study.poked(index, Vec::new())?.picture.len() >= call.packets.len() {
        return Ok(None);
    }
    let experiment = study.experiment(index);
    let trace = study.run_traced(&experiment)?;
    let loads: BTreeSet<Va> =
        trace.accesses.iter().filter(|it| !it.stores && it.size == 4).map(|it| it.address).collect();
    let start = history.read_u32(call.entered, cursor);
    for global in loads.into_iter().filter(|address| study.stage.image.range().contains(address)) {
        if (1..BUFFER_REACH).contains(&history.read_u32(call.entered, global).wrapping_sub(start))
            && study.run(&Experiment { cursor_limit: Some(global), ..experiment.clone() })?.picture.len()
                == call.packets.len()
        {
            return Ok(Some(global));
        }
    }
    Ok(None)
}

/// A call for each set of side effects that the task has had.
fn eventful(study: &Study<'_, '_>) -> Vec<usize> {
    let with_effects = (0..study.calls.len()).filter(|&index| !study.calls[index].call.side_effects.is_empty());
    let by_effects: BTreeMap<_, _> = with_effects.map(|index| (&study.calls[index].call.side_effects, index)).collect();
    by_effects.into_values().take(8).collect()
}

/// What the game's own call drew.
fn real(study: &mut Study<'_, '_>, index: usize) -> Result<Rc<Finding>> {
    if study.calls[index].call.side_effects.is_empty() {
        return study.unchanged(index);
    }
    study.run(&Experiment { muted: false, ..study.experiment(index) }).map(Into::into)
}

/// Whether the draw-only flag makes the task draw the frame's picture, and do nothing else.
pub fn honours_draw_only(study: &mut Study<'_, '_>) -> Result<bool> {
    if study.stage.engine.draw_only.is_none() {
        return Ok(false);
    }
    for index in study.typical.clone().into_iter().chain(eventful(study)) {
        let (wanted, call) = (real(study, index)?, study.calls[index].call);
        let found = study.run(&Experiment { draw_only: true, ..study.experiment(index) })?;
        if found.has_side_effects
            || found.picture != wanted.picture
            || study.read(call.node, call.before.len() as u32) != call.before
        {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Whether a call that is made again after its frame, on the node and tables as they were, draws what it drew.
pub fn is_faithful(study: &mut Study<'_, '_>, tables: &[Table], draw_only: bool) -> Result<bool> {
    for index in middling(&study.typical).into_iter().chain(eventful(study)) {
        let seen @ Seen { call, history, .. } = study.calls[index];
        let mut pokes = vec![(call.node, call.before.clone())];
        for table in tables {
            let start = table.at.in_call(seen);
            pokes.extend(start.map(|start| (start, history.read(call.entered, start, table.count * table.entry.size))));
        }
        let wanted = real(study, index)?;
        let found = study.run(&Experiment { moment: call.frame_ended, pokes, draw_only, ..study.experiment(index) })?;
        if !found.picture.looks_like(&wanted.picture) || found.picture.len() < call.packets.len() {
            return Ok(false);
        }
    }
    Ok(true)
}

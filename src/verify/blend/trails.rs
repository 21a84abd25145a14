//! Follows packets from frame to frame, for a report to plot. A pose cannot show how a moved copy goes.

use std::cmp::Reverse;

use super::Frame;
use super::figure::{COLOURS, Points};
use crate::verify::Subject;
use crate::verify::recording::Kind;
use crate::verify::verdict::Trail;

/// How many trails of each task are kept.
const MAX_TRAILS: usize = 4;

/// Adds each of a frame's figures to its trail, or starts one.
pub(super) fn extend(subject: &Subject<'_>, frame: &mut Frame, trails: &mut Vec<Trail>) {
    let ratio = subject.harness.profile.ratio as usize;
    let plotted = |points: &Points| [0, 1, COLOURS.start].map(|at| points[at] as f32);
    for figure in &mut frame.figures {
        let index = *figure.trail.get_or_insert_with(|| {
            let kind = Kind { task: figure.owner.0, table: None };
            trails.push(Trail { kind, first_frame: frame.number, stock: Vec::new(), patched: Vec::new() });
            trails.len() - 1
        });
        let mut ticks: Vec<_> = (0..ratio).map(|at| plotted(figure.ticks.get(at).unwrap_or(&figure.points))).collect();
        if frame.is_ahead {
            ticks.reverse();
        }
        trails[index].stock.push(plotted(&figure.points));
        trails[index].patched.extend(ticks);
    }
}

/// The longest of each task's that move.
pub fn longest(mut trails: Vec<Trail>) -> Vec<Trail> {
    trails.retain(|trail| trail.stock.iter().any(|values| *values != trail.stock[0]));
    trails.sort_by_key(|trail| (trail.kind.task, Reverse(trail.stock.len())));
    let mut tasks: Vec<&[Trail]> = trails.chunk_by(|a, b| a.kind == b.kind).collect();
    tasks.sort_by_key(|trails| Reverse(trails[0].stock.len()));
    tasks.into_iter().flat_map(|trails| trails.iter().take(MAX_TRAILS)).cloned().collect()
}

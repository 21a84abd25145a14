//! What no blend may do: flicker, start from where nothing was, or pull a surface apart.

use std::cell::LazyCell;
use std::collections::HashSet;

use super::figure::{COLOURS, CORNERS, DEPTHS, Figure, TEXELS};
use super::origins::{self, Index};
use super::surfaces;
use crate::verify::verdict::Finding;

/// The frame's first fault, with its tick. It notes on each figure where it comes from, and whether it is torn.
///
/// A corner that leads nowhere may move by one of the `carried` motions.
pub fn find(last: &[Figure], figures: &mut [Figure], carried: &Motions) -> Option<(u32, Finding)> {
    origins::find(last, figures);
    let torn = surfaces::tear(last, figures).map(|finding| (0, finding));
    figures.iter().find_map(flicker).or_else(|| stray(last, figures, carried)).or(torn)
}

/// How far corners have moved on the tick that is furthest from their frame.
pub type Motions = HashSet<[i32; 2]>;

fn motion(figure: &Figure, corner: usize) -> [i32; 2] {
    [corner, corner + 1].map(|at| figure.first()[at] - figure.points[at])
}

pub fn motions(figures: &[Figure]) -> Motions {
    let moved = figures.iter().filter(|figure| !figure.ticks.is_empty());
    moved.flat_map(|figure| CORNERS.step_by(2).map(move |at| motion(figure, at))).collect()
}

fn finding(problem: &str, figure: &Figure, number: usize) -> Finding {
    let ticks: Vec<_> = figure.values(number).map(|value| value.to_string()).collect();
    let finding = Finding::new(problem, figure.name_of(number), figure.points[number], ticks.join(", "));
    finding.in_task(figure.owner.0).about(figure.focus(number))
}

/// Each tick must lie between the one before it and the frame.
fn flicker(figure: &Figure) -> Option<(u32, Finding)> {
    figure.ticks.windows(2).zip(1..).find_map(|(pair, tick)| {
        let (before, now, end) = (&pair[0], &pair[1], &figure.points);
        let number =
            (0..end.len()).find(|&at| !(before[at].min(end[at])..=before[at].max(end[at])).contains(&now[at]))?;
        Some((tick, finding("a moved packet flickers: it moves back between frames", figure, number)))
    })
}

/// Whatever moves must come evenly from something in the last frame. A corner that is new may move as an older one does.
fn stray(last: &[Figure], figures: &[Figure], carried: &Motions) -> Option<(u32, Finding)> {
    let corners = LazyCell::new(|| Index::new(last, |it| it.points[CORNERS].chunks(2)));
    let others = [COLOURS, TEXELS, DEPTHS]
        .map(|range| (range.clone(), LazyCell::new(move || Index::new(last, |it| [&it.points[range.clone()]]))));
    let is_old = |it: &Figure, at: usize| it.origin.is_some() || corners.origins(it, at).next().is_some();
    let moved = || figures.iter().filter(|figure| !figure.ticks.is_empty());
    let old_motions = LazyCell::new(|| {
        let corners = moved().flat_map(|figure| CORNERS.step_by(2).map(move |at| (figure, at)));
        corners.filter(|&(figure, at)| is_old(figure, at)).map(|(it, at)| motion(it, at)).collect::<HashSet<_>>()
    });
    moved().find_map(|figure| {
        let is_lent = |motion| carried.contains(&motion) || old_motions.contains(&motion);
        let corner = CORNERS
            .step_by(2)
            .find(|&at| figure.moves(at..at + 2) && !is_old(figure, at) && !is_lent(motion(figure, at)));
        let numbers = corner.map(|at| at..at + 2).or_else(|| {
            let other = others.iter().find(|(range, index)| {
                let is_origins = |at: usize| figure.comes_from(range.start, &last[at].points[range.clone()]);
                figure.moves(range.clone())
                    && !figure.origin.is_some_and(is_origins)
                    && index.origins(figure, range.start).next().is_none()
            });
            other.map(|(range, _)| range.clone())
        })?;
        let furthest = numbers.max_by_key(|&at| figure.first()[at].abs_diff(figure.points[at]))?;
        Some((
            0,
            finding("a moved packet does not go evenly between its frame and anything in the other", figure, furthest),
        ))
    })
}

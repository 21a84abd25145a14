//! What no blend may do: flicker, start from where nothing was, or pull a surface apart.

use std::cell::LazyCell;
use std::collections::HashSet;

use super::figure::{COLOURS, CORNERS, DEPTHS, Figure, Points};
use super::origins::Index;
use crate::verify::verdict::Finding;

/// A surface is torn once this many of its edges come apart, and one in so many. Fewer only lower the share.
const MIN_TORN: usize = 2;
const TORN_ONE_IN: usize = 50;

/// The frame's first fault, with its tick. It notes on each figure which edges it shares, and whether one is torn.
pub fn find(last: &[Figure], figures: &mut [Figure]) -> Option<(u32, Finding)> {
    let torn = tear(last, figures);
    figures.iter().find_map(flicker).or_else(|| stray(last, figures)).or(torn)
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
        Some((tick, finding("a blended packet flickers: it moves back between frames", figure, number)))
    })
}

/// Whatever moves must come evenly from something in the last frame. A corner that is new may move as an older one does.
fn stray(last: &[Figure], figures: &[Figure]) -> Option<(u32, Finding)> {
    let corners = LazyCell::new(|| Index::new(last, |it| it.points[CORNERS].chunks(2)));
    let others = [COLOURS, DEPTHS]
        .map(|range| (range.clone(), LazyCell::new(move || Index::new(last, |it| [&it.points[range.clone()]]))));
    let is_old = |it: &Figure, at: usize| it.origin.is_some() || corners.origins(it, at).next().is_some();
    let motion = |it: &Figure, at: usize| [at, at + 1].map(|at| it.first()[at] - it.points[at]);
    let moved = || figures.iter().filter(|figure| !figure.ticks.is_empty());
    let old_motions = LazyCell::new(|| {
        let corners = moved().flat_map(|figure| CORNERS.step_by(2).map(move |at| (figure, at)));
        corners.filter(|&(figure, at)| is_old(figure, at)).map(|(it, at)| motion(it, at)).collect::<HashSet<_>>()
    });
    moved().find_map(|figure| {
        let corner = CORNERS
            .step_by(2)
            .find(|&at| figure.moves(at..at + 2) && !is_old(figure, at) && !old_motions.contains(&motion(figure, at)));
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
        Some((0, finding("a blended packet does not come evenly from anything in the last frame", figure, furthest)))
    })
}

/// One side of a figure. Its ends are in the order of their places, so that a neighbour's are the same.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Edge {
    ends: [i32; 4],
    /// On the first tick.
    shown: [i32; 4],
    figure: usize,
    side: usize,
}

fn edges(index: usize, figure: &Figure) -> impl Iterator<Item = Edge> {
    let corners = figure.polygon.corners;
    let corner = |points: &Points, corner: usize| [points[2 * corner], points[2 * corner + 1]];
    (0..corners).filter(move |_| corners > 2).filter_map(move |side| {
        let mut pair = [side, (side + 1) % corners];
        pair.sort_by_key(|&at| corner(&figure.points, at));
        let [ends, shown] = [&figure.points, figure.first()].map(|points| {
            let [[a, b], [c, d]] = pair.map(|at| corner(points, at));
            [a, b, c, d]
        });
        (ends[..2] != ends[2..]).then_some(Edge { ends, shown, figure: index, side })
    })
}

/// An edge that one task's figures share must stay shared, unless each of them truly lay apart in the last frame.
fn tear(last: &[Figure], figures: &mut [Figure]) -> Option<(u32, Finding)> {
    let mut order: Vec<usize> = (0..figures.len()).collect();
    order.sort_by_key(|&at| figures[at].owner);
    let surfaces: Vec<&[usize]> = order.chunk_by(|&a, &b| figures[a].owner == figures[b].owner).collect();
    // A blender that runs out of room holds the rest of the picture, and cannot help the seam.
    let (last_moved, mut fault) = (figures.iter().rposition(|figure| !figure.ticks.is_empty()), None);
    for surface in surfaces {
        let mut edges: Vec<Edge> = surface.iter().flat_map(|&at| edges(at, &figures[at])).collect();
        edges.sort_unstable();
        let (mut shared, mut torn) = (0, Vec::new());
        for group in edges.chunk_by(|a, b| a.ends == b.ends) {
            let centre = |edge: &Edge| figures[edge.figure].polygon.centre();
            if group.iter().all(|edge| centre(edge) == centre(&group[0])) {
                continue;
            }
            let has_newcomer = group.iter().any(|edge| figures[edge.figure].origin.is_none());
            let is_torn = |&at: &usize| {
                let (edge, mut beside) =
                    (&group[at], [at.wrapping_sub(1), at + 1].into_iter().filter_map(|at| group.get(at)));
                let was_shared =
                    figures[edge.figure].origin.is_some_and(|it| last[it].shared_edges >> edge.side & 1 != 0);
                (has_newcomer || was_shared)
                    && beside.all(|other| edge.shown.iter().zip(other.shown).any(|(a, b)| a.abs_diff(b) > 1))
            };
            let parted: Vec<_> = (0..group.len()).filter(is_torn).map(|at| &group[at]).collect();
            parted.iter().for_each(|edge| figures[edge.figure].is_torn = true);
            group.iter().for_each(|edge| figures[edge.figure].shared_edges |= 1 << edge.side);
            let is_seam = group.iter().any(|edge| Some(edge.figure) > last_moved);
            torn.extend(
                parted.first().filter(|_| !is_seam).map(|&edge| (edge, &group[usize::from(*edge == group[0])])),
            );
            shared += 1;
        }
        if fault.is_none() && torn.len() >= MIN_TORN.max(shared / TORN_ONE_IN) {
            let [ours, theirs] = [torn[0].0, torn[0].1].map(|edge| &figures[edge.figure]);
            let text = |[a, b, c, d]: [i32; 4]| format!("({a}, {b}) to ({c}, {d})");
            let finding = Finding::new(
                format!("a blended surface tears: {} of its {shared} shared edges come apart", torn.len()),
                format!("the edge between packets {} and {}", ours.packet, theirs.packet),
                text(torn[0].0.ends),
                format!("{} and {}", text(torn[0].0.shown), text(torn[0].1.shown)),
            );
            fault = Some((0, finding.in_task(ours.owner.0).about(ours.focus(2 * torn[0].0.side))));
        }
    }
    fault
}

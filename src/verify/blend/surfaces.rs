//! Finds the edges that one task's figures share, and those that come apart between frames.

use std::cell::LazyCell;
use std::collections::HashSet;

use super::figure::{Figure, Points};
use crate::verify::verdict::Finding;

/// A surface is torn once this many of its edges come apart, and one for so many of its figures. Fewer only lower the
/// share, since in a dense crowd some figures meet edge to edge by chance.
const MIN_TORN: usize = 2;
const TORN_ONE_IN: usize = 50;

/// One side of a figure. Its ends are in the order of their places, so that a neighbour's are the same.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Edge {
    ends: [i32; 4],
    /// On the first tick.
    shown: [i32; 4],
    figure: usize,
    side: usize,
}

impl Edge {
    /// Each end's place in the frame and on the first tick.
    fn ways(self) -> [[i32; 4]; 2] {
        [0, 2].map(|at| [self.ends[at], self.ends[at + 1], self.shown[at], self.shown[at + 1]])
    }
}

fn edges(index: usize, figure: &Figure) -> impl Iterator<Item = Edge> {
    let corners = figure.polygon.corners;
    let corner = |points: &Points, corner: usize| [points[2 * corner], points[2 * corner + 1]];
    (0..corners).filter(move |_| corners > 2).filter_map(move |side| {
        let (mut from, mut to) = (side, (side + 1) % corners);
        if corner(&figure.points, from) > corner(&figure.points, to) {
            (from, to) = (to, from);
        }
        let [ends, shown] = [&figure.points, figure.first()].map(|points| {
            let ([a, b], [c, d]) = (corner(points, from), corner(points, to));
            [a, b, c, d]
        });
        (ends[..2] != ends[2..]).then_some(Edge { ends, shown, figure: index, side })
    })
}

/// Notes on each figure which of its edges it shares, and with which neighbour it parts along any.
pub fn note_shared_edges(figures: &mut [Figure]) {
    let mut order: Vec<_> = figures.iter().enumerate().map(|(at, figure)| (figure.owner, at)).collect();
    order.sort();
    for surface in order.chunk_by(|a, b| a.0 == b.0).filter(|surface| surface.len() > 1) {
        let mut edges: Vec<Edge> = surface.iter().flat_map(|&(_, at)| edges(at, &figures[at])).collect();
        edges.sort_unstable();
        for group in edges.chunk_by(|a, b| a.ends == b.ends) {
            // Figures that lie on top of one another are no neighbours.
            let centre = |edge: &Edge| figures[edge.figure].polygon.centre();
            if group.iter().all(|edge| centre(edge) == centre(&group[0])) {
                continue;
            }
            for (at, &edge) in group.iter().enumerate() {
                let beside = [at.wrapping_sub(1), at + 1].into_iter().filter_map(|at| group.get(at));
                let parts = |other: &Edge| edge.shown.iter().zip(other.shown).any(|(a, b)| a.abs_diff(b) > 1);
                let neighbour = beside.clone().next().filter(|_| beside.clone().all(parts));
                figures[edge.figure].partings.extend(neighbour.map(|&other| [edge, other]));
                figures[edge.figure].shared_edges |= 1 << edge.side;
            }
        }
    }
}

/// A shared edge must stay shared, unless the two figures truly lay apart in the last frame.
///
/// Where corners that meet were truly apart, a figure that is new can follow only one of them.
pub fn tear(last: &[Figure], figures: &mut [Figure]) -> Option<Finding> {
    let known_ends = LazyCell::new(|| {
        let known = figures.iter().enumerate().filter(|(_, figure)| figure.origin.is_some());
        known.flat_map(|(at, figure)| edges(at, figure).flat_map(Edge::ways)).collect::<HashSet<_>>()
    });
    let strays =
        |edge: &Edge| figures[edge.figure].origin.is_none() && edge.ways().iter().any(|it| !known_ends.contains(it));
    let is_torn = |[ours, theirs]: &&[Edge; 2]| match [ours, theirs].map(|edge| figures[edge.figure].origin) {
        [Some(origin), Some(_)] => last[origin].shared_edges >> ours.side & 1 != 0,
        _ => strays(ours) || strays(theirs),
    };
    let mut torn: Vec<[Edge; 2]> = figures.iter().flat_map(|it| &it.partings).filter(is_torn).copied().collect();
    torn.iter().for_each(|[edge, _]| figures[edge.figure].is_torn = true);
    // A blender that runs out of room holds the rest of the picture, and cannot help the seam.
    let last_moved = figures.iter().rposition(|figure| !figure.ticks.is_empty())?;
    torn.retain(|pair| pair.iter().all(|edge| edge.figure <= last_moved));
    let place = |[edge, _]: &[Edge; 2]| (figures[edge.figure].owner, edge.ends);
    torn.sort_by_key(place);
    torn.dedup_by_key(|pair| place(pair));
    torn.chunk_by(|a, b| place(a).0 == place(b).0).filter(|torn| torn.len() >= MIN_TORN).find_map(|torn| {
        let ([ours, theirs], figure) = (torn[0], &figures[torn[0][0].figure]);
        let surface = figures.iter().filter(|other| other.owner == figure.owner);
        let shared = surface.clone().map(|it| it.shared_edges.count_ones() as usize).sum::<usize>() / 2;
        let text = |[a, b, c, d]: [i32; 4]| format!("({a}, {b}) to ({c}, {d})");
        let finding = Finding::new(
            format!("a surface tears: {} of its {shared} shared edges come apart", torn.len()),
            format!("the edge between packets {} and {}", figure.packet, figures[theirs.figure].packet),
            text(ours.ends),
            format!("{} and {}", text(ours.shown), text(theirs.shown)),
        );
        (torn.len() >= surface.count() / TORN_ONE_IN)
            .then(|| finding.in_task(figure.owner.0).about(figure.focus(2 * ours.side)))
    })
}

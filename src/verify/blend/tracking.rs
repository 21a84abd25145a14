//! Works out which figure of the last frame each one truly is, and counts those that came from there evenly.
//!
//! The ticks are believed where they carry a figure on as it was going. The rest are aligned in the order of drawing.
//! A step that was not shown counts only if the frames round it bear it out, so births, cuts and random shapes do not.

use std::collections::BTreeMap;

use super::Frame;
use super::figure::{CORNERS, Figure};
use crate::verify::motion::{Path, Rough, Step, Tally, Track, align};
use crate::verify::polygon::{Aspect, Polygon};
use crate::verify::recording::{Kind, Owner};
use crate::verify::verdict::{Focus, Moment};

/// What a pair saves for being the one that the ticks show.
const AS_SHOWN: f32 = 2.0;
/// How much one step may differ from the next, as a part of the longer. A random shape's seldom differ so little.
const MAX_SWERVE: f32 = 0.7;
const BLENDED: [Aspect; 3] = [Aspect::Centre, Aspect::Outline, Aspect::Colour];

fn path<'a>(before: Option<&'a Polygon>, from: &'a Polygon, to: &'a Polygon, after: Option<&'a Polygon>) -> Path<'a> {
    let [before, after] = [before, after].map(|it| it.map(|polygon| &polygon.numbers[..]));
    Path { before, from: &from.numbers, ticks: &[], to: &to.numbers, after }
}

fn step<'a>(path: Path<'a>, of: &Polygon, aspect: Aspect) -> Step<'a> {
    path.step(aspect.numbers(), of.unit(aspect))
}

/// Fills in where each figure was in the last frame, and where those of the last frame went.
pub fn link(last: &mut Frame, frame: &mut Frame) {
    let (is_ahead, last, figures) = (last.is_ahead, &mut last.figures, &mut frame.figures);
    let mut shown: Vec<_> = figures.iter().map(|figure| figure.origin).collect();
    for (at, from) in last.iter().enumerate().filter(|_| is_ahead) {
        from.origin.into_iter().for_each(|to| shown[to] = Some(at));
    }
    let (mut pairs, mut is_taken) = (vec![None; figures.len()], vec![false; last.len()]);
    let mut rest = BTreeMap::<Owner, [Vec<usize>; 2]>::new();
    for (index, figure) in figures.iter().enumerate() {
        let is_believed = |&at: &usize| {
            let from = &last[at];
            let path = path(from.earlier.as_deref(), &from.polygon, &figure.polygon, None);
            let centre = step(path, &from.polygon, Aspect::Centre);
            !is_taken[at]
                && from.owner == figure.owner
                && (path.before.is_none() || centre.turns_by_at_most(MAX_SWERVE))
        };
        pairs[index] = shown[index].filter(is_believed);
        match pairs[index] {
            Some(at) => is_taken[at] = true,
            None => rest.entry(figure.owner).or_default()[1].push(index),
        }
    }
    for at in (0..last.len()).filter(|&at| !is_taken[at]) {
        rest.entry(last[at].owner).and_modify(|[earlier, _]| earlier.push(at));
    }
    for [earlier, later] in rest.values() {
        let tracks = earlier.iter().map(|&at| &last[at]);
        let tracks: Vec<_> =
            tracks.map(|it| Track::new(it.earlier.as_deref().unwrap_or(&it.polygon), &it.polygon, 1.0)).collect();
        let cost = |a: usize, b: usize| {
            tracks[a].cost(&figures[later[b]].polygon)
                - if shown[later[b]] == Some(earlier[a]) { AS_SHOWN } else { 0.0 }
        };
        for (&from, to) in earlier.iter().zip(align(earlier.len(), later.len(), cost)) {
            to.into_iter().for_each(|to| pairs[later[to]] = Some(from));
        }
    }
    for (figure, at) in figures.iter_mut().zip(pairs) {
        let Some(from) = at.map(|at| &mut last[at]).filter(|it| it.polygon.corners == figure.polygon.corners) else {
            continue;
        };
        let (moved, other) = if is_ahead { (&*from, &*figure) } else { (&*figure, &*from) };
        let is_smooth = !moved.is_torn && moved.glides_from(other);
        (figure.is_smooth, figure.is_held) = (is_smooth, moved.ticks.is_empty());
        (figure.earlier, figure.earliest) = (Some(Box::new(from.polygon.clone())), from.earlier.clone());
        figure.trail = from.trail;
        from.later = Some(Box::new(figure.polygon.clone()));
    }
}

/// Adds a frame's steps to the tallies.
pub fn count(&Frame { number, ref figures, .. }: &Frame, ticks: u64, tallies: &mut BTreeMap<Kind, Tally>) {
    for figure in figures {
        let Some(from) = figure.earlier.as_deref() else { continue };
        let path = path(figure.earliest.as_deref(), from, &figure.polygon, figure.later.as_deref());
        let steps = BLENDED.map(|aspect| step(path, from, aspect));
        let Some(moving) = steps.iter().position(Step::moves) else { continue };
        let tally = tallies.entry(Kind { task: figure.owner.0, table: None }).or_default();
        tally.is_copied = true;
        if steps[0].is_jump() {
            tally.counts.jumps += 1;
        } else if figure.is_smooth || is_borne_out(&steps, from.changes_image(&figure.polygon)) && !changes_face(figure)
        {
            tally.count(figure.part, number, ticks, figure.is_smooth);
            if !figure.is_smooth && tally.first_rough.is_none() {
                let (moment, aspect) = (moment_of(number, ticks, figure, &steps[moving]), BLENDED[moving].name());
                let (is_held, has_no_pose) = (figure.is_held, figure.has_no_pose);
                tally.first_rough = Some(Rough { moment, aspect, is_held, has_no_pose });
            }
        }
    }
}

/// The last tick before a rough step, with the number that goes furthest in it.
fn moment_of(frame: u32, between: u64, figure: &Figure, step: &Step<'_>) -> Moment {
    if !figure.is_held {
        return Moment::new(frame, 0, figure.focus(CORNERS.start));
    }
    let Path { from, to, .. } = step.path;
    let furthest = step.numbers.clone().find(|&at| (to[at] - from[at]).abs() == step.length);
    let at = furthest.unwrap_or(step.numbers.start);
    let (name, stock) = (format!("{} of packet {}", Polygon::name_of(at), figure.packet), [from[at], to[at]].map(Some));
    let patched = stock.iter().flat_map(|&value| (0..=between).map(move |_| value)).collect();
    Moment::new(frame - 1, between as u32, Focus::Values { name, stock: stock.to_vec(), patched })
}

/// Whether its texels change in this step alone. One face of a mesh has then turned away, and another has appeared nearby.
fn changes_face(Figure { earliest, earlier, polygon, later, .. }: &Figure) -> bool {
    let frames = [earliest.as_deref(), earlier.as_deref(), Some(polygon), later.as_deref()];
    let changes = |at: usize| frames[at].zip(frames[at + 1]).is_some_and(|(from, to)| !from.has_the_texels_of(to));
    let [before, now, after] = [0, 1, 2].map(changes);
    now && !before && !after
}

/// Whether the frames round a step show that it is one thing's motion. A flipbook's outline may change as it likes, and
/// so may that of a thing that tumbles along a steady path.
fn is_borne_out([centre, outline, colour]: &[Step<'_>; 3], changes_image: bool) -> bool {
    let sides = [Path { after: None, ..centre.path }, Path { before: None, ..centre.path }];
    let is_steady = |side: &Path<'_>| side.step(centre.numbers.clone(), centre.unit).is_confirmed();
    let shape = if changes_image { &[centre][..] } else { &[centre, outline] };
    let goes_on = |side: &Path<'_>| {
        let goes_on = |step: &Step<'_>| side.step(step.numbers.clone(), step.unit).turns_by_at_most(MAX_SWERVE);
        shape.iter().all(|it| !it.moves() || goes_on(it))
            && shape.iter().chain([&colour]).any(|it| it.moves() && goes_on(it))
    };
    centre.moves() && sides.iter().all(is_steady) || sides.iter().any(goes_on)
}

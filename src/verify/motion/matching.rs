//! Finds each draw again in the next frame, and each packet on the ticks between and in the next frame.
//!
//! Draws that a task makes alike are told apart only by their order, which shifts whenever an array's entry is born or
//! dies. A mesh's packets shift likewise as faces are culled. So both are aligned by where each was heading.

use std::collections::HashSet;

use indexmap::IndexMap;

use super::Frame;
use super::align::{align, cost_of};
use super::poses::{change, unit};
use super::scene::Scene;
use crate::Va;
use crate::verify::harness::Harness;
use crate::verify::polygon::{CORNER_UNIT, GEOMETRY, Polygon};
use crate::verify::recording::{Owner, Thing};

/// What a pair costs for being drawn from another place in the code, or for another command, palette or page.
const UNLIKE: f32 = 3.0;
/// Less, since a texture may scroll.
const OTHER_TEXELS: f32 = 1.0;

/// Where the draws and packets of a frame's first tick lie in the pictures round it.
#[derive(Default)]
pub struct Links {
    pub earlier_draws: Vec<Option<usize>>,
    pub earlier_packets: Vec<Option<usize>>,
    pub later_draws: Vec<Option<usize>>,
    pub later_packets: Vec<Option<usize>>,
    /// For each tick between, as `later_packets`. A replayed draw has no entries.
    pub redrawn_packets: Vec<Vec<Option<usize>>>,
    /// For each draw, whether its task has never drawn two like it, so that it cannot be taken for another.
    pub is_unique: Vec<bool>,
}

/// What makes draws alike: their owner, the function that drew them, whether they are in a table, and one more number.
type Likeness = (Owner, Va, bool, u32);

/// The task and drawing function of each crowd of like draws that a run has shown.
pub type Crowds = HashSet<(Va, Va)>;

impl Links {
    pub fn blank(scene: &Scene) -> Links {
        let (draws, packets) = (vec![None; scene.draws.len()], vec![None; scene.tick.packets.len()]);
        Links {
            earlier_draws: draws.clone(),
            earlier_packets: packets.clone(),
            later_draws: draws,
            later_packets: packets,
            redrawn_packets: Vec::new(),
            is_unique: vec![false; scene.draws.len()],
        }
    }
}

/// Fills in the links from `frame` onwards, and those back to it from `next`.
pub fn link(
    harness: &Harness<'_>,
    crowds: &mut Crowds,
    previous: Option<&Frame>,
    frame: &mut Frame,
    next: Option<&mut Frame>,
) {
    link_draws(harness, crowds, frame, next.as_deref().map(Frame::first));
    let Frame { ticks, links, .. } = frame;
    links.redrawn_packets = vec![vec![None; ticks[0].tick.packets.len()]; ticks.len() - 1];
    for draw in (0..ticks[0].draws.len()).filter(|&draw| !ticks[0].draws[draw].packets.is_empty()) {
        link_packets(previous.map(Frame::first), ticks, next.as_deref().map(Frame::first), links, draw);
    }
    let Some(next) = next else { return };
    for (later, earlier) in
        [(&links.later_draws, &mut next.links.earlier_draws), (&links.later_packets, &mut next.links.earlier_packets)]
    {
        later.iter().enumerate().for_each(|(from, to)| to.iter().for_each(|&to| earlier[to] = Some(from)));
    }
}

fn link_draws(harness: &Harness<'_>, crowds: &mut Crowds, frame: &mut Frame, next: Option<&Scene>) {
    let (now, links) = (&frame.ticks[0], &mut frame.links);
    let by_mesh = |thing: &Thing| Some(thing.what);
    // A mesh's address may change from frame to frame, as where a morph has two buffers.
    let by_site = |thing: &Thing| Some(thing.site).filter(|_| !thing.packets.is_empty());
    let mut is_taken = vec![false; next.map_or(0, |next| next.draws.len())];
    for (pass, number) in [&by_mesh as &dyn Fn(&Thing) -> Option<u32>, &by_site].into_iter().enumerate() {
        let later = next.map(|next| group(next, number, |draw| !is_taken[draw])).unwrap_or_default();
        for (likeness, ours) in group(now, number, |draw| links.later_draws[draw].is_none()) {
            let (((task, _), drawn_by, ..), theirs) = (likeness, later.get(&likeness).map_or(&[][..], Vec::as_slice));
            if pass == 0 && ours.len().max(theirs.len()) > 1 {
                crowds.insert((task, drawn_by));
            }
            let is_unique = ours.len() == 1 && !crowds.contains(&(task, drawn_by)) && (pass == 0 || theirs.is_empty());
            ours.iter().for_each(|&draw| links.is_unique[draw] = is_unique);
            let Some(next) = next else { continue };
            let pairs = match (&ours[..], theirs) {
                (_, []) => continue,
                ([_], [_]) => vec![Some(0)],
                _ => align_draws(harness, &frame.ticks, &ours, next, theirs),
            };
            for (&from, to) in ours.iter().zip(pairs).filter_map(|(from, to)| Some((from, theirs[to?]))) {
                is_taken[to] = true;
                // No patch can foresee the start or the end of a freeze.
                links.later_draws[from] = Some(to).filter(|&to| now.draws[from].frozen == next.draws[to].frozen);
            }
        }
    }
}

fn group(
    scene: &Scene,
    number: &dyn Fn(&Thing) -> Option<u32>,
    is_free: impl Fn(usize) -> bool,
) -> IndexMap<Likeness, Vec<usize>> {
    let mut groups = IndexMap::<_, Vec<_>>::new();
    for (index, draw) in scene.draws.iter().enumerate().filter(|(index, _)| is_free(*index)) {
        let likeness = match scene.thing(index) {
            Some(thing) => number(thing).map(|number| (draw.owner, thing.drawn_by, thing.kind.table.is_some(), number)),
            None => Some((draw.owner, Va(0), false, 0)),
        };
        likeness.into_iter().for_each(|likeness| groups.entry(likeness).or_default().push(index));
    }
    groups
}

/// The middle of these packets on the screen, in units.
fn centre(scene: &Scene, packets: &[usize]) -> Option<[f32; 2]> {
    let mean =
        |axis: usize| packets.iter().map(|&at| scene.polygon(at).numbers[axis]).sum::<f32>() / packets.len() as f32;
    (!packets.is_empty()).then(|| [0, 1].map(|axis| mean(axis) / CORNER_UNIT))
}

fn align_draws(
    harness: &Harness<'_>,
    ticks: &[Scene],
    ours: &[usize],
    next: &Scene,
    theirs: &[usize],
) -> Vec<Option<usize>> {
    let (now, last) = (&ticks[0], &ticks[ticks.len() - 1]);
    let whole = ticks.len() as f32 / (ticks.len() - 1).max(1) as f32;
    let starts: Vec<_> = ours.iter().map(|&draw| centre(now, &now.draws[draw].packets)).collect();
    let lasts: Vec<_> = ours.iter().map(|&draw| centre(last, &last.redraw_of(now, draw)?.packets)).collect();
    let ends: Vec<_> = theirs.iter().map(|&draw| centre(next, &next.draws[draw].packets)).collect();
    let moved: Vec<&Thing> =
        ours.iter().map(|&draw| &now.tick.things[draw]).map(|it| last.find(it).unwrap_or(it)).collect();
    align(ours.len(), theirs.len(), |a, b| {
        let (from, to) = (&now.tick.things[ours[a]], &next.tick.things[theirs[b]]);
        // How far it is from where it was heading, or else from where it was, if the rule moves it wrongly.
        let miss = |reach: f32| match starts[a].zip(ends[b]) {
            Some((start, end)) => {
                let last = lasts[a].unwrap_or(start);
                (0..2).map(|axis| (end[axis] - start[axis] - reach * (last[axis] - start[axis])).abs()).sum::<f32>()
            }
            None => (0..from.pose.len())
                .map(|at| {
                    let [step, gone] = [to, moved[a]].map(|thing| change(harness, at, from, thing) as f32);
                    (step - reach * gone).abs() / unit(from, to, at)
                })
                .sum(),
        };
        cost_of(miss(whole).min(miss(0.0))) + if from.site == to.site { 0.0 } else { UNLIKE }
    })
}

/// A packet as it was last seen, and how far it is expected to move by the next tick.
pub struct Track<'a> {
    last: &'a Polygon,
    velocity: [f32; GEOMETRY.end],
}

impl<'a> Track<'a> {
    pub fn new(from: &Polygon, last: &'a Polygon, ticks: f32) -> Track<'a> {
        Track { last, velocity: std::array::from_fn(|at| (last.numbers[at] - from.numbers[at]) / ticks) }
    }

    pub fn cost(&self, other: &Polygon) -> f32 {
        let (mut from_last, mut from_expected) = (0.0, 0.0);
        for at in GEOMETRY {
            let gone = other.numbers[at] - self.last.numbers[at];
            (from_last, from_expected) = (from_last + gone.abs(), from_expected + (gone - self.velocity[at]).abs());
        }
        let distance = from_last.min(from_expected) / (CORNER_UNIT * 4.0);
        let likeness = [(self.last.words == other.words, UNLIKE), (self.last.has_the_texels_of(other), OTHER_TEXELS)];
        cost_of(distance) + likeness.iter().map(|&(is_same, cost)| if is_same { 0.0 } else { cost }).sum::<f32>()
    }
}

fn link_packets(previous: Option<&Scene>, ticks: &[Scene], next: Option<&Scene>, links: &mut Links, draw: usize) {
    let (now, ours) = (&ticks[0], &ticks[0].draws[draw].packets);
    let start = |&packet: &usize| {
        let before = previous.zip(links.earlier_packets[packet]).map(|(scene, at)| scene.polygon(at));
        Track::new(before.unwrap_or(now.polygon(packet)), now.polygon(packet), ticks.len() as f32)
    };
    let mut tracks: Vec<Track<'_>> = ours.iter().map(start).collect();
    let redraws = ticks[1..].iter().zip(&mut links.redrawn_packets);
    let redraws = redraws.filter(|(scene, _)| !scene.replays(now.draws[draw].owner.0));
    let redraws = redraws.filter_map(|(scene, found)| Some((scene, scene.redraw_of(now, draw)?, found)));
    let later =
        next.zip(links.later_draws[draw]).map(|(scene, at)| (scene, &scene.draws[at], &mut links.later_packets));
    for (scene, theirs, found) in redraws.chain(later) {
        let pairs = align(ours.len(), theirs.packets.len(), |a, b| tracks[a].cost(scene.polygon(theirs.packets[b])));
        for ((track, &from), to) in tracks.iter_mut().zip(ours).zip(pairs) {
            found[from] = to.map(|to| theirs.packets[to]);
            if let Some(to) = found[from] {
                *track = Track::new(track.last, scene.polygon(to), 1.0);
            }
        }
    }
}

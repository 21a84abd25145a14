//! Judges the motion in frames that are blended from behind, whose last tick is the stock picture.
//!
//! With time reversed, such a frame starts on its own picture and moves towards the next, as any other does. But the game
//! draws each tick afresh from blended values, so a thing at the edge of the screen may be culled on some ticks only.

use std::collections::BTreeMap;

use super::Subject;
use super::motion::{self, Crowds, Frame, Scene, Tally, Window, align, change, cost_of, unit};
use super::recording::{Identity, Kind, Thing, Tick};
use super::verdict::Finding;

/// How many frames are reversed at once.
const BATCH: usize = 100;

/// Culling may empty a crowd for a tick. If that happens in so many frames in a row, it flickers.
const FLICKER_FRAMES: u32 = 3;

/// The indices of a tick's things, by their identity without its ordinal.
type Groups = BTreeMap<Identity, Vec<usize>>;

#[derive(Default)]
pub struct Lagging {
    /// The frames that are still to be judged, after the last that was.
    frames: Vec<(u32, Vec<Tick>)>,
    /// The things of the last frame.
    earlier: Groups,
    /// For how many frames each group has had far too few or too many things on a tick.
    streaks: BTreeMap<Identity, u32>,
}

impl Lagging {
    /// Adds a frame, and gives a tick on which something flickers.
    pub fn add(&mut self, subject: &Subject<'_>, number: u32, ticks: &[Tick]) -> Option<(u32, Finding)> {
        let groups: Vec<Groups> = ticks.iter().map(groups_of).collect();
        let (whole, now) = (ticks.last()?, groups.last()?);
        let (mut streaks, mut flicker) = (BTreeMap::new(), None);
        for (identity, things) in now {
            let count = |groups: &Groups| groups.get(identity).map_or(0, Vec::len);
            let [least, most] =
                [Ord::min, Ord::max].map(|of: fn(usize, usize) -> usize| of(things.len(), count(&self.earlier)));
            let Some(tick) = groups.iter().position(|it| 2 * count(it) < least || count(it) >= 2 * most) else {
                continue;
            };
            let streak = self.streaks.get(identity).map_or(1, |streak| streak + 1);
            streaks.insert(*identity, streak);
            if streak >= FLICKER_FRAMES {
                let (thing, found) = (&whole.things[things[0]], count(&groups[tick]));
                let problem =
                    if found < least { "a draw is lost between frames" } else { "a draw comes twice between frames" };
                let finding =
                    Finding::new(problem, format!("draws of {}", subject.describe(thing)), things.len(), found);
                flicker.get_or_insert((tick as u32, finding.in_task(thing.kind.task)));
            }
        }
        self.frames.push((number, followed(subject, ticks, &groups)));
        (self.earlier, self.streaks) = (now.clone(), streaks);
        flicker
    }

    /// Whether it is time to judge.
    pub fn is_full(&self) -> bool {
        self.frames.len() > BATCH
    }

    /// Adds the frames to the tallies, and gives what strays, each with its frame and tick.
    pub fn judge(&mut self, subject: &Subject<'_>, tallies: &mut BTreeMap<Kind, Tally>) -> Vec<(u32, u32, Finding)> {
        let latest = Vec::from_iter(self.frames.last().cloned());
        let reversed =
            |(number, ticks): (u32, Vec<Tick>)| Frame::new(number, ticks.into_iter().rev().map(Scene::new).collect());
        let mut frames: Vec<_> = std::mem::replace(&mut self.frames, latest).into_iter().rev().map(reversed).collect();
        let mut crowds = Crowds::new();
        for index in 0..frames.len() {
            let (before, rest) = frames.split_at_mut(index);
            let (frame, after) = rest.split_first_mut().expect("the index is in range");
            motion::link(subject.harness, &mut crowds, before.last(), frame, after.first_mut());
        }
        let mut findings = Vec::new();
        for (index, frame) in frames.iter().enumerate().rev().skip(1) {
            let [previous, next, after_next] = [index.wrapping_sub(1), index + 1, index + 2].map(|at| frames.get(at));
            let strays = motion::measure(subject, &Window { previous, frame, next, after_next }, tallies);
            let last_tick = frame.ticks.len() as u32 - 1;
            findings.extend(strays.into_iter().map(|(tick, finding)| (frame.number, last_tick - tick, finding)));
        }
        findings
    }
}

fn groups_of(tick: &Tick) -> Groups {
    let mut groups = Groups::new();
    for (index, thing) in tick.things.iter().enumerate() {
        let (task, drawn_by, what, object, _, is_in_table) = thing.identity();
        groups.entry((task, drawn_by, what, object, 0, is_in_table)).or_default().push(index);
    }
    groups
}

/// The ticks with only the things that can be followed through all of them, each with one ordinal throughout.
fn followed(subject: &Subject<'_>, ticks: &[Tick], groups: &[Groups]) -> Vec<Tick> {
    let distance = |from: &Thing, to: &Thing| {
        let apart = |channel| change(subject.harness, channel, from, to).abs() as f32 / unit(from, to, channel);
        (0..from.pose.len()).map(apart).sum::<f32>()
    };
    let (last, mut kept) = (ticks.len() - 1, vec![BTreeMap::new(); ticks.len()]);
    for (identity, things) in &groups[last] {
        // Each thing's index on every tick, from the last back.
        let mut trails: Vec<Vec<usize>> = things.iter().map(|&thing| vec![thing]).collect();
        for (tick, later) in (0..last).rev().zip(0..) {
            let theirs = groups[tick].get(identity).map_or(&[][..], Vec::as_slice);
            let cost = |a: usize, b: usize| {
                cost_of(distance(&ticks[tick + 1].things[trails[a][later]], &ticks[tick].things[theirs[b]]))
            };
            let pairs = align(trails.len(), theirs.len(), cost);
            let extend = |(trail, pair): (Vec<usize>, Option<usize>)| Some([trail, vec![theirs[pair?]]].concat());
            trails = trails.into_iter().zip(pairs).filter_map(extend).collect();
        }
        for (trail, ordinal) in trails.iter().zip(0..) {
            for (kept, &thing) in kept.iter_mut().rev().zip(trail) {
                kept.insert(thing, ordinal);
            }
        }
    }
    let keep = |(tick, kept): (&Tick, BTreeMap<usize, u32>)| {
        let things = kept.into_iter().map(|(index, ordinal)| Thing { ordinal, ..tick.things[index].clone() });
        Tick { things: things.collect(), ..tick.clone() }
    };
    ticks.iter().zip(kept).map(keep).collect()
}

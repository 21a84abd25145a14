//! Judges the motion in frames that are blended from behind, whose last tick is the stock picture.
//!
//! With time reversed, such a frame starts on its own picture and moves towards the next, as any other does.

use std::collections::BTreeMap;

use super::Subject;
use super::motion::{self, Crowds, Frame, Scene, Tally, Window};
use super::recording::{Kind, Tick};
use super::verdict::Finding;

/// How many frames are reversed at once.
const BATCH: usize = 100;

/// The frames that are still to be judged, after the last that was.
#[derive(Default)]
pub struct Lagging(Vec<(u32, Vec<Tick>)>);

impl Lagging {
    /// Adds a frame, and tells whether it is time to judge.
    pub fn add(&mut self, number: u32, ticks: &[Tick]) -> bool {
        self.0.push((number, ticks.to_vec()));
        self.0.len() > BATCH
    }

    /// Adds the frames to the tallies, and gives what strays, each with its frame and tick.
    pub fn judge(&mut self, subject: &Subject<'_>, tallies: &mut BTreeMap<Kind, Tally>) -> Vec<(u32, u32, Finding)> {
        let latest = Vec::from_iter(self.0.last().cloned());
        let reversed =
            |(number, ticks): (u32, Vec<Tick>)| Frame::new(number, ticks.into_iter().rev().map(Scene::new).collect());
        let mut frames: Vec<_> = std::mem::replace(&mut self.0, latest).into_iter().rev().map(reversed).collect();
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

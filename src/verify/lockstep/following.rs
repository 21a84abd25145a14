//! Follows a trial from frame to frame, for what no one frame shows: its laws, its motion and its rate.

use super::Lockstep;
use crate::verify::blend::trails;
use crate::verify::motion::{self, Scene, Window};
use crate::verify::recording::Tick;
use crate::verify::{advice, compare, drift, laws, rate};

/// A frame as both exes played it.
pub struct Frame {
    stock: Scene,
    patched: motion::Frame,
}

impl Lockstep<'_> {
    pub(super) fn add(&mut self, number: u32, stock: Tick, mut ticks: Vec<Tick>) {
        for (index, calls) in self.played.generator_calls.iter_mut().enumerate() {
            let called = |tick: &Tick| u64::from(tick.generators[index].calls);
            *calls = [calls[0] + called(&stock), calls[1] + ticks.iter().map(called).sum::<u64>()];
        }
        self.played.tasks_run.extend(stock.calls.iter().map(|call| call.function));
        let shown = stock.packets.iter().filter(|packet| compare::is_repeatable(self.subject, packet));
        let mut calls: Vec<_> = shown.map(|packet| packet.call).collect();
        calls.dedup();
        self.played.tasks_drawn.extend(calls.into_iter().map(|call| stock.task_of(call)));
        self.played.executed.extend(self.patched.machine.take_executed());
        self.times.extend(ticks.iter().map(|tick| tick.time));
        if let Some(last) = self.recent.back() {
            self.report(last.patched.number, 0, laws::check(self.subject, &last.stock.tick, &stock));
        }
        if ticks.is_empty() {
            self.played.lag_ticks = None;
            ticks.push(Tick::default());
        }
        let mut patched = motion::Frame::new(number, ticks.into_iter().map(Scene::new).collect());
        self.link_last(Some(&mut patched));
        self.recent.push_back(Frame { stock: Scene::new(stock), patched });
        if let Some(index) = self.recent.len().checked_sub(3) {
            self.judge(index);
        }
        if self.recent.len() > 3 {
            self.retire();
        }
    }

    /// Whether the ticks after a frame's first move on from it, and so can be judged as they come.
    fn moves_onwards(&self) -> bool {
        !self.played.has_diverged && !self.blend.has_moved && !self.patch.lags
    }

    fn link_last(&mut self, next: Option<&mut motion::Frame>) {
        let is_judged = self.moves_onwards();
        let mut recent = self.recent.iter_mut().rev().map(|frame| &mut frame.patched);
        if let Some(last) = recent.next().filter(|_| is_judged) {
            motion::link(self.subject.harness, &mut self.crowds, recent.next().as_deref(), last, next);
        }
    }

    /// Judges the motion in a recent frame, now that those round it are known.
    fn judge(&mut self, index: usize) {
        let frame = &self.recent[index];
        let [previous, next, after_next] = [index.wrapping_sub(1), index + 1, index + 2].map(|at| self.recent.get(at));
        let mut findings = Vec::new();
        if self.subject.tolerance.is_some() {
            let frames = (previous.map(|it| &it.stock), &frame.stock, next.map(|it| &it.stock));
            let drifted = drift::measure(self.subject, frames, frame.patched.first(), &mut self.played.errors);
            self.played.lag_ticks = self.played.lag_ticks.filter(|_| drifted.is_empty());
            findings.extend(drifted.into_iter().map(|finding| (0, finding)));
        }
        if self.moves_onwards() {
            let [previous, next, after_next] = [previous, next, after_next].map(|it| it.map(|it| &it.patched));
            let window = Window { previous, frame: &frame.patched, next, after_next };
            findings.extend(motion::measure(self.subject, &window, &mut self.played.tallies));
        }
        let number = frame.patched.number;
        findings.into_iter().for_each(|(tick, finding)| self.report(number, tick, Some(finding)));
    }

    fn retire(&mut self) {
        let frame = self.recent.pop_front().expect("there is one");
        if let Some(playback) = self.played.playback.as_mut().filter(|kept| kept.patched.ticks.len() < self.kept_ticks)
        {
            for thing in &frame.stock.tick.things {
                playback.names.entry(thing.kind.clone()).or_insert_with(|| self.subject.name_of_kind(&thing.kind));
            }
            playback.stock.ticks.push(frame.stock.tick);
            playback.patched.ticks.extend(frame.patched.ticks.into_iter().map(|scene| scene.tick));
        }
    }

    pub(super) fn finish(&mut self) {
        if !self.played.has_diverged {
            self.judge_lagging();
        }
        self.link_last(None);
        for index in self.recent.len().saturating_sub(2)..self.recent.len() {
            self.judge(index);
        }
        while !self.recent.is_empty() {
            self.retire();
        }
        let mut tallies = std::mem::take(&mut self.played.tallies);
        if self.blend.has_moved {
            (self.played.was_blended, self.played.was_redrawn) = (self.blend.lag > 0, true);
            // Until the first blended frame, only the ruled tasks could have moved.
            tallies.retain(|kind, _| self.subject.tasks.contains_key(&kind.task));
            self.blend.finish(self.subject);
            if let Some((playback, kept)) = self.played.playback.as_mut().zip(self.blend.trails.take()) {
                playback.trails = trails::longest(kept);
                playback
                    .names
                    .extend(playback.trails.iter().map(|it| (it.kind.clone(), self.subject.name_of_kind(&it.kind))));
            }
            for (kind, tally) in std::mem::take(&mut self.blend.tallies) {
                tallies.entry(kind).or_default().absorb(tally);
            }
        }
        for (kind, tally) in &mut tallies {
            tally.set_trial(&self.trial);
            let finding = advice::not_smoothed(self.subject, kind, tally).filter(|_| !self.blend.has_moved);
            finding.into_iter().for_each(|(frame, finding)| self.report(frame, 1, Some(finding)));
        }
        self.played.tallies = tallies;
        let is_paced = self.patch.limiter.iter().any(|&site| self.played.executed.touches(&(site..site + 1)));
        if let Some((fps, finding)) = rate::measure(&self.times, self.patch.plan.fps).filter(|_| is_paced) {
            self.played.paced_fps = Some(fps);
            self.report(0, 1, finding);
        }
        self.played.mismatches.sort_by_key(|mismatch| (mismatch.law.is_none(), mismatch.frame, mismatch.tick));
    }
}

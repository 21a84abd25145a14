//! Plays one trial on both exes, a frame at a time.

use std::collections::{BTreeMap, BTreeSet, HashSet, VecDeque};

use super::detours::Detours;
use super::harness::{CASTS, FRAMES};
use super::motion::{self, Indexed, Tally, Window};
use super::recording::{Class, Kind, Tick};
use super::session::Session;
use super::state::Comparer;
use super::verdict::{Cost, Finding, Mismatch, Playback, sort_of};
use super::{Subject, Trial, compare, drift, laws};
use crate::pe::Image;
use crate::{Error, Result, Va};

/// A run that has no `frames` is given up after this many.
const MOST_FRAMES: u32 = 5_000;
/// The most patched ticks of a run that are kept for a report.
const MOST_KEPT_TICKS: usize = 2_400;

/// What one trial came to.
#[derive(Default)]
pub struct Played {
    pub frames: u32,
    pub mismatches: Vec<Mismatch>,
    pub could_not_verify: Option<String>,
    pub lags: bool,
    pub tallies: BTreeMap<Kind, Tally>,
    pub generator_calls: Vec<[u64; 2]>,
    pub errors: BTreeMap<Class, f64>,
    pub costs: Vec<Cost>,
    pub playback: Option<Playback>,
}

/// The two exes.
pub struct Pair<'a> {
    pub stock: &'a Image,
    pub patched: &'a Image,
    pub detours: Detours<'a>,
}

/// Counts a run's frames and casts.
pub struct Course {
    frames: u32,
    casts: u32,
    frame: u32,
    cast: u32,
}

impl Course {
    pub fn of(session: &Session<'_>) -> Course {
        Course { frames: session.number(FRAMES), casts: session.number(CASTS), frame: 0, cast: 0 }
    }

    /// The next frame, and the cast to start before it, given whether the last cast has finished.
    pub fn next(&mut self, finished: bool) -> Result<Option<(u32, Option<u32>)>> {
        if self.casts == 0 {
            return Err(Error::refused("`casts` is 0, so nothing is played"));
        }
        let starts = finished || self.frame == 0;
        if starts && self.cast == self.casts || self.frame == self.frames && self.frames > 0 {
            return Ok(None);
        }
        if self.frames == 0 && self.frame == MOST_FRAMES {
            return Err(Error::refused(format!(
                "it has not ended after {MOST_FRAMES} frames, and may be waiting for something"
            )));
        }
        let next = (self.frame, starts.then_some(self.cast));
        (self.frame, self.cast) = (self.frame + 1, self.cast + u32::from(starts));
        Ok(Some(next))
    }
}

/// A frame as both exes played it.
struct Frame {
    number: u32,
    stock: Indexed,
    patched: Vec<Indexed>,
}

struct Lockstep<'a> {
    subject: &'a Subject<'a>,
    trial: String,
    stock: Session<'a>,
    patched: Session<'a>,
    comparer: Comparer<'a>,
    /// The last few frames, which motion is judged from.
    recent: VecDeque<Frame>,
    reported: HashSet<(Option<Va>, String)>,
    /// Whether the two have parted, so that later frames would only repeat it.
    has_diverged: bool,
    is_unpatched: bool,
    played: Played,
}

/// Plays a trial. With `keep`, it is kept for a report.
pub fn play(subject: &Subject<'_>, trial: &Trial, pair: &Pair<'_>, keep: bool) -> Result<Played> {
    let mut stock = Session::new(subject, trial, pair.stock, None)?;
    let mut patched = Session::new(subject, trial, pair.patched, Some(&pair.detours))?;
    (stock.paints, patched.paints) = (keep, keep);
    let playback = keep.then(|| Playback {
        trial: trial.to_string(),
        stock: stock.blank_recording(),
        patched: patched.blank_recording(),
        names: BTreeMap::new(),
    });
    let generator_calls = vec![[0, 0]; subject.harness.generators.len()];
    let mut run = Lockstep {
        subject,
        trial: trial.to_string(),
        stock,
        patched,
        comparer: Comparer { subject, images: [pair.stock, pair.patched], unsettled: BTreeSet::new() },
        recent: VecDeque::new(),
        reported: HashSet::new(),
        has_diverged: false,
        is_unpatched: !pair.patched.is_patched() && pair.detours.new_code.is_empty(),
        played: Played { playback, generator_calls, ..Played::default() },
    };
    if let Err(error) = run.play() {
        run.played.could_not_verify =
            Some(format!("in frame {} ({trial}), {}", run.played.frames, run.stock.explain(&error)));
    }
    run.finish();
    Ok(run.played)
}

impl Lockstep<'_> {
    /// An error is the stock exe's.
    fn play(&mut self) -> Result<()> {
        let mut course = Course::of(&self.stock);
        let mut finished = false;
        while let Some((frame, cast)) = course.next(finished)?.filter(|_| !self.has_diverged) {
            cast.map_or(Ok(()), |cast| self.stock.start(cast))?;
            let stock = self.stock.tick(frame, 0)?;
            finished = stock.finished;
            let started = cast.map_or(Ok(()), |cast| self.patched.start(cast));
            let patched = match started {
                Ok(()) => self.play_patched(frame, &stock)?,
                Err(error) => self.crashed(frame, 0, &error, Vec::new()),
            };
            self.played.frames += 1;
            self.add(Frame {
                number: frame,
                stock: Indexed::new(stock),
                patched: patched.into_iter().map(Indexed::new).collect(),
            });
        }
        Ok(())
    }

    fn crashed(&mut self, frame: u32, tick: u32, error: &Error, ticks: Vec<Tick>) -> Vec<Tick> {
        self.diverge(frame, tick, Some(Finding::new("the patched exe crashes", "the run", "goes on", &error.message)));
        ticks
    }

    fn play_patched(&mut self, frame: u32, stock: &Tick) -> Result<Vec<Tick>> {
        let (subject, ratio) = (self.subject, self.subject.harness.profile.ratio);
        let mut ticks: Vec<Tick> = Vec::new();
        let mut cost = Cost::default();
        for number in 0..ratio {
            let mut tick = match self.patched.tick(frame, number) {
                Ok(tick) => tick,
                Err(error) => return Ok(self.crashed(frame, number, &error, ticks)),
            };
            self.diverge(frame, number, compare::registers(stock, &tick));
            if let Some(real) = ticks.first() {
                let (replayed, finding) = compare::replay(real, &tick);
                let lost = compare::redraws(subject, real, &mut tick).or(finding);
                self.report(frame, number, lost);
                cost.replayed_packets = replayed;
            }
            if subject.tolerance.is_none() {
                self.compare_exactly(frame, number, stock, &tick)?;
            }
            let is_due = stock.finished && number == ratio - 1;
            if tick.finished != is_due && (tick.finished || subject.tolerance.is_none()) {
                let problem = if tick.finished { "the effect ends early" } else { "the effect does not end" };
                self.diverge(frame, number, Some(Finding::new(problem, "ended", is_due, tick.finished)));
            }
            cost.instructions = cost.instructions.max(tick.hook_instructions);
            ticks.push(tick);
        }
        if subject.tolerance.is_some() {
            self.compare_loosely(frame, stock, &ticks);
        }
        self.played.costs.push(cost);
        Ok(ticks)
    }

    fn compare_exactly(&mut self, frame: u32, number: u32, stock: &Tick, patched: &Tick) -> Result<()> {
        let (subject, had_diverged) = (self.subject, self.has_diverged && number > 0);
        if number == 0 {
            let picture = compare::picture(subject, stock, patched);
            self.played.lags |= picture.is_some();
            let (events, random) = (compare::events(stock, patched), compare::generators(subject, stock, patched));
            self.diverge(
                frame,
                0,
                [events, random, compare::tasks(subject, stock, patched), picture].into_iter().flatten(),
            );
        } else {
            let unpatched = self.is_unpatched.then(|| {
                let problem = "the exe is not patched, so it runs a whole frame on every tick";
                Finding::new(problem, "tasks run", 0, patched.calls.len())
            });
            self.diverge(frame, number, unpatched.into_iter().chain(compare::quiet(subject, patched)));
        }
        // Once the two have parted, a later tick would be blamed for what an earlier one did.
        if !had_diverged {
            let state = self.comparer.compare([&mut self.stock, &mut self.patched], stock, number == 0)?;
            self.diverge(frame, number, state);
        }
        Ok(())
    }

    /// A rescaled effect has the frame's events on any of its ticks, and may end a frame late.
    fn compare_loosely(&mut self, frame: u32, stock: &Tick, ticks: &[Tick]) {
        let mut ticks = ticks.to_vec();
        if stock.finished && !ticks.last().is_some_and(|tick| tick.finished) {
            let ratio = ticks.len() as u32;
            match (0..ratio).map(|number| self.patched.tick(frame + 1, number)).collect::<Result<Vec<_>>>() {
                Ok(late) if late.last().is_some_and(|tick| tick.finished) => ticks.extend(late),
                Ok(_) => self.diverge(
                    frame + 1,
                    ratio - 1,
                    Some(Finding::new("the effect does not end", "ended", true, false)),
                ),
                Err(error) => drop(self.crashed(frame + 1, 0, &error, Vec::new())),
            }
        }
        let mut whole = ticks.remove(0);
        for tick in ticks {
            let calls = whole.calls.len();
            whole.events.extend(
                tick.events.into_iter().map(|event| super::Event { call: event.call.map(|at| at + calls), ..event }),
            );
            whole.calls.extend(tick.calls);
            for (sum, generated) in whole.generators.iter_mut().zip(tick.generators) {
                (sum.calls, sum.state) = (sum.calls + generated.calls, generated.state);
            }
        }
        self.diverge(
            frame,
            0,
            compare::events(stock, &whole).into_iter().chain(compare::generators(self.subject, stock, &whole)),
        );
    }

    fn add(&mut self, frame: Frame) {
        for (index, calls) in self.played.generator_calls.iter_mut().enumerate() {
            let called = |tick: &Indexed| u64::from(tick.tick.generators[index].calls);
            *calls = [calls[0] + called(&frame.stock), calls[1] + frame.patched.iter().map(called).sum::<u64>()];
        }
        if let Some(last) = self.recent.back() {
            let (number, refuted) = (last.number, laws::check(self.subject, &last.stock.tick, &frame.stock.tick));
            self.report(number, 0, refuted);
        }
        self.recent.push_back(frame);
        if let Some(index) = self.recent.len().checked_sub(3) {
            self.judge(index);
        }
        if self.recent.len() > 3 {
            self.retire();
        }
    }

    /// Judges the motion in a recent frame, now that those round it are known.
    fn judge(&mut self, index: usize) {
        let frame = &self.recent[index];
        let (number, before) = (frame.number, index.checked_sub(1));
        let first_tick = |index: usize| self.recent.get(index).and_then(|frame| frame.patched.first());
        let mut findings = Vec::new();
        if let Some(next) = first_tick(index + 1).filter(|_| !self.has_diverged) {
            let (previous, after_next) = (before.and_then(first_tick), first_tick(index + 2));
            let window = Window { frame: number, previous, ticks: &frame.patched, next, after_next };
            findings = motion::measure(self.subject, &window, &mut self.played.tallies);
        }
        if let (Some(tolerance), Some(patched)) = (self.subject.tolerance, frame.patched.first()) {
            let stock = |index: usize| self.recent.get(index).map(|frame| &frame.stock);
            let frames = (before.and_then(stock), &frame.stock, stock(index + 1));
            let drifted = drift::measure(self.subject, tolerance, frames, patched, &mut self.played.errors);
            self.played.lags |= !drifted.is_empty();
            // Its own frames are no yardstick for the ticks between them: the tolerance is.
            findings = drifted.into_iter().map(|finding| (0, finding)).collect();
        }
        findings.into_iter().for_each(|(tick, finding)| self.report(number, tick, Some(finding)));
    }

    fn retire(&mut self) {
        let frame = self.recent.pop_front().expect("there is one");
        if let Some(playback) = self.played.playback.as_mut().filter(|kept| kept.patched.ticks.len() < MOST_KEPT_TICKS)
        {
            for thing in &frame.stock.tick.things {
                playback.names.entry(thing.kind.clone()).or_insert_with(|| self.subject.name_of_kind(&thing.kind));
            }
            playback.stock.ticks.push(frame.stock.tick);
            playback.patched.ticks.extend(frame.patched.into_iter().map(|indexed| indexed.tick));
        }
    }

    fn finish(&mut self) {
        for index in self.recent.len().saturating_sub(2)..self.recent.len() {
            self.judge(index);
        }
        while !self.recent.is_empty() {
            self.retire();
        }
        for (kind, tally) in std::mem::take(&mut self.played.tallies) {
            if let Some((frame, finding)) = super::advice::not_smoothed(self.subject, &kind, &tally) {
                self.report(frame, 1, Some(finding));
            }
            self.played.tallies.insert(kind, tally);
        }
        self.played.mismatches.sort_by_key(|mismatch| (mismatch.law.is_none(), mismatch.frame, mismatch.tick));
    }

    fn diverge(&mut self, frame: u32, tick: u32, findings: impl IntoIterator<Item = Finding>) {
        let mut findings = findings.into_iter().peekable();
        self.has_diverged |= findings.peek().is_some();
        self.report(frame, tick, findings);
    }

    /// Keeps the first finding of each sort for each task.
    fn report(&mut self, frame: u32, tick: u32, findings: impl IntoIterator<Item = Finding>) {
        for Finding { problem, field, stock, patched, task, law } in findings {
            if self.reported.insert(sort_of(task, &problem)) {
                self.played.mismatches.push(Mismatch {
                    trial: self.trial.clone(),
                    frame,
                    tick,
                    task: task.map(|task| self.subject.name_of(task)),
                    function: task,
                    field,
                    problem,
                    stock,
                    patched,
                    law: law.map(|origin| origin.place()),
                });
            }
        }
    }
}

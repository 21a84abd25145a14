//! Plays one trial on both exes, a frame at a time.

mod following;

use std::collections::{BTreeMap, BTreeSet, HashSet, VecDeque};

use self::following::Frame;
use super::blend::Blend;
use super::coverage::Executed;
use super::harness::{CASTS, FRAMES};
use super::lagging::Lagging;
use super::motion::{Crowds, Tally};
use super::patch::Patch;
use super::recording::{Class, Kind, Tick};
use super::session::Session;
use super::state::Comparer;
use super::verdict::{Cost, Finding, Mismatch, Playback, sort_of};
use super::{Subject, Trial, compare};
use crate::{Error, Result, Va};

/// A run that has no `frames` is given up after this many.
const MAX_FRAMES: u32 = 5_000;
/// The most patched ticks of a run that are kept for a report.
const MAX_KEPT_TICKS: usize = 2_400;

/// What one trial came to.
#[derive(Default)]
pub struct Played {
    pub frames: u32,
    pub mismatches: Vec<Mismatch>,
    pub could_not_verify: Option<String>,
    /// Whether the two have parted, so that later frames would only repeat it.
    pub has_diverged: bool,
    /// The most ticks by which a frame was shown late, unless one was never shown.
    pub lag_ticks: Option<u32>,
    pub was_redrawn: bool,
    pub was_blended: bool,
    /// The tasks that the stock exe ran.
    pub tasks_run: BTreeSet<Va>,
    /// Those that drew a packet that reaches the screen, with 0 for outside any.
    pub tasks_drawn: BTreeSet<Va>,
    /// The code that the patched exe ran.
    pub executed: Executed,
    pub paced_fps: Option<f64>,
    pub tallies: BTreeMap<Kind, Tally>,
    pub generator_calls: Vec<[u64; 2]>,
    pub errors: BTreeMap<Class, f64>,
    pub costs: Vec<Cost>,
    pub playback: Option<Playback>,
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
        if self.frames == 0 && self.frame == MAX_FRAMES {
            return Err(Error::refused(format!(
                "it has not ended after {MAX_FRAMES} frames, and may be waiting for something"
            )));
        }
        let next = (self.frame, starts.then_some(self.cast));
        (self.frame, self.cast) = (self.frame + 1, self.cast + u32::from(starts));
        Ok(Some(next))
    }
}

struct Lockstep<'a> {
    subject: &'a Subject<'a>,
    patch: &'a Patch<'a>,
    trial: String,
    stock: Session<'a>,
    patched: Session<'a>,
    comparer: Comparer<'a>,
    /// The last few frames, which motion is judged from.
    recent: VecDeque<Frame>,
    crowds: Crowds,
    blend: Blend,
    lagging: Lagging,
    /// When each of the patched exe's ticks ended.
    times: Vec<u64>,
    /// How many of those to keep for a report.
    kept_ticks: usize,
    reported: HashSet<(Option<Va>, String)>,
    played: Played,
}

/// Plays a trial. With `keep`, it is kept for a report, at least until a little after that frame.
pub fn play(subject: &Subject<'_>, trial: &Trial, patch: &Patch<'_>, keep: Option<u32>) -> Result<Played> {
    let mut stock = Session::new(subject, trial, patch.stock, None)?;
    let mut patched = Session::new(subject, trial, patch.patched, Some(patch))?;
    let mut watched = subject.harness.functions.keys().chain(subject.tasks.keys());
    if let Some(error) = watched.find_map(|&entry| patch.body(entry).err()) {
        return Ok(Played { could_not_verify: Some(error.message), ..Played::default() });
    }
    (stock.paints, patched.paints) = (keep.is_some(), keep.is_some());
    let playback = keep.map(|_| Playback {
        trial: trial.to_string(),
        stock: stock.blank_recording(),
        patched: patched.blank_recording(),
        names: BTreeMap::new(),
        trails: Vec::new(),
    });
    let generator_calls = vec![[0, 0]; subject.harness.generators.len()];
    let (images, ratio) = ([patch.stock, patch.patched], subject.harness.profile.ratio as usize);
    let mut run = Lockstep {
        subject,
        patch,
        trial: trial.to_string(),
        stock,
        patched,
        comparer: Comparer {
            subject,
            images,
            whole_tick: (!patch.blends).then_some(if patch.lags { ratio as u32 - 1 } else { 0 }),
            unsettled: BTreeSet::new(),
            comparisons: 0,
            copies: BTreeMap::new(),
        },
        recent: VecDeque::new(),
        crowds: Crowds::new(),
        blend: Blend::new(keep.is_some()),
        lagging: Lagging::default(),
        times: Vec::new(),
        kept_ticks: MAX_KEPT_TICKS.max((keep.unwrap_or(0) as usize + 4) * ratio),
        reported: HashSet::new(),
        played: Played { playback, generator_calls, lag_ticks: Some(0), ..Played::default() },
    };
    if let Err(error) = run.play() {
        let (frame, why) = (run.played.frames, run.stock.explain(&error));
        run.played.could_not_verify =
            Some(format!("the stock exe could not be run: in frame {frame} ({trial}), {why}"));
    }
    run.finish();
    Ok(run.played)
}

impl Lockstep<'_> {
    /// An error is the stock exe's.
    fn play(&mut self) -> Result<()> {
        let mut course = Course::of(&self.stock);
        let mut finished = false;
        while let Some((frame, cast)) = course.next(finished)?.filter(|_| !self.played.has_diverged) {
            cast.map_or(Ok(()), |cast| self.stock.start(cast))?;
            let stock = self.stock.tick(frame, 0)?;
            finished = stock.finished;
            let started = cast.map_or(Ok(()), |cast| self.patched.start(cast));
            let patched = match started {
                Ok(()) => self.play_patched(frame, &stock)?,
                Err(error) => self.crashed(frame, 0, &error, Vec::new()),
            };
            self.played.frames += 1;
            self.add(frame, stock, patched);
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
        let (mut cost, mut may_be_blended) = (Cost::default(), self.moves_packets());
        for number in 0..ratio {
            let mut tick = match self.patched.tick(frame, number) {
                Ok(tick) => tick,
                Err(error) => return Ok(self.crashed(frame, number, &error, ticks)),
            };
            self.diverge(frame, number, compare::registers(stock, &tick));
            if let Some(real) = ticks.first().filter(|_| !self.patch.lags) {
                let is_redrawn = tick.calls.iter().any(|call| subject.tasks.contains_key(&call.function));
                may_be_blended &= !is_redrawn;
                let (replayed, finding) = compare::replay(subject, real, &tick);
                let lost = compare::redraws(subject, real, &mut tick).or(finding.filter(|_| !may_be_blended));
                self.report(frame, number, lost);
                cost.replayed_packets = replayed;
                self.played.was_redrawn |= is_redrawn;
            }
            if subject.tolerance.is_none() {
                self.compare_exactly(frame, number, stock, &tick)?;
            } else if !subject.steps_between_frames() {
                let changed = self.comparer.compare_with_itself(&mut self.patched, stock, number == 0)?;
                let noises = if number == 0 { Vec::new() } else { compare::quiet(subject, &tick) };
                self.diverge(frame, number, noises.into_iter().chain(changed));
            }
            let is_due = stock.finished && number == ratio - 1;
            if tick.finished != is_due && (tick.finished || subject.tolerance.is_none()) {
                let problem = if tick.finished { "the effect ends early" } else { "the effect does not end" };
                self.diverge(frame, number, Some(Finding::new(problem, "ended", is_due, tick.finished)));
            }
            cost.instructions = cost.instructions.max(tick.hook_instructions);
            ticks.push(tick);
        }
        if self.patch.lags {
            self.compare_lagging(frame, stock, &ticks);
        } else if self.moves_packets() {
            self.compare_pictures(frame, stock, &ticks, may_be_blended)?;
        }
        if subject.tolerance.is_some() {
            self.compare_loosely(frame, stock, &ticks);
        } else if self.played.has_diverged {
            let shown = ticks.iter().position(|tick| compare::picture(subject, stock, tick).is_none());
            self.played.lag_ticks = shown.map(|tick| tick as u32);
        }
        self.played.costs.push(cost);
        Ok(ticks)
    }

    /// A frame that is blended from behind must be reached on its last tick.
    fn compare_lagging(&mut self, frame: u32, stock: &Tick, ticks: &[Tick]) {
        let (subject, last) = (self.subject, ticks.len() - 1);
        let problem = "a blended frame's last tick is not the frame".to_owned();
        self.diverge(
            frame,
            last as u32,
            compare::picture(subject, stock, &ticks[last]).map(|it| Finding { problem, ..it }),
        );
        let lag = ticks.iter().position(|tick| compare::picture(subject, stock, tick).is_none()).unwrap_or(0);
        self.played.lag_ticks = self.played.lag_ticks.map(|most| most.max(lag as u32));
        self.played.was_blended |= lag > 0;
        if let Some((tick, finding)) = self.lagging.add(subject, frame, ticks) {
            self.report(frame, tick, Some(finding));
        }
        if self.lagging.is_full() && !self.played.has_diverged {
            self.judge_lagging();
        }
    }

    fn judge_lagging(&mut self) {
        for (frame, tick, finding) in self.lagging.judge(self.subject, &mut self.played.tallies) {
            self.report(frame, tick, Some(finding));
        }
    }

    /// Whether a frame's ticks may show moved copies of its packets.
    fn moves_packets(&self) -> bool {
        (self.patch.blends || self.subject.looks_ahead) && self.subject.tolerance.is_none()
    }

    /// With a blender, only the ticks after the first tell whether that one had to show the frame.
    fn compare_pictures(&mut self, frame: u32, stock: &Tick, ticks: &[Tick], may_be_blended: bool) -> Result<()> {
        if !may_be_blended {
            self.diverge(frame, 0, compare::picture(self.subject, stock, &ticks[0]));
        } else if !self.played.has_diverged {
            for (frame, tick, finding) in self.blend.add(self.subject, frame, (stock, &self.stock.read(stock)?), ticks)
            {
                self.report(frame, tick, Some(finding));
            }
            self.played.lag_ticks = self.played.lag_ticks.map(|lag| lag.max(self.blend.lag));
            self.patched.measures = !self.blend.has_moved;
        }
        Ok(())
    }

    fn compare_exactly(&mut self, frame: u32, number: u32, stock: &Tick, patched: &Tick) -> Result<()> {
        let (subject, had_diverged) = (self.subject, self.played.has_diverged && number > 0);
        if number == 0 {
            let picture = if self.moves_packets() { compare::poses } else { compare::picture }(subject, stock, patched);
            let picture = picture.filter(|_| !self.patch.lags);
            let (events, random) = (compare::events(stock, patched), compare::generators(subject, stock, patched));
            self.diverge(
                frame,
                0,
                [events, random, compare::tasks(subject, stock, patched), picture].into_iter().flatten(),
            );
        } else {
            let unpatched = self.patch.is_absent().then(|| {
                let problem = "the exe is not patched, so it runs a whole frame on every tick";
                Finding::new(problem, "tasks run", 0, patched.calls.len())
            });
            self.diverge(frame, number, unpatched.into_iter().chain(compare::quiet(subject, patched)));
        }
        // Once the two have parted, a later tick would be blamed for what an earlier one did.
        if !had_diverged {
            let state = self.comparer.compare([&mut self.stock, &mut self.patched], stock, number)?;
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

    fn diverge(&mut self, frame: u32, tick: u32, findings: impl IntoIterator<Item = Finding>) {
        let mut findings = findings.into_iter().peekable();
        self.played.has_diverged |= findings.peek().is_some();
        self.report(frame, tick, findings);
    }

    /// Keeps the first finding of each sort for each task.
    fn report(&mut self, frame: u32, tick: u32, findings: impl IntoIterator<Item = Finding>) {
        let news = findings.into_iter().filter(|finding| self.reported.insert(sort_of(finding.task, &finding.problem)));
        self.played.mismatches.extend(news.map(|finding| finding.at(self.subject, &self.trial, frame, tick)));
    }
}

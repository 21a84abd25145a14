//! What verifying found, as data and as text.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use anstyle::AnsiColor;
use serde::Serialize;

use super::recording::{Class, Recording};
use crate::Va;
use crate::error::Place;
use crate::rules::Origin;

/// The most mismatches of one effect that the text lists.
const MOST_LISTED: usize = 8;

/// The answer for a whole patch.
#[derive(Clone, Debug, Serialize)]
pub struct Verdict {
    /// Whether something was verified, nothing mismatched, and nothing could not be run.
    pub passed: bool,
    /// The worst of the effects' statuses.
    pub status: Status,
    /// Why there are no effects, if there are none.
    pub could_not_verify: Option<String>,
    /// The patched rate.
    pub fps: u32,
    /// Ticks to a frame.
    pub ticks_per_frame: u32,
    /// Each effect or scenario.
    pub effects: Vec<Outcome>,
}

/// How a verification ended, from best to worst.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// Both ran to the end and agreed.
    #[default]
    Passed,
    /// The stock exe could not be run to the end.
    CouldNotVerify,
    /// The patched exe, or a rule, disagrees with the stock exe.
    Failed,
}

/// The answer for one effect or scenario, over all its trials.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Outcome {
    /// Its rule's or scenario's name.
    pub name: String,
    /// The effect's id.
    pub id: Option<u32>,
    /// How it ended.
    pub status: Status,
    /// How many runs were made.
    pub trials: usize,
    /// How many frames were compared.
    pub frames: u32,
    /// The length of `details`.
    pub mismatches: usize,
    /// The share of smooth ticks for its worst kind of thing; 1 if nothing moves.
    pub smooth_share: f64,
    /// Whether every frame's first tick showed that frame.
    pub no_lag: bool,
    /// Why the stock exe could not be run.
    pub could_not_verify: Option<String>,
    /// The first mismatch of each sort in each task.
    pub details: Vec<Mismatch>,
    /// What is not wrong, but could be better.
    pub warnings: Vec<String>,
    /// Each task or table that moves.
    pub kinds: Vec<Smoothness>,
    /// For each generator, how often the stock and the patched exe called it.
    pub generator_calls: BTreeMap<String, [u64; 2]>,
    /// For a rule with a `tolerance`, the largest error in each part of a pose.
    pub errors: Option<BTreeMap<Class, f64>>,
    /// The tick on which the hooks ran the most instructions.
    pub busiest_tick: Cost,
    /// The cost of each frame's busiest tick.
    #[serde(skip)]
    pub costs: Vec<Cost>,
    /// The first trial, or the first that failed, if the options ask for it.
    #[serde(skip)]
    pub playback: Option<Playback>,
}

/// One trial in full.
#[derive(Clone, Debug)]
pub struct Playback {
    /// Its variables.
    pub trial: String,
    /// The stock run.
    pub stock: Recording,
    /// The patched run. A thing has the same identity on every tick of its frame.
    pub patched: Recording,
    /// What each kind of thing is called.
    pub names: BTreeMap<super::Kind, String>,
}

/// What the hooks cost on one tick.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Cost {
    /// The instructions run in the patch's own code.
    pub instructions: u64,
    /// The packets of that frame that were replayed.
    pub replayed_packets: usize,
}

/// How smoothly one task or table moves.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Smoothness {
    /// Its name.
    pub name: String,
    /// The task.
    pub task: Va,
    /// The ticks between two frames on which one of its things was on the move.
    pub ticks: u64,
    /// Those on which the thing had covered its share of the way.
    pub smooth: u64,
    /// Steps far larger than both their neighbours, which are not counted.
    pub jumps: u64,
    /// The jumps that were blended all the same.
    pub blended_jumps: u64,
}

impl Smoothness {
    /// `smooth` over `ticks`.
    pub fn share(&self) -> f64 {
        if self.ticks == 0 { 1.0 } else { self.smooth as f64 / self.ticks as f64 }
    }
}

/// One disagreement.
#[derive(Clone, Debug, Serialize)]
pub struct Mismatch {
    /// The trial's variables.
    pub trial: String,
    /// The frame, from 0.
    pub frame: u32,
    /// The tick of that frame, from 0.
    pub tick: u32,
    /// The task's name.
    pub task: Option<String>,
    /// The task.
    pub function: Option<Va>,
    /// What differs.
    pub field: String,
    /// What is wrong.
    pub problem: String,
    /// The stock exe's value.
    pub stock: String,
    /// The patched exe's value, or a law's.
    pub patched: String,
    /// Where the law that is wrong was written.
    #[serde(serialize_with = "serialize_place")]
    pub law: Option<Place>,
}

/// A place without its file's folder, so that a verdict can be pasted into a bug report.
fn shareable(place: &Place) -> String {
    let name = place.file.rsplit(['/', '\\']).next().unwrap_or_default();
    Place { file: name.to_owned(), ..*place }.to_string()
}

fn serialize_place<S: serde::Serializer>(place: &Option<Place>, serializer: S) -> Result<S::Ok, S::Error> {
    place.as_ref().map(shareable).serialize(serializer)
}

/// A mismatch that has yet to be given its trial and time.
pub(super) struct Finding {
    pub problem: String,
    pub field: String,
    pub stock: String,
    pub patched: String,
    pub task: Option<Va>,
    pub law: Option<Origin>,
}

impl Finding {
    pub fn new(problem: impl Into<String>, field: impl Display, stock: impl Display, patched: impl Display) -> Finding {
        let (field, stock, patched) = (field.to_string(), stock.to_string(), patched.to_string());
        Finding { problem: problem.into(), field, stock, patched, task: None, law: None }
    }

    /// Names the task, unless it is 0.
    pub fn in_task(self, task: Va) -> Finding {
        Finding { task: Some(task).filter(|task| task.0 != 0), ..self }
    }
}

/// The task and the kind of problem, without its particulars.
pub(super) fn sort_of(task: Option<Va>, problem: &str) -> (Option<Va>, String) {
    (task, problem.split(':').next().unwrap_or_default().to_owned())
}

impl Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "frame {}, tick {}", self.frame, self.tick)?;
        if let Some(task) = &self.task {
            write!(f, ", task {task}")?;
        }
        if !self.trial.is_empty() {
            write!(f, " ({})", self.trial)?;
        }
        write!(f, ": {}\n  {}: stock {}, ", self.problem, self.field, self.stock)?;
        match &self.law {
            Some(place) => write!(f, "by the law {} ({})", self.patched, shareable(place)),
            None => write!(f, "patched {}", self.patched),
        }
    }
}

impl Verdict {
    /// The verdict in a line.
    pub fn summary(&self) -> String {
        let names = |status| {
            let effects = self.effects.iter().filter(|effect| effect.status == status);
            effects.map(|effect| printable(&effect.name)).collect::<Vec<_>>().join(", ")
        };
        match (self.status, &self.could_not_verify) {
            (_, Some(reason)) => format!("could not verify: {reason}"),
            (Status::Failed, _) => format!("verification failed: {}", names(Status::Failed)),
            (Status::CouldNotVerify, _) => format!("could not verify: {}", names(Status::CouldNotVerify)),
            (Status::Passed, _) => {
                let frames: u32 = self.effects.iter().map(|effect| effect.frames).sum();
                format!("verified at {} fps: {frames} frames with 0 mismatches", self.fps)
            }
        }
    }
}

/// Each effect and its findings, with colours for a terminal. [`Verdict::summary`] is left to the caller.
impl Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = self.effects.iter().map(|effect| effect.name.chars().count()).max().unwrap_or(0);
        self.effects.iter().try_for_each(|effect| write!(f, "{effect:width$}"))
    }
}

impl Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Status::Passed => "passed",
            Status::CouldNotVerify => "could not verify",
            Status::Failed => "FAILED",
        })
    }
}

impl Outcome {
    /// Why it did not pass, in a line: its first mismatch, or what stopped the run. Empty if it passed.
    pub fn why(&self) -> String {
        let mismatch = self.details.first().map(|mismatch| mismatch.to_string().replace("\n  ", "; "));
        printable(&mismatch.or(self.could_not_verify.clone()).unwrap_or_default())
    }

    /// The smooth share to two places, rounded down so that 1.00 means all.
    pub fn share_text(&self) -> String {
        format!("{:.2}", (self.smooth_share * 100.0).floor() / 100.0)
    }
}

impl Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let colour = match self.status {
            Status::Passed => AnsiColor::Green,
            Status::CouldNotVerify => AnsiColor::Yellow,
            Status::Failed => AnsiColor::Red,
        };
        let style = colour.on_default().bold();
        f.pad(&printable(&self.name))?;
        write!(f, "  {style}{}{style:#}", self.status)?;
        if self.status != Status::CouldNotVerify {
            let plural = if self.mismatches == 1 { "" } else { "es" };
            write!(f, "  {} frames, {} mismatch{plural}", self.frames, self.mismatches)?;
        }
        if self.status == Status::Passed {
            write!(f, ", smooth share {}{}", self.share_text(), if self.no_lag { ", no lag" } else { "" })?;
        }
        writeln!(f)?;
        let errors = self.errors.iter().map(|errors| {
            let errors: Vec<_> = errors.iter().map(|(class, error)| format!("{class} {}", *error as f32)).collect();
            format!("largest errors: {}", errors.join(", "))
        });
        let unlisted = self.details.len().checked_sub(MOST_LISTED).filter(|&count| count > 0);
        let mut notes = errors
            .chain(self.details.iter().take(MOST_LISTED).map(Mismatch::to_string))
            .chain(unlisted.map(|count| format!("and {count} more; --format json lists them all")))
            .chain(self.could_not_verify.iter().map(|reason| format!("the stock exe could not be run: {reason}")))
            .chain(self.warnings.iter().map(|warning| format!("warning: {warning}")));
        notes.try_for_each(|note| note.lines().try_for_each(|line| writeln!(f, "  {}", printable(line))))
    }
}

/// Names come from rules and exes, and must not command the terminal.
fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

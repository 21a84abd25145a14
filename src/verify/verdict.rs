//! What verifying found.

use std::collections::BTreeMap;
use std::fmt::Display;

use serde::Serialize;

use super::Subject;
use super::recording::{Class, Identity, Recording};
use crate::Va;
use crate::error::Place;
use crate::rules::Origin;

/// The answer for a whole patch.
#[derive(Clone, Debug, Serialize)]
pub struct Verdict {
    /// Whether something was verified, nothing mismatched, and nothing could not be run.
    pub passed: bool,
    /// The worst of the effects' statuses.
    pub status: Status,
    /// Why the whole is not verified, where no effect is to blame: there was none to play, or no hook ran.
    pub could_not_verify: Option<String>,
    /// The patched rate.
    pub fps: u32,
    /// Ticks to a frame.
    pub ticks_per_frame: u32,
    /// The ticks a second that the pacer made on the emulator's clock, if one ran.
    pub paced_fps: Option<f64>,
    /// Each effect or scenario.
    pub effects: Vec<Outcome>,
    /// Each of the patch's hooks, and whether it ran.
    pub hooks: Vec<Hook>,
    /// What is amiss with the patch as a whole, such as a hook of the user's that never ran.
    pub warnings: Vec<String>,
}

/// A place in the game's code that one of a rule's changes edits.
#[derive(Clone, Debug, Serialize)]
pub struct Hook {
    /// The rule's name.
    pub rule: String,
    /// What the change is about.
    pub subject: String,
    /// Where the edit starts.
    pub address: Va,
    /// Whether it ran in any trial.
    pub ran: bool,
}

/// How an effect is shown on the ticks between its frames.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Shown {
    /// Its tasks are drawn again from a moved copy.
    Exact,
    /// Its own code runs on every tick, with other constants.
    Rescaled,
    /// Copies of its packets move from the last frame's to this frame's.
    Blended,
    /// Each frame's picture is repeated.
    #[default]
    Replayed,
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
    /// How it is shown.
    pub shown: Shown,
    /// The share of smooth ticks for its worst kind of thing. None if nothing moved, or if a run broke off.
    pub smooth_share: Option<f64>,
    /// The most ticks by which a frame was shown late. None if one was never shown, or none was played.
    pub lag_ticks: Option<u32>,
    /// Whether every frame's first tick showed that frame.
    pub no_lag: bool,
    /// Why it could not be played to the end.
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
    /// Likewise, a few other trials that have findings.
    #[serde(skip)]
    pub more_playbacks: Vec<Playback>,
    /// Where each warning can be seen.
    #[serde(skip)]
    pub moments: BTreeMap<String, Moment>,
    /// The ticks a second that the pacer made, if one ran.
    #[serde(skip)]
    pub paced_fps: Option<f64>,
}

/// Where a finding can be seen.
#[derive(Clone, Debug)]
pub struct Moment {
    /// The trial's variables.
    pub trial: String,
    /// The frame, from 0.
    pub frame: u32,
    /// The tick of that frame, from 0.
    pub tick: u32,
    /// What to plot.
    pub focus: Focus,
}

impl Moment {
    /// A moment that has yet to be given its trial.
    pub(super) fn new(frame: u32, tick: u32, focus: Focus) -> Moment {
        Moment { trial: String::new(), frame, tick, focus }
    }
}

/// The number that a finding is about.
#[derive(Clone, Debug, Default)]
pub enum Focus {
    /// None that has a history.
    #[default]
    Nothing,
    /// A channel of a thing's pose.
    Pose(Identity, usize),
    /// Some other number, from the finding's frame on.
    Values {
        /// What it is.
        name: String,
        /// Its value in each frame.
        stock: Vec<Option<f32>>,
        /// Its value on each tick.
        patched: Vec<Option<f32>>,
    },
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
    /// Where the ticks show moved copies of packets, a few of those from each task.
    pub trails: Vec<Trail>,
}

/// One packet over the frames that draw it: its first corner's x and y as the packet holds them, and its red.
#[derive(Clone, Debug)]
pub struct Trail {
    /// Its task.
    pub kind: super::Kind,
    /// The frame in which it is first drawn.
    pub first_frame: u32,
    /// In each frame.
    pub stock: Vec<[f32; 3]>,
    /// On each tick.
    pub patched: Vec<[f32; 3]>,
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
    /// The share of smooth ticks in the whole, or in the worst of the places in its code that draw.
    pub smooth_share: Option<f64>,
    /// The ticks between two frames on which one of its packets or things was on the move.
    pub ticks: u64,
    /// Those of the frames in which it had covered its share of the way on every tick.
    pub smooth: u64,
    /// Steps far larger than both their neighbours, which are not counted.
    pub jumps: u64,
    /// The jumps that were blended all the same.
    pub blended_jumps: u64,
}

impl Smoothness {
    /// Whether it moved, and less than this share of that was smooth.
    pub fn is_below(&self, share: f64) -> bool {
        self.smooth_share.is_some_and(|own| own < share)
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
    /// What to plot.
    #[serde(skip)]
    pub focus: Focus,
}

impl Mismatch {
    /// Where it can be seen.
    pub fn moment(&self) -> Moment {
        Moment { trial: self.trial.clone(), frame: self.frame, tick: self.tick, focus: self.focus.clone() }
    }
}

/// A place without its file's folder, so that a verdict can be pasted into a bug report.
pub(super) fn shareable(place: &Place) -> String {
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
    pub focus: Focus,
}

impl Finding {
    pub fn new(problem: impl Into<String>, field: impl Display, stock: impl Display, patched: impl Display) -> Finding {
        let (field, stock, patched) = (field.to_string(), stock.to_string(), patched.to_string());
        Finding { problem: problem.into(), field, stock, patched, task: None, law: None, focus: Focus::Nothing }
    }

    pub fn about(self, focus: Focus) -> Finding {
        Finding { focus, ..self }
    }

    pub fn at(self, subject: &Subject<'_>, trial: &str, frame: u32, tick: u32) -> Mismatch {
        let Finding { problem, field, stock, patched, task: function, law, focus } = self;
        let focus = match (focus, stock.parse(), patched.parse()) {
            // With no history, the patched value is shown parting from the stock one on its tick.
            (Focus::Nothing, Ok(ours), Ok(theirs)) if ours != theirs => {
                let patched = (0..=tick.max(1)).map(|at| Some(if at < tick { ours } else { theirs })).collect();
                Focus::Values { name: field.clone(), stock: vec![Some(ours)], patched }
            }
            (focus, ..) => focus,
        };
        let (task, law) = (function.map(|task| subject.name_of(task)), law.map(|origin| origin.place()));
        Mismatch { trial: trial.to_owned(), frame, tick, task, function, field, problem, stock, patched, law, focus }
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

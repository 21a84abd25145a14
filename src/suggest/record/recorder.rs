//! Plays the stock effect, and keeps each call of a task with the memory round it.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::rc::Rc;

use rayon::prelude::*;

use super::history::{History, Moment};
use super::invocation::Invocations;
use super::stage::Stage;
use crate::emulator::Machine;
use crate::verify::lockstep::Course;
use crate::verify::probes::Probes;
use crate::verify::session::Session;
use crate::verify::{Tick, Trial};
use crate::{Error, Result, Va};

/// An effect that needs more than these in one run is given up.
const MAX_INSTRUCTIONS: u64 = 2_000_000_000;
const MAX_BYTES: usize = 512 << 20;
/// A function that a task calls more often than this is part of a loop, and is followed in the lab.
const MAX_OF_ONE: usize = 8;

/// One run of the effect.
pub struct Run<'a> {
    pub history: History<'a>,
    pub calls: Vec<Call>,
    /// Whether any packet was made outside every task.
    pub has_stray_packets: bool,
    pub heap_end: Va,
}

/// One call of a task.
#[derive(Default)]
pub struct Call {
    pub function: Va,
    pub node: Va,
    /// Tells its node from the others of the run.
    pub object: u32,
    pub frame: u32,
    /// The node on entry and on return.
    pub before: Vec<u8>,
    pub after: Vec<u8>,
    pub entered: Moment,
    pub returned: Moment,
    pub frame_ended: Moment,
    /// Whether it drew, even if all of that was off the screen.
    pub drew: bool,
    /// Where the packets that it made itself lie.
    pub packets: Vec<Range<Va>>,
    /// Whether one of them must not be repeated.
    pub acts_once: bool,
    pub runs_tasks: bool,
    pub frozen: bool,
    /// The functions with side effects that it reached.
    pub side_effects: BTreeSet<Va>,
    pub invocations: Invocations,
}

struct Recorder<'a> {
    stage: &'a Stage<'a>,
    history: History<'a>,
    /// This frame's calls.
    calls: Vec<Call>,
    /// The calls that have not returned, each with its workspace.
    open: Vec<(usize, Vec<Range<Va>>)>,
    callees: HashMap<Va, Vec<Va>>,
}

/// Plays each trial. An effect that faults or does not end is refused.
pub fn record<'a>(stage: &'a Stage<'a>, trials: &[Trial]) -> Result<Vec<Run<'a>>> {
    let runs: Vec<_> = trials.par_iter().with_max_len(1).map(|trial| play(stage, trial)).collect();
    runs.into_iter().collect()
}

fn play<'a>(stage: &'a Stage<'a>, trial: &Trial) -> Result<Run<'a>> {
    let mut session = Session::new(&stage.subject, trial, stage.image, None)?;
    let history = History::new(stage.image, stage.transient(&session)?);
    let recorder = Recorder { stage, history, calls: Vec::new(), open: Vec::new(), callees: HashMap::new() };
    let recorder = Rc::new(RefCell::new(recorder));
    let shared = recorder.clone();
    session.probes.observer.get_or_init(|| {
        Box::new(move |probes, machine, function, node| {
            match node {
                Some(node) => task_entered(&shared, probes, machine, function, node)?,
                None => shared.borrow_mut().function_entered(probes, machine, function)?,
            }
            Ok(false)
        })
    });
    for &function in stage.mutes.keys() {
        session.probes.watch_function(&mut session.machine, function);
    }

    let (mut calls, mut has_stray_packets, mut finished) = (Vec::new(), false, false);
    let mut course = Course::of(&session);
    while let Some((frame, cast)) = course.next(finished)? {
        let tick = cast.map_or(Ok(()), |cast| session.start(cast)).and_then(|()| session.tick(frame, 0));
        let tick = tick.map_err(|error| Error::refused(format!("in frame {frame}, {}", error.message)))?;
        finished = tick.finished;
        has_stray_packets |= tick.packets.iter().any(|packet| packet.call.is_none());
        let recorder = &mut *recorder.borrow_mut();
        calls.append(&mut recorder.end_frame(frame, tick, &mut session.machine)?);
        if session.machine.instructions() > MAX_INSTRUCTIONS || recorder.history.size > MAX_BYTES {
            return Err(Error::refused(format!(
                "it has not ended after {frame} frames, which are all that can be kept"
            )));
        }
    }
    let history = std::mem::replace(&mut recorder.borrow_mut().history, History::new(stage.image, Vec::new()));
    Ok(Run { history, calls, has_stray_packets, heap_end: session.machine.heap().end })
}

fn task_entered<'a>(
    shared: &Rc<RefCell<Recorder<'a>>>,
    probes: &Rc<Probes<'a>>,
    machine: &mut Machine<'a>,
    function: Va,
    node: Va,
) -> Result<()> {
    let recorder = &mut *shared.borrow_mut();
    let stage = recorder.stage;
    recorder.callees.entry(function).or_insert_with(|| {
        let callees = stage.callees(function);
        callees.iter().for_each(|&callee| probes.watch_function(machine, callee));
        callees
    });
    recorder.open.push((recorder.calls.len(), stage.workspace(machine)));
    recorder.calls.push(Call { function, entered: recorder.history.now(machine)?, ..Call::default() });
    let (shared, probes) = (shared.clone(), probes.clone());
    machine.on_return(move |machine| {
        let recorder = &mut *shared.borrow_mut();
        if let Some((index, _)) = recorder.open.pop() {
            recorder.calls[index].returned = recorder.history.now(machine)?;
        }
        // A task may hand its node to another function without spawning it.
        let successor = stage.engine.ending.as_ref().and_then(|it| machine.read_u32(node + it.function_at.0).ok());
        if let Some(successor) = successor.map(Va).filter(|&it| crate::x86::decode::is_code(stage.image, it)) {
            probes.watch_task(machine, successor);
        }
        Ok(())
    })
}

impl Recorder<'_> {
    fn function_entered(&mut self, probes: &Probes<'_>, machine: &Machine<'_>, function: Va) -> Result<()> {
        let Some((index, workspace)) = self.open.last() else { return Ok(()) };
        let call = &mut self.calls[*index];
        if self.stage.mutes.contains_key(&function) {
            call.side_effects.insert(function);
        } else if !probes.is_drawing()
            && (self.stage.poses(function) || self.callees[&call.function].contains(&function))
        {
            call.invocations.note(machine, function, workspace, MAX_OF_ONE)?;
        }
        Ok(())
    }

    fn end_frame(&mut self, frame: u32, tick: Tick, machine: &mut Machine<'_>) -> Result<Vec<Call>> {
        if !self.open.is_empty() {
            return Err(Error::refused(format!("in frame {frame}, a task does not return to its caller")));
        }
        let frame_ended = self.history.end_frame(machine)?;
        let mut calls = std::mem::take(&mut self.calls);
        for packet in &tick.packets {
            if let Some(index) = packet.call {
                calls[index].acts_once |= packet.once;
                calls[index].packets.push(packet.address..packet.address + packet.data.len() as u32);
            }
        }
        for index in tick.things.iter().filter_map(|thing| thing.call) {
            calls[index].drew = true;
        }
        for (index, seen) in tick.calls.into_iter().enumerate() {
            seen.parent.into_iter().for_each(|parent| calls[parent].runs_tasks = true);
            let call = &mut calls[index];
            self.history.size += size_of::<Call>() + 2 * seen.before.len() + 0x200 * call.invocations.list.len();
            call.drew |= !call.packets.is_empty();
            (call.node, call.object, call.frozen) = (seen.node, seen.object, seen.frozen);
            (call.before, call.after, call.frame, call.frame_ended) = (seen.before, seen.after, frame, frame_ended);
        }
        Ok(calls)
    }
}

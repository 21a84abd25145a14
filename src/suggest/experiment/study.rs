//! One task's recorded calls, and the labs in which they are made again.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use super::rerun::{Experiment, Finding, Lab};
use super::samples::spread;
use crate::suggest::record::history::History;
use crate::suggest::record::recorder::{Call, Run};
use crate::suggest::record::stage::Stage;
use crate::{Result, Va};

/// How many calls of one node's life are looked at closely.
const LOOKS: usize = 6;

/// A fast lab, and a slow one that notes every load and store.
pub struct Labs<'a> {
    fast: Lab<'a>,
    traced: Lab<'a>,
}

impl<'a> Labs<'a> {
    pub fn new(stage: &'a Stage<'a>, runs: &[Run<'_>]) -> Result<Labs<'a>> {
        let heap_end = runs.iter().map(|run| run.heap_end).max().unwrap_or_default();
        Ok(Labs { fast: Lab::new(stage, heap_end, false)?, traced: Lab::new(stage, heap_end, true)? })
    }
}

/// A call, and the run that it was made in.
#[derive(Clone, Copy)]
pub struct Seen<'a> {
    pub call: &'a Call,
    pub history: &'a History<'a>,
    /// Whether the next call is on the same node, one frame later.
    pub continues: bool,
}

pub struct Study<'l, 'a> {
    pub stage: &'a Stage<'a>,
    pub function: Va,
    /// Node by node, and in order of time within each.
    pub calls: Vec<Seen<'a>>,
    /// Calls that show the task at all ages.
    pub typical: Vec<usize>,
    pub cursor: Option<Va>,
    pub cursor_limit: Option<Va>,
    /// The calls that have been traced.
    pub traces: BTreeMap<usize, Rc<Finding>>,
    unchanged: BTreeMap<usize, Rc<Finding>>,
    labs: &'l mut Labs<'a>,
}

/// The calls of `function` that the game had not frozen, node by node.
pub fn calls_of<'a>(function: Va, runs: &'a [Run<'a>]) -> Vec<Seen<'a>> {
    let mut all = Vec::new();
    for run in runs {
        let mut calls: Vec<&Call> = run.calls.iter().filter(|call| call.function == function && !call.frozen).collect();
        calls.sort_by_key(|call| call.object);
        for (index, &call) in calls.iter().enumerate() {
            let continues =
                calls.get(index + 1).is_some_and(|next| (next.object, next.frame) == (call.object, call.frame + 1));
            all.push(Seen { call, history: &run.history, continues });
        }
    }
    all
}

impl<'l, 'a> Study<'l, 'a> {
    pub fn new(stage: &'a Stage<'a>, function: Va, calls: Vec<Seen<'a>>, labs: &'l mut Labs<'a>) -> Study<'l, 'a> {
        let (traces, unchanged) = (BTreeMap::new(), BTreeMap::new());
        let mut study = Study {
            stage,
            function,
            calls,
            typical: Vec::new(),
            cursor: None,
            cursor_limit: None,
            traces,
            unchanged,
            labs,
        };
        study.typical = spread(&study.longest_life(), LOOKS);
        study
    }

    /// The calls that made packets, of the node that has the most.
    pub fn longest_life(&self) -> Vec<usize> {
        let indices: Vec<usize> = (0..self.calls.len()).collect();
        let lives = indices.split_inclusive(|&index| !self.calls[index].continues);
        let shown = lives.map(|life| life.iter().copied().filter(|&index| self.shows(index)).collect());
        shown.rev().max_by_key(Vec::len).unwrap_or_default()
    }

    /// The calls on the same node as this one.
    pub fn life_of(&self, index: usize) -> Range<usize> {
        let start = self.calls[..index].iter().rposition(|seen| !seen.continues).map_or(0, |last| last + 1);
        start..index + self.calls[index..].iter().take_while(|seen| seen.continues).count() + 1
    }

    /// Whether this call made packets.
    pub fn shows(&self, index: usize) -> bool {
        !self.calls[index].call.packets.is_empty()
    }

    /// This call again as a redraw would make it: muted, and into another packet buffer.
    pub fn experiment(&self, index: usize) -> Experiment<'a> {
        let Seen { call, history, .. } = self.calls[index];
        Experiment {
            history,
            moment: call.entered,
            function: self.function,
            node: call.node,
            pokes: Vec::new(),
            nudge: None,
            cursor: self.cursor,
            cursor_limit: self.cursor_limit,
            draw_only: false,
            muted: true,
        }
    }

    pub fn run(&mut self, experiment: &Experiment<'a>) -> Result<Finding> {
        self.labs.fast.run(experiment)
    }

    pub fn run_traced(&mut self, experiment: &Experiment<'a>) -> Result<Finding> {
        self.labs.traced.run(experiment)
    }

    /// Memory as [`Study::run`] has left it.
    pub fn read(&self, start: Va, size: u32) -> &[u8] {
        self.labs.fast.read(start, size)
    }

    /// Makes a call again after writing `pokes`.
    pub fn poked(&mut self, index: usize, pokes: Vec<(Va, Vec<u8>)>) -> Result<Finding> {
        self.run(&Experiment { pokes, ..self.experiment(index) })
    }

    /// What a call does when nothing is changed.
    pub fn unchanged(&mut self, index: usize) -> Result<Rc<Finding>> {
        if let Some(known) = self.unchanged.get(&index).or(self.traces.get(&index)) {
            return Ok(known.clone());
        }
        let finding = Rc::new(self.poked(index, Vec::new())?);
        self.unchanged.insert(index, finding.clone());
        Ok(finding)
    }

    /// As [`Study::unchanged`], with its loads and stores.
    pub fn trace(&mut self, index: usize) -> Result<Rc<Finding>> {
        if !self.traces.contains_key(&index) {
            let finding = self.run_traced(&self.experiment(index))?;
            self.traces.insert(index, Rc::new(finding));
        }
        Ok(self.traces[&index].clone())
    }
}

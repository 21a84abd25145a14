//! Verifies a draft, and gives up as little of it as it must until it passes.

use std::collections::BTreeSet;

use super::fit::model::{Body, Draft, Method, Task};
use super::record::key::Key;
use super::record::stage::Stage;
use super::write::text::{self, Moved, Written};
use crate::pe::Image;
use crate::rules::exact::Order;
use crate::rules::{Rule, RuleSet, Selection};
use crate::verify::{self, Mismatch, Options, Outcome, Status, Trial};
use crate::{Error, Result, Va, planner};

/// What the rule's file is called while it has none.
const FILE: &str = "suggestion.yaml";
/// The most parts of one task that are left out in turn to find the one at fault.
const MAX_SUSPECTS: usize = 12;

/// Why a draft does not pass.
pub struct Failure {
    /// The trial that it fails in, unless it cannot even be planned.
    trial: Option<Trial>,
    complaints: Vec<Complaint>,
}

struct Complaint {
    task: Option<Va>,
    /// The table and field whose law the game does not follow.
    law: Option<Moved>,
    problem: String,
}

impl Failure {
    /// Whether it came to light in a run, so that learning from more runs may avoid it.
    pub fn is_in_a_run(&self) -> bool {
        self.trial.is_some()
    }
}

/// Patches with the profile and a draft alone, and plays the result against the stock exe.
pub struct Judge<'a> {
    pub stage: &'a Stage<'a>,
    pub selection: &'a Selection,
    pub name: &'a str,
    pub trials: &'a [Trial],
}

impl Judge<'_> {
    /// An error means that no rule could pass: the stock exe cannot play the trials.
    pub fn verify(&self, draft: &Draft, trials: &[Trial]) -> Result<Result<Outcome, Failure>> {
        let image = self.stage.image;
        let written = text::write(self.stage, self.name, draft);
        let planned = RuleSet::load_with(self.selection, &[(FILE, &written.text)], image).and_then(|mut rules| {
            // With no task to redraw, it is the pacer that brings in the replay.
            let replays = |rule: &Rule| draft.tasks.is_empty() && rule.file.pacer.is_some();
            rules.rules.retain(|rule| rule.file.profile.is_some() || rule.name == self.name || replays(rule));
            let plan = planner::plan(&rules, image)?;
            Ok((Image::parse(plan.apply(image)?)?, rules, plan))
        });
        let (patched, rules, plan) = match planned {
            Ok(planned) => planned,
            Err(error) if draft.tasks.is_empty() => return Err(error),
            Err(error) => {
                let line = error.place.as_ref().filter(|place| place.file == FILE).map(|place| place.line);
                let task = line.and_then(|line| written.subjects.get(&line)).map(|(task, _)| *task);
                return Ok(Err(Failure {
                    trial: None,
                    complaints: vec![Complaint { task, law: None, problem: error.message }],
                }));
            }
        };
        let (effects, trials) = (vec![self.name.to_owned()], trials.to_vec());
        let options = Options { effects, trials, plan: Some(&plan), ..Options::default() };
        let outcome = verify::verify(&rules, image, &patched, &options)?.effects.remove(0);
        match (outcome.status, outcome.details.first()) {
            (Status::Passed, _) => Ok(Ok(outcome)),
            (_, Some(first)) => {
                let trial = options.trials.iter().find(|trial| trial.to_string() == first.trial).cloned();
                let details =
                    outcome.details.iter().filter(|mismatch| mismatch.trial == first.trial || mismatch.law.is_some());
                Ok(Err(Failure { trial, complaints: details.map(|mismatch| complaint(mismatch, &written)).collect() }))
            }
            _ => Err(Error::refused(outcome.could_not_verify.unwrap_or_default())),
        }
    }

    /// Cuts `draft`, which has met with `failure`, down until it passes.
    pub fn minimise(&self, draft: &mut Draft, mut failure: Failure) -> Result<Outcome> {
        loop {
            if draft.tasks.is_empty() {
                let problem =
                    failure.complaints.first().map(|complaint| complaint.problem.as_str()).unwrap_or_default();
                return Err(Error::refused(format!("it fails to verify even when it is replayed: {problem}")));
            }
            self.retreat(draft, &failure)?;
            match self.verify(draft, self.trials)? {
                Ok(outcome) => return Ok(outcome),
                Err(again) => failure = again,
            }
        }
    }

    /// Always gives something up, so that minimising ends.
    fn retreat(&self, draft: &mut Draft, failure: &Failure) -> Result<()> {
        let before = draft.clone();
        let laws: BTreeSet<_> = failure.complaints.iter().filter_map(|it| it.task.zip(it.law)).collect();
        for (function, (table, key)) in laws {
            draft
                .tasks
                .iter_mut()
                .filter(|task| task.function == function)
                .for_each(|task| task.give_up_law(table, key));
        }
        if *draft != before {
            return Ok(());
        }
        // A mismatch names the task whose state or picture is wrong, which need not be the one that made it so.
        let is_named = |task: &Task| failure.complaints.iter().any(|complaint| complaint.task == Some(task.function));
        let (named, others): (Vec<&Task>, Vec<&Task>) = before.tasks.iter().partition(|task| is_named(task));
        for suspects in [named, others] {
            for task in suspects {
                if let Some(problem) = self.problem_alone(&before, task, failure)? {
                    self.mend(draft, task, failure, &problem)?;
                }
            }
            if *draft != before {
                return Ok(());
            }
        }
        if let Some(last) = before.tasks.last() {
            draft.replay(last.function, "it passes alone, but the tasks do not pass together");
        }
        Ok(())
    }

    /// What goes wrong, in the trial that failed, when only this task is ruled.
    fn problem_alone(&self, draft: &Draft, task: &Task, failure: &Failure) -> Result<Option<String>> {
        let trials = failure.trial.as_ref().map_or(&self.trials[..1], std::slice::from_ref);
        let verdict = self.verify(&Draft { tasks: vec![task.clone()], ..draft.clone() }, trials)?;
        Ok(verdict.err().map(|failure| failure.complaints.into_iter().next().map(|it| it.problem).unwrap_or_default()))
    }

    /// Replaces `task` with the most of it that passes alone, or else replays it.
    fn mend(&self, draft: &mut Draft, task: &Task, failure: &Failure, problem: &str) -> Result<()> {
        let plain = task.plain();
        if plain == *task || self.problem_alone(draft, &plain, failure)?.is_some() {
            draft.replay(task.function, &format!("when it is redrawn, {problem}"));
            return Ok(());
        }
        let mut kept = ("all its motion".to_owned(), plain);
        for (lost, lesser) in task.lesser_versions().into_iter().filter(|(_, lesser)| lesser.moves()) {
            if self.problem_alone(draft, &lesser, failure)?.is_none() {
                kept = (lost, lesser);
                break;
            }
        }
        let (lost, mut mended) = kept;
        mended.left.push(format!("{lost}, because with it {problem}"));
        draft.tasks.iter_mut().filter(|it| it.function == task.function).for_each(|it| *it = mended.clone());
        Ok(())
    }
}

fn complaint(mismatch: &Mismatch, written: &Written) -> Complaint {
    let line = mismatch.law.as_ref().filter(|place| place.file == FILE).map(|place| place.line);
    let law = line.and_then(|line| written.subjects.get(&line)?.1);
    Complaint { task: mismatch.function, law, problem: mismatch.problem.clone() }
}

impl Task {
    fn body_mut(&mut self, table: Option<usize>) -> &mut Body {
        table.map_or(&mut self.node, |index| &mut self.tables[index].entry)
    }

    fn give_up_law(&mut self, table: Option<usize>, key: Key) {
        let body = self.body_mut(table);
        let Some(index) = body.motions.iter().position(|motion| motion.key == key) else { return };
        if let Some(method) = body.motions[index].fallback.take() {
            return body.motions[index].method = method;
        }
        body.motions.remove(index);
        let is_driver = body.motions.iter().flat_map(|motion| motion.laws()).any(|law| law.step.source == Some(key));
        let field = body.describe(key);
        self.left.extend((!is_driver).then(|| format!("{field}, whose law does not hold in every run")));
    }

    /// The same task with nothing moved.
    fn plain(&self) -> Task {
        let still = |body: &Body| Body { motions: Vec::new(), finer: None, rewinds: Vec::new(), ..body.clone() };
        let mut plain =
            Task { node: still(&self.node), callees: Vec::new(), order: Order::DrawThenMove, ..self.clone() };
        plain.tables.iter_mut().for_each(|table| table.entry = still(&table.entry));
        plain
    }

    /// The task with one thing left out, and what that is. What the game's own steps do not prove comes first.
    fn lesser_versions(&self) -> Vec<(String, Task)> {
        let without = |lost: String, cut: &dyn Fn(&mut Task)| {
            let mut lesser = self.clone();
            cut(&mut lesser);
            (lost, lesser)
        };
        let (mut unproved, mut proved) = (Vec::new(), Vec::new());
        for (index, callee) in self.callees.iter().enumerate() {
            unproved.push(without(format!("what it passes to {}", callee.function), &|task| {
                drop(task.callees.remove(index))
            }));
        }
        let bodies = self.tables.iter().enumerate().map(|(index, table)| (Some(index), &table.entry));
        for (table, body) in bodies.chain([(None, &self.node)]) {
            if let Some(finer) = &body.finer {
                unproved.push(without(body.describe(finer.counter), &|task| task.body_mut(table).finer = None));
            }
            for (index, motion) in body.motions.iter().enumerate() {
                let list = if matches!(motion.method, Method::PerFrame(_)) { &mut proved } else { &mut unproved };
                list.push(without(body.describe(motion.key), &|task| drop(task.body_mut(table).motions.remove(index))));
            }
        }
        unproved.append(&mut proved);
        unproved.truncate(MAX_SUSPECTS);
        if self.callees.len() > 1 {
            unproved.push(without("what it passes to the functions that it calls".to_owned(), &|task| {
                task.callees.clear()
            }));
        }
        unproved
    }
}

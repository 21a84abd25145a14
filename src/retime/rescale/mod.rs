//! Rescale rules: the game's code runs on every tick, with its constants rewritten and its tables post-processed.
//!
//! `flow` reads a function into a graph of values, `find` runs pieces of that on numbers to learn what they
//! compute, `select` picks what a rule names, and `edit` changes it.

mod edit;
mod find;
mod flow;
mod postprocess;
mod request;
mod role;
mod select;
mod survey;

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, HashMap};

use edit::{Editor, Moves, Patchwork, clash};
use find::Form;
use flow::Id;
use request::Request;
use role::Role;
use select::{Match, select};
pub use survey::Survey;

use crate::plan::Builder;
use crate::rules::Rule;
use crate::{Result, Va};

/// Adds a rule's `scale` and `postprocess` to the plan.
pub fn plan(rule: &Rule, builder: &mut Builder<'_>) -> Result<()> {
    scale(rule, builder)?;
    rule.file.postprocess.iter().try_for_each(|line| postprocess::plan(rule, line, builder))
}

/// Checks all that can be checked without an exe.
pub fn check(rule: &Rule) -> Result<()> {
    rule.file.scale.iter().try_for_each(|line| Request::read(rule, line).map(drop))?;
    rule.file.postprocess.iter().try_for_each(|line| postprocess::check(rule, line))
}

fn scale(rule: &Rule, builder: &mut Builder<'_>) -> Result<()> {
    let mut surveys = BTreeMap::new();
    let mut requests = Vec::new();
    for line in &rule.file.scale {
        let (request, function) = (Request::read(rule, line)?, builder.address(&rule.names, &line.function)?);
        if let Entry::Vacant(entry) = surveys.entry(function) {
            entry.insert(Survey::at(builder.image, function).map_err(|error| line.function.blame(error))?);
        }
        requests.push((function, request));
    }

    let mut claims = Claims::default();
    let mut matches = Vec::new();
    for (function, request) in &requests {
        let survey = &surveys[function];
        for found in select(survey, request).map_err(|error| request.line.blame(error))? {
            claims.add(survey, request, found).map_err(|error| request.line.blame(error))?;
            matches.push((survey, request, found));
        }
    }

    let mut patchwork = Patchwork::default();
    let mut edits = Vec::new();
    for (survey, request, found) in matches {
        let moves = &claims.moves[&key(survey, found.constant.node)];
        let edit =
            Editor::new(survey, request, builder).edit(found, moves).map_err(|error| request.line.blame(error))?;
        patchwork.include(edits.len(), &edit);
        edits.push((request, edit));
    }
    for (number, (request, edit)) in edits.iter().enumerate() {
        let line = request.line;
        let about = line.field.as_ref().or(line.of.as_ref()).or(request.role.names_field().then_some(request.key));
        let subject = about.map_or_else(|| line.function.to_string(), |about| format!("{}: {about}", line.function));
        builder.begin(&rule.name, &subject, &line.origin);
        patchwork.apply(number, edit, builder)?;
    }
    Ok(())
}

/// A node, by its function's entry.
type Key = (Va, Id);

fn key(survey: &Survey, node: Id) -> Key {
    (survey.flow.function.entry, node)
}

/// What the matches so far change, so that nothing is rescaled twice.
#[derive(Default)]
struct Claims {
    /// For each node, the parts of it that are taken. `None` is all of it, as for a whole step.
    parts: HashMap<Key, Vec<Option<(Role, usize)>>>,
    moves: HashMap<Key, Moves>,
}

impl Claims {
    fn add(&mut self, survey: &Survey, request: &Request<'_>, found: Match<'_>) -> Result<()> {
        let constant = found.constant;
        let moves = self.moves.entry(key(survey, constant.node)).or_default();
        let mut clashes = Moves::asked(&survey.flow, request, found)?
            .0
            .into_iter()
            .any(|(old, new)| moves.0.insert(old, new).is_some());
        let role = constant.readings[0].role;
        let (nodes, part) = match &constant.form {
            Form::Test(_) if request.role != Role::OneIn => (&[][..], None),
            Form::Term(term) if role == Role::StepOf => (&term.amount.through[..], None),
            Form::Term(term) => (std::slice::from_ref(&constant.node), Some((role, term.variable.node))),
            Form::FloatOperand { side } => (std::slice::from_ref(&constant.node), Some((Role::Add, *side))),
            // Two rules for one literal meet at its instruction.
            Form::Literal(_) => (&[][..], None),
            Form::Test(_) => (std::slice::from_ref(&constant.node), None),
        };
        let mut nodes = nodes.to_vec();
        nodes.sort_unstable();
        nodes.dedup();
        for node in nodes {
            let taken = self.parts.entry(key(survey, node)).or_default();
            clashes |= taken.iter().any(|other| other.is_none() || part.is_none() || *other == part);
            taken.push(part);
        }
        if clashes { Err(clash(survey.address(constant))) } else { Ok(()) }
    }
}

//! Rescale rules: the game's code runs on every tick, with its constants rewritten and its tables post-processed.
//!
//! `flow` reads a function into a graph of values, `find` runs pieces of that on numbers to learn what they
//! compute, `select` picks what a rule names, `order` what must change with it, and `edit` changes it.

mod edit;
mod find;
mod flow;
mod order;
mod postprocess;
mod request;
mod role;
mod select;
mod survey;

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, HashMap};

use edit::{Editor, Moves, Patchwork, asked_cuts, clash};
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

    // A step may move a test that another line moves too, so the steps go first.
    let mut numbered: Vec<_> = matches.iter().copied().enumerate().collect();
    numbered.sort_by_key(|(_, (_, _, found))| matches!(found.constant.form, Form::Test(_)));
    let mut edits = BTreeMap::new();
    for (number, (survey, request, found)) in numbered {
        let neighbours = matches.iter().filter(|other| std::ptr::eq(other.0, survey));
        let neighbours: Vec<_> = neighbours.map(|&(_, request, found)| (request.role, found)).collect();
        let moves = claims.moves.entry(survey.flow.function.entry).or_default();
        let edit = order::followers(survey, request, found, &neighbours)
            .and_then(|echoes| Editor::new(survey, request, moves, builder).edit(found, &echoes));
        edits.insert(number, (request, edit.map_err(|error| request.line.blame(error))?));
    }
    let mut patchwork = Patchwork::default();
    edits.iter().for_each(|(&number, (_, edit))| patchwork.include(number, edit));
    for (&number, (request, edit)) in &edits {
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
    /// For each function, where its tests go.
    moves: HashMap<Va, HashMap<Id, Moves>>,
}

impl Claims {
    fn add(&mut self, survey: &Survey, request: &Request<'_>, found: Match<'_>) -> Result<()> {
        let constant = found.constant;
        let moves = self.moves.entry(survey.flow.function.entry).or_default().entry(constant.node).or_default();
        let mut clashes = asked_cuts(&survey.flow, request, found)?
            .into_iter()
            .any(|(old, new)| moves.cuts.insert(old, new).is_some());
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

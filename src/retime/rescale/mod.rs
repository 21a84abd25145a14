//! Rescale rules: the game's code runs on every tick, with its constants rewritten and its tables post-processed.
//!
//! `flow` reads a function into a graph of values, `find` runs pieces of that on numbers to learn what they
//! compute, `select` picks what a rule names, `ties` accounts for what else depends on that, and `edit` changes it.

mod edit;
mod factor;
mod find;
mod flow;
mod listing;
mod postprocess;
mod request;
mod role;
mod select;
mod survey;
mod ties;

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, HashMap};

use edit::{EditSet, Editor, Moves, clash};
use find::Form;
use flow::Id;
pub use listing::Listing;
use request::Request;
use role::Role;
use select::{Match, select};
pub use survey::Survey;
use ties::Context;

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

    let lines: Vec<_> = requests.iter().map(|(function, request)| (&surveys[function], request)).collect();
    apply(&rule.name, &lines, builder)
}

/// Plans the lines of the rule `name`, each in its function.
fn apply(name: &str, lines: &[(&Survey<'_>, &Request<'_>)], builder: &mut Builder<'_>) -> Result<()> {
    let mut selected = Vec::new();
    for &(survey, request) in lines {
        selected.push((survey, request, select(survey, request).map_err(|error| request.line.blame(error))?));
    }
    // A `counter` leaves a test to a line that names it.
    let named = selected.iter().filter(|line| line.1.role != Role::Counter);
    let named: Vec<Key> =
        named.flat_map(|(survey, _, found)| found.iter().map(|it| key(survey, it.constant.node))).collect();
    let mut claims = Claims::default();
    for (survey, request, found) in &mut selected {
        found.retain(|it| request.role != Role::Counter || !named.contains(&key(survey, it.constant.node)));
        found.iter().try_for_each(|&it| claims.add(survey, request, it)).map_err(|error| request.line.blame(error))?;
    }

    let mut matches = Vec::new();
    for &(survey, request, ref found) in &selected {
        let neighbours = selected.iter().filter(|other| std::ptr::eq(other.0, survey));
        let all: Vec<_> =
            neighbours.flat_map(|(_, request, found)| found.iter().map(|&it| (request.role, it))).collect();
        let (flow, moves) = (&survey.flow, &*claims.moves.entry(survey.flow.function.entry).or_default());
        let ties = found.iter().map(|&found| Context { survey, flow, request, found, all: &all, moves }.ties());
        let actions = ties.collect::<Result<Vec<_>>>().and_then(|ties| ties::settle(flow, request, &ties));
        let actions = actions.map_err(|error| request.line.blame(error))?;
        matches.extend(found.iter().zip(actions).map(|(&found, actions)| (survey, request, found, actions)));
    }

    // A step may move a test that another line moves too, so the steps go first.
    let mut numbered: Vec<_> = matches.into_iter().enumerate().collect();
    numbered.sort_by_key(|(_, (_, _, found, _))| matches!(found.constant.form, Form::Test(_)));
    let mut edits = BTreeMap::new();
    for (number, (survey, request, found, actions)) in numbered {
        let moves = claims.moves.entry(survey.flow.function.entry).or_default();
        let edit = Editor::new(survey, request, moves, builder).edit(found, &actions);
        edits.insert(number, (request, edit.map_err(|error| request.line.blame(error))?));
    }
    edits.retain(|_, (_, edit)| !edit.is_empty());
    let mut set = EditSet::default();
    edits.iter().for_each(|(&number, (_, edit))| set.include(number, edit));
    for (&number, (request, edit)) in &edits {
        let line = request.line;
        let about = line.field.as_ref().or(line.of.as_ref()).or(request.role.names_field().then_some(request.key));
        let subject = about.map_or_else(|| line.function.to_string(), |about| format!("{}: {about}", line.function));
        builder.begin(name, &subject, &line.origin);
        set.apply(number, edit, builder)?;
    }
    Ok(())
}

/// A node, by its function's entry.
type Key = (Va, Id);

fn key(survey: &Survey<'_>, node: Id) -> Key {
    (survey.flow.function.entry, node)
}

/// What the matches so far change, so that nothing is rescaled twice.
#[derive(Default)]
struct Claims {
    /// For each node, the parts of it that are taken. `None` is all of it, as for a whole step.
    parts: HashMap<Key, Vec<Option<(Role, i64)>>>,
    /// For each function, where its tests go.
    moves: HashMap<Va, HashMap<Id, Moves>>,
}

impl Claims {
    fn add(&mut self, survey: &Survey<'_>, request: &Request<'_>, found: Match<'_>) -> Result<()> {
        let constant = found.constant;
        let moves = self.moves.entry(survey.flow.function.entry).or_default().entry(constant.node).or_default();
        let mut clashes =
            found.asked_cuts(survey, request)?.into_iter().any(|(old, new)| moves.cuts.insert(old, new).is_some());
        match (&constant.form, request.role) {
            (Form::Test(test), Role::Counter) => {
                moves.pulses.extend(ties::place_cuts(survey, request, test, found.lead).1)
            }
            (_, Role::OneIn) => moves.period = Some(request.new_integer(None)?),
            _ => {}
        }
        let role = constant.readings[0].role;
        let (nodes, part) = match &constant.form {
            Form::Test(_) if request.role != Role::OneIn => (&[][..], None),
            Form::Term(term) if role == Role::StepOf => (&term.amount.through[..], None),
            Form::Term(term) => {
                let part = term.only_when.as_ref().map_or(term.variable.node as i64, |chosen| chosen.1.into());
                (std::slice::from_ref(&constant.node), Some((role, part)))
            }
            Form::Remainder(_) => (std::slice::from_ref(&constant.node), None),
            Form::FloatOperand { chosen: Some(literal), .. } => {
                (std::slice::from_ref(&constant.node), Some((Role::SetTo, literal.parts[0].0 as i64)))
            }
            Form::FloatOperand { side, .. } => (std::slice::from_ref(&constant.node), Some((Role::Add, *side as i64))),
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

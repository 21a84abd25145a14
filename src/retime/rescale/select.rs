//! Picks the constants that a rule means, or says what the function has instead.

use super::find::{Constant, Encoding, Form, Reading};
use super::order::{counter_lead, possible_leads};
use super::request::Request;
use super::role::Role;
use super::survey::Survey;
use crate::rules::rescale::Matches;
use crate::{Error, Result};

const MAX_LISTED: usize = 24;

/// A constant that a rule matched.
#[derive(Clone, Copy)]
pub struct Match<'a> {
    pub constant: &'a Constant,
    pub reading: Reading,
    /// The step by which a test's numbers fall short of the source's, because it tests the value from before that.
    pub lead: i64,
}

pub fn select<'a>(survey: &'a Survey, request: &Request<'_>) -> Result<Vec<Match<'a>>> {
    let candidates = || survey.constants.iter().filter(|constant| is_in_scope(constant, request));
    let matching = |constant: &'a Constant, lead: i64| {
        let is_it =
            |reading: &&Reading| reading.role == request.role && same(reading.number + lead as f64, request.number);
        constant.readings.iter().find(is_it).map(|&reading| Match { constant, reading, lead })
    };
    let mut found: Vec<Match> = candidates().filter_map(|constant| matching(constant, 0)).collect();
    let suffices = |count: usize| match request.matches {
        Matches::Exactly(wanted) => count.cmp(&(wanted as usize)),
        Matches::All => count.min(1).cmp(&1),
    };
    if suffices(found.len()).is_lt() && matches!(request.role, Role::CompareWith | Role::Exceeds) {
        found.extend(candidates().filter_map(|it| possible_leads(survey, it).find_map(|lead| matching(it, lead))));
    }
    for found in found.iter_mut().filter(|_| request.role == Role::Counter) {
        found.lead = counter_lead(survey, request, found.constant)?;
    }
    if suffices(found.len()).is_eq() { Ok(found) } else { Err(mismatch(survey, request, &found)) }
}

/// Integers in rules wrap at 32 bits. A float need only agree to the precision of its shorter form.
fn same(found: f64, wanted: f64) -> bool {
    if found.fract() == 0.0 && wanted.fract() == 0.0 {
        return found == wanted || found == wanted + 32f64.exp2();
    }
    (found / wanted - 1.0).abs() < 2e-7
}

fn is_in_scope(constant: &Constant, request: &Request<'_>) -> bool {
    let literal = if let Form::Literal(literal) = &constant.form { Some(literal) } else { None };
    let is_word = literal.is_some_and(|literal| matches!(literal.encoding, Encoding::Word { .. }));
    request.field.map_or(!is_word, |field| constant.fields.contains(&field))
        && request.callee.is_none_or(|callee| literal.is_some_and(|literal| literal.callees.contains(&callee)))
}

fn mismatch(survey: &Survey, request: &Request<'_>, found: &[Match<'_>]) -> Error {
    let (function, role) = (&request.line.function.text, request.role);
    let narrowed = [&request.line.field, &request.line.of].into_iter().flatten().map(|by| format!(" with {by}"));
    let sought = format!("`{}: {}`{}", role.key(), request.key, narrowed.collect::<String>());
    let expected = match request.matches {
        Matches::Exactly(count) if !found.is_empty() => format!(", and the rule expects {count}"),
        _ => String::new(),
    };
    let count = match found.len() {
        0 => "no match".to_owned(),
        1 => "1 match".to_owned(),
        count => format!("{count} matches"),
    };
    let mut lines: Vec<_> = survey.rule_lines(function).collect();
    let kin = |role| match role {
        Role::Exceeds | Role::Counter | Role::OneIn => Role::CompareWith,
        Role::ShiftBy => Role::DivideBy,
        Role::StepOf => Role::Add,
        other => other,
    };
    if lines.iter().any(|line| kin(line.role) == kin(role)) {
        lines.retain(|line| kin(line.role) == kin(role));
    }
    let mut message = format!("{function} has {count} for {sought}{expected}");
    message += if lines.is_empty() { "; it has no constants that a rule could match" } else { "; the candidates are:" };
    for line in lines.iter().take(MAX_LISTED) {
        message += &format!("\n    {}  {}", line.address, line.text);
    }
    if lines.len() > MAX_LISTED {
        message += &format!("\n    and {} more", lines.len() - MAX_LISTED);
    }
    Error::refused(message).help(match (found.len(), role) {
        (0, Role::CompareWith) => {
            "a threshold is the first value past it, so `> 44` is 45; `quarterstep inspect` shows the code"
        }
        (0, _) => "use one of those, or see the code with `quarterstep inspect`",
        _ => "set `count`, or narrow the rule with `field` or `of`",
    })
}

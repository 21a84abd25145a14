//! Picks the constants that a rule means, or says what the function has instead.

use std::collections::BTreeMap;

use super::find::{Constant, Encoding, Form, Reading, modulus};
use super::listing::offset;
use super::request::Request;
use super::role::Role;
use super::survey::Survey;
use super::ties;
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

impl Match<'_> {
    /// Where `request` puts the cuts of the test that it matched. Other matches move nothing.
    pub fn asked_cuts(self, survey: &Survey<'_>, request: &Request<'_>) -> Result<BTreeMap<i64, i64>> {
        let Form::Test(test) = &self.constant.form else { return Ok(BTreeMap::new()) };
        let cuts = test.thresholds();
        if request.role == Role::Counter || cuts.is_empty() {
            return Ok(ties::place_cuts(survey, request, test, self.lead).0);
        }
        let change =
            request.new_integer(modulus(&survey.flow, test.variable).map(|it| it as f64))? - request.number as i64;
        let cut = self.reading.number as i64 + i64::from(request.role == Role::Exceeds);
        Ok(match *cuts {
            // A limit that is named by its other spelling.
            [only] => BTreeMap::from([(only, cut.saturating_add(change))]),
            _ => [cut, cut + 1]
                .into_iter()
                .filter(|cut| cuts.contains(cut))
                .map(|cut| (cut, cut.saturating_add(change)))
                .collect(),
        })
    }
}

pub fn select<'a>(survey: &'a Survey<'_>, request: &Request<'_>) -> Result<Vec<Match<'a>>> {
    let is_at = |constant: &Constant| request.at.is_none_or(|at| survey.address(constant) == at);
    let candidates = || survey.constants.iter().filter(|constant| is_in_scope(constant, request) && is_at(constant));
    let matching = |constant: &'a Constant, lead: i64, is_last_resort: bool| {
        let is_it = |reading: &&Reading| {
            (reading.role, reading.is_last_resort) == (request.role, is_last_resort)
                && same(reading.number + lead as f64, request.number)
        };
        constant.readings.iter().find(is_it).map(|&reading| Match { constant, reading, lead })
    };
    // `++c >= 48` can be compiled as `c >= 47`.
    let led = |constant: &'a Constant, is_last_resort: bool| {
        let is_threshold = matches!(request.role, Role::CompareWith | Role::Exceeds);
        let strides = survey.strides.iter().filter(|it| is_threshold && it.step.is_of_field);
        let mut strides = strides.filter(|stride| stride.tests.iter().any(|it| it.test.flags == constant.node));
        strides.find_map(|stride| matching(constant, stride.by(), is_last_resort))
    };
    let suffices = |count: usize| match request.matches {
        Matches::Exactly(wanted) => count.cmp(&(wanted as usize)),
        Matches::All => count.min(1).cmp(&1),
    };
    let mut found: Vec<Match> = Vec::new();
    for is_last_resort in [false, true] {
        for has_lead in [false, true] {
            if suffices(found.len()).is_lt() {
                found.extend(
                    candidates().filter_map(|it| {
                        if has_lead { led(it, is_last_resort) } else { matching(it, 0, is_last_resort) }
                    }),
                );
            }
        }
    }
    for found in found.iter_mut().filter(|_| request.role == Role::Counter) {
        found.lead = ties::lead(survey, request, found.constant.node);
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

fn mismatch(survey: &Survey<'_>, request: &Request<'_>, found: &[Match<'_>]) -> Error {
    let (function, role) = (&request.line.function.text, request.role);
    let narrowed =
        [&request.line.field, &request.line.of, &request.line.at].into_iter().flatten().map(|by| format!(" with {by}"));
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
    let mut message = format!("{function} has {count} for {sought}{expected}");
    if !found.is_empty() {
        message += ":";
        found
            .iter()
            .take(MAX_LISTED)
            .for_each(|it| message += &format!("\n    {}", survey.flow.quoted(it.constant.node)));
        let all = ("for all of them", vec![("count", found.len().to_string())]);
        let each = found.iter().take(MAX_LISTED).filter(|_| found.len() > 1).map(|it| {
            let is_own = |field: &&u32| found.iter().filter(|other| other.constant.fields.contains(field)).count() == 1;
            let field =
                it.constant.fields.iter().find(is_own).filter(|_| !role.names_field() && request.field.is_none());
            let key = field.map_or(("at", survey.address(it.constant).to_string()), |&field| ("field", offset(field)));
            ("", vec![key, ("count", String::new())])
        });
        return Error::refused(message).help(request.offer("use one of these lines", [all].into_iter().chain(each)));
    }
    let mut lines = survey.rule_lines(function, &|_| None);
    let kin = |role| match role {
        Role::Exceeds | Role::Counter | Role::OneIn => Role::CompareWith,
        Role::ShiftBy | Role::Modulo => Role::DivideBy,
        Role::StepOf => Role::Add,
        other => other,
    };
    if lines.iter().any(|line| kin(line.role) == kin(role)) {
        lines.retain(|line| kin(line.role) == kin(role));
    }
    message += if lines.is_empty() { "; it has no constants that a rule could match" } else { "; the candidates are:" };
    for line in lines.iter().take(MAX_LISTED) {
        message += &format!("\n    {}  {}", line.address, line.text);
    }
    if lines.len() > MAX_LISTED {
        message += &format!("\n    and {} more", lines.len() - MAX_LISTED);
    }
    Error::refused(message).help(match role {
        Role::CompareWith => {
            "a threshold is the first value past it, so `> 44` is 45; `quarterstep inspect` shows the code"
        }
        _ => "the compiler may have merged it with another constant; `quarterstep inspect` shows the code",
    })
}

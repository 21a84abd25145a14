//! Decides whether code that works from a field's old value comes before the field's step or after it.

use super::find::{Constant, Echo, Evidence, Form, Kind, Stride};
use super::request::Request;
use super::role::Role;
use super::select::Match;
use super::survey::Survey;
use crate::rules::rescale::Order;
use crate::{Error, Result};

/// Each stride that may be folded into this test.
fn strides_in<'a>(survey: &'a Survey, test: &Constant) -> impl Iterator<Item = (&'a Stride, &'a Echo)> {
    let node = test.node;
    let echoes = survey.strides.iter().flat_map(|stride| stride.echoes.iter().map(move |echo| (stride, echo)));
    echoes.filter(move |(_, echo)| echo.node == node)
}

/// What a test's numbers may fall short of the source's by: `++c >= 48` can be compiled as `c >= 47`.
pub fn possible_leads(survey: &Survey, test: &Constant) -> impl Iterator<Item = i64> {
    strides_in(survey, test).map(|(stride, _)| stride.by)
}

/// What they do fall short by, for a `counter`, which names no number to tell it by.
pub fn counter_lead(survey: &Survey, request: &Request<'_>, test: &Constant) -> Result<i64> {
    let Some((stride, echo)) = strides_in(survey, test).find(|(stride, _)| stride.by > 0) else { return Ok(0) };
    let shown = match echo.evidence {
        Evidence::Derived => return Ok(stride.by),
        Evidence::Resets => Some(Order::After),
        Evidence::Restarts => Some(Order::Before),
        Evidence::Clamps | Evidence::Unclear => None,
    };
    let order = request.line.others.or(shown).ok_or_else(|| unclear(survey, stride, echo))?;
    Ok(if order == Order::After { stride.by } else { 0 })
}

/// What must change with the step that `found` is. `all` is every match in its function, with its role.
pub fn followers<'a>(
    survey: &'a Survey,
    request: &Request<'_>,
    found: Match<'_>,
    all: &[(Role, Match<'_>)],
) -> Result<Vec<&'a Echo>> {
    let (Form::Term(term), Role::Add | Role::StepOf) = (&found.constant.form, request.role) else {
        return Ok(Vec::new());
    };
    let is_it = |stride: &&Stride| stride.old == term.variable && stride.through.contains(&found.constant.node);
    let Some(stride) = survey.strides.iter().find(is_it) else { return Ok(Vec::new()) };
    let mut followers = Vec::new();
    let mut tested = Order::Before;
    // A test's known results are listed before it, and depend on its order.
    for echo in stride.echoes.iter().rev() {
        // Another line that names its number has said which it is.
        let named = all.iter().find(|(role, other)| {
            other.constant.node == echo.node && matches!(role, Role::CompareWith | Role::Exceeds | Role::Add)
        });
        let named = named.map(|(_, other)| if other.lead == 0 { Order::Before } else { Order::After });
        let follows = match (&echo.kind, echo.evidence) {
            (_, Evidence::Derived) => false,
            (Kind::Result { .. }, _) => std::mem::replace(&mut tested, Order::Before) == Order::Before,
            (_, evidence) => {
                let shown = matches!(evidence, Evidence::Clamps | Evidence::Resets).then_some(Order::After);
                let order = named.or(request.line.others).or(shown).ok_or_else(|| unclear(survey, stride, echo))?;
                tested = if evidence == Evidence::Restarts { order } else { Order::Before };
                order == Order::After
            }
        };
        followers.extend(follows.then_some(echo));
    }
    Ok(followers)
}

fn unclear(survey: &Survey, stride: &Stride, echo: &Echo) -> Error {
    let (other, step) = (survey.flow.quoted(echo.node), survey.flow.quoted(stride.root));
    Error::refused(format!(
        "{other} works from the value before the step {step}, and may have that step folded into it"
    ))
    .help(
        "add `others: after` if it means the stepped value, as in `++c == 5` or `a += 16; b = a + 5`; \
             or `others: before` if it means the old one, as in `c++ == 4` or `b = a + 21; a += 16`",
    )
}

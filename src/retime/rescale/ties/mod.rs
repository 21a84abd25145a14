//! Accounts for everything that the compiler may have derived from a matched constant.
//!
//! A tie is code that works from the same value as a match, and may hold its constant in another form. It follows the
//! match or is kept as it is. Where neither the code nor the rule says which, the patch is refused.

mod counter;
mod floats;
mod known;
mod product;
mod quotient;
mod step;
mod threshold;
mod width;

use std::collections::HashMap;

pub use counter::{Switch, lead, place_cuts, switches};

use super::edit::{Action, Moves};
use super::factor::Rescaled;
use super::find::{Form, Paths, Test, destinations};
use super::flow::{Flow, Id};
use super::request::Request;
use super::role::Role;
use super::select::Match;
use super::survey::Survey;
use crate::rules::rescale::Others;
use crate::{Error, Result, Va};

/// With more unclear instructions than this, a refusal does not list every mixture of readings.
const MAX_MIXED: usize = 3;

/// Code that may hold a matched constant.
#[derive(Clone)]
pub struct Tie {
    pub node: Id,
    /// What it may be, as in "may be a test of the quotient".
    suspicion: String,
    likelihood: Likelihood,
    /// What makes it follow the match, and what keeps it as it is. `None` cannot be done.
    follow: Option<Vec<Action>>,
    keep: Option<Vec<Action>>,
    /// What to do instead, if keeping it is too doubtful to offer.
    advice: Option<&'static str>,
}

/// What goes with one match. Each action comes with the node of its tie, if that follows the match.
pub type Actions = Vec<(Option<Id>, Action)>;

/// How sure the code makes it that a [`Tie`] follows its match.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Likelihood {
    /// No rule can say otherwise.
    Certain(bool),
    /// The other reading compiles alike, but is no sensible thing to write.
    Likely(bool),
    Unclear,
}

impl Tie {
    fn unclear(node: Id, suspicion: impl Into<String>, follow: Option<Vec<Action>>) -> Tie {
        let (suspicion, keep) = (suspicion.into(), Some(Vec::new()));
        Tie { node, suspicion, likelihood: Likelihood::Unclear, follow, keep, advice: None }
    }

    fn with(self, likelihood: Likelihood) -> Tie {
        Tie { likelihood, ..self }
    }

    fn advising(self, advice: &'static str) -> Tie {
        Tie { advice: Some(advice), ..self }
    }
}

/// A match, among all that its rule has in the function.
pub struct Context<'a> {
    pub survey: &'a Survey<'a>,
    pub flow: &'a Flow,
    pub request: &'a Request<'a>,
    pub found: Match<'a>,
    pub all: &'a [(Role, Match<'a>)],
    /// Where the rule's lines put the function's tests.
    pub moves: &'a HashMap<Id, Moves>,
}

impl Context<'_> {
    /// The match's ties.
    pub fn ties(&self) -> Result<Vec<Tie>> {
        let (node, role) = (self.found.constant.node, self.request.role);
        let mut ties = match &self.found.constant.form {
            Form::Term(term) => {
                let rescaled = Rescaled::of(self.flow, self.request, node, term)?;
                match role {
                    _ if rescaled.new == rescaled.term.factor && !rescaled.carries => Vec::new(),
                    Role::Add | Role::StepOf => self.step(&rescaled)?,
                    Role::MultiplyBy => self.product(&rescaled),
                    _ => self.quotient(&rescaled),
                }
            }
            Form::Remainder(remainder) => self.remainder(remainder)?,
            Form::Test(test) if role == Role::Counter => self.counter(test),
            Form::Test(test) => self.threshold(test),
            Form::Literal(literal) if role == Role::SetTo => self.stored(literal)?,
            Form::FloatOperand { side, .. } => self.float_operand(*side)?,
            Form::Literal(_) => Vec::new(),
        };
        ties.extend(self.shared_result());
        Ok(ties)
    }

    /// `b = a / 6; c = a / 6` divides once, and a line that is narrowed to `b` would change both.
    fn shared_result(&self) -> Option<Tie> {
        let (flow, node) = (self.flow, self.found.constant.node);
        let is_result = matches!(self.request.role, Role::DivideBy | Role::ShiftBy | Role::MultiplyBy | Role::Modulo);
        let field = self
            .request
            .field
            .filter(|&field| is_result && flow.is_optimised && self.found.constant.fields[0] != field)?;
        let is_elsewhere = |store: &Id| flow.place(*store).is_some_and(|place| place.constant.cast_unsigned() != field);
        let other = destinations(flow, node).into_iter().find(is_elsewhere)?;
        Some(Tie { keep: None, ..Tie::unclear(other, "stores the same result in another field", Some(Vec::new())) })
    }

    /// Whether a line of the rule says what becomes of `node`.
    fn is_named(&self, node: Id) -> bool {
        self.all.iter().any(|(_, other)| other.constant.node == node)
    }

    /// Whether a line says what becomes of a constant in this use.
    fn is_part_named(&self, part: (Id, Id)) -> bool {
        self.all
            .iter()
            .any(|(_, it)| matches!(&it.constant.form, Form::Literal(literal) if literal.parts.contains(&part)))
    }

    /// The thresholds that no line names, of a value that is `value` plus a constant. Each comes with that constant.
    fn unnamed_tests(&self, value: Id) -> Vec<(&Test, i64)> {
        let tests = self.survey.tests().filter(|test| !test.thresholds().is_empty() && !self.is_named(test.flags));
        tests.filter_map(|test| Some((test, self.flow.distance(test.variable.node, value)?))).collect()
    }

    /// Whether `holds` on some paths from `test` and not on others.
    fn is_decided_by(&self, test: &Test, holds: impl Fn(&Paths<'_>) -> bool) -> bool {
        let values = test.thresholds().iter().flat_map(|&cut| [cut - 1, cut]);
        let outcomes: Vec<bool> =
            values.map(|value| holds(&Paths::given(self.flow, test, value).until(test.flags))).collect();
        outcomes.contains(&true) && outcomes.contains(&false)
    }
}

/// Whether the code at `address` follows its match, if that is settled.
fn follows(request: &Request<'_>, address: Va, likelihood: Likelihood) -> Option<bool> {
    let follows = match (likelihood, request.line.others) {
        (Likelihood::Certain(follows), _) => return Some(follows),
        (_, Some(order @ (Others::Before | Others::After))) => order == Others::After,
        (Likelihood::Likely(follows), _) => follows,
        (Likelihood::Unclear, others) => others? == Others::Follow,
    };
    Some(follows != request.except.contains(&address))
}

/// The actions for each of a line's matches, given their ties.
pub fn settle(flow: &Flow, request: &Request<'_>, ties: &[Vec<Tie>]) -> Result<Vec<Actions>> {
    let all = || ties.iter().flatten();
    if let Some(stray) = request.except.iter().find(|&&address| all().all(|tie| flow.address(tie.node) != address)) {
        let error = Error::refused(format!("the code at {stray} has nothing to do with this constant"));
        return Err(error.help("remove it from `except`, which takes the addresses that a refusal lists"));
    }
    let decision = |tie: &Tie| follows(request, flow.address(tie.node), tie.likelihood);
    let unclear: Vec<&Tie> = all().filter(|tie| decision(tie).is_none()).collect();
    if !unclear.is_empty() {
        return Err(refusal(flow, request, unclear));
    }
    let actions = |tie: &Tie| {
        let follows = decision(tie) == Some(true);
        let actions = if follows { &tie.follow } else { &tie.keep }.clone().ok_or_else(|| {
            let fate = if follows { "changed with it" } else { "left as it is" };
            Error::refused(format!("{} {}, and cannot be {fate}", flow.quoted(tie.node), tie.suspicion))
                .help(tie.advice.unwrap_or("change the two with `replace`, or use a hook"))
        })?;
        Ok(actions.into_iter().map(move |action| (follows.then_some(tie.node), action)).collect::<Vec<_>>())
    };
    ties.iter().map(|ties| Ok(ties.iter().map(actions).collect::<Result<Vec<_>>>()?.concat())).collect()
}

fn refusal(flow: &Flow, request: &Request<'_>, mut unclear: Vec<&Tie>) -> Error {
    unclear.sort_by_key(|tie| flow.address(tie.node));
    let mut addresses: Vec<Va> = unclear.iter().map(|tie| flow.address(tie.node)).collect();
    addresses.dedup();
    let mut shown: Vec<String> =
        unclear.iter().map(|tie| format!("\n    {} {}", flow.quoted(tie.node), tie.suspicion)).collect();
    shown.dedup();
    let (key, number) = (request.role.key(), request.key);
    let error =
        Error::refused(format!("the code does not show what else depends on `{key}: {number}`:{}", shown.concat()));

    // Each reading is the set of addresses that follow, as bits.
    let count = addresses.len();
    let mixed = if count <= MAX_MIXED { 1..(1 << count) - 1 } else { 0..0 };
    let readings = [u32::MAX, 0].into_iter().chain(mixed).filter_map(|bits| {
        let follows = |address: &Va| bits >> addresses.binary_search(address).unwrap_or(0).min(31) & 1 == 1;
        let is_possible = |tie: &&Tie| match follows(&flow.address(tie.node)) {
            true => tie.follow.is_some(),
            false => tie.keep.is_some() && tie.advice.is_none(),
        };
        let following: Vec<String> = addresses.iter().filter(|it| follows(it)).map(Va::to_string).collect();
        unclear.iter().all(is_possible).then(|| match bits {
            u32::MAX => ("if it does", vec![("others", "follow".to_owned())]),
            0 => ("if it does not", vec![("others", "keep".to_owned())]),
            _ => (
                "if only some do",
                vec![("others", "keep".to_owned()), ("except", format!("[{}]", following.join(", ")))],
            ),
        })
    });
    let readings: Vec<_> = readings.collect();
    let introduction = match unclear.iter().find(|tie| tie.follow.is_none()) {
        Some(tie) => format!(
            "{}; if it has nothing to do with this constant, add `others: keep`",
            tie.advice.unwrap_or("if it does, use a hook")
        ),
        None if unclear.iter().any(|tie| tie.keep.is_none()) => "if it does not, use a hook".to_owned(),
        None if count > MAX_MIXED => "use one of these lines, and list any exceptions under `except`".to_owned(),
        None => "use one of these lines".to_owned(),
    };
    error.help(request.offer(&introduction, readings))
}

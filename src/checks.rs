//! What was checked on an exe while planning, and how each check came out.

use crate::rules::Origin;
use crate::{Error, Va};

/// One expectation of a rule, or one change that it asks for.
#[derive(Clone, Debug)]
pub struct Check {
    /// The rules that cannot do without it.
    pub rules: Vec<String>,
    /// What it is about.
    pub subject: String,
    /// Where it is written, if that is known.
    pub origin: Option<Origin>,
    /// The addresses in the game that it looked at.
    pub sites: Vec<Va>,
    /// What is wrong, if it failed.
    pub failure: Option<Error>,
}

impl Check {
    /// Whether it failed at a site where `other` did too, and so tells nothing new about the exe.
    pub fn repeats(&self, other: &Check) -> bool {
        self.failure.is_some()
            && other.failure.is_some()
            && self.rules == other.rules
            && self.sites.last().is_some_and(|site| other.sites.last() == Some(site))
    }
}

/// The first failure among `checks`, with the rest attached to it.
pub fn failures<'a>(checks: impl IntoIterator<Item = &'a Check>) -> Option<Error> {
    let mut errors = checks.into_iter().filter_map(|check| check.failure.clone());
    Some(errors.next()?.and(errors))
}

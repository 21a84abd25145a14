//! Exact rules.

pub mod model;
mod resolve;
mod scope;

use crate::Result;
use crate::plan::Builder;
use crate::rules::RuleSet;

/// Adds them to the plan.
pub fn plan(_rules: &RuleSet, _builder: &mut Builder<'_>) -> Result<()> {
    Ok(())
}

/// Checks all that can be checked without an exe.
pub fn check(_rules: &RuleSet) -> Result<()> {
    Ok(())
}

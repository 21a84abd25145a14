//! Rescale rules.

use crate::Result;
use crate::plan::Builder;
use crate::rules::Rule;

/// Adds them to the plan.
pub fn plan(_rules: &Rule, _builder: &mut Builder<'_>) -> Result<()> {
    Ok(())
}

/// Checks all that can be checked without an exe.
pub fn check(_rules: &Rule) -> Result<()> {
    Ok(())
}

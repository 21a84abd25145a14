//! Turns a set of rules into a plan for one exe.

use crate::pe::Image;
use crate::plan::{Builder, Plan};
use crate::rules::RuleSet;
use crate::{Result, game, hooks, retime, verify};

/// Checks every site that `rules` name in `image`, and plans the patch.
pub fn plan(rules: &RuleSet, image: &Image) -> Result<Plan> {
    let mut builder = Builder::new(image, rules.fps);
    game::admit(rules, &mut builder)?;
    retime::exact::plan(rules, &mut builder)?;
    retime::pacing::plan(rules, &mut builder)?;
    for rule in &rules.rules {
        retime::rescale::plan(rule, &mut builder)?;
        hooks::plan(rule, &mut builder)?;
    }
    builder.finish()
}

/// Checks all that can be checked without an exe.
pub fn check(rules: &RuleSet) -> Result<()> {
    game::check(rules)?;
    verify::check(rules)?;
    retime::exact::check(rules)?;
    retime::pacing::check(rules)?;
    for rule in &rules.rules {
        retime::rescale::check(rule)?;
        hooks::check(rule)?;
    }
    Ok(())
}

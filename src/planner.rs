//! Turns a set of rules into a plan for one exe.

use crate::checks::Check;
use crate::pe::Image;
use crate::plan::{Builder, Plan};
use crate::rules::RuleSet;
use crate::{Result, game, hooks, retime, verify};

/// Checks every site that `rules` name in `image`, and plans the patch. The error holds every check that failed.
pub fn plan(rules: &RuleSet, image: &Image) -> Result<Plan> {
    plan_with_checks(rules, image).1
}

/// As [`plan`], with all that was checked. There are no checks if the rules are faulty or for another exe.
pub fn plan_with_checks(rules: &RuleSet, image: &Image) -> (Vec<Check>, Result<Plan>) {
    let mut builder = Builder::new(image, rules.fps);
    match add_rules(rules, &mut builder) {
        Ok(()) => builder.finish_with_checks(),
        Err(error) => (Vec::new(), Err(error)),
    }
}

fn add_rules(rules: &RuleSet, builder: &mut Builder<'_>) -> Result<()> {
    game::admit(rules, builder)?;
    retime::exact::plan(rules, builder)?;
    retime::pacing::plan(rules, builder)?;
    for rule in &rules.rules {
        builder.attempt(&rule.name, |builder| retime::rescale::plan(rule, builder));
        hooks::plan(rule, builder)?;
    }
    Ok(())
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

//! Pacing: a loop runs once a tick, and what it calls still advances once a frame.

mod blend;
mod blend_fields;
mod entry;
mod fast_forward;
mod gate;
mod pacer;
mod pictures;
mod repeat;
mod scope;
mod spread;
mod writer;

use pacer::Pacer;
use scope::Rates;

use crate::plan::Builder;
use crate::rules::{Names, RuleSet};
use crate::{Error, Result};

/// Adds the pacer and every pacing entry to the plan.
pub fn plan(rules: &RuleSet, builder: &mut Builder<'_>) -> Result<()> {
    let Some(pacer) = pacer_of(rules)? else { return Ok(()) };
    let rates = Rates::new(rules.fps, pacer.rule.ratio);
    let mut undoers = Vec::new();
    for rule in &rules.rules {
        for keys in &rule.file.pacing {
            if !entry::check(rules, rule, keys, &rates)? {
                continue;
            }
            builder.attempt(&rule.name, |builder| entry::plan(rules, rule, keys, &rates, builder, &mut undoers));
        }
    }
    // Last, so that its hook on the loop is entered before those of the entries.
    builder.attempt(&pacer.rule.name, |builder| {
        pacer.install(rules, &undoers, builder)?;
        builder.add_text(&Names::default(), &rates.tables())?;
        fast_forward::plan(rules, pacer.rule.ratio, builder)
    });
    Ok(())
}

/// Checks all that can be checked without an exe.
pub fn check(rules: &RuleSet) -> Result<()> {
    let Some(pacer) = pacer_of(rules)? else { return Ok(()) };
    pacer.check()?;
    let rates = Rates::new(rules.fps, pacer.rule.ratio);
    let mut entries = rules.rules.iter().flat_map(|rule| rule.file.pacing.iter().map(move |keys| (rule, keys)));
    entries.try_for_each(|(rule, keys)| entry::check(rules, rule, keys, &rates).map(drop))
}

/// The one pacer, if any rule has one, once it is known that every entry can go by its ticks.
fn pacer_of(rules: &RuleSet) -> Result<Option<Pacer<'_>>> {
    let mut pacers = rules.rules.iter().filter_map(Pacer::of);
    let pacer = pacers.next();
    if let (Some(first), Some(second)) = (&pacer, pacers.next()) {
        let error = Error::invalid(format!("`{}` and `{}` both have a `pacer`", first.rule.name, second.rule.name));
        return Err(second.keys.blame(error.help(format!("remove this one, or add --without {}", first.rule.name))));
    }
    if pacer.is_none() {
        fast_forward::refuse_any(rules)?;
    }
    for rule in &rules.rules {
        let Some(entry) = rule.file.pacing.first() else { continue };
        let Some(pacer) = &pacer else {
            let error = Error::invalid("`pacing` needs a `pacer` to count the ticks");
            return Err(entry.blame(error.help("add one, or pass the rule that has it to --rules as well")));
        };
        if rule.ratio != pacer.rule.ratio {
            let error = Error::invalid(format!("`{}` and `{}` differ in `source_fps`", rule.name, pacer.rule.name));
            return Err(entry.blame(error.help("give both the rate that the unpatched loop runs at")));
        }
    }
    Ok(pacer)
}

//! Pacing: a loop runs once a tick, and what it calls still advances once a frame.

mod blend;
mod blend_fields;
mod entry;
mod gate;
mod pacer;
mod repeat;
mod scope;
mod site;
mod spread;

use entry::Entry;
use pacer::Pacer;
use scope::Rates;
use site::Sites;

use crate::plan::Builder;
use crate::retime::recovery;
use crate::rules::{Names, RuleSet};
use crate::{Error, Result};

/// Adds the pacer and every pacing entry to the plan.
pub fn plan(rules: &RuleSet, builder: &mut Builder<'_>) -> Result<()> {
    let Some(pacer) = pacer_of(rules)? else { return Ok(()) };
    let rates = Rates::new(rules.fps, pacer.rule.ratio);
    let mut sites = Sites::default();
    let mut undoers = Vec::new();
    for rule in &rules.rules {
        for keys in &rule.file.pacing {
            let Some(code) = Entry::lower(rules, rule, keys, &rates, &mut |stem| builder.label(stem))? else {
                continue;
            };
            builder.attempt(&rule.name, |builder| {
                builder.begin(&rule.name, &keys.name, &keys.origin);
                code.meaning.into_iter().for_each(|line| builder.explain(line));
                code.variables.iter().for_each(|(label, size)| builder.reserve(label, *size));
                let mut text = code.listing.text;
                for hook in &code.hooks {
                    text += &sites.attach(hook, &rule.names, builder)?;
                }
                if code.undoer.is_some() {
                    recovery::install(builder)?;
                    recovery::add_record(builder, &rule.name)?;
                }
                builder.assemble(&Names::default(), &text).map(|code| builder.add_code(code))
            });
            undoers.extend(code.undoer);
        }
    }
    // Last, so that its wrapper of the loop lies outside those of the entries.
    builder.attempt(&pacer.rule.name, |builder| {
        pacer.install(rules.fps, &undoers, builder)?;
        builder.assemble(&Names::default(), &(sites.last_jumps() + &rates.tables())).map(|code| builder.add_code(code))
    });
    Ok(())
}

/// Checks all that can be checked without an exe.
pub fn check(rules: &RuleSet) -> Result<()> {
    let Some(pacer) = pacer_of(rules)? else { return Ok(()) };
    pacer.check()?;
    let rates = Rates::new(rules.fps, pacer.rule.ratio);
    for rule in &rules.rules {
        for keys in &rule.file.pacing {
            let code = Entry::lower(rules, rule, keys, &rates, &mut |stem| format!("qs_{stem}"))?;
            code.iter().flat_map(|code| &code.hooks).try_for_each(|hook| hook.site.check(&rule.names))?;
        }
    }
    Ok(())
}

/// The one pacer, if any rule has one, once it is known that every entry can go by its ticks.
fn pacer_of(rules: &RuleSet) -> Result<Option<Pacer<'_>>> {
    let mut pacers = rules.rules.iter().filter_map(Pacer::of);
    let pacer = pacers.next();
    if let (Some(first), Some(second)) = (&pacer, pacers.next()) {
        let error = Error::invalid(format!("`{}` and `{}` both have a `pacer`", first.rule.name, second.rule.name));
        return Err(second.keys.blame(error.help(format!("remove this one, or add --without {}", first.rule.name))));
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

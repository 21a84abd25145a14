//! Checks a pacing entry's keys, finds its sites, and has its kind write a hook for each.

use std::collections::BTreeMap;

use super::scope::{Rates, Scope};
use super::writer::Writer;
use super::{blend, gate, latch, pictures, repeat, spread, stretch};
use crate::intercept::{self, Site};
use crate::plan::Builder;
use crate::retime::clock::{ACTIVE, BEAT, PHASE};
use crate::rules::pacing::{Lag, PacingRule};
use crate::rules::{Located, Names, Rule, RuleSet};
use crate::{Error, Result, Va};

/// Checks all that can be checked without an exe, and tells whether the entry ever acts at this rate.
pub fn check(rules: &RuleSet, rule: &Rule, keys: &Located<PacingRule>, rates: &Rates) -> Result<bool> {
    let data = rule.file.data.keys().map(|name| (name.as_str(), name.value.clone())).collect();
    let scope = Scope { names: &rule.names, data: &data, rates };
    check_keys(keys).map_err(|error| keys.blame(error))?;
    for formula in [&keys.function, &keys.within, &keys.call].into_iter().flatten() {
        rule.names.resolve(formula, |_| None)?;
    }
    let may_lag = write(Writer::new(rules, rule, keys, scope, None), Site::Call(Va::default()))?.may_lag;
    let only_lags = keys.blend.as_ref().is_some_and(|blend| blend.lag == Some(Lag::Only));
    if (only_lags || keys.draw_again.is_some() || keys.blend_packets) && !may_lag {
        return Ok(false);
    }
    Ok(!keys.when.as_ref().is_some_and(|when| scope.never_holds(when)))
}

/// Adds the entry's hooks. Routines that must run at the end of each pass are added to `undoers`.
pub fn plan(
    rules: &RuleSet,
    rule: &Rule,
    keys: &Located<PacingRule>,
    rates: &Rates,
    builder: &mut Builder<'_>,
    undoers: &mut Vec<String>,
) -> Result<()> {
    let labelled = rule.file.data.keys().map(|name| (name.as_str(), builder.data_label(&rule.name, name)));
    let (names, data): (_, BTreeMap<_, _>) = (&rule.names, labelled.collect());
    let scope = Scope { names, data: &data, rates };
    builder.begin(&rule.name, &keys.name, &keys.origin);
    let sites = match (&keys.function, &keys.within, &keys.call) {
        (Some(callee), Some(caller), _) => Site::calls_in(callee, caller, names, builder)?,
        (Some(function), ..) => vec![Site::Entry(builder.address(names, function)?)],
        (.., Some(call)) => vec![Site::Call(builder.address(names, call)?)],
        // A stretch of code calls nothing.
        _ => vec![Site::Call(Va::default())],
    };
    intercept::preserve::install(builder)?;
    intercept::recovery::install(builder)?;
    intercept::recovery::add_record(builder, &rule.name)?;
    for (index, site) in sites.into_iter().enumerate() {
        let Writer { listing, meaning, undoer, .. } =
            write(Writer::new(rules, rule, keys, scope, Some(builder)), site)?;
        meaning.into_iter().filter(|_| index == 0).for_each(|line| builder.explain(line));
        let text = rates.clock.adopt(&listing.text, |label| [ACTIVE, BEAT, PHASE].contains(&label));
        builder.add_text(&blend::with_layout(Names::default()), &text)?;
        undoers.extend(undoer);
    }
    Ok(())
}

fn write<'a, 'b, 'c>(mut writer: Writer<'a, 'b, 'c>, site: Site) -> Result<Writer<'a, 'b, 'c>> {
    let keys = writer.keys;
    let written = writer.learn_signature(site).and_then(|()| match &keys.value {
        PacingRule { code: Some(code), .. } => stretch::write(&mut writer, code),
        PacingRule { spread: Some(spread), .. } => spread::write(&mut writer, site, spread),
        PacingRule { latch: Some(latch), .. } => latch::write(&mut writer, site, latch),
        PacingRule { blend: Some(blend), .. } => blend::write(&mut writer, site, blend),
        PacingRule { draw_again: Some(again), .. } => pictures::draw_again(&mut writer, site, again),
        _ if keys.blend_packets => pictures::blend_packets(&mut writer, site),
        _ if keys.repeat.is_empty() => gate::write(&mut writer, site),
        _ => repeat::write(&mut writer, site),
    });
    written.map(|()| writer).map_err(|error| keys.blame(error))
}

/// Refuses an entry without one site and one kind, and keys that its kind would ignore.
fn check_keys(keys: &PacingRule) -> Result<()> {
    let count = |given: &[bool]| given.iter().filter(|&&given| given).count();
    let sites = [keys.function.is_some(), keys.call.is_some(), keys.code.is_some()];
    if count(&sites) != 1 || keys.within.is_some() && keys.function.is_none() {
        return Err(Error::invalid(format!("`{}` must have one site", keys.name))
            .help("give `function`, `function` with `in`, `call`, or `code`"));
    }
    let holds = !keys.hold.is_empty() || !keys.set.is_empty() || keys.freeze.is_some();
    let (repeats, blends) = (!keys.repeat.is_empty(), keys.blend.is_some());
    let others = [keys.spread.is_some(), keys.latch.is_some(), keys.draw_again.is_some(), keys.blend_packets];
    if count(&[keys.skip, holds, repeats, blends]) + count(&others) != 1 {
        return Err(Error::invalid(format!("`{}` must be of one kind", keys.name))
            .help("give `skip`; or any of `hold`, `set` and `freeze`; or `repeat`, `spread`, `latch`, `blend`, `draw_again` or `blend_packets`"));
    }
    let gates = (keys.skip || holds, "`skip`, `hold`, `set` or `freeze`");
    let skips_a_call = (keys.skip && keys.code.is_none(), "`skip` on a call");
    for (key, given, (fits, kinds)) in [
        ("when", keys.when.is_some(), gates),
        ("if", keys.condition.is_some(), (gates.0 || keys.blend_packets, gates.1)),
        ("code", keys.code.is_some(), (keys.skip, "`skip`")),
        ("returns", keys.returns.is_some(), skips_a_call),
        ("instead", !keys.instead.is_empty(), skips_a_call),
        ("only_after", keys.only_after.is_some(), (!keys.instead.is_empty(), "`instead`")),
        ("clear_result", keys.clear_result.is_some(), (holds, "`hold`, `set` or `freeze`")),
        ("keep_alive", keys.keep_alive, (holds, "`hold`, `set` or `freeze`")),
        ("alone", keys.alone, (keys.blend_packets, "`blend_packets`")),
        ("by", keys.by.is_some(), (keys.alone, "`blend_packets` and `alone`")),
        ("ahead", keys.ahead, (repeats || blends, "`repeat` or `blend`")),
    ] {
        if given && !fits {
            return Err(Error::invalid(format!("`{key}` means nothing here")).help(format!("it goes with {kinds}")));
        }
    }
    Ok(())
}

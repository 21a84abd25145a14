//! Pacing: a loop runs once a tick, and what it calls still advances once a frame.

mod blend;
mod blend_fields;
mod blend_objects;
mod entry;
mod fast_forward;
mod gate;
mod latch;
mod limiter;
mod pacer;
mod pictures;
mod repeat;
mod scope;
mod spread;
mod stretch;
mod writer;

use pacer::Pacer;

use crate::pe::Image;
use crate::plan::Builder;
use crate::retime::clock::Clock;
use crate::rules::{Names, Rule, RuleSet};
use crate::{Error, Result, Va};

/// Adds each pacer and its entries to the plan.
pub fn plan(rules: &RuleSet, builder: &mut Builder<'_>) -> Result<()> {
    let pacers = pacers_of(rules)?;
    for pacer in &pacers {
        let mut undoers = Vec::new();
        for (rule, keys) in pacer.entries() {
            if entry::check(rules, rule, keys, &pacer.rates)? {
                builder
                    .attempt(&rule.name, |builder| entry::plan(rules, rule, keys, &pacer.rates, builder, &mut undoers));
            }
        }
        // Last, so that its hook on the loop is entered before those of the entries.
        builder.attempt(&pacer.rule.name, |builder| {
            pacer.install(rules, &undoers, pacers.len() > 1, builder)?;
            builder.add_text(&Names::default(), &pacer.rates.tables())?;
            if pacer.rates.clock == Clock::default() {
                fast_forward::plan(rules, pacer.rule.ratio, builder)
            } else {
                Ok(())
            }
        });
    }
    Ok(())
}

/// Checks all that can be checked without an exe.
pub fn check(rules: &RuleSet) -> Result<()> {
    pacers_of(rules)?.iter().try_for_each(|pacer| {
        pacer.check()?;
        pacer.entries().try_for_each(|(rule, keys)| entry::check(rules, rule, keys, &pacer.rates).map(drop))
    })
}

/// Whether the loop that the profile's harness plays shows each frame late, because it is blended from behind.
pub fn lags(rules: &RuleSet) -> bool {
    let pacers = pacers_of(rules).unwrap_or_default();
    let mut entries =
        pacers.iter().filter(|pacer| rules.has_profiles_rate(pacer.rule)).take(1).flat_map(Pacer::entries);
    entries.any(|(_, keys)| keys.blend.as_ref().is_some_and(|blend| blend.behind))
}

/// Instructions of `image`, one of which runs whenever the pacer of that loop has waited.
pub fn limiter_sites(rules: &RuleSet, image: &Image) -> Vec<Va> {
    let pacers = pacers_of(rules).unwrap_or_default();
    pacers.first().and_then(|pacer| limiter::passed(pacer, image).ok()).unwrap_or_default()
}

/// Each pacer, with the rules whose entries go by it. The first is the one that the profile's engine goes by.
fn pacers_of(rules: &RuleSet) -> Result<Vec<Pacer<'_>>> {
    let mut paced: Vec<_> = rules.rules.iter().filter_map(|rule| Some((rule, rule.file.pacer.as_ref()?))).collect();
    paced.sort_by_key(|(rule, _)| !rules.has_profiles_rate(rule));
    let pacers =
        paced.into_iter().enumerate().map(|(index, (rule, keys))| Pacer::new(rule, keys, Clock(index), rules.fps));
    let mut pacers: Vec<_> = pacers.collect();
    for (index, second) in pacers.iter().enumerate() {
        if let Some(first) = pacers[..index].iter().find(|first| first.has_loop_of(second)) {
            let both = format!("`{}` and `{}` both have a `pacer` for this loop", first.rule.name, second.rule.name);
            let help = format!("remove this one, or add --without {}", first.rule.name);
            return Err(second.keys.blame(Error::invalid(both).help(help)));
        }
    }
    if pacers.is_empty() {
        fast_forward::refuse_any(rules)?;
    }
    for rule in &rules.rules {
        let Some(entry) = rule.file.pacing.first() else { continue };
        let index = pacer_for(rule, &pacers, rules).map_err(|error| entry.blame(error))?;
        pacers[index].followers.push(rule);
    }
    Ok(pacers)
}

/// The pacer of `rule`: its own, or else the nearest that it needs, or else the only one at its rate.
fn pacer_for(rule: &Rule, pacers: &[Pacer<'_>], rules: &RuleSet) -> Result<usize> {
    let among =
        |test: &dyn Fn(&Rule) -> bool| (0..pacers.len()).filter(|&at| test(pacers[at].rule)).collect::<Vec<_>>();
    let (mut needed, mut found) = (vec![rule], Vec::new());
    for _ in &rules.rules {
        found = among(&|pacer| needed.iter().any(|it| it.name == pacer.name));
        if !found.is_empty() || needed.is_empty() {
            break;
        }
        let is_needed =
            |other: &&Rule| needed.iter().flat_map(|it| &it.file.needs).any(|need| need.value == other.name);
        needed = rules.rules.iter().filter(is_needed).collect();
    }
    let candidates = if found.is_empty() { among(&|_| true) } else { found };
    let fitting: Vec<_> = candidates.iter().copied().filter(|&at| pacers[at].rule.ratio == rule.ratio).collect();
    let name = |at: usize| &pacers[at].rule.name;
    Err(match (&candidates[..], &fitting[..]) {
        (_, &[only]) => return Ok(only),
        ([], _) => Error::invalid("`pacing` needs a `pacer` to count the ticks")
            .help("add one, or pass the rule that has it to --rules as well"),
        (&[first, ..], []) => Error::invalid(format!("`{}` and `{}` differ in `source_fps`", rule.name, name(first)))
            .help("give both the rate that the unpatched loop runs at"),
        (_, &[first, second, ..]) => {
            Error::invalid(format!("these entries could go by the pacer of `{}` or of `{}`", name(first), name(second)))
                .help("name one of the two under `needs`")
        }
    })
}

//! Lays rules over one another: which replace which, which are left out, and what they need.

use std::collections::{HashMap, HashSet};

use serde::Serialize;

use super::Located;
use super::catalogue::{Entry, Standing};
use super::document::Document;
use crate::{Error, Result};

/// What only one rule of a set may have.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Claim {
    Name(String),
    Effect(u32),
}

pub(super) fn claims(document: &Document) -> impl Iterator<Item = Claim> {
    let effect = document.file.effect.as_ref().map(|effect| Claim::Effect(effect.0));
    effect.into_iter().chain([Claim::Name(document.name())])
}

/// A rule that would have applied, and does not.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct LeftOut {
    /// Its name.
    pub rule: String,
    /// Why, as a clause.
    pub reason: String,
}

/// The rules that apply, lowest standing first, and those that had to go with the ones named in `without`.
pub(super) fn choose(mut entries: Vec<Entry>, without: &[String]) -> Result<(Vec<Entry>, Vec<LeftOut>)> {
    let known: HashSet<_> = entries.iter().map(|entry| entry.document.name()).collect();
    if let Some(name) = without.iter().find(|name| !known.contains(*name)) {
        let error = Error::invalid(format!("there is no rule `{name}` to leave out"));
        return Err(error.suggest(name, known.iter().map(String::as_str), "`quarterstep rules` lists the built-ins"));
    }
    let mut gone: HashSet<_> = without.iter().cloned().collect();
    // A rule that nobody named comes and goes with an optional one that it needs.
    let asked = entries.iter().filter(|entry| entry.standing > Standing::Offered);
    let asked: HashSet<_> = asked.map(|entry| entry.document.name()).collect();
    let is_unasked = |need: &Located<String>| known.contains(&need.value) && !asked.contains(&need.value);
    entries.retain(|entry| entry.standing >= Standing::Named || !entry.document.file.needs.iter().any(is_unasked));
    entries.retain(|entry| entry.standing > Standing::Offered && !gone.contains(&entry.document.name()));
    entries.sort_by_key(|entry| entry.standing);
    // A replaced rule still meets a need, through the one that replaces it.
    let present: HashSet<_> = entries.iter().map(|entry| entry.document.name()).collect();
    let mut chosen = without_replaced(entries)?;
    // A rule that the user asked for is not left out in silence.
    let unasked = chosen.iter().filter(|entry| entry.standing < Standing::Named);
    let needs: Vec<_> = unasked.map(|Entry { document, .. }| (document.name(), &document.file.needs[..])).collect();
    let dependents = dependents(&needs, &gone);
    gone.extend(dependents.iter().map(|it| it.rule.clone()));
    chosen.retain(|entry| !gone.contains(&entry.document.name()));
    for Entry { document, .. } in &chosen {
        let is_unmet = |need: &&Located<String>| gone.contains(&need.value) || !present.contains(&need.value);
        let Some(need) = document.file.needs.iter().find(is_unmet) else { continue };
        let name = document.name();
        let error = Error::refused(format!("the rule `{name}` needs `{need}`"));
        return Err(need.blame(if gone.contains(&need.value) {
            error.help(format!("keep `{need}`, or add --without {name}"))
        } else if known.contains(&need.value) {
            error.help(format!("add --rules {need}"))
        } else {
            error.suggest(need, known.iter().map(String::as_str), "pass that rule's file to --rules as well")
        }));
    }
    Ok((chosen, dependents))
}

/// Each of `rules`, given with its needs, that needs one that is `gone` or one before it in this list.
pub(super) fn dependents(rules: &[(String, &[Located<String>])], gone: &HashSet<String>) -> Vec<LeftOut> {
    let mut found = Vec::<LeftOut>::new();
    while let Some(next) = rules.iter().find_map(|(rule, needs)| {
        let is_gone = |name: &String| gone.contains(name) || found.iter().any(|it| it.rule == *name);
        let need = needs.iter().find(|need| is_gone(&need.value)).filter(|_| !is_gone(rule))?;
        Some(LeftOut { rule: rule.clone(), reason: format!("it needs `{need}`, which is left out") })
    }) {
        found.push(next);
    }
    found
}

fn without_replaced(entries: Vec<Entry>) -> Result<Vec<Entry>> {
    let mut holders = HashMap::<Claim, usize>::new();
    let mut replaced = vec![false; entries.len()];
    for (index, entry) in entries.iter().enumerate() {
        for claim in claims(&entry.document) {
            let Some(earlier) = holders.insert(claim.clone(), index) else { continue };
            if entries[earlier].standing == entry.standing {
                return Err(rivals(&claim, &entries[earlier].document, &entry.document));
            }
            replaced[earlier] = true;
        }
    }
    Ok(entries.into_iter().zip(replaced).filter(|(_, replaced)| !replaced).map(|(entry, _)| entry).collect())
}

fn rivals(claim: &Claim, first: &Document, second: &Document) -> Error {
    let both = format!("{} and {}", first.source, second.source);
    second.blame(match claim {
        Claim::Name(name) => Error::invalid(format!("{both} are both called `{name}`")).help("rename one of them"),
        Claim::Effect(effect) => Error::invalid(format!("{both} are both rules for effect {effect}"))
            .help(format!("use one of them, for example with --without {}", first.name())),
    })
}

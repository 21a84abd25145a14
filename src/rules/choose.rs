//! Lays rules over one another: which replace which, which are left out, and what they need.

use std::collections::{HashMap, HashSet};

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

/// The rules that apply, lowest standing first.
pub(super) fn choose(mut entries: Vec<Entry>, without: &[String]) -> Result<Vec<Document>> {
    let known: HashSet<_> = entries.iter().map(|entry| entry.document.name()).collect();
    let left_out: HashSet<_> = without.iter().collect();
    if let Some(name) = without.iter().find(|name| !known.contains(*name)) {
        let error = Error::invalid(format!("there is no rule `{name}` to leave out"));
        return Err(error.suggest(name, known.iter().map(String::as_str), "`quarterstep rules` lists the built-ins"));
    }
    entries.retain(|entry| entry.standing > Standing::Offered && !left_out.contains(&entry.document.name()));
    entries.sort_by_key(|entry| entry.standing);
    // A replaced rule still meets a need, through the one that replaces it.
    let present: HashSet<_> = entries.iter().map(|entry| entry.document.name()).collect();
    let chosen = without_replaced(entries)?;
    for document in &chosen {
        let Some(need) = document.file.needs.iter().find(|need| !present.contains(&need.value)) else { continue };
        let name = document.name();
        let error = Error::refused(format!("the rule `{name}` needs `{need}`"));
        return Err(need.blame(if left_out.contains(&need.value) {
            error.help(format!("keep `{need}`, or add --without {name}"))
        } else if known.contains(&need.value) {
            error.help(format!("add --rules {need}"))
        } else {
            error.suggest(need, known.iter().map(String::as_str), "pass that rule's file to --rules as well")
        }));
    }
    Ok(chosen)
}

fn without_replaced(entries: Vec<Entry>) -> Result<Vec<Document>> {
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
    Ok(entries.into_iter().zip(replaced).filter(|(_, replaced)| !replaced).map(|(entry, _)| entry.document).collect())
}

fn rivals(claim: &Claim, first: &Document, second: &Document) -> Error {
    let both = format!("{} and {}", first.source, second.source);
    second.blame(match claim {
        Claim::Name(name) => Error::invalid(format!("{both} are both called `{name}`")).help("rename one of them"),
        Claim::Effect(effect) => Error::invalid(format!("{both} are both rules for effect {effect}"))
            .help(format!("use one of them, for example with --without {}", first.name())),
    })
}

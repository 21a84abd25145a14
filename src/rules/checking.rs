//! Arranges files for checking without an exe. Unlike a patch, they may be for several games, or be alternatives.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;

use super::catalogue::{self, Entry, Standing};
use super::choose::claims;
use super::document::{Document, Reader};
use super::rule::{DEFAULT_FPS, MAX_FPS};
use super::{RuleSet, Selection};
use crate::Result;

/// Rules that can apply together.
pub struct Group {
    /// The files among them that the user gave.
    pub files: Vec<String>,
    /// Those over their game's built-ins.
    pub rules: Result<RuleSet>,
}

/// Reads `arguments` as `--rules` does, so that each rule is in a group. `fps` defaults to a rate that suits the group.
pub fn groups(arguments: &[String], fps: Option<u32>) -> Result<Vec<Group>> {
    let reader = Reader::default();
    let given = catalogue::given(&reader, arguments, &[])?;
    let names_a_game = given.iter().any(|entry| entry.document.game().is_some());
    let built_ins = if names_a_game { catalogue::built_ins(&reader)? } else { Vec::new() };
    let mut groups = Vec::new();
    for family in families(given.into_iter().map(|entry| entry.document).collect()) {
        let game = family[0].game();
        let rounds = rounds(family);
        for (index, round) in rounds.iter().enumerate() {
            // Later rounds lie over the first, which holds the profile and whatever they need.
            let beneath = if index == 0 { &[][..] } else { &rounds[0] };
            let at = |standing| move |document: &Document| Entry { document: document.clone(), standing };
            let entries: Vec<_> =
                beneath.iter().map(at(Standing::BesideProfile)).chain(round.iter().map(at(Standing::Named))).collect();
            // A built-in that needs another is not on unless that one is, which then speaks for both.
            let of_the_game =
                built_ins.iter().filter(|entry| entry.document.game() == game && entry.document.file.needs.is_empty());
            let fps = fps.unwrap_or_else(|| suitable_fps(entries.iter().chain(of_the_game)));
            let selection = Selection { rules: Vec::new(), without: Vec::new(), fps };
            groups.push(Group {
                files: round.iter().map(|document| document.source.to_string()).collect(),
                rules: RuleSet::from_entries(game.as_deref(), &built_ins, entries, &selection, None),
            });
        }
    }
    Ok(groups)
}

/// A game's rules belong together. One that names no game stands alone, unless `needs` ties it to others.
fn families(documents: Vec<Document>) -> Vec<Vec<Document>> {
    let needed: HashSet<_> =
        documents.iter().flat_map(|each| &each.file.needs).map(|need| need.value.clone()).collect();
    let mut families = IndexMap::<_, Vec<_>>::new();
    for (index, document) in documents.into_iter().enumerate() {
        let alone = document.game().is_none() && document.file.needs.is_empty() && !needed.contains(&document.name());
        families.entry((document.game(), alone.then_some(index))).or_default().push(document);
    }
    families.into_values().collect()
}

/// Puts each rule one round after the last that has its name or its effect.
fn rounds(documents: Vec<Document>) -> Vec<Vec<Document>> {
    let mut rounds = Vec::<Vec<Document>>::new();
    let mut first_free = HashMap::new();
    for document in documents {
        let round = claims(&document).filter_map(|claim| first_free.get(&claim).copied()).max().unwrap_or(0);
        first_free.extend(claims(&document).map(|claim| (claim, round + 1)));
        rounds.resize_with(rounds.len().max(round + 1), Vec::new);
        rounds[round].push(document);
    }
    rounds
}

fn suitable_fps<'a>(entries: impl Iterator<Item = &'a Entry> + Clone) -> u32 {
    let suits_all = |&fps: &u32| {
        entries.clone().filter(|entry| entry.standing > Standing::Offered).all(|entry| {
            let file = &entry.document.file;
            file.source_fps.as_ref().is_none_or(|rate| fps > rate.0 && fps.is_multiple_of(rate.0))
                && (file.supports_fps.is_empty() || file.supports_fps.iter().any(|rate| rate.0 == fps))
        })
    };
    (DEFAULT_FPS..=MAX_FPS).chain(2..DEFAULT_FPS).find(suits_all).unwrap_or(DEFAULT_FPS)
}

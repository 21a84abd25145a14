//! Makes sure that an exe is the one that the rules were written for, and guards what others need in it.

mod build;
mod expect;
mod protected;

use std::collections::{BTreeMap, HashSet};

pub use build::{Identity, accept, identify, title};
pub use protected::{Protected, protected};

use crate::pe::Image;
use crate::plan::{Builder, refuse_scrambled};
use crate::rules::{Rule, RuleSet};
use crate::{Result, Va};

/// Refuses an exe that `rules` are not for, checks their expectations, and gives `builder` the game's names and protected bytes.
pub fn admit(rules: &RuleSet, builder: &mut Builder<'_>) -> Result<()> {
    let image = builder.image;
    check(rules)?;
    refuse_scrambled(image)?;
    build::accept(rules.profile.as_ref(), image)?;
    for rule in with_profile(rules) {
        expect::hold(rule, builder);
    }
    for (address, name) in symbols(rules) {
        builder.name(address, name);
    }
    for Protected { range, because, .. } in protected_in(rules, image)? {
        builder.protect(range, &because);
    }
    Ok(())
}

/// Checks all that can be checked without an exe.
pub fn check(rules: &RuleSet) -> Result<()> {
    if let Some(profile) = &rules.profile {
        build::check(profile)?;
        protected::check(profile)?;
    }
    with_profile(rules).try_for_each(expect::check)
}

/// The bytes of `image` that no rule may change. A built-in game keeps its protection under rules that name no game.
pub fn protected_in(rules: &RuleSet, image: &Image) -> Result<Vec<Protected>> {
    match &rules.profile {
        Some(profile) => protected(profile, image),
        None => match RuleSet::built_in_profile_of(image)? {
            Some(profile) if build::accept(Some(&profile), image).is_ok() => protected(&profile, image),
            _ => Ok(Vec::new()),
        },
    }
}

/// The file name that the game's exe must have, if the profile gives one.
pub fn exe_name(rules: &RuleSet) -> Option<&str> {
    Some(rules.profile.as_ref()?.file.profile.as_ref()?.exe.as_ref()?.as_str())
}

/// A name for each address that has one. A rule's own outranks the profile's, and both outrank a map's.
pub fn symbols(rules: &RuleSet) -> BTreeMap<Va, &str> {
    symbols_of(with_profile(rules))
}

/// As [`symbols`], for some rules, of which later ones outrank earlier ones.
pub fn symbols_of<'a>(rules: impl Iterator<Item = &'a Rule> + Clone) -> BTreeMap<Va, &'a str> {
    let declared = || rules.clone().map(|rule| &rule.names);
    let mut seen = HashSet::new();
    let maps = declared().flat_map(|names| names.maps()).filter(|map| seen.insert(std::ptr::from_ref(*map)));
    let mut symbols = BTreeMap::new();
    for (name, address) in maps.flat_map(|map| map.own_symbols()) {
        // The shortest of a map's spellings is the undecorated one.
        let known = symbols.entry(address).or_insert(name);
        *known = std::cmp::min_by_key(*known, name, |name| name.len());
    }
    symbols.extend(declared().flat_map(|names| names.own_symbols()).map(|(name, address)| (address, name)));
    symbols
}

fn with_profile(rules: &RuleSet) -> impl Iterator<Item = &Rule> + Clone {
    rules.profile.iter().chain(&rules.rules)
}

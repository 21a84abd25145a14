//! The forms that a patch is shipped in, and the names of their files.

use super::{About, dll, hext, require_edits};
use crate::Result;
use crate::pe::Image;
use crate::plan::Plan;
use crate::rules::{Rule, RuleSet};

/// A way to ship a patch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Format {
    /// A mod for Junction VIII, with a DLL that patches the game in memory.
    Iroj,
    /// The same DLL, for an ASI loader.
    Asi,
    /// A zip with a BPS patch for the exe.
    Bps,
    /// Hext, for rules that only edit in place.
    Hext,
}

impl Format {
    /// The formats that the players of `image`'s game can use, whatever `rules` do to it.
    pub fn usual(rules: &RuleSet, image: &Image) -> Result<Vec<Format>> {
        let iroj = uses_junction(rules, image)?.then_some(Format::Iroj);
        Ok(iroj.into_iter().chain([Format::Asi, Format::Bps]).collect())
    }

    /// The name of the file that holds the package `about` in this format.
    pub fn file_name(self, about: &About) -> String {
        // What players drop into a folder has no version in its name, so that an upgrade replaces it.
        match self {
            Format::Iroj => format!("{}-{}.iroj", about.slug(), about.version),
            Format::Bps => format!("{}-{}.zip", about.slug(), about.version),
            Format::Asi => format!("{}.asi", about.library_stem()),
            Format::Hext => format!("{}.hext", about.library_stem()),
        }
    }

    /// The name of the instructions that go beside that file, if it cannot hold them itself.
    pub fn readme_name(self, about: &About) -> Option<String> {
        (self == Format::Asi).then(|| format!("{}.txt", about.library_stem()))
    }

    /// Refuses a plan that this format cannot hold.
    pub fn accept(self, plan: &Plan, image: &Image) -> Result<()> {
        require_edits(plan)?;
        match self {
            Format::Iroj | Format::Asi => dll::accept(plan, image),
            Format::Bps => Ok(()),
            Format::Hext => hext::accept(plan, image),
        }
    }
}

/// Whether the game's players use Junction VIII. A built-in game's do so even under rules that name no game.
pub fn uses_junction(rules: &RuleSet, image: &Image) -> Result<bool> {
    let says_so = |rule: &Rule| rule.file.profile.as_ref().is_some_and(|profile| profile.junction_viii);
    Ok(match &rules.profile {
        Some(profile) => says_so(profile),
        None => RuleSet::built_in_profile_of(image)?.as_ref().is_some_and(says_so),
    })
}

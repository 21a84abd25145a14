//! The rules chosen for one patch.

use super::{Located, Names, RuleFile};
use crate::Result;
use crate::pe::Image;

/// What the user asked for.
#[derive(Clone, Debug)]
pub struct Selection {
    /// Files, folders and names of built-in rules. With none, the game's built-ins apply.
    pub rules: Vec<String>,
    /// Names of rules to leave out.
    pub without: Vec<String>,
    /// The rate to patch the game to.
    pub fps: u32,
}

/// One rule file, with its names resolved.
#[derive(Clone, Debug)]
pub struct Rule {
    /// What diffs and `--without` call it.
    pub name: String,
    /// Its keys.
    pub file: RuleFile,
    /// Its symbols and structs over its game's, with `ratio`, `fps` and `source_fps`.
    pub names: Names,
    /// Ticks to a frame.
    pub ratio: u32,
}

impl Rule {
    /// The name and text of a file that the rule names, which must lie in the rule's folder.
    pub fn read(&self, _path: &Located<String>) -> Result<(String, String)> {
        todo!()
    }
}

/// The rules chosen for one patch.
#[derive(Clone, Debug)]
pub struct RuleSet {
    /// The rate to patch the game to.
    pub fps: u32,
    /// The game's profile, with the files that it includes merged in. Rules that name no game have none.
    pub profile: Option<Rule>,
    /// The rules, in the order that they apply.
    pub rules: Vec<Rule>,
}

impl RuleSet {
    /// Reads the rules that `selection` asks for, over the built-ins of the game that `image` is.
    pub fn load(_selection: &Selection, _image: &Image) -> Result<RuleSet> {
        todo!()
    }

    /// As [`RuleSet::load`], with more rules given as a file name and its text.
    pub fn load_with(_selection: &Selection, _texts: &[(&str, &str)], _image: &Image) -> Result<RuleSet> {
        todo!()
    }
}

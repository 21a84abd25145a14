//! The keys that identify a game and guard its code.

use schemars::JsonSchema;
use serde::Deserialize;

use super::hooks::Pattern;
use super::{Count, Formula, Located, Named, Names, OneOrMore, Parsed};
use crate::Result;
use crate::pe::Image;

/// Something that must be true of the exe. It is about one of `at`, `in`, `value` and `function`.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ExpectRule {
    /// An instruction, for `calls`, `uses` or `bytes`.
    pub at: Option<Formula>,
    /// A function, for `calls` or `uses`.
    #[serde(rename = "in")]
    pub within: Option<Formula>,
    /// A formula, for `is`. `[x]` reads the exe.
    pub value: Option<Formula>,
    /// An address at which a function must start: something in the exe calls it, or holds it.
    pub function: Option<Formula>,
    /// The functions that it calls or jumps to, among others: one, or a list.
    pub calls: OneOrMore<Formula>,
    /// The addresses that its operands name, among others: one, or a list.
    pub uses: OneOrMore<Formula>,
    /// The bytes found there, in hexadecimal; `??` is any byte.
    pub bytes: Option<Located<Parsed<Pattern>>>,
    /// What the value equals.
    pub is: Option<Formula>,
}

/// How to recognise a game, and what must be left alone in it.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ProfileRule {
    /// The game's name in messages and packages.
    pub title: Option<String>,
    /// The file name that the game's exe must have.
    pub exe: Option<Located<String>>,
    /// Its ID on Steam, by which a double click finds a built-in game.
    pub steam_app: Option<u32>,
    /// Whether its players use the mod manager Junction VIII. Only then does `package` make an `.iroj` unasked.
    pub junction_viii: bool,
    /// What every package's instructions must tell players, a paragraph each.
    pub player_notes: Vec<String>,
    /// A site that the rules edit, and that runs before their other hooks matter. The DLL checks the game again there.
    pub recheck_at: Option<Formula>,
    /// The editions of the exe. The first that matches names it. With none listed, any exe is accepted.
    pub builds: Vec<Located<BuildRule>>,
    /// Bytes that no rule may change. Those of included files are added.
    pub protected: Vec<Located<ProtectedRule>>,
}

/// One edition of a game's exe.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BuildRule {
    /// What messages call it.
    pub name: String,
    /// A test that holds for it, such as `[0x401000] == 0x83EC8B55`.
    pub when: Option<Formula>,
    /// Text that its file holds.
    pub contains: Option<String>,
    /// The files that give this build's addresses. With no exe at hand, those of the first build that has any apply.
    #[serde(default)]
    pub include: Vec<Located<String>>,
    /// Why the rules cannot work on it. Such a build is refused by name.
    pub unsupported: Option<String>,
    /// What to call the copies that have each SHA-1. A hash never decides whether an exe is accepted.
    #[serde(default)]
    pub copies: Named<String>,
}

/// Bytes that another program needs to find unchanged.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ProtectedRule {
    /// Who needs them, as a clause: "the overlay hooks it".
    pub because: String,
    /// Whether that program also overwrites them, so that they may differ from the file while the game runs.
    #[serde(default)]
    pub overwritten: bool,
    /// Addresses of opcodes or operands. The whole instruction that holds each is protected.
    #[serde(default)]
    pub instructions: Vec<Formula>,
    /// Functions, protected whole.
    #[serde(default)]
    pub functions: Vec<Formula>,
    /// Stretches of bytes.
    #[serde(default)]
    pub ranges: Vec<RangeRule>,
}

/// A stretch of bytes.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RangeRule {
    /// Where it starts.
    pub at: Formula,
    /// Its length.
    pub size: Count,
}

impl ProfileRule {
    /// The first of the builds that `image` matches.
    pub fn build_of(&self, image: &Image, names: &Names) -> Result<Option<&Located<BuildRule>>> {
        for build in &self.builds {
            let test = build.when.as_ref().map(|when| names.resolve(when, |_| None)).transpose()?;
            // A test that reads outside the file is about some other exe.
            let holds = test.is_none_or(|test| test.eval(image).is_ok_and(|value| value.is_true()));
            let contains = |text: &String| memchr::memmem::find(image.bytes(), text.as_bytes()).is_some();
            if holds && build.contains.as_ref().is_none_or(contains) {
                return Ok(Some(build));
            }
        }
        Ok(None)
    }
}

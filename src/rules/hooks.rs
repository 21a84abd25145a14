//! The keys of hand-written hooks.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Assembly, Count, Formula, Located, Parsed};
use crate::{Error, Result};

/// A variable or table that a rule's hooks can name. It has `size` or `asm`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DataRule {
    /// So many bytes, which start as zeros.
    pub size: Option<Count>,
    /// Its first content, as `db`, `dw`, `dd` and `dq` lines.
    pub asm: Option<Located<Assembly>>,
}

/// Assembly, and when it runs: `at`, `after`, `instead_of` or `instead_of_call`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct HookRule {
    /// Runs before this instruction.
    pub at: Option<Formula>,
    /// Runs each time this function returns.
    pub after: Option<Formula>,
    /// Runs in place of this function, which it can reach as `original`.
    pub instead_of: Option<Formula>,
    /// Is called by this call instruction in place of its callee, which it can reach as `original`.
    pub instead_of_call: Option<Formula>,
    /// Bytes that occur once in the code, like `8B 44 ?? 04`. Their address is `match`, and is the default for `at`.
    pub pattern: Option<Located<Parsed<Pattern>>>,
    /// The instructions that the site must hold.
    pub expect: Option<Located<Assembly>>,
    /// The bytes that the site must hold, with `??` for any.
    pub expect_bytes: Option<Located<Parsed<Pattern>>>,
    /// The hook's assembly.
    pub asm: Option<Located<Assembly>>,
    /// A file in the rule's folder that holds the hook's assembly.
    pub file: Option<Located<String>>,
    /// What the hook means to change. All else is put back.
    pub changes: Option<Vec<State>>,
    /// What it is for, as the diff says it.
    pub description: Option<String>,
}

/// Instructions or data to put in place of others.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReplaceRule {
    /// Where.
    pub at: Option<Formula>,
    /// Bytes that occur once in the exe, like `8B 44 ?? 04`. Their address is `match`, and is the default for `at`.
    pub pattern: Option<Located<Parsed<Pattern>>>,
    /// The instructions or data that are replaced, as assembly.
    pub expect: Option<Located<Assembly>>,
    /// The bytes that are replaced, with `??` for any.
    pub expect_bytes: Option<Located<Parsed<Pattern>>>,
    /// The new instructions or data.
    pub asm: Option<Located<Assembly>>,
    /// A file in the rule's folder that holds them.
    pub file: Option<Located<String>>,
    /// The new bytes, as many as the old. `??` keeps a byte.
    pub bytes: Option<Located<Parsed<Pattern>>>,
    /// What it is for, as the diff says it.
    pub description: Option<String>,
}

/// A part of the processor's state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "each register is its namesake")]
pub enum State {
    Eax,
    Ecx,
    Edx,
    Ebx,
    Esp,
    Ebp,
    Esi,
    Edi,
    /// All the flags.
    Flags,
    /// The x87, MMX and SSE registers, with their control words.
    Fpu,
}

/// Bytes, of which some may be anything.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pattern(pub Vec<Option<u8>>);

impl Pattern {
    /// Whether `bytes` start with it.
    pub fn starts(&self, bytes: &[u8]) -> bool {
        bytes.len() >= self.0.len()
            && self.0.iter().zip(bytes).all(|(wanted, byte)| wanted.is_none_or(|it| it == *byte))
    }
}

impl FromStr for Pattern {
    type Err = Error;

    fn from_str(text: &str) -> Result<Pattern> {
        let digit = |character: u8| char::from(character).to_digit(16);
        let byte = |pair: &[u8]| match *pair {
            [b'?'] | [b'?', b'?'] => Some(None),
            [high, low] => Some(Some((digit(high)? * 16 + digit(low)?) as u8)),
            _ => None,
        };
        let bytes: Option<Vec<_>> =
            text.split_whitespace().flat_map(|word| word.as_bytes().chunks(2)).map(byte).collect();
        bytes.filter(|bytes| bytes.iter().any(Option::is_some)).map(Pattern).ok_or_else(|| {
            Error::invalid("expected bytes in hexadecimal")
                .help("write them like `8B 44 ?? 04`, where `??` is any byte")
        })
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bytes: Vec<_> = self.0.iter().map(|byte| byte.map_or("??".to_owned(), |it| format!("{it:02X}"))).collect();
        f.write_str(&bytes.join(" "))
    }
}

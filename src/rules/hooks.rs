//! The keys of hand-written hooks.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{BytePattern, Count, Formula, Located, Parsed};

/// A variable or table that a rule's hooks can name. It has `size` or `asm`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DataRule {
    /// So many bytes, which start as zeros.
    pub size: Option<Count>,
    /// Its first content, as `db`, `dw`, `dd` and `dq` lines.
    pub asm: Option<Located<String>>,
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
    pub pattern: Option<Located<Parsed<BytePattern>>>,
    /// The instructions that the site must hold.
    pub expect: Option<Located<String>>,
    /// The bytes that the site must hold, with `??` for any.
    pub expect_bytes: Option<Located<Parsed<BytePattern>>>,
    /// The hook's assembly.
    pub asm: Option<Located<String>>,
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
    pub pattern: Option<Located<Parsed<BytePattern>>>,
    /// The instructions or data that are replaced, as assembly.
    pub expect: Option<Located<String>>,
    /// The bytes that are replaced, with `??` for any.
    pub expect_bytes: Option<Located<Parsed<BytePattern>>>,
    /// The new instructions or data.
    pub asm: Option<Located<String>>,
    /// A file in the rule's folder that holds them.
    pub file: Option<Located<String>>,
    /// The new bytes, as many as the old. `??` keeps a byte.
    pub bytes: Option<Located<Parsed<BytePattern>>>,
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

//! The names of instructions. Only these reach Keystone, so none of its directives can.

use std::collections::HashMap;
use std::sync::LazyLock;

use iced_x86::Mnemonic;

use super::operand::Operand;
use crate::{Error, Result};

/// Other names of conditions, and the ones that the decoder uses.
const CONDITIONS: [(&str, &str); 14] = [
    ("z", "e"),
    ("nz", "ne"),
    ("c", "b"),
    ("nae", "b"),
    ("nc", "ae"),
    ("nb", "ae"),
    ("na", "be"),
    ("nbe", "a"),
    ("pe", "p"),
    ("po", "np"),
    ("nge", "l"),
    ("nl", "ge"),
    ("ng", "le"),
    ("nle", "g"),
];
const SYNONYMS: [(&str, &str); 4] = [("sal", "shl"), ("retn", "ret"), ("fwait", "wait"), ("xlat", "xlatb")];
/// The comparisons of SSE, in the order of their numbers.
const PREDICATES: [&str; 8] = ["eq", "lt", "le", "unord", "neq", "nlt", "nle", "ord"];
/// Each is `wait` and then its `fn` form.
const WAITING: [&str; 6] = ["fstsw", "fstcw", "fstenv", "fsave", "finit", "fclex"];
/// Assemblers disagree on whether these move 16 or 32 bits.
const OF_DOUBTFUL_WIDTH: [&str; 5] = ["pushf", "popf", "pusha", "popa", "iret"];
/// Their operands give their size.
const STRING_STEMS: [&str; 7] = ["movs", "stos", "lods", "scas", "cmps", "ins", "outs"];

static MNEMONICS: LazyLock<HashMap<String, Mnemonic>> =
    LazyLock::new(|| Mnemonic::values().skip(1).map(|it| (format!("{it:?}").to_ascii_lowercase(), it)).collect());

/// An instruction's usual name.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Spelling {
    pub name: String,
    /// Whether a `wait` comes first.
    pub waits: bool,
}

impl Spelling {
    /// Whether the decoder's `mnemonic` is this instruction.
    pub fn is(&self, mnemonic: Mnemonic) -> bool {
        let suffixes: &[&str] = if STRING_STEMS.contains(&self.name.as_str()) { &["b", "w", "d"] } else { &[""] };
        suffixes.iter().any(|suffix| MNEMONICS.get(&format!("{}{suffix}", self.name)) == Some(&mnemonic))
    }

    /// Whether it is a string instruction, and not the SSE one of the same name.
    pub fn is_string(&self, operands: &[Operand]) -> bool {
        STRING_STEMS.contains(&self.name.trim_end_matches(['b', 'w', 'd', 'q']))
            && !operands.iter().any(|operand| matches!(operand, Operand::Register(register) if register.is_xmm()))
    }

    /// Whether an immediate operand is where it goes.
    pub fn branches(&self) -> bool {
        self.name.starts_with('j') || self.name.starts_with("loop") || self.name == "call"
    }
}

/// `cmpltss` is `cmpss` with a last operand of 1. Other words stay as they are.
pub fn without_predicate(word: &str) -> (String, Option<i64>) {
    let mut spellings = PREDICATES.iter().zip(0..).flat_map(|it| ["ss", "sd", "ps", "pd"].map(|kind| (it, kind)));
    let found = spellings
        .find(|((name, _), kind)| word.strip_prefix("cmp").and_then(|rest| rest.strip_suffix(kind)) == Some(name));
    found.map_or((word.to_owned(), None), |((_, number), kind)| (format!("cmp{kind}"), Some(number)))
}

/// The instruction that the lower-case `word` names.
pub fn spelling(word: &str) -> Result<Spelling> {
    if OF_DOUBTFUL_WIDTH.contains(&word) {
        return Err(Error::invalid(format!("`{word}` is the 16-bit form")).help(format!("write `{word}d`")));
    }
    let lookup = |table: &[(&str, &'static str)], key: &str| table.iter().find(|it| it.0 == key).map(|it| it.1);
    let conditional = ["j", "set", "cmov", "loop"]
        .into_iter()
        .find_map(|stem| Some(format!("{stem}{}", lookup(&CONDITIONS, word.strip_prefix(stem)?)?)));
    let waits = WAITING.contains(&word);
    let name = match conditional {
        Some(name) => name,
        None if waits => word.replacen('f', "fn", 1),
        None => lookup(&SYNONYMS, word).unwrap_or(word).to_owned(),
    };
    let is_directive = ["db", "dw", "dd", "dq"].contains(&word);
    if is_directive || !MNEMONICS.contains_key(&name) && !STRING_STEMS.contains(&word) {
        let help = "the directives are db, dw, dd, dq, align and global, and a label ends with `:`";
        let error = Error::invalid(format!("`{word}` is not an instruction"));
        let near = MNEMONICS.keys().map(String::as_str).filter(|known| known.len().abs_diff(word.len()) < 2);
        return Err(error.suggest(word, near, help));
    }
    Ok(Spelling { name, waits })
}

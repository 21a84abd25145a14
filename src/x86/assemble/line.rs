//! Splits a line of assembly into its parts.

use super::{AsmError, Parse};

/// A prefix's byte by its names.
const PREFIXES: [(&str, u8); 6] =
    [("lock", LOCK), ("rep", 0xF3), ("repe", 0xF3), ("repz", 0xF3), ("repne", 0xF2), ("repnz", 0xF2)];
pub const LOCK: u8 = 0xF0;

/// `label: prefix word operand, operand ; comment`, as slices of the text.
pub struct Line<'t> {
    pub labels: Vec<&'t str>,
    pub prefix: Option<u8>,
    /// The mnemonic or directive; empty if there is none.
    pub word: &'t str,
    pub operands: Vec<&'t str>,
}

impl<'t> Line<'t> {
    pub fn parse(text: &'t str) -> Parse<'t, Line<'t>> {
        let mut fields = fields(text)?;
        let mut labels = Vec::new();
        let (mut word, mut rest) = split_word(fields[0]);
        while let Some(after) = rest.strip_prefix(':').filter(|_| is_name(word)) {
            labels.push(word);
            (word, rest) = split_word(after);
        }
        let prefix = PREFIXES.iter().find(|(name, _)| name.eq_ignore_ascii_case(word)).map(|&(_, byte)| byte);
        if prefix.is_some() {
            (word, rest) = split_word(rest);
        }
        if word.is_empty() && (prefix.is_some() || !rest.is_empty() || fields.len() > 1) {
            return Err(AsmError::new(rest, "expected an instruction", "write one to a line; `;` starts a comment"));
        }
        fields[0] = rest;
        if fields == [""] {
            fields.clear();
        }
        if let Some(empty) = fields.iter().find(|field| field.is_empty()) {
            return Err(AsmError::new(empty, "an operand is missing", "add it, or remove the comma"));
        }
        Ok(Line { labels, prefix, word, operands: fields })
    }
}

/// The trimmed text between commas, up to the comment. There is always one field.
fn fields(text: &str) -> Parse<'_, Vec<&str>> {
    let (mut fields, mut start, mut end) = (Vec::new(), 0, text.len());
    let mut quote = None;
    for (at, character) in text.char_indices() {
        match (quote, character) {
            (Some((_, open)), _) if open == character => quote = None,
            (None, '"' | '\'') => quote = Some((at, character)),
            (None, ',') => {
                fields.push(text[start..at].trim());
                start = at + 1;
            }
            (None, ';') => {
                end = at;
                break;
            }
            _ => {}
        }
    }
    if let Some((at, open)) = quote {
        return Err(AsmError::new(&text[at..], "this string has no end", format!("close it with {open}")));
    }
    fields.push(text[start..end].trim());
    Ok(fields)
}

/// The first word of `text`, and what follows it.
pub fn split_word(text: &str) -> (&str, &str) {
    let text = text.trim_start();
    let (word, rest) = text.split_at(text.find(|c| !in_word(c)).unwrap_or(text.len()));
    (word, rest.trim_start())
}

pub fn in_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '.' | '@' | '?' | '$')
}

pub fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit()) && text.chars().all(in_word)
}

/// What is between the quotes, if `text` is one string.
pub fn unquoted(text: &str) -> Option<&str> {
    ['"', '\'']
        .into_iter()
        .find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote).filter(|inside| !inside.contains(quote)))
}

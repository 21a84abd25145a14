//! Writes a diff for a terminal, for a page, or for a program.

use std::fmt::Write;

use anstyle::{AnsiColor, Style};
use serde::Serialize;

use super::layout::{Line, changes_of, lines};
use super::{Diff, Mark, RuleDiff};

/// Colours for [`html_fragment`], which suit both light and dark pages.
pub const STYLE: &str = "\
.diff { overflow-x: auto; font: 13px/1.5 ui-monospace, Consolas, monospace }
.diff .rule { font-weight: 700; font-size: 15px }
.diff .subject, .diff .mnemonic { font-weight: 600 }
.diff .meaning { color: light-dark(#7a4b00, #e3b341) }
.diff .symbol { color: light-dark(#0550ae, #79c0ff) }
.diff .number { color: light-dark(#6639ba, #d2a8ff) }
.diff .bytes, .diff .note { color: light-dark(#57606a, #9ba5b0) }
.diff .removed { background: light-dark(#ffebe9, #42191c) }
.diff .added { background: light-dark(#dafbe1, #12321d) }
";

/// What a piece of text is, and so how it is coloured.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "each is named for the text that has it")]
pub enum Role {
    Plain,
    Rule,
    Subject,
    Meaning,
    Note,
    Address,
    Bytes,
    Mnemonic,
    Register,
    Number,
    Symbol,
}

/// A piece of a line.
#[derive(Clone, Debug, Serialize)]
pub struct Segment {
    /// What it is.
    pub role: Role,
    /// What it says. It holds no control characters, so a rule's text cannot command a terminal.
    pub text: String,
}

impl Segment {
    pub(super) fn new(role: Role, text: impl Into<String>) -> Segment {
        let text: String = text.into();
        Segment { role, text: if text.contains(char::is_control) { text.replace(char::is_control, " ") } else { text } }
    }
}

/// The diff as text, with a terminal's colours or without.
pub fn text(diff: &Diff, coloured: bool) -> String {
    let mut out = String::new();
    for line in lines(diff) {
        for Segment { role, text } in &line.segments {
            if coloured {
                let style = style(*role, line.mark);
                let _ = write!(out, "{style}{text}{style:#}");
            } else {
                out.push_str(text);
            }
        }
        out.push('\n');
    }
    out
}

/// The diff as one `<pre class="diff">`, escaped, with each role and mark as a class. [`STYLE`] colours it.
pub fn html_fragment(diff: &Diff) -> String {
    html(lines(diff))
}

/// As [`html_fragment`], for one rule's changes without its heading.
pub fn html_of_rule(rule: &RuleDiff) -> String {
    html(changes_of(rule))
}

fn html(lines: Vec<Line>) -> String {
    let mut out = String::from("<pre class=\"diff\">");
    for line in lines {
        let spans = line.segments.iter().map(|Segment { role, text }| match role {
            Role::Plain => html_escape::encode_text(text).into_owned(),
            role => span(role, &html_escape::encode_text(text)),
        });
        let content: String = spans.collect();
        out += &line.mark.map_or_else(|| content.clone(), |mark| span(&mark, &content));
        out.push('\n');
    }
    out + "</pre>\n"
}

/// The diff as a JSON object with the fields of [`Diff`].
pub fn json(diff: &Diff) -> String {
    serde_json::to_string_pretty(diff).expect("a diff has only text for keys") + "\n"
}

fn span(class: &impl std::fmt::Debug, html: &str) -> String {
    format!("<span class=\"{}\">{html}</span>", format!("{class:?}").to_lowercase())
}

fn style(role: Role, mark: Option<Mark>) -> Style {
    let line = match mark {
        Some(Mark::Removed) => AnsiColor::Red.on_default(),
        Some(Mark::Added) => AnsiColor::Green.on_default(),
        Some(Mark::Kept) | None => Style::new(),
    };
    match role {
        Role::Plain | Role::Address | Role::Mnemonic | Role::Register => line,
        Role::Rule => line.bold().underline(),
        Role::Subject | Role::Number => line.bold(),
        Role::Meaning => AnsiColor::Yellow.on_default(),
        Role::Symbol => AnsiColor::Cyan.on_default(),
        Role::Bytes | Role::Note => line.dimmed(),
    }
}

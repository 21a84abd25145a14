//! Arranges a diff in lines, the same for a terminal and for a page.

use super::summary::count;
use super::{ChangeDiff, Diff, EditDiff, Mark, Role, Row, RuleDiff, Segment};
use crate::rules::LeftOut;

/// Room for seven bytes. Longer instructions push their text to the right.
const BYTES_WIDTH: usize = 20;

/// A line of a diff. A marked one is coloured as a whole.
pub(super) struct Line {
    pub mark: Option<Mark>,
    pub segments: Vec<Segment>,
}

#[derive(Default)]
struct Layout(Vec<Line>);

pub(super) fn lines(diff: &Diff) -> Vec<Line> {
    let mut layout = Layout::default();
    if let Some(exe) = &diff.exe {
        layout.line([(Role::Plain, &*exe.to_string())]);
        layout.line([]);
    }
    layout.summary(diff);
    for rule in diff.rules.iter().filter(|rule| !rule.changes.is_empty()) {
        layout.line([]);
        layout.heading(rule);
        layout.0.extend(changes_of(rule));
    }
    layout.0
}

/// The lines under a rule's heading.
pub(super) fn changes_of(rule: &RuleDiff) -> Vec<Line> {
    let mut layout = Layout::default();
    rule.changes.iter().for_each(|change| layout.change(change));
    layout.0
}

impl Layout {
    fn line<'a>(&mut self, parts: impl IntoIterator<Item = (Role, &'a str)>) {
        let parts = parts.into_iter().filter(|(_, text)| !text.is_empty());
        self.0.push(Line { mark: None, segments: parts.map(|(role, text)| Segment::new(role, text)).collect() });
    }

    fn heading(&mut self, rule: &RuleDiff) {
        let effect = rule.effect.map(|effect| format!(" (effect {effect})")).unwrap_or_default();
        let description = rule.description.as_ref().map(|text| format!(": {}", text.trim())).unwrap_or_default();
        self.line([(Role::Rule, &*rule.name), (Role::Plain, &effect), (Role::Plain, &description)]);
    }

    fn change(&mut self, change: &ChangeDiff) {
        self.line([(Role::Plain, "  "), (Role::Subject, &change.subject)]);
        for meaning in &change.meaning {
            self.line([(Role::Plain, "    "), (Role::Meaning, meaning)]);
        }
        for edit in &change.edits {
            self.edit(edit);
        }
        for code in &change.code {
            if let Some(from) = code.moved_from {
                self.line([(Role::Note, &*format!("    ; the game's own, moved from {from}"))]);
            }
            for row in &code.rows {
                if let Some(label) = &row.label {
                    self.line([(Role::Plain, "    "), (Role::Symbol, label), (Role::Plain, ":")]);
                }
                self.row(row);
            }
        }
    }

    fn edit(&mut self, edit: &EditDiff) {
        let location = edit.location.clone().unwrap_or_else(|| edit.address.to_string());
        let shared = edit.shared_with.as_ref().map(|first| format!(", as shown under {first}")).unwrap_or_default();
        if edit.location.is_some() || edit.shared_with.is_some() {
            self.line([(Role::Note, "    at "), (Role::Symbol, &location), (Role::Note, &shared)]);
        }
        for row in edit.rows.iter().filter(|_| edit.shared_with.is_none()) {
            self.row(row);
        }
    }

    fn row(&mut self, row: &Row) {
        let sign = match row.mark {
            Mark::Removed => "    - ",
            Mark::Added => "    + ",
            Mark::Kept => "      ",
        };
        let mut segments = vec![
            Segment::new(Role::Plain, sign),
            Segment::new(Role::Address, format!("{}  ", row.address)),
            Segment::new(Role::Bytes, format!("{:BYTES_WIDTH$}  ", row.bytes)),
        ];
        segments.extend_from_slice(&row.segments);
        self.0.push(Line { mark: Some(row.mark), segments });
    }

    fn summary(&mut self, diff: &Diff) {
        let cells = |rule: &RuleDiff| {
            [rule.title(), count(rule.totals.edits, "edit"), count(rule.totals.code_bytes as usize, "byte")]
        };
        let rows: Vec<_> = diff.rules.iter().map(cells).collect();
        let [title_width, edits_width, code_width] =
            [0, 1, 2].map(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
        for (rule, [title, edits, code]) in diff.rules.iter().zip(&rows) {
            let padding = title_width - title.chars().count();
            let sizes = format!("{:padding$}  {edits:>edits_width$}  {code:>code_width$} of code", "");
            let gist = format!("  {}", rule.gist());
            self.line([(Role::Subject, &**title), (Role::Note, &sizes), (Role::Plain, gist.trim_end())]);
        }
        for LeftOut { rule, reason } in &diff.left_out {
            let because = format!(", because {reason}");
            self.line([(Role::Meaning, "Left out: "), (Role::Subject, rule), (Role::Plain, &because)]);
        }
        self.line([(Role::Subject, &*diff.headline())]);
        if !diff.imports.is_empty() {
            self.line([(Role::Plain, "New imports: "), (Role::Symbol, &diff.imports.join(", "))]);
        }
        for note in diff.warnings() {
            self.line([(Role::Meaning, "Note: "), (Role::Plain, note)]);
        }
    }
}

//! The size of a patch and of each rule's part in it, in numbers and in words.

use std::collections::HashMap;
use std::fmt;

use serde::Serialize;

use super::{Diff, RuleDiff};
use crate::plan::Plan;

/// The size of a patch, or of one rule's part in it.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Totals {
    /// Places where the game is overwritten.
    pub edits: usize,
    /// Bytes of the game that are overwritten.
    pub edited_bytes: usize,
    /// Bytes of new code and tables.
    pub code_bytes: u32,
    /// Bytes of new variables.
    pub data_bytes: u32,
}

impl Totals {
    pub(super) fn of(plan: &Plan) -> Totals {
        Totals {
            edits: plan.edits.len(),
            edited_bytes: plan.edits.iter().map(|edit| edit.new.len()).sum(),
            code_bytes: plan.code.size,
            data_bytes: plan.data.size,
        }
    }
}

impl fmt::Display for Totals {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [edited, code, data] =
            [self.edited_bytes, self.code_bytes as usize, self.data_bytes as usize].map(|size| count(size, "byte"));
        write!(f, "{} to {edited} of the game; {code} of new code, {data} of new data", count(self.edits, "edit"))
    }
}

pub(super) fn totals_by_rule(plan: &Plan) -> HashMap<&str, Totals> {
    let rule_of = |change: usize| plan.changes.get(change).map_or("", |change| change.rule.as_str());
    let mut totals = HashMap::<&str, Totals>::new();
    for edit in &plan.edits {
        for (index, &change) in edit.changes.iter().enumerate() {
            if edit.changes[..index].iter().any(|&earlier| rule_of(earlier) == rule_of(change)) {
                continue;
            }
            let total = totals.entry(rule_of(change)).or_default();
            total.edits += 1;
            total.edited_bytes += edit.new.len();
        }
    }
    for block in &plan.blocks {
        totals.entry(rule_of(block.change)).or_default().code_bytes += block.range.end - block.range.start;
    }
    for &(change, size) in &plan.variables {
        totals.entry(rule_of(change)).or_default().data_bytes += size;
    }
    totals
}

impl Diff {
    /// The rate and the totals, in a sentence.
    pub fn headline(&self) -> String {
        match () {
            () if self.rules.is_empty() && self.totals.edits == 0 => "The rules change nothing.".to_owned(),
            () if self.lacks_pacer => format!("Still {} fps: {}.", self.fps, self.totals),
            () => format!("{} fps: {}.", self.fps, self.totals),
        }
    }

    /// What the user should know, with a missing pacer first.
    pub fn warnings(&self) -> impl Iterator<Item = &str> {
        self.lacks_pacer.then_some(NO_PACER).into_iter().chain(self.notes.iter().map(String::as_str))
    }
}

/// What diffs and packages say of a patch that lacks its pacer.
pub(crate) const NO_PACER: &str = "The rule that raises the frame rate is left out, so this patch does not raise it. \
                                   What the other rules retime may run too slowly.";

impl RuleDiff {
    /// Its name, with its effect if it has one.
    pub fn title(&self) -> String {
        self.effect.map_or_else(|| self.name.clone(), |effect| format!("{} (effect {effect})", self.name))
    }

    /// The first sentence of its description, on one line.
    pub fn gist(&self) -> String {
        let text = self.description.as_deref().unwrap_or_default().split_whitespace().collect::<Vec<_>>().join(" ");
        // A first sentence of a word or two is only a title.
        let mut ends = text.match_indices(". ").map(|(index, _)| index + 1);
        let end = ends.find(|&end| text[..end].split(' ').count() > 2);
        text[..end.unwrap_or(text.len())].to_owned()
    }
}

/// `1 edit`, `12,000 bytes`.
pub(super) fn count(number: usize, unit: &str) -> String {
    format!("{} {unit}{}", indicatif::HumanCount(number as u64), if number == 1 { "" } else { "s" })
}

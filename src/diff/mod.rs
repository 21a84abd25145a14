//! Shows what a plan changes. One model, [`Diff`], is written out as text, as HTML or as JSON.

mod layout;
mod listing;
mod render;

use std::collections::HashMap;

use indexmap::IndexMap;
use serde::Serialize;

pub use listing::{Mark, Row};
pub use render::{Role, STYLE, Segment, html_fragment, json, text};

use crate::Va;
use crate::game::{self, Identity};
use crate::pe::Image;
use crate::plan::{Content, Plan};
use crate::rules::RuleSet;
use listing::{Lister, hex};

/// What a plan changes, by rule and then by change.
#[derive(Clone, Debug, Serialize)]
pub struct Diff {
    /// What the exe is, if a profile knows it.
    pub exe: Option<Identity>,
    /// The rate that the patched game runs at.
    pub fps: u32,
    /// The rules that change something, in the order that they apply.
    pub rules: Vec<RuleDiff>,
    /// How much changes.
    pub totals: Totals,
    /// Imports that are added, as `DLL!function`.
    pub imports: Vec<String>,
    /// What the user should know.
    pub notes: Vec<String>,
}

/// What one rule changes.
#[derive(Clone, Debug, Serialize)]
pub struct RuleDiff {
    /// Its name.
    pub name: String,
    /// The effect that it retimes.
    pub effect: Option<u32>,
    /// What it says about itself.
    pub description: Option<String>,
    /// What it does.
    pub changes: Vec<ChangeDiff>,
}

/// One thing that a rule does.
#[derive(Clone, Debug, Serialize)]
pub struct ChangeDiff {
    /// What it is about.
    pub subject: String,
    /// What it means, a line for each law or constant.
    pub meaning: Vec<String>,
    /// The bytes of the game that it overwrites.
    pub edits: Vec<EditDiff>,
    /// The code that it adds, if that was asked for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub code: Vec<CodeDiff>,
}

/// Overwritten bytes of the game.
#[derive(Clone, Debug, Serialize)]
pub struct EditDiff {
    /// Where.
    pub address: Va,
    /// The same, from the nearest symbol: `Update+0x12`.
    pub location: Option<String>,
    /// The bytes before, in hexadecimal.
    pub old: String,
    /// The bytes after.
    pub new: String,
    /// The instructions before and after, aligned.
    pub rows: Vec<Row>,
    /// The earlier change that makes the same edit, as `rule: subject`.
    pub shared_with: Option<String>,
}

/// A stretch of new code, or a table.
#[derive(Clone, Debug, Serialize)]
pub struct CodeDiff {
    /// For instructions of the game's own, where they were.
    pub moved_from: Option<Va>,
    /// Its instructions or bytes.
    pub rows: Vec<Row>,
}

/// The size of a patch.
#[derive(Clone, Copy, Debug, Serialize)]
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

impl Diff {
    /// Describes `plan`, which `rules` made for `image`. The new code is listed only `with_code`.
    pub fn new(rules: &RuleSet, image: &Image, plan: &Plan, with_code: bool) -> Diff {
        let files: HashMap<_, _> =
            rules.profile.iter().chain(&rules.rules).map(|rule| (rule.name.as_str(), &rule.file)).collect();
        let mut by_rule = IndexMap::<&str, RuleDiff>::new();
        for (change, shown) in plan.changes.iter().zip(changes(image, plan, with_code)) {
            let file = files.get(change.rule.as_str());
            let rule = by_rule.entry(&change.rule).or_insert_with(|| RuleDiff {
                name: change.rule.clone(),
                effect: file.and_then(|file| file.effect.as_ref()).map(|effect| effect.0),
                description: file.and_then(|file| file.description.clone()),
                changes: Vec::new(),
            });
            rule.changes.push(shown);
        }
        Diff {
            exe: game::identify(rules, image),
            fps: plan.fps,
            rules: by_rule.into_values().collect(),
            totals: Totals {
                edits: plan.edits.len(),
                edited_bytes: plan.edits.iter().map(|edit| edit.new.len()).sum(),
                code_bytes: plan.code.size,
                data_bytes: plan.data.size,
            },
            imports: plan.imports.iter().map(|import| format!("{}!{}", import.dll, import.name)).collect(),
            notes: plan.notes.clone(),
        }
    }
}

/// The plan's changes, each with its edits and its code.
fn changes(image: &Image, plan: &Plan, with_code: bool) -> Vec<ChangeDiff> {
    let mut lister = Lister::new(image, &plan.symbols);
    let mut changes = Vec::from_iter(plan.changes.iter().map(|change| ChangeDiff {
        subject: change.subject.clone(),
        meaning: change.meaning.clone(),
        edits: Vec::new(),
        code: Vec::new(),
    }));
    for edit in &plan.edits {
        let Some(&first) = edit.changes.iter().min() else { continue };
        let shown = EditDiff {
            address: edit.address,
            location: lister.location(edit.address),
            old: hex(&edit.old),
            new: hex(&edit.new),
            rows: lister.before_and_after(edit),
            shared_with: None,
        };
        for &later in edit.changes.iter().filter(|&&index| index != first) {
            let shared_with = Some(format!("{}: {}", plan.changes[first].rule, plan.changes[first].subject));
            changes[later].edits.push(EditDiff { shared_with, ..shown.clone() });
        }
        changes[first].edits.push(shown);
    }
    for block in plan.blocks.iter().filter(|_| with_code) {
        let offset = |address: Va| (address - plan.code.address) as usize;
        let (start, bytes) = (block.range.start, &plan.code.bytes[offset(block.range.start)..offset(block.range.end)]);
        changes[block.change].code.push(CodeDiff {
            moved_from: if let Content::Displaced(from) = block.content { Some(from) } else { None },
            rows: lister.rows(start, bytes, block.content != Content::Table, Mark::Added),
        });
    }
    changes
}

//! Shows what a plan changes. One model, [`Diff`], is written out as text, as HTML or as JSON.

mod layout;
mod listing;
mod render;
mod summary;

use std::collections::HashMap;

use indexmap::IndexMap;
use serde::Serialize;

pub use listing::{Mark, Row};
pub use render::{Role, STYLE, Segment, html_fragment, html_of_rule, json, text};
pub(crate) use summary::NO_PACER;
pub use summary::Totals;

use crate::game::{self, Identity};
use crate::pe::Image;
use crate::plan::{Content, Plan};
use crate::rules::{LeftOut, RuleSet};
use crate::{Error, Result, Va};
use listing::{Lister, hex};

/// What a plan changes, by rule and then by change.
#[derive(Clone, Debug, Serialize)]
pub struct Diff {
    /// What the exe is, if a profile knows it.
    pub exe: Option<Identity>,
    /// The rate that the patched game runs at.
    pub fps: u32,
    /// Whether the rule that raises the rate is left out, so that `fps` is the game's own.
    pub lacks_pacer: bool,
    /// The rules that change something, in the order that they apply.
    pub rules: Vec<RuleDiff>,
    /// The rules that would have applied and do not, with the reasons.
    pub left_out: Vec<LeftOut>,
    /// How much the whole patch changes.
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
    /// How much it changes. An edit that several rules need counts for each of them.
    pub totals: Totals,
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

impl Diff {
    /// Describes `plan`, which `rules` made for `image`. The new code is listed only `with_code`.
    pub fn new(rules: &RuleSet, image: &Image, plan: &Plan, with_code: bool) -> Diff {
        let files: HashMap<_, _> =
            rules.profile.iter().chain(&rules.rules).map(|rule| (rule.name.as_str(), &rule.file)).collect();
        let totals = summary::totals_by_rule(plan);
        let mut by_rule = IndexMap::<&str, RuleDiff>::new();
        for (change, shown) in plan.changes.iter().zip(changes(image, plan, with_code)) {
            let file = files.get(change.rule.as_str());
            let rule = by_rule.entry(&change.rule).or_insert_with(|| RuleDiff {
                name: change.rule.clone(),
                effect: file.and_then(|file| file.effect.as_ref()).map(|effect| effect.0),
                description: file.and_then(|file| file.description.clone()),
                totals: totals.get(change.rule.as_str()).copied().unwrap_or_default(),
                changes: Vec::new(),
            });
            rule.changes.push(shown);
        }
        Diff {
            exe: game::identify(rules, image),
            fps: frame_rate(rules),
            lacks_pacer: rules.lacks_its_pacer(),
            left_out: rules.left_out.clone(),
            rules: by_rule.into_values().collect(),
            totals: Totals::of(plan),
            imports: plan.imports.iter().map(|import| format!("{}!{}", import.dll, import.name)).collect(),
            notes: plan.notes.clone(),
        }
    }

    /// Drops the changes, which leaves the summary.
    pub fn keep_only_summary(&mut self) {
        self.rules.iter_mut().for_each(|rule| rule.changes.clear());
    }

    /// Drops all rules but those called `names`. The totals stay those of the whole patch.
    pub fn keep_only_rules(&mut self, names: &[String]) -> Result<()> {
        let known = || self.rules.iter().map(|rule| &*rule.name).chain(self.left_out.iter().map(|it| &*it.rule));
        if let Some(name) = names.iter().find(|name| !known().any(|each| each == *name)) {
            let error = Error::invalid(format!("this patch has no rule `{name}`"));
            return Err(error.suggest(name, known(), "--summary lists its rules"));
        }
        self.rules.retain(|rule| names.contains(&rule.name));
        self.left_out.retain(|left_out| names.contains(&left_out.rule));
        // An edit that was listed under a dropped rule must now be listed under the first that is kept.
        let mut listed_under = HashMap::new();
        for rule in &mut self.rules {
            for change in &mut rule.changes {
                for edit in &mut change.edits {
                    edit.shared_with = listed_under.get(&edit.address).cloned();
                    listed_under.entry(edit.address).or_insert_with(|| format!("{}: {}", rule.name, change.subject));
                }
            }
        }
        Ok(())
    }
}

/// The rate that a game runs at once `rules` have patched it.
pub(crate) fn frame_rate(rules: &RuleSet) -> u32 {
    let ratio = rules.profile.iter().chain(&rules.rules).map(|rule| rule.ratio).find(|&it| it > 1);
    rules.fps / ratio.filter(|_| rules.lacks_its_pacer()).unwrap_or(1)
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

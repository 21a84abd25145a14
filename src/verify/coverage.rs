//! Tells which of a patch's hooks ran.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use super::patch::Patch;
use super::verdict::{Hook, Outcome, Status};
use crate::Va;
use crate::plan::Content;
use crate::rules::{Rule, RuleSet, Source};
use crate::x86::decode;

/// The longest stretch of code that the emulator runs as one block.
const MAX_BLOCK: u32 = 0x2000;

/// The stretches of code that have run, each as its start and its end.
#[derive(Default)]
pub struct Executed(BTreeMap<Va, Va>);

impl Executed {
    pub fn extend(&mut self, stretches: impl IntoIterator<Item = Range<Va>>) {
        for Range { start, end } in stretches {
            self.0.entry(start).and_modify(|known| *known = end.max(*known)).or_insert(end);
        }
    }

    pub fn absorb(&mut self, other: Executed) {
        self.extend(other.0.into_iter().map(|(start, end)| start..end));
    }

    pub fn touches(&self, range: &Range<Va>) -> bool {
        let near = Va(range.start.0.saturating_sub(MAX_BLOCK))..range.end;
        self.0.range(near).rev().any(|(_, &end)| end > range.start)
    }
}

/// Each place in the game's code that a change edits, and whether it ran. Whether edited data was read is not known.
pub fn hooks(patch: &Patch<'_>, executed: &Executed) -> Vec<Hook> {
    let plan = patch.plan;
    // A shared site may run and still never lead to one change's own code.
    let mut own_code_ran = vec![None; plan.changes.len()];
    for block in plan.blocks.iter().filter(|block| patch.follows_plan && block.content == Content::Code) {
        let ran = own_code_ran[block.change].get_or_insert(false);
        *ran = *ran || executed.touches(&block.range);
    }
    let mut hooks = Vec::new();
    for edit in plan.edits.iter().filter(|edit| decode::is_code(patch.stock, edit.address)) {
        let is_present = !patch.patched.bytes_from(edit.address).starts_with(&edit.old) || edit.old == edit.new;
        let is_reached = is_present && executed.touches(&(edit.address..edit.address + edit.new.len() as u32));
        hooks.extend(edit.changes.iter().map(|&index| {
            let (change, ran) = (&plan.changes[index], is_reached && own_code_ran[index] != Some(false));
            (index, Hook { rule: change.rule.clone(), subject: change.subject.clone(), address: edit.address, ran })
        }));
    }
    hooks.sort_by_key(|(index, _)| *index);
    hooks.into_iter().map(|(_, hook)| hook).collect()
}

/// A warning for each hook of the user's that never ran, unless it is for an effect that was not played to the end.
pub fn warnings(rules: &RuleSet, effects: &[Outcome], hooks: &[Hook]) -> Vec<String> {
    let passed = || effects.iter().filter(|effect| effect.status == Status::Passed);
    let was_played =
        |rule: &&Rule| passed().any(|effect| rule.file.effect.as_ref().is_none_or(|id| effect.id == Some(id.0)));
    let own = rules.rules.iter().filter(|rule| matches!(rule.source, Source::Disk(_))).filter(was_played);
    let own: HashSet<&str> = own.map(|rule| rule.name.as_str()).collect();
    let idle = hooks.iter().filter(|hook| !hook.ran && own.contains(hook.rule.as_str()));
    idle.map(|Hook { rule, subject, address, .. }| {
        format!("{rule}: {subject} (at {address}) never ran, so it is not verified")
    })
    .collect()
}

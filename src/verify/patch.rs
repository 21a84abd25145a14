//! A patched exe beside the stock one, and where it has moved the game's instructions to.
//!
//! A detour may mute a function or change its arguments, so a probe or stub on the entry would miss that or undo it.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use iced_x86::{Code, Instruction};

use crate::pe::Image;
use crate::plan::{Content, Edit, Plan};
use crate::retime::exact::ahead;
use crate::x86::decode;
use crate::{Error, Result, Va};

const JUMP_SIZE: u32 = 5;
/// How the label on a wrapped function's own code begins.
const ORIGINAL: &str = "qs_original_";

pub struct Patch<'a> {
    pub stock: &'a Image,
    pub patched: &'a Image,
    /// What the rules make of the stock exe.
    pub plan: &'a Plan,
    /// The code that the patch added.
    pub new_code: Range<Va>,
    /// Whether the patched exe has its code where the plan says.
    pub follows_plan: bool,
    /// The pacer's sites, if the rules have one.
    pub limiter: Vec<Va>,
    /// Whether the rules blend what they do not redraw.
    pub blends: bool,
    /// Whether they blend values from behind, so that a frame's picture is that of its last tick.
    pub lags: bool,
}

/// Whether `patched` has every edit of `plan`, and the game's moved instructions where that puts them.
pub fn follows(patched: &Image, plan: &Plan) -> bool {
    let mut moved = plan.blocks.iter().filter(|block| matches!(block.content, Content::Displaced(_)));
    plan.edits.iter().all(|edit| patched.bytes_from(edit.address).starts_with(&edit.new))
        && moved.all(|block| {
            let [start, end] = [block.range.start, block.range.end].map(|at| (at - plan.code.address) as usize);
            patched.bytes_from(block.range.start).starts_with(&plan.code.bytes[start..end])
        })
}

impl<'a> Patch<'a> {
    pub fn new(stock: &'a Image, patched: &'a Image, plan: &'a Plan, limiter: Vec<Va>, blends: bool) -> Patch<'a> {
        let added =
            patched.sections().iter().find(|section| section.executable && section.range.start >= stock.range().end);
        let new_code = added.map_or(Va(0)..Va(0), |section| section.range.clone());
        Patch { stock, patched, plan, new_code, follows_plan: follows(patched, plan), limiter, blends, lags: false }
    }

    /// Whether the patched exe is the stock one after all.
    pub fn is_absent(&self) -> bool {
        !self.patched.is_patched() && self.new_code.is_empty()
    }

    /// Where the function at `entry` runs its first instruction, with the stack and registers of an entry.
    pub fn body(&self, entry: Va) -> Result<Va> {
        let holds = |edit: &&Edit| ((entry - edit.address) as usize) < edit.old.len();
        if let Some(edit) = self.plan.edits.iter().find(holds).filter(|_| self.follows_plan) {
            return Ok(self.moved(entry).or_else(|| self.rewritten(edit)).unwrap_or(entry));
        }
        let jump = decode::at(self.patched, entry).filter(|instruction| instruction.code() == Code::Jmp_rel32_32);
        if !jump.is_some_and(|jump| self.new_code.contains(&Va(jump.near_branch32()))) {
            return Ok(entry);
        }
        self.only_copy(entry).ok_or_else(|| {
            Error::refused(format!(
                "the patched exe is not what these rules make, and where it has moved {entry} cannot be told; \
                 give the --rules, --without and --fps that it was made with"
            ))
        })
    }

    /// Where the patch has a copy, for looking ahead, of each of these functions that it has one of.
    pub fn copies_of<'f, T>(&self, functions: &'f BTreeMap<Va, T>) -> Vec<(Va, &'f T)> {
        let by_label: HashMap<_, _> = functions.iter().map(|(&entry, it)| (ahead::label_of(entry), it)).collect();
        let labels = self.plan.symbols.range(self.new_code.clone()).filter(|_| self.follows_plan);
        labels.filter_map(|(&copy, label)| Some((copy, *by_label.get(label)?))).collect()
    }

    fn moved(&self, address: Va) -> Option<Va> {
        self.plan.blocks.iter().find_map(|block| match block.content {
            Content::Displaced(from) if from == address => Some(block.range.start),
            _ => None,
        })
    }

    /// For a wrapped function whose first instruction a rule has replaced: the label before its detour's jump back.
    fn rewritten(&self, edit: &Edit) -> Option<Va> {
        let end = edit.address + edit.old.len() as u32;
        let back =
            self.plan.fixups.iter().find(|it| it.relative && it.target == end && self.new_code.contains(&it.at))?;
        let (&start, label) = self.plan.symbols.range(..back.at).rev().find(|(_, label)| label.starts_with("qs_"))?;
        label.starts_with(ORIGINAL).then_some(start)
    }

    /// In an exe that other rules made: the one place that does just what the overwritten instructions did.
    fn only_copy(&self, entry: Va) -> Option<Va> {
        let first = decode::at(self.stock, entry)?;
        let code = self.patched.bytes_from(self.new_code.start);
        let starts: Vec<usize> = match decode::branch_target(&first) {
            Some(_) => (0..code.len()).collect(),
            None => memchr::memmem::find_iter(code, &self.stock.bytes_from(entry)[..first.len()]).collect(),
        };
        let mut copies =
            starts.into_iter().map(|at| self.new_code.start + at as u32).filter(|&at| self.is_copy(entry, at));
        copies.next().filter(|_| copies.next().is_none())
    }

    fn is_copy(&self, entry: Va, mut copy: Va) -> bool {
        let goes_to = |instruction: Option<Instruction>, target: Option<Va>| {
            instruction.is_some_and(|it| it.is_jmp_short_or_near() && decode::branch_target(&it) == target)
        };
        let mut original = entry;
        while let Some((ours, theirs)) = decode::at(self.stock, original).zip(decode::at(self.patched, copy)) {
            let (next, target) = (decode::extent(&ours).end, decode::branch_target(&ours));
            let is_resumed = original - entry >= JUMP_SIZE && goes_to(Some(theirs), Some(original));
            // A last call is made by pushing its own return address.
            let is_pushed_call = ours.is_call_near()
                && theirs.code() == Code::Pushd_imm32
                && theirs.immediate32() == next.0
                && goes_to(decode::at(self.patched, decode::extent(&theirs).end), target);
            let is_same = match target {
                Some(_) => ours.mnemonic() == theirs.mnemonic() && decode::branch_target(&theirs) == target,
                None => ours == theirs,
            };
            if is_resumed || is_pushed_call || !is_same || decode::ends_flow(&ours) {
                return is_resumed || is_pushed_call || is_same;
            }
            (original, copy) = (next, decode::extent(&theirs).end);
        }
        false
    }
}

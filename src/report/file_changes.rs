//! Works out what a given patched file changes, which need not be what the rules would.

use std::ops::Range;

use crate::pe::Image;
use crate::plan::{Change, Edit, Plan};
use crate::x86::decode::{self, Approach};
use crate::{Result, Va, verify};

/// The most edits that are listed from the two files alone.
const MAX_EDITS: usize = 1000;
/// Differences closer than this are one edit, since a changed instruction may keep some of its bytes.
const NEAR: usize = 4;

/// `plan`, if `patched` has all its edits, and whatever else it changes in `stock`.
pub fn changes_in_file(stock: &Image, patched: &Image, plan: &Plan) -> Result<Plan> {
    let has_edits = verify::follows(patched, plan);
    let planned = has_edits.then(|| Image::parse(plan.apply(stock)?)).transpose()?;
    let expected = planned.as_ref().unwrap_or(stock);
    let mut found = if has_edits { plan.clone() } else { Plan { fps: plan.fps, ..Plan::default() } };
    if !has_edits {
        found.symbols.extend(plan.symbols.range(stock.range()).map(|(&address, name)| (address, name.clone())));
        for section in patched.sections().iter().filter(|section| section.range.start >= stock.range().end) {
            let segment = if section.executable { &mut found.code } else { &mut found.data };
            segment.size += section.range.end - section.range.start;
        }
    }
    let others = expected.sections().iter().flat_map(|section| differences(expected, patched, section.range.start));
    let others: Vec<Edit> =
        others.take(MAX_EDITS).map(|range| edit(expected, patched, range, found.changes.len())).collect();
    if others.is_empty() {
        found.notes.extend((!has_edits).then(|| "This file is not patched: it has the stock exe's code.".to_owned()));
        return Ok(found);
    }
    let mut meaning = vec!["these rules do not make these edits, so what they mean is not known".to_owned()];
    meaning.extend((others.len() == MAX_EDITS).then(|| format!("only the first {MAX_EDITS} are listed")));
    found.changes.push(Change { rule: "not from the rules".to_owned(), subject: "differences".to_owned(), meaning });
    found.edits.extend(others);
    found.edits.sort_by_key(|edit| edit.address);
    Ok(found)
}

/// The stretches of the section at `start` in which the two differ.
fn differences(expected: &Image, patched: &Image, start: Va) -> Vec<Range<Va>> {
    let (ours, theirs) = (expected.bytes_from(start), patched.bytes_from(start));
    let mut runs: Vec<Range<usize>> = Vec::new();
    for at in (0..ours.len().min(theirs.len())).filter(|&at| ours[at] != theirs[at]) {
        match runs.last_mut() {
            Some(last) if at < last.end + NEAR => last.end = at + 1,
            _ => runs.push(at..at + 1),
        }
    }
    runs.into_iter().map(|run| start + run.start as u32..start + run.end as u32).collect()
}

/// In code, the edit takes in whole instructions.
fn edit(expected: &Image, patched: &Image, mut range: Range<Va>, change: usize) -> Edit {
    if decode::is_code(expected, range.start) {
        range.start =
            Approach::to(expected, range.start).straddler().map_or(range.start, |it| decode::extent(it).start);
        let mut ends =
            std::iter::successors(Some(range.start), |&at| Some(decode::extent(&decode::at(expected, at)?).end));
        range.end = ends.find(|&end| end >= range.end).unwrap_or(range.end);
    }
    let [old, new] = [expected, patched].map(|image| image.bytes_from(range.start));
    let size = ((range.end - range.start) as usize).min(old.len()).min(new.len());
    Edit { address: range.start, old: old[..size].to_vec(), new: new[..size].to_vec(), changes: vec![change] }
}

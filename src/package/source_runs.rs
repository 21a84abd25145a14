//! Finds the game's own bytes in what a patch writes, so that a package can point at them and not hold them.

use std::collections::HashMap;
use std::ops::Range;

use crate::Va;
use crate::pe::Image;
use crate::plan::{Content, Plan};

/// A shorter run costs more to point at than to hold.
pub const MIN_RUN: usize = 8;

/// The stretches of the game that `plan` may repeat: those that it overwrites or moves. Ascending, and apart.
pub fn repeated(plan: &Plan) -> Vec<Range<Va>> {
    let overwritten = plan.edits.iter().map(|edit| edit.address..edit.address + edit.old.len() as u32);
    let moved = plan.blocks.iter().filter_map(|block| match block.content {
        Content::Displaced(from) => Some(from..from + (block.range.end - block.range.start)),
        Content::Code | Content::Table => None,
    });
    merged(overwritten.chain(moved).collect())
}

/// `ranges` in order, with those that touch or overlap joined.
pub fn merged(mut ranges: Vec<Range<Va>>) -> Vec<Range<Va>> {
    ranges.sort_unstable_by_key(|range| range.start);
    ranges.dedup_by(|next, last| {
        let touches = next.start <= last.end;
        if touches {
            last.end = last.end.max(next.end);
        }
        touches
    });
    ranges
}

/// As much of `range` as the file holds.
pub fn stored<'a>(image: &'a Image, range: &Range<Va>) -> &'a [u8] {
    let bytes = image.bytes_from(range.start);
    &bytes[..bytes.len().min((range.end - range.start) as usize)]
}

/// An index of stretches of bytes, each at a position of the caller's choosing.
#[derive(Default)]
pub struct RunIndex<'a> {
    runs: HashMap<&'a [u8], (usize, &'a [u8])>,
}

impl<'a> RunIndex<'a> {
    /// Adds `bytes`, which lie at `position`. Runs are found if they start at a multiple of `step` into them.
    pub fn insert(&mut self, position: usize, bytes: &'a [u8], step: usize) {
        for (offset, start) in bytes.windows(MIN_RUN).enumerate().step_by(step) {
            self.runs.entry(start).or_insert((position + offset, &bytes[offset..]));
        }
    }

    /// The position and length of an indexed run that `bytes` start with.
    pub fn find(&self, bytes: &[u8]) -> Option<(usize, usize)> {
        let &(position, run) = self.runs.get(bytes.get(..MIN_RUN)?)?;
        Some((position, common_prefix(run, bytes)))
    }
}

/// How many bytes `a` and `b` start with in common.
pub fn common_prefix(a: &[u8], b: &[u8]) -> usize {
    // Whole chunks are compared many times faster than bytes.
    const CHUNK: usize = 256;
    let whole = CHUNK * a.chunks_exact(CHUNK).zip(b.chunks_exact(CHUNK)).take_while(|(a, b)| a == b).count();
    whole + a[whole..].iter().zip(&b[whole..]).take_while(|(a, b)| a == b).count()
}

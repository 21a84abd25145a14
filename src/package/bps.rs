//! Writes a BPS patch: the format that Flips and RomPatcher.js apply.

use super::source_runs::{self, MIN_RUN, RunIndex, common_prefix};
use crate::pe::Image;
use crate::plan::Plan;

/// The loader's tables are long, and mostly repeated whole, so a few ways into them are enough.
const TABLE_STEP: usize = 64;

#[derive(Clone, Copy)]
enum Action {
    SourceRead,
    TargetRead,
    SourceCopy,
}

/// The patch that turns `source` into `target`, which is what `plan` makes of it.
pub fn patch(plan: &Plan, source: &Image, target: &Image) -> Vec<u8> {
    let mut runs = RunIndex::default();
    for range in source_runs::repeated(plan) {
        if let Some(offset) = source.file_offset(range.start) {
            runs.insert(offset, source_runs::stored(source, &range), 1);
        }
    }
    for table in source.repeatable_tables() {
        runs.insert(table.start, &source.bytes()[table], TABLE_STEP);
    }

    // The sections move in the file if the headers grow, and the trailing data moves behind the new sections.
    let moved = |address| Some(target.file_offset(address)? - source.file_offset(address)?);
    let growth = source.sections().iter().find_map(|section| moved(section.range.start)).unwrap_or(0);
    let mut shifts = vec![0, growth, target.trailer_offset() - source.trailer_offset()];
    shifts.dedup();
    encode(source.bytes(), target.bytes(), &shifts, &runs)
}

/// Takes from `source` whatever is in `runs`, or lies one of `shifts` earlier there than in `target`.
fn encode(source: &[u8], target: &[u8], shifts: &[usize], runs: &RunIndex<'_>) -> Vec<u8> {
    let mut patch = Patch { bytes: b"BPS1".to_vec(), source_cursor: 0 };
    let metadata_size = 0;
    for size in [source.len(), target.len(), metadata_size] {
        patch.number(size);
    }
    let (mut written, mut position) = (0, 0);
    while position < target.len() {
        let rest = &target[position..];
        let shifted = shifts.iter().find_map(|&shift| {
            let from = position.checked_sub(shift)?;
            let length = common_prefix(source.get(from..)?, rest);
            (length >= MIN_RUN).then_some((from, length))
        });
        let Some((from, length)) = shifted.or_else(|| runs.find(rest)) else {
            position += 1;
            continue;
        };
        patch.literal(&target[written..position]);
        if from == position {
            patch.action(Action::SourceRead, length);
        } else {
            patch.copy(from, length);
        }
        position += length;
        written = position;
    }
    patch.literal(&target[written..]);

    let mut bytes = patch.bytes;
    bytes.extend([source, target].iter().flat_map(|file| crc32fast::hash(file).to_le_bytes()));
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes
}

struct Patch {
    bytes: Vec<u8>,
    source_cursor: usize,
}

impl Patch {
    /// Seven bits to a byte, low bits first; the top bit marks the last byte.
    fn number(&mut self, mut number: usize) {
        while number >= 0x80 {
            self.bytes.push(number as u8 & 0x7F);
            number = (number >> 7) - 1;
        }
        self.bytes.push(number as u8 | 0x80);
    }

    fn action(&mut self, action: Action, length: usize) {
        self.number((length - 1) << 2 | action as usize);
    }

    fn literal(&mut self, bytes: &[u8]) {
        if !bytes.is_empty() {
            self.action(Action::TargetRead, bytes.len());
            self.bytes.extend(bytes);
        }
    }

    fn copy(&mut self, from: usize, length: usize) {
        self.action(Action::SourceCopy, length);
        self.number(from.abs_diff(self.source_cursor) << 1 | usize::from(from < self.source_cursor));
        self.source_cursor = from + length;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_spelt_as_the_specification_says() {
        for (number, bytes) in [(0, &[0x80][..]), (127, &[0xFF]), (128, &[0, 0x80]), (16512, &[0, 0, 0x80])] {
            let mut patch = Patch { bytes: Vec::new(), source_cursor: 0 };
            patch.number(number);
            assert_eq!(patch.bytes, bytes);
        }
    }
}

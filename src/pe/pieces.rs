//! A file in pieces, most of them borrowed, so that a changed copy of a large exe takes no memory of its own.

use std::borrow::Cow;
use std::collections::BTreeMap;

/// A file's bytes, in pieces.
#[derive(Default)]
pub struct Pieces<'a> {
    by_offset: BTreeMap<usize, Cow<'a, [u8]>>,
    size: usize,
}

impl<'a> Pieces<'a> {
    /// The pieces, in order.
    pub fn slices(&self) -> Vec<&[u8]> {
        self.by_offset.values().map(|piece| &**piece).collect()
    }

    /// The whole file.
    pub fn to_vec(&self) -> Vec<u8> {
        self.slices().concat()
    }

    pub(super) fn size(&self) -> usize {
        self.size
    }

    pub(super) fn push(&mut self, piece: impl Into<Cow<'a, [u8]>>) {
        let (offset, piece) = (self.size, piece.into());
        self.size += piece.len();
        self.by_offset.insert(offset, piece);
    }

    pub(super) fn pad_to_multiple_of(&mut self, alignment: usize) {
        self.push(vec![0; self.size.next_multiple_of(alignment) - self.size]);
    }

    pub(super) fn overwrite(&mut self, offset: usize, bytes: impl Into<Cow<'a, [u8]>>) {
        let bytes = bytes.into();
        let covered = offset..offset + bytes.len();
        if !covered.is_empty() {
            self.split_at(covered.start);
            self.split_at(covered.end);
            self.by_offset.extract_if(covered, |_, _| true).for_each(drop);
            self.by_offset.insert(offset, bytes);
        }
    }

    fn split_at(&mut self, offset: usize) {
        let holder = self.by_offset.range_mut(..offset).next_back();
        let Some((start, piece)) = holder.filter(|(start, piece)| offset < *start + piece.len()) else { return };
        let tail = match piece {
            Cow::Borrowed(bytes) => Cow::from(bytes.split_off(offset - start..).expect("it holds the offset")),
            Cow::Owned(bytes) => Cow::from(bytes.split_off(offset - start)),
        };
        self.by_offset.insert(offset, tail);
    }

    /// The sum of the file's words with the carries added back, plus its size. pelite's drops the last odd bytes.
    pub(super) fn checksum(&self) -> u32 {
        let fold = |mut sum: u64| {
            while sum > 0xFFFF {
                sum = (sum & 0xFFFF) + (sum >> 16);
            }
            sum
        };
        let sum_of = |(offset, piece): (&usize, &Cow<'_, [u8]>)| {
            let (dwords, rest) = piece.as_chunks();
            let mut last = [0; 4];
            last[..rest.len()].copy_from_slice(rest);
            let sum = fold(dwords.iter().chain([&last]).map(|&dword| u64::from(u32::from_le_bytes(dword))).sum());
            // In a piece at an odd offset, each word's low byte is a high one.
            sum << (8 * (offset % 2))
        };
        (fold(self.by_offset.iter().map(sum_of).sum()) + self.size as u64) as u32
    }
}

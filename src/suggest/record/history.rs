//! Keeps what a run did to memory, so that any moment of it can be read or returned to.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use crate::emulator::Machine;
use crate::pe::{Image, PAGE};
use crate::{Result, Va};

/// Pages are compared in pieces of this size before they are compared by the dword.
const PIECE: usize = 128;

/// The pages that have been written. The rest are as the exe has them.
pub type Pages = BTreeMap<Va, Arc<Vec<u8>>>;

/// A point in a run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Moment {
    frame: usize,
    edits: usize,
}

/// Dwords that changed together.
pub struct Edit {
    pub at: Va,
    pub bytes: Vec<u8>,
}

/// Memory as each frame found it, and the edits within the frames.
pub struct History<'a> {
    image: &'a Image,
    /// Memory that is not followed.
    skipped: Vec<Range<Va>>,
    frames: Vec<(Pages, usize)>,
    edits: Vec<Edit>,
    current: Pages,
    /// Roughly how many bytes it takes.
    pub size: usize,
}

impl<'a> History<'a> {
    pub fn new(image: &'a Image, skipped: Vec<Range<Va>>) -> History<'a> {
        let frames = vec![(Pages::new(), 0)];
        History { image, skipped, frames, edits: Vec::new(), current: Pages::new(), size: 0 }
    }

    /// Catches up with `machine`.
    pub fn now(&mut self, machine: &Machine<'_>) -> Result<Moment> {
        for &page in machine.dirty().iter().filter(|&&page| !is_inside(&self.skipped, page)) {
            let new = machine.read(page, PAGE)?;
            let old = self.current.entry(page).or_insert_with(|| Arc::new(initial(self.image, page)));
            if old[..] != *new {
                self.size += if Arc::strong_count(old) > 1 { PAGE as usize } else { 0 };
                self.size += note_edits(page, old, new, &mut self.edits);
                Arc::make_mut(old).copy_from_slice(new);
            }
        }
        Ok(Moment { frame: self.frames.len() - 1, edits: self.edits.len() })
    }

    /// Ends a frame, and gives the moment after it.
    pub fn end_frame(&mut self, machine: &mut Machine<'_>) -> Result<Moment> {
        self.now(machine)?;
        machine.take_dirty();
        self.frames.push((self.current.clone(), self.edits.len()));
        self.now(machine)
    }

    pub fn skipped(&self) -> &[Range<Va>] {
        &self.skipped
    }

    /// Whether anything on the page of `address` was ever written.
    pub fn may_change(&self, address: Va) -> bool {
        self.current.contains_key(&page_of(address))
    }

    /// What changed between two moments.
    pub fn between(&self, from: Moment, to: Moment) -> &[Edit] {
        &self.edits[from.edits..to.edits]
    }

    /// All the written pages at `moment`.
    pub fn pages(&self, moment: Moment) -> Pages {
        let (pages, first) = &self.frames[moment.frame];
        let mut pages = pages.clone();
        for edit in &self.edits[*first..moment.edits] {
            let start = page_of(edit.at);
            let page = pages.entry(start).or_insert_with(|| Arc::new(initial(self.image, start)));
            overlay(start, &mut Arc::make_mut(page)[..], edit.at, &edit.bytes);
        }
        pages
    }

    /// The bytes at `start` at `moment`.
    pub fn read(&self, moment: Moment, start: Va, size: u32) -> Vec<u8> {
        let (pages, first) = &self.frames[moment.frame];
        let mut bytes = vec![0; size as usize];
        for page in (page_of(start).0..start.0.saturating_add(size)).step_by(PAGE as usize).map(Va) {
            overlay(start, &mut bytes, page, pages.get(&page).map_or(self.image.bytes_from(page), |held| held));
        }
        for edit in &self.edits[*first..moment.edits] {
            overlay(start, &mut bytes, edit.at, &edit.bytes);
        }
        bytes
    }

    /// The dword at `address` at `moment`.
    pub fn read_u32(&self, moment: Moment, address: Va) -> u32 {
        // A cursor is read for every call, and the call before it has just moved it.
        let mut recent = self.edits[self.frames[moment.frame].1..moment.edits].iter().rev();
        let last = recent.find(|edit| edit.at < address + 4 && address < edit.at + edit.bytes.len() as u32);
        let whole = last.and_then(|edit| edit.bytes.get((address - edit.at) as usize..)?.first_chunk().copied());
        u32::from_le_bytes(whole.unwrap_or_else(|| self.read(moment, address, 4).try_into().expect("four were read")))
    }
}

/// Whether the page that starts at `page` lies wholly in one of `ranges`.
pub fn is_inside(ranges: &[Range<Va>], page: Va) -> bool {
    ranges.iter().any(|range| range.start.0 <= page.0 && page.0 + PAGE <= range.end.0)
}

/// The page that starts at `page`, before anything has run.
pub fn initial(image: &Image, page: Va) -> Vec<u8> {
    let mut bytes = vec![0; PAGE as usize];
    overlay(page, &mut bytes, page, image.bytes_from(page));
    bytes
}

fn page_of(address: Va) -> Va {
    Va(address.0 / PAGE * PAGE)
}

/// Copies whatever part of `bytes`, which lie at `at`, falls in `target`, which lies at `start`.
fn overlay(start: Va, target: &mut [u8], at: Va, bytes: &[u8]) {
    let (start, at) = (start.0 as usize, at.0 as usize);
    if at < start + target.len() && start < at + bytes.len() {
        let (from, to) = (start.max(at), (start + target.len()).min(at + bytes.len()));
        target[from - start..to - start].copy_from_slice(&bytes[from - at..to - at]);
    }
}

/// Adds the runs of dwords that differ, and gives their size.
fn note_edits(page: Va, old: &[u8], new: &[u8], edits: &mut Vec<Edit>) -> usize {
    let (mut offset, mut size) = (0, 0);
    while offset < new.len() {
        if offset % PIECE == 0 && old[offset..offset + PIECE] == new[offset..offset + PIECE] {
            offset += PIECE;
            continue;
        }
        let start = offset;
        while offset < new.len() && old[offset..offset + 4] != new[offset..offset + 4] {
            offset += 4;
        }
        if offset == start {
            offset += 4;
        } else {
            edits.push(Edit { at: page + start as u32, bytes: new[start..offset].to_vec() });
            size += size_of::<Edit>() + offset - start;
        }
    }
    size
}

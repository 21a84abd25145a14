//! What the rules ask for at each address of the game, with no two requests for the same bytes.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::Change;
use crate::rules::Origin;
use crate::x86::Code;
use crate::{Error, Result, Va};

/// The size of the jump that starts a detour.
pub const JUMP_SIZE: u32 = 5;

/// Code, and the index of the change that asked for it.
#[derive(Clone)]
pub struct Chunk {
    pub code: Code,
    pub change: usize,
}

/// The wrappers of one function.
pub struct Wrappers {
    /// The label that the function's entry jumps to.
    pub outermost: String,
    /// The label that runs the function with no wrapper.
    pub original: String,
    pub changes: Vec<usize>,
}

/// What takes the place of some of the game's bytes.
pub struct Replacement {
    pub end: Va,
    pub chunk: Chunk,
    pub form: Form,
}

impl Replacement {
    /// What runs in its place, in a form that can be moved.
    pub fn instructions(&self) -> &Code {
        if let Form::Exact(Some(code)) = &self.form { code } else { &self.chunk.code }
    }
}

pub enum Form {
    /// Instructions that stay in place if they fit.
    Instructions,
    /// The same, with branches long enough to reach the new code.
    FarReaching,
    /// Bytes that fill the place exactly, and what they say if they are whole instructions.
    Exact(Option<Code>),
}

/// All that happens at one address, in the order that it runs.
#[derive(Default)]
pub struct Site {
    pub wrappers: Option<Wrappers>,
    pub before: Option<Chunk>,
    pub replacement: Option<Replacement>,
}

impl Site {
    /// The changes that ask for something here. There is at least one.
    pub fn changes(&self) -> impl Iterator<Item = usize> {
        let wrappers = self.wrappers.iter().flat_map(|wrappers| wrappers.changes.iter().copied());
        let chunks = self.before.iter().chain(self.replacement.as_ref().map(|it| &it.chunk));
        wrappers.chain(chunks.map(|chunk| chunk.change))
    }

    pub fn first_change(&self) -> usize {
        self.changes().next().unwrap_or_default()
    }

    /// The bytes that it asks for, if it lies at `address`.
    pub fn claim(&self, address: Va) -> Range<Va> {
        address..self.replacement.as_ref().map_or(address + JUMP_SIZE, |replacement| replacement.end)
    }
}

/// The changes so far, and their sites.
#[derive(Default)]
pub struct Sites {
    pub by_address: BTreeMap<Va, Site>,
    pub changes: Vec<Change>,
    pub origins: Vec<Origin>,
    /// Addresses at which a rule found the bytes that it expects, and so an instruction starts.
    pub vouched: BTreeSet<Va>,
    /// The change that the last error was about.
    pub blamed: Cell<Option<usize>>,
}

impl Sites {
    /// Points `error` at the rule text of `change`.
    pub fn blame(&self, change: usize, error: Error) -> Error {
        self.blamed.set(Some(change));
        match self.origins.get(change) {
            Some(origin) => origin.blame(error),
            None => error,
        }
    }

    /// The replacement that covers `address`, and where it starts.
    pub fn replacement_over(&self, address: Va) -> Option<(Va, &Replacement)> {
        let (&start, site) = self.by_address.range(..=address).next_back()?;
        site.replacement.as_ref().filter(|replacement| address < replacement.end).map(|it| (start, it))
    }

    /// The first site after the start of `range` and within it.
    pub fn inside(&self, range: &Range<Va>) -> Option<(Va, &Site)> {
        self.by_address.range(range.clone()).map(|(&at, site)| (at, site)).find(|(at, _)| *at != range.start)
    }

    /// The site where `change` is about to add a hook or a wrapper.
    pub fn for_hook(&mut self, address: Va, change: usize) -> Result<&mut Site> {
        if let Some((start, other)) = self.replacement_over(address).filter(|(start, _)| *start != address) {
            return Err(self.overlap((change, address..address + JUMP_SIZE), (other.chunk.change, start..other.end)));
        }
        Ok(self.by_address.entry(address).or_default())
    }

    pub fn replace(&mut self, address: Va, replacement: Replacement) -> Result<()> {
        let range = address..replacement.end;
        let covering = self.replacement_over(address).map(|(start, other)| (other.chunk.change, start..other.end));
        let covered = || self.inside(&range).map(|(at, site)| (site.first_change(), site.claim(at)));
        if let Some(other) = covering.or_else(covered) {
            return Err(self.overlap((replacement.chunk.change, range), other));
        }
        self.by_address.entry(address).or_default().replacement = Some(replacement);
        Ok(())
    }

    /// The error for two changes that want the same bytes. It points at the first.
    pub fn overlap(&self, this: (usize, Range<Va>), other: (usize, Range<Va>)) -> Error {
        let describe = |(change, range): &(usize, Range<Va>)| {
            let name = self.changes.get(*change).map(|it| format!("`{}` ({})", it.rule, it.subject));
            format!("{} at {range:?}", name.unwrap_or_default())
        };
        let place = self.origins.get(other.0).map(|origin| format!("; the other is at {}", origin.place()));
        let error = Error::refused(format!("two edits overlap: {} and {}", describe(&this), describe(&other)))
            .help(format!("remove one or join them into one{}", place.unwrap_or_default()));
        self.blame(this.0, error)
    }
}

/// The bytes that no edit may touch.
pub struct Protected {
    /// By start. A range that lies within an earlier one is left out, so the ends ascend too.
    ranges: Vec<(Range<Va>, String)>,
}

impl Protected {
    pub fn new(mut ranges: Vec<(Range<Va>, String)>) -> Protected {
        ranges.retain(|(range, _)| !range.is_empty());
        ranges.sort_by_key(|(range, _)| range.start);
        ranges.dedup_by(|later, earlier| later.0.end <= earlier.0.end);
        Protected { ranges }
    }

    pub fn check(&self, edit: &Range<Va>) -> Result<()> {
        let next = self.ranges.partition_point(|(range, _)| range.end <= edit.start);
        match self.ranges.get(next).filter(|(range, _)| range.start < edit.end) {
            Some((range, reason)) => {
                Err(Error::refused(format!("the edit at {edit:?} touches the protected bytes {range:?}: {reason}"))
                    .help("choose a site outside them"))
            }
            None => Ok(()),
        }
    }
}

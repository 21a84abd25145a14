//! The plan: everything that a patch adds to an exe or changes in it, and why.

mod builder;
mod detour;
mod inbound;
mod link;
mod overwrite;
mod retarget;
mod scrambled;
mod sites;

use std::collections::BTreeMap;

pub use builder::Builder;
pub use scrambled::refuse_scrambled;

use crate::pe::{Changes, Image, Import, Pieces};
use crate::x86::decode;
use crate::{Result, Va};

/// The one product of planning. Diff, patch, verify and package all read it.
#[derive(Clone, Debug, Default)]
pub struct Plan {
    /// The rate that the patched game runs at.
    pub fps: u32,
    /// What each rule does, in order.
    pub changes: Vec<Change>,
    /// Overwritten bytes of the game, ascending and disjoint.
    pub edits: Vec<Edit>,
    /// New code and read-only tables.
    pub code: Segment,
    /// New variables.
    pub data: Segment,
    /// The stretches of `code`, ascending.
    pub blocks: Vec<Block>,
    /// For each variable in `data`, the index in [`Plan::changes`] of the change that added it, and its size.
    pub variables: Vec<(usize, u32)>,
    /// Every address written in the code, the data and the edits that depends on where they or the game are loaded.
    pub fixups: Vec<Fixup>,
    /// Imports that the exe lacks. Their slots lie in `data`.
    pub imports: Vec<Import>,
    /// Names for addresses: the rules' symbols, and the labels in `code` and `data`.
    pub symbols: BTreeMap<Va, String>,
    /// What the user should know, such as that a signature is removed.
    pub notes: Vec<String>,
}

/// One thing that a rule does.
#[derive(Clone, Debug)]
pub struct Change {
    /// The rule's name.
    pub rule: String,
    /// What it is about, such as a task's name.
    pub subject: String,
    /// What it means, a line for each law or constant.
    pub meaning: Vec<String>,
}

/// Bytes of the game that are overwritten.
#[derive(Clone, Debug)]
pub struct Edit {
    /// Where.
    pub address: Va,
    /// What the exe holds: whole instructions, in code.
    pub old: Vec<u8>,
    /// What replaces it, of the same length.
    pub new: Vec<u8>,
    /// The indices in [`Plan::changes`] of the changes that need it.
    pub changes: Vec<usize>,
}

/// New memory.
#[derive(Clone, Debug, Default)]
pub struct Segment {
    /// Where a patched exe loads it.
    pub address: Va,
    /// Its initial content.
    pub bytes: Vec<u8>,
    /// Its size; what `bytes` lacks is zeros.
    pub size: u32,
}

/// A stretch of the new code.
#[derive(Clone, Debug)]
pub struct Block {
    /// Where it lies.
    pub range: std::ops::Range<Va>,
    /// The index in [`Plan::changes`] of the change that added it.
    pub change: usize,
    /// What it holds.
    pub content: Content,
}

/// What a [`Block`] holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    /// Instructions of ours.
    Code,
    /// Instructions of the game's, moved from this address.
    Displaced(Va),
    /// A read-only table.
    Table,
}

/// A dword that holds an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fixup {
    /// Where the dword is.
    pub at: Va,
    /// What it points to.
    pub target: Va,
    /// Whether it is a branch's distance, between the game and the new code, and not an absolute address.
    pub relative: bool,
    /// Whether the target moves with the game, and not with the new memory. With an offset, it may lie in neither.
    pub into_game: bool,
}

impl Plan {
    /// The bytes of the patched copy of `image`.
    pub fn apply(&self, image: &Image) -> Result<Vec<u8>> {
        Ok(self.pieces(image)?.to_vec())
    }

    /// As [`Plan::apply`], without copying what stays the same.
    pub fn pieces<'a>(&'a self, image: &'a Image) -> Result<Pieces<'a>> {
        let changes = Changes {
            code: &self.code.bytes,
            data: &self.data.bytes,
            data_size: self.data.size,
            edits: self.edits.iter().map(|edit| (edit.address, edit.new.as_slice())).collect(),
            relocations: self.fixups.iter().filter(|fixup| !fixup.relative).map(|fixup| fixup.at).collect(),
            imports: &self.imports,
        };
        image.pieces_allowing(&changes, &self.callees(image))
    }

    /// The code that the patch makes pointers to, and so may call indirectly or install as an exception handler.
    pub(crate) fn callees(&self, image: &Image) -> Vec<Va> {
        let content_at = |address: Va| {
            let block = self.blocks.get(self.blocks.partition_point(|block| block.range.end <= address))?;
            block.range.contains(&address).then_some(block.content)
        };
        let is_new = |fixup: &&Fixup| !fixup.relative && !matches!(content_at(fixup.at), Some(Content::Displaced(_)));
        // A table of ours may be code that a rule has spelt in bytes.
        let is_code = |target: &Va| content_at(*target).is_some() || decode::is_code(image, *target);
        self.fixups.iter().filter(is_new).map(|fixup| fixup.target).filter(is_code).collect()
    }
}

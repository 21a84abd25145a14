//! Reading exes, writing changed copies of them, and writing files safely.

#[path = "../support/mod.rs"]
mod support;

mod bad_input;
mod loader_tables;
mod loading;
mod maps;
mod output;
mod rounding;
#[cfg(unix)]
mod sweep;
mod wrappers;
mod writing;

use quarterstep::pe::Image;
use quarterstep::rules::{RuleSet, Selection};
use support::TinyPe;

/// Offsets in a [`TinyPe`] with the usual room in its headers.
mod field {
    pub const MACHINE: usize = 0x84;
    pub const SYMBOL_TABLE: usize = 0x8C;
    pub const MAGIC: usize = 0x98;
    pub const ENTRY: usize = 0xA8;
    pub const SECTION_ALIGNMENT: usize = 0xB8;
    pub const FILE_ALIGNMENT: usize = 0xBC;
    pub const HEADERS_SIZE: usize = 0xD4;
    pub const CHECKSUM: usize = 0xD8;
    pub const SUBSYSTEM_AND_FLAGS: usize = 0xDC;
    pub const DIRECTORY_COUNT: usize = 0xF4;
    pub const SECTIONS: usize = 0x178;

    pub const fn directory(index: usize) -> usize {
        0xF8 + 8 * index
    }
}

/// `bytes` with dwords written at `offset`.
fn with(mut bytes: Vec<u8>, offset: usize, dwords: &[u32]) -> Vec<u8> {
    bytes.splice(offset..offset + 4 * dwords.len(), dwords.iter().flat_map(|dword| dword.to_le_bytes()));
    bytes
}

/// A small exe whose code is at offset 0x400 and whose data is at 0x600.
fn tiny() -> TinyPe {
    TinyPe::new(&[0x90; 0x40]).data(&[0; 0x200])
}

/// The copy of `exe` that the rule `yaml` makes.
fn patch(exe: &[u8], yaml: &str) -> quarterstep::Result<Vec<u8>> {
    let image = Image::parse(exe.to_vec())?;
    let selection = Selection { rules: Vec::new(), without: Vec::new(), fps: 60 };
    quarterstep::planner::plan(&RuleSet::load_with(&selection, &[("rule.yaml", yaml)], &image)?, &image)?.apply(&image)
}

#[track_caller]
fn assert_refuses(exe: &[u8], yaml: &str, words: &str) {
    let error = patch(exe, yaml).map(drop).expect_err(words);
    assert!(error.message.contains(words), "expected `{words}` in: {error}");
}

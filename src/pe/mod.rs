//! Reads a 32-bit Windows executable, and writes a changed copy of it.

use std::ops::Range;
use std::path::Path;

use crate::{Result, Va};

/// A section of an [`Image`].
#[derive(Clone, Debug)]
pub struct Section {
    /// Its name.
    pub name: String,
    /// Where it is loaded, the zero-filled tail included.
    pub range: Range<Va>,
    /// Whether it holds code.
    pub executable: bool,
    /// Whether the game may write to it.
    pub writable: bool,
}

/// A function that an exe takes from a DLL.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Import {
    /// The DLL's file name.
    pub dll: String,
    /// The function's name, or `#` and its ordinal.
    pub name: String,
    /// Where the loader puts its address.
    pub slot: Va,
}

/// A PE32 file in memory.
pub struct Image {}

#[expect(missing_docs, reason = "to be written")]
impl Image {
    pub fn open(_path: &Path) -> Result<Image> {
        todo!()
    }
    pub fn parse(_bytes: Vec<u8>) -> Result<Image> {
        todo!()
    }
    /// The whole file.
    pub fn bytes(&self) -> &[u8] {
        todo!()
    }
    /// From the preferred base to the end of the loaded image.
    pub fn range(&self) -> Range<Va> {
        todo!()
    }
    pub fn entry(&self) -> Va {
        todo!()
    }
    pub fn sections(&self) -> &[Section] {
        todo!()
    }
    pub fn section_at(&self, _address: Va) -> Option<&Section> {
        todo!()
    }
    /// The bytes that the file holds from `address` to the end of its section; empty if none.
    pub fn bytes_from(&self, _address: Va) -> &[u8] {
        todo!()
    }
    /// The addresses of the dwords that the loader relocates, ascending.
    pub fn relocations(&self) -> &[Va] {
        todo!()
    }
    pub fn imports(&self) -> &[Import] {
        todo!()
    }
    /// Where the new code and the new data will be loaded, given the code's size.
    pub fn room(&self, _code_size: u32) -> Result<(Va, Va)> {
        todo!()
    }
    /// Whether quarterstep wrote this file.
    pub fn is_patched(&self) -> bool {
        todo!()
    }
    /// The file with `changes` made.
    pub fn with_changes(&self, _changes: &Changes<'_>) -> Result<Vec<u8>> {
        todo!()
    }
}

impl crate::expr::Env for Image {}

/// What to change in a copy of an [`Image`].
#[derive(Default)]
pub struct Changes<'a> {
    /// New code, loaded where [`Image::room`] says.
    pub code: &'a [u8],
    /// New data, loaded where [`Image::room`] says.
    pub data: &'a [u8],
    /// The data's size once loaded; what `data` lacks is zeros.
    pub data_size: u32,
    /// Bytes to overwrite. The relocations that they touch are dropped.
    pub edits: Vec<(Va, &'a [u8])>,
    /// Dwords in the code, data and edits that hold an absolute address.
    pub relocations: Vec<Va>,
    /// Imports to add. Each slot lies in the new data and is followed by a zero dword.
    pub imports: &'a [Import],
}

//! Reads a 32-bit Windows executable, and writes a changed copy of it.

mod headers;
mod imports;
pub mod library;
mod load_config;
mod loader;
mod pieces;
mod read;
mod relocations;
mod write;

use std::ops::Range;

use pelite::image::{
    IMAGE_DATA_DIRECTORY, IMAGE_DIRECTORY_ENTRY_BASERELOC, IMAGE_DLLCHARACTERISTICS_DYNAMIC_BASE,
    IMAGE_FILE_LARGE_ADDRESS_AWARE,
};
pub use pieces::Pieces;
pub use read::{MAX_FILE_SIZE, read_file};

use crate::expr::{Env, Scalar, Value};
use crate::{Error, Result, Va};
use headers::Headers;

/// Memory is protected, and relocations are grouped, in pages of this size.
pub const PAGE: u32 = 0x1000;

/// Windows maps a file in sectors of this size, whatever alignment the file states.
const SECTOR: u32 = 0x200;

/// The largest image that Windows will load.
const MAX_IMAGE_SIZE: u32 = 0x7700_0000;

/// The name of the section that Steam's wrapper adds.
const STEAM_WRAPPER: &str = ".bind";

/// Marks every file that we write, even one that gains no section. It lies in reserved words of the DOS header.
const MARK: &[u8] = b"quarterstep";
const MARK_OFFSET: usize = 0x28;

/// A section of an [`Image`].
#[derive(Clone, Debug)]
pub struct Section {
    /// Its name.
    pub name: String,
    /// Where it is loaded, the zero-filled tail included. So is the padding past its stated size, unless that is zeros.
    pub range: Range<Va>,
    /// Whether it holds code.
    pub executable: bool,
    /// Whether the game may write to it.
    pub writable: bool,
    /// The part of the file that is loaded at its start.
    stored: Range<usize>,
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

impl Import {
    /// The number that it is imported by, if it has no name.
    pub fn ordinal(&self) -> Option<u16> {
        self.name.strip_prefix('#')?.parse().ok()
    }
}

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

/// A PE32 file in memory.
pub struct Image {
    bytes: Vec<u8>,
    headers: Headers,
    range: Range<Va>,
    sections: Vec<Section>,
    relocations: Vec<Va>,
    imports: Vec<Import>,
}

impl Image {
    /// The whole file.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// From the preferred base to the end of the loaded image.
    pub fn range(&self) -> Range<Va> {
        self.range.clone()
    }

    /// Where it starts to run. A DLL with no entry point gives its base.
    pub fn entry(&self) -> Va {
        self.range.start + self.headers.nt.OptionalHeader.AddressOfEntryPoint
    }

    /// Its sections, ascending.
    pub fn sections(&self) -> &[Section] {
        &self.sections
    }

    /// The section that is loaded at `address`.
    pub fn section_at(&self, address: Va) -> Option<&Section> {
        let index = self.sections.partition_point(|section| section.range.end <= address);
        self.sections.get(index).filter(|section| section.range.start <= address)
    }

    /// The bytes that the file holds from `address` to the end of its section; empty if none.
    pub fn bytes_from(&self, address: Va) -> &[u8] {
        &self.bytes[self.stored_from(address).unwrap_or_default()]
    }

    /// As [`Image::bytes_from`], for the loader's tables, which may also lie in the headers.
    fn table_from(&self, address: Va) -> &[u8] {
        let in_headers = self.bytes[..self.header_size()].get((address - self.range.start) as usize..);
        in_headers.filter(|bytes| !bytes.is_empty()).unwrap_or_else(|| self.bytes_from(address))
    }

    /// How much of the file precedes its sections. The stated size of the headers may be more.
    fn header_size(&self) -> usize {
        let starts = self.sections.iter().filter(|section| !section.stored.is_empty()).map(|it| it.stored.start);
        starts.fold(self.headers.nt.OptionalHeader.SizeOfHeaders as usize, usize::min)
    }

    /// Where the file holds the byte at `address`.
    pub fn file_offset(&self, address: Va) -> Option<usize> {
        self.stored_from(address).map(|stored| stored.start)
    }

    fn stored_from(&self, address: Va) -> Option<Range<usize>> {
        let section = self.section_at(address)?;
        let start = section.stored.start + (address - section.range.start) as usize;
        (start < section.stored.end).then_some(start..section.stored.end)
    }

    /// The addresses of the dwords that the loader relocates, ascending.
    pub fn relocations(&self) -> &[Va] {
        &self.relocations
    }

    /// Where the file holds the table of those addresses.
    pub fn relocation_table(&self) -> Range<usize> {
        let directory = self.headers.directory(IMAGE_DIRECTORY_ENTRY_BASERELOC);
        directory.and_then(|directory| self.stored_directory(directory)).unwrap_or_default()
    }

    /// Where the file holds a data directory. Windows allows the stated size to overrun the section.
    fn stored_directory(&self, directory: IMAGE_DATA_DIRECTORY) -> Option<Range<usize>> {
        let stored = self.stored_from(self.range.start + directory.VirtualAddress)?;
        Some(stored.start..stored.start + stored.len().min(directory.Size as usize))
    }

    /// The functions that it takes from DLLs when it is loaded.
    pub fn imports(&self) -> &[Import] {
        &self.imports
    }

    /// Where the new code and the new data will be loaded, given the code's size.
    ///
    /// New import and relocation tables go after both, so that their sizes move neither.
    pub fn room(&self, code_size: u32) -> Result<(Va, Va)> {
        Ok((self.range.end, self.after_section(self.range.end, code_size)?))
    }

    /// Where the section after one of `size` bytes at `start` goes. Windows allows no gap between them.
    fn after_section(&self, start: Va, size: u32) -> Result<Va> {
        size.checked_next_multiple_of(self.headers.nt.OptionalHeader.SectionAlignment)
            .and_then(|size| start.0.checked_add(size).map(Va))
            .filter(|&end| end - self.range.start <= MAX_IMAGE_SIZE)
            .ok_or_else(|| {
                Error::refused(format!("{size} more bytes do not fit after {start} in a 32-bit program"))
                    .help("give the rules' data a smaller size")
            })
    }

    /// Whether it asks Windows to load it at a random address.
    pub fn has_random_base(&self) -> bool {
        self.headers.nt.OptionalHeader.DllCharacteristics & IMAGE_DLLCHARACTERISTICS_DYNAMIC_BASE != 0
    }

    /// Whether it may use addresses above 2 GiB.
    pub fn has_4gb_flag(&self) -> bool {
        self.headers.nt.FileHeader.Characteristics & IMAGE_FILE_LARGE_ADDRESS_AWARE != 0
    }

    /// The section of what may be a wrapper, such as Steam's: code that was added behind the game's and runs first.
    pub fn wrapper(&self) -> Option<&Section> {
        let start = self.section_at(self.entry())?;
        let first_code = self.sections.iter().find(|section| section.executable && !section.stored.is_empty())?;
        (first_code.range.start < start.range.start || start.name == STEAM_WRAPPER).then_some(start)
    }

    /// Whether quarterstep wrote this file.
    pub fn is_patched(&self) -> bool {
        self.bytes[MARK_OFFSET..].starts_with(MARK)
    }

    /// Whether it has an Authenticode signature, which any change voids and removes.
    pub fn is_signed(&self) -> bool {
        self.signature().is_some()
    }
}

/// `[x]` reads what is at `x` when the program starts.
impl Env for Image {
    fn load(&self, scalar: Scalar, address: Va) -> Result<Value> {
        let mut bytes = [0; 8];
        bytes.iter_mut().zip(self.bytes_from(address)).for_each(|(byte, stored)| *byte = *stored);
        self.section_at(address)
            .filter(|section| section.range.end - address >= scalar.size())
            .and_then(|_| scalar.read(&bytes))
            .ok_or_else(|| {
                Error::refused(format!("the exe has no {scalar} at {address}"))
                    .help("check the address, and that the rule was written for this version of the game")
            })
    }
}

/// The error for a file that no linker would have written.
fn damaged(problem: impl std::fmt::Display) -> Error {
    Error::invalid(format!("the exe is corrupt: {problem}")).help("restore it from the game's installer or a backup")
}

/// The dword at `offset`, which need not be aligned.
fn dword(bytes: &[u8], offset: usize) -> Option<u32> {
    bytes.get(offset..)?.first_chunk().copied().map(u32::from_le_bytes)
}

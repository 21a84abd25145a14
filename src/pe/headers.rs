//! The headers of a PE32 file, as values that can be changed and written back.

use std::mem::offset_of;

use pelite::image::{
    IMAGE_DATA_DIRECTORY, IMAGE_DIRECTORY_ENTRY_COM_DESCRIPTOR, IMAGE_DOS_HEADER, IMAGE_FILE_MACHINE_I386,
    IMAGE_NT_HEADERS32, IMAGE_NT_OPTIONAL_HDR64_MAGIC, IMAGE_SECTION_HEADER,
};
use pelite::pe32::{Pe, PeFile};

use super::{damaged, dword};
use crate::{Error, Result};

pub const NT_POINTER: usize = offset_of!(IMAGE_DOS_HEADER, e_lfanew);
const OPTIONAL_HEADER: usize = offset_of!(IMAGE_NT_HEADERS32, OptionalHeader);

/// Everything from the `PE` signature to the end of the section table.
#[derive(Clone)]
pub struct Headers {
    /// Where in the file they start.
    pub offset: usize,
    pub nt: IMAGE_NT_HEADERS32,
    pub directories: Vec<IMAGE_DATA_DIRECTORY>,
    pub sections: Vec<IMAGE_SECTION_HEADER>,
}

impl Headers {
    /// Reads the headers of a native 32-bit x86 program, and names what any other file is.
    pub fn parse(bytes: &[u8]) -> Result<Headers> {
        let offset = find_nt_headers(bytes)?;
        let file = PeFile::from_bytes(bytes).map_err(|error| match error {
            pelite::Error::Bounds => truncated(bytes, "its headers"),
            other => damaged(format!("its headers make no sense ({other})")),
        })?;
        let headers = Headers {
            offset,
            nt: *file.nt_headers(),
            directories: file.data_directory().to_vec(),
            sections: file.section_headers().image().to_vec(),
        };
        let (file_header, optional) = (&headers.nt.FileHeader, &headers.nt.OptionalHeader);
        if file_header.Machine != IMAGE_FILE_MACHINE_I386 {
            return Err(unsupported(&format!("a program for another processor (machine {:#X})", file_header.Machine)));
        }
        if headers.directory(IMAGE_DIRECTORY_ENTRY_COM_DESCRIPTOR).is_some() {
            return Err(unsupported("a .NET program"));
        }
        if !optional.SectionAlignment.is_power_of_two()
            || !optional.FileAlignment.is_power_of_two()
            || optional.FileAlignment > optional.SectionAlignment.min(0x1_0000)
        {
            return Err(damaged("its sections have an impossible alignment"));
        }
        if size_of::<IMAGE_NT_HEADERS32>() + size_of_val(&*headers.directories) > headers.table_offset()
            || headers.end() > optional.SizeOfHeaders as usize
        {
            return Err(damaged("its headers are larger than they say"));
        }
        Ok(headers)
    }

    /// The data directory with this index, if the file has one.
    pub fn directory(&self, index: usize) -> Option<IMAGE_DATA_DIRECTORY> {
        self.directories.get(index).copied().filter(|directory| directory.VirtualAddress != 0)
    }

    /// Sets a data directory. A file may have fewer than the usual sixteen, and then gains some.
    pub fn set_directory(&mut self, index: usize, directory: IMAGE_DATA_DIRECTORY) {
        if index >= self.directories.len() {
            self.directories.resize(index + 1, dataview::zeroed());
            self.nt.OptionalHeader.NumberOfRvaAndSizes = self.directories.len() as u32;
            let needed = size_of::<IMAGE_NT_HEADERS32>() - OPTIONAL_HEADER + size_of_val(&*self.directories);
            self.nt.FileHeader.SizeOfOptionalHeader = self.nt.FileHeader.SizeOfOptionalHeader.max(needed as u16);
        }
        self.directories[index] = directory;
    }

    /// Forgets a data directory, and gives what it was.
    pub fn take_directory(&mut self, index: usize) -> Option<IMAGE_DATA_DIRECTORY> {
        let taken = self.directory(index)?;
        self.directories[index] = IMAGE_DATA_DIRECTORY { VirtualAddress: 0, Size: 0 };
        Some(taken)
    }

    fn table_offset(&self) -> usize {
        OPTIONAL_HEADER + usize::from(self.nt.FileHeader.SizeOfOptionalHeader)
    }

    /// Where in the file the section table ends.
    pub fn end(&self) -> usize {
        self.offset + self.table_offset() + size_of_val(&*self.sections)
    }

    /// Writes them into `file`.
    pub fn write(&self, file: &mut [u8]) {
        let mut put = |offset: usize, bytes: &[u8]| file[offset..][..bytes.len()].copy_from_slice(bytes);
        put(NT_POINTER, &(self.offset as u32).to_le_bytes());
        put(self.offset, dataview::bytes(&self.nt));
        put(self.offset + size_of::<IMAGE_NT_HEADERS32>(), dataview::bytes(&*self.directories));
        put(self.offset + self.table_offset(), dataview::bytes(&*self.sections));
    }
}

/// Where the `PE` signature is. This names the files that pelite would only call bad, and checks the alignment of the
/// section table, which pelite takes on trust.
fn find_nt_headers(bytes: &[u8]) -> Result<usize> {
    const SHORTCUT_MAGIC: &[u8] = b"L\0\0\0\x01\x14\x02\0";
    let not_a_program = |what: &str| Error::invalid(format!("the file is {what}")).help("give the game's .exe file");
    if bytes.is_empty() {
        return Err(not_a_program("empty"));
    }
    if bytes.starts_with(SHORTCUT_MAGIC) {
        return Err(not_a_program("a shortcut").help("give the exe that it points to: see Target in its Properties"));
    }
    if !bytes.starts_with(b"MZ") {
        return Err(not_a_program("not a Windows program"));
    }
    let field = |offset| dword(bytes, offset).ok_or_else(|| truncated(bytes, "its headers"));
    let offset = field(NT_POINTER)? as usize;
    if field(offset)?.to_le_bytes() != *b"PE\0\0" {
        return Err(not_a_program("not a 32-bit Windows program: it is corrupt, or for DOS or 16-bit Windows"));
    }
    if field(offset + OPTIONAL_HEADER)? as u16 == IMAGE_NT_OPTIONAL_HDR64_MAGIC {
        return Err(unsupported("a 64-bit program"));
    }
    let optional_size = field(offset + offset_of!(IMAGE_NT_HEADERS32, FileHeader.SizeOfOptionalHeader))? as u16;
    if offset < size_of::<IMAGE_DOS_HEADER>() || !optional_size.is_multiple_of(4) {
        return Err(damaged("its headers overlap or are misaligned"));
    }
    Ok(offset)
}

fn unsupported(what: &str) -> Error {
    Error::invalid(format!("the exe is {what}")).help("quarterstep patches native 32-bit x86 programs only")
}

/// The error for a file that ends inside `part`.
pub fn truncated(bytes: &[u8], part: &str) -> Error {
    Error::invalid(format!("the exe is truncated: it ends after {} bytes, before the end of {part}", bytes.len()))
        .help("copy or download it again")
}

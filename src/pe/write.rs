//! Writes a changed copy of an image: everything is laid out first, and then put together.

use std::borrow::Cow;
use std::mem::offset_of;
use std::ops::Range;

use pelite::image::{
    IMAGE_DATA_DIRECTORY, IMAGE_DEBUG_DIRECTORY, IMAGE_DIRECTORY_ENTRY_BASERELOC, IMAGE_DIRECTORY_ENTRY_BOUND_IMPORT,
    IMAGE_DIRECTORY_ENTRY_DEBUG, IMAGE_DIRECTORY_ENTRY_IAT, IMAGE_DIRECTORY_ENTRY_IMPORT,
    IMAGE_DIRECTORY_ENTRY_SECURITY, IMAGE_DLLCHARACTERISTICS_FORCE_INTEGRITY, IMAGE_DLLCHARACTERISTICS_NO_SEH,
    IMAGE_SCN_CNT_CODE, IMAGE_SCN_CNT_INITIALIZED_DATA, IMAGE_SCN_MEM_EXECUTE, IMAGE_SCN_MEM_READ, IMAGE_SCN_MEM_WRITE,
    IMAGE_SECTION_HEADER,
};

use super::headers::Headers;
use super::{Changes, Image, MARK, MARK_OFFSET, PAGE, Pieces, SECTOR, dword, imports, load_config, relocations};
use crate::{Error, Result, Va};

const CODE: u32 = IMAGE_SCN_CNT_CODE | IMAGE_SCN_MEM_READ | IMAGE_SCN_MEM_EXECUTE;
pub const READ_ONLY: u32 = IMAGE_SCN_CNT_INITIALIZED_DATA | IMAGE_SCN_MEM_READ;
const WRITABLE: u32 = READ_ONLY | IMAGE_SCN_MEM_WRITE;
/// The most that every version of Windows loads.
const MAX_SECTIONS: usize = 96;

struct NewSection<'a> {
    name: &'static [u8; 8],
    flags: u32,
    address: Va,
    size: u32,
    bytes: Cow<'a, [u8]>,
}

/// A copy in the making.
struct Writer<'a> {
    image: &'a Image,
    headers: Headers,
    /// All that precedes the first section.
    head: Vec<u8>,
    file: Pieces<'a>,
    /// How far the image's sections move in the file, when the headers have to grow.
    growth: usize,
    /// Where in the copy the trailing data starts.
    trailer_offset: usize,
    /// The new address and length of each list of the load configuration that has grown, by the address of its field.
    moved_lists: Vec<(Va, [u32; 2])>,
}

impl Image {
    /// The file with `changes` made. With none, it is the same file.
    pub fn with_changes(&self, changes: &Changes<'_>) -> Result<Vec<u8>> {
        Ok(self.pieces_with(changes)?.to_vec())
    }

    /// As [`Image::with_changes`], without copying what stays the same.
    pub fn pieces_with<'a>(&'a self, changes: &Changes<'a>) -> Result<Pieces<'a>> {
        self.pieces_allowing(changes, &[])
    }

    /// As [`Image::pieces_with`], for changes that make pointers to the code at `callees`. Where Windows checks pointers
    /// to code against the exe's lists, those gain them.
    pub(crate) fn pieces_allowing<'a>(&'a self, changes: &Changes<'a>, callees: &[Va]) -> Result<Pieces<'a>> {
        let (head, file, growth, trailer_offset, moved_lists) = Default::default();
        let headers = self.headers.clone();
        let mut writer = Writer { image: self, headers, head, file, growth, trailer_offset, moved_lists };
        let sections = writer.plan_sections(changes, callees)?;
        if sections.is_empty() && changes.edits.is_empty() {
            writer.file.push(&self.bytes);
            return Ok(writer.file);
        }
        writer.copy_headers(&sections)?;
        writer.copy_sections(sections);
        writer.copy_trailer();
        for &(address, bytes) in &changes.edits {
            writer.overwrite(address, bytes)?;
        }
        for (field, value) in std::mem::take(&mut writer.moved_lists) {
            writer.overwrite(field, value.map(u32::to_le_bytes).concat())?;
        }
        Ok(writer.finish())
    }
}

impl<'a> Writer<'a> {
    /// The sections to add: those of code, data and loader's tables that are not empty.
    fn plan_sections(&mut self, changes: &Changes<'a>, callees: &[Va]) -> Result<Vec<NewSection<'a>>> {
        let (code_address, data_address) = self.image.room(changes.code.len() as u32)?;
        let data_size = changes.data_size.max(changes.data.len() as u32);
        let tables_address = self.image.after_section(data_address, data_size)?;
        let mut data = Cow::from(changes.data);
        let mut tables = Vec::new();
        if !changes.imports.is_empty() {
            let table = imports::extend(self.image, changes.imports, tables_address);
            self.set_directory(IMAGE_DIRECTORY_ENTRY_IMPORT, tables_address, table.directory_size);
            // Without this directory, Windows looks for the slots in the section of the descriptors, which have moved.
            if self.headers.directory(IMAGE_DIRECTORY_ENTRY_IAT).is_none_or(|directory| directory.Size == 0)
                && let Some(slots) = imports::read_only_slots(self.image)
            {
                self.set_directory(IMAGE_DIRECTORY_ENTRY_IAT, slots.start, slots.end - slots.start);
            }
            for (import, thunk) in changes.imports.iter().zip(table.thunks) {
                let offset = (import.slot - data_address) as usize;
                if offset.saturating_add(8) > data_size as usize {
                    return Err(Error::invalid(format!("the slot of {} lies outside the new data", import.name)));
                }
                let data = data.to_mut();
                data.resize(data.len().max(offset + 8), 0);
                data[offset..offset + 4].copy_from_slice(&thunk.to_le_bytes());
            }
            tables = table.bytes;
        }
        for list in load_config::callee_lists(self.image).filter(|_| !callees.is_empty()) {
            let Some((bytes, length)) = list.with(self.image, callees)? else { continue };
            self.moved_lists.push((list.field, [(tables_address + tables.len() as u32).0, length]));
            tables.extend(bytes);
            tables.resize(tables.len().next_multiple_of(4), 0);
        }
        let edited = changes.edits.iter().map(|(_, bytes)| *bytes);
        if !callees.is_empty() && edited.chain([changes.code]).any(may_install_handler) {
            self.headers.nt.OptionalHeader.DllCharacteristics &= !IMAGE_DLLCHARACTERISTICS_NO_SEH;
        }
        let list_fields: Vec<_> = self.moved_lists.iter().map(|(field, _)| *field).collect();
        if let Some(table) = relocations::rebuild(self.image, changes, &list_fields) {
            let address = tables_address + tables.len() as u32;
            self.set_directory(IMAGE_DIRECTORY_ENTRY_BASERELOC, address, table.len() as u32);
            tables.extend(table);
        }
        let section = |name, flags, address, size, bytes| NewSection { name, flags, address, size, bytes };
        let sections = [
            section(b".qstext\0", CODE, code_address, changes.code.len() as u32, changes.code.into()),
            section(b".qsdata\0", WRITABLE, data_address, data_size, data),
            section(b".qsload\0", READ_ONLY, tables_address, tables.len() as u32, tables.into()),
        ];
        Ok(sections.into_iter().filter(|section| section.size != 0).collect())
    }

    fn set_directory(&mut self, index: usize, address: Va, size: u32) {
        let directory = IMAGE_DATA_DIRECTORY { VirtualAddress: address - self.image.range.start, Size: size };
        self.headers.set_directory(index, directory);
    }

    /// What the offsets of new and moved sections must be a multiple of.
    fn file_alignment(&self) -> usize {
        self.headers.nt.OptionalHeader.FileAlignment.max(SECTOR) as usize
    }

    /// Copies all that precedes the first section, with room for the headers of `added`.
    fn copy_headers(&mut self, added: &[NewSection<'_>]) -> Result<()> {
        let optional = self.headers.nt.OptionalHeader;
        let (old_end, old_size) = (self.image.headers.end(), self.image.header_size());
        self.head.extend(&self.image.bytes[..old_size]);
        self.head[MARK_OFFSET..][..MARK.len()].copy_from_slice(MARK);
        let Some(last) = added.last() else { return Ok(()) };
        let no_room = |why: &str| {
            Error::refused(format!("no section can be added to this exe: {why}"))
                .help("use the mod package's DLL, or only rules that edit in place")
        };
        if optional.SectionAlignment < PAGE {
            return Err(no_room("its sections share pages of memory"));
        }
        if self.headers.sections.len() + added.len() > MAX_SECTIONS {
            return Err(no_room("it has too many already"));
        }

        // Bound imports, which only save the loader time, usually lie just where the section table must grow.
        if let Some(bound) = self.headers.take_directory(IMAGE_DIRECTORY_ENTRY_BOUND_IMPORT) {
            let start = (bound.VirtualAddress as usize).max(old_end);
            self.head.iter_mut().skip(start).take(bound.Size as usize).for_each(|byte| *byte = 0);
        }
        // Anything else there stays where it is, and the headers move past it.
        let extra = added.len() * size_of::<IMAGE_SECTION_HEADER>();
        if self.head.iter().take(self.headers.end() + extra).skip(old_end).any(|&byte| byte != 0) {
            self.head[self.headers.offset..old_end].fill(0);
            self.headers.offset = old_size.next_multiple_of(8);
        }
        let lacking = (self.headers.end() + extra).saturating_sub(old_size);
        self.growth = lacking.next_multiple_of(self.file_alignment());
        let first_section = self.image.sections.first().map_or(self.image.range.end, |section| section.range.start);
        if old_size + self.growth > (first_section - self.image.range.start) as usize {
            return Err(no_room("its headers are full"));
        }
        self.head.resize(old_size + self.growth, 0);
        let optional = &mut self.headers.nt.OptionalHeader;
        optional.SizeOfHeaders = optional.SizeOfHeaders.max(self.head.len() as u32);
        optional.SizeOfImage = self.image.after_section(last.address, last.size)? - self.image.range.start;
        Ok(())
    }

    /// Copies the image's sections, and appends the new ones. Windows refuses a section that is not padded in full.
    fn copy_sections(&mut self, added: Vec<NewSection<'a>>) {
        let alignment = self.file_alignment();
        // A section that is not padded in full is loaded with the start of the trailing data, which is about to move.
        let loaded = self.image.sections.iter().map(|section| section.stored.end).filter(|_| !added.is_empty());
        let end = loaded.fold(self.image.trailer_offset(), usize::max);
        self.file.push(self.head.clone());
        self.file.push(&self.image.bytes[self.head.len() - self.growth..end]);
        for header in self.headers.sections.iter_mut().filter(|header| header.PointerToRawData != 0) {
            header.PointerToRawData = header.PointerToRawData.wrapping_add(self.growth as u32);
        }
        for section in added {
            self.file.pad_to_multiple_of(alignment);
            let start = self.file.size();
            self.file.push(section.bytes);
            self.file.pad_to_multiple_of(alignment);
            let stored = self.file.size() - start;
            self.headers.sections.push(IMAGE_SECTION_HEADER {
                Name: *section.name,
                VirtualSize: section.size,
                VirtualAddress: section.address - self.image.range.start,
                SizeOfRawData: stored as u32,
                PointerToRawData: if stored == 0 { 0 } else { start as u32 },
                Characteristics: section.flags,
                ..dataview::zeroed()
            });
            let optional = &mut self.headers.nt.OptionalHeader;
            let total =
                if section.flags == CODE { &mut optional.SizeOfCode } else { &mut optional.SizeOfInitializedData };
            *total = total.wrapping_add(stored as u32);
        }
        self.headers.nt.FileHeader.NumberOfSections = self.headers.sections.len() as u16;
    }

    /// Copies the trailing data but for the signature, and keeps the pointers into it right.
    fn copy_trailer(&mut self) {
        let image = self.image;
        let signature = self.signature();
        self.trailer_offset = self.file.size();
        self.file.push(&image.bytes[image.trailer_offset()..signature.start]);
        self.file.push(&image.bytes[signature.end..]);
        if self.headers.take_directory(IMAGE_DIRECTORY_ENTRY_SECURITY).is_some() {
            self.headers.nt.OptionalHeader.DllCharacteristics &= !IMAGE_DLLCHARACTERISTICS_FORCE_INTEGRITY;
        }

        self.headers.nt.FileHeader.PointerToSymbolTable = self.moved(self.headers.nt.FileHeader.PointerToSymbolTable);
        let Some(debug) = self.headers.directory(IMAGE_DIRECTORY_ENTRY_DEBUG) else { return };
        let Some(stored) = image.stored_directory(debug) else { return };
        let entry_size = size_of::<IMAGE_DEBUG_DIRECTORY>();
        for index in 0..stored.len() / entry_size {
            let field = stored.start + index * entry_size + offset_of!(IMAGE_DEBUG_DIRECTORY, PointerToRawData);
            let pointer = self.moved(dword(&image.bytes, field).unwrap_or(0));
            self.file.overwrite(field + self.growth, pointer.to_le_bytes().to_vec());
        }
    }

    /// The part of the image's file that is left out; empty, at its end, if it is not signed.
    fn signature(&self) -> Range<usize> {
        self.image.signature().unwrap_or(self.image.bytes.len()..self.image.bytes.len())
    }

    /// Where the copy holds what the image's file has at `offset`.
    fn moved(&self, offset: u32) -> u32 {
        let (offset, signature) = (offset as usize, self.signature());
        let moved = match offset.checked_sub(self.image.trailer_offset()) {
            Some(within) if offset >= signature.end => self.trailer_offset + within - signature.len(),
            Some(within) => self.trailer_offset + within,
            None if offset < self.image.header_size() => offset,
            None => offset + self.growth,
        };
        moved as u32
    }

    fn overwrite(&mut self, address: Va, bytes: impl Into<Cow<'a, [u8]>>) -> Result<()> {
        let bytes = bytes.into();
        let fits = |stored: &Range<usize>| stored.start + bytes.len() <= stored.end.min(self.image.trailer_offset());
        let stored = self.image.stored_from(address).filter(fits).ok_or_else(|| {
            Error::refused(format!("the file does not hold the {} bytes at {address}", bytes.len()))
                .help("memory that starts as zeros can only be changed by a hook")
        })?;
        self.file.overwrite(stored.start + self.growth, bytes);
        Ok(())
    }

    fn finish(mut self) -> Pieces<'a> {
        let had_checksum = std::mem::take(&mut self.headers.nt.OptionalHeader.CheckSum) != 0;
        self.write_headers();
        if had_checksum {
            self.headers.nt.OptionalHeader.CheckSum = self.file.checksum();
            self.write_headers();
        }
        self.file
    }

    fn write_headers(&mut self) {
        self.headers.write(&mut self.head);
        self.file.overwrite(0, self.head.clone());
    }
}

/// Whether `code` may write through `fs`, as linking an exception handler does. An exe can declare that it has none.
fn may_install_handler(code: &[u8]) -> bool {
    const FS: u8 = 0x64;
    // `xchg`, the three kinds of `mov`, and `pop`.
    const STORES: [u8; 5] = [0x87, 0x89, 0xA3, 0xC7, 0x8F];
    code.windows(2).any(|pair| pair[0] == FS && STORES.contains(&pair[1]))
}

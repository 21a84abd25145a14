//! The import table. Windows accepts one at any alignment and pelite does not, so its entries are copied out here.

use std::ops::Range;

use dataview::DataView;
use pelite::image::{IMAGE_DIRECTORY_ENTRY_IMPORT, IMAGE_IMPORT_DESCRIPTOR, IMAGE_ORDINAL_FLAG32};

use super::{Image, Import, damaged};
use crate::{Result, Va};

/// Entries may share their lists and names, so a small corrupt file could otherwise describe billions.
const MAX_IMPORTS: usize = 20_000;
const MAX_NAME: usize = 4096;
/// A function's name follows a guess at its index among the DLL's exports.
const HINT_SIZE: u32 = 2;

fn descriptors(image: &Image) -> impl Iterator<Item = IMAGE_IMPORT_DESCRIPTOR> {
    let table = image.directory_address(IMAGE_DIRECTORY_ENTRY_IMPORT).map_or(&[][..], |at| image.table_from(at));
    table
        .chunks_exact(size_of::<IMAGE_IMPORT_DESCRIPTOR>())
        .map(|entry| DataView::from(entry).read::<IMAGE_IMPORT_DESCRIPTOR>(0))
        .take_while(|descriptor| descriptor.Name != 0 && descriptor.FirstThunk != 0)
}

/// Every function that the image imports.
pub fn read(image: &Image) -> Result<Vec<Import>> {
    let base = image.range.start;
    let name_at = |address: Va| {
        let stored = image.table_from(address);
        let name = &stored[..stored.iter().take(MAX_NAME).take_while(|&&byte| byte != 0).count()];
        if name.is_empty() {
            return Err(damaged("an import has no name"));
        }
        Ok(String::from_utf8_lossy(name).into_owned())
    };
    let too_many = || damaged(format!("it has more than {MAX_IMPORTS} imports"));
    let mut imports = Vec::new();
    for (count, descriptor) in descriptors(image).enumerate() {
        if count == MAX_IMPORTS {
            return Err(too_many());
        }
        let dll = name_at(base + descriptor.Name)?;
        // Some old linkers leave out the list of names or put junk in its place; the slots then hold it at first.
        let has_list =
            descriptor.OriginalFirstThunk != 0 && image.range.contains(&(base + descriptor.OriginalFirstThunk));
        let list = if has_list { descriptor.OriginalFirstThunk } else { descriptor.FirstThunk };
        let thunks = image.table_from(base + list).as_chunks().0.iter().map(|&thunk| u32::from_le_bytes(thunk));
        for (index, thunk) in (0..).zip(thunks.take_while(|&thunk| thunk != 0)) {
            if imports.len() == MAX_IMPORTS {
                return Err(too_many());
            }
            let by_name = thunk & IMAGE_ORDINAL_FLAG32 == 0;
            let name = if by_name { name_at(base + thunk + HINT_SIZE)? } else { format!("#{}", thunk as u16) };
            imports.push(Import { dll: dll.clone(), name, slot: base + descriptor.FirstThunk + 4 * index });
        }
    }
    Ok(imports)
}

/// Where the image's descriptors are loaded.
pub fn descriptor_range(image: &Image) -> Option<Range<Va>> {
    let start = image.directory_address(IMAGE_DIRECTORY_ENTRY_IMPORT)?;
    Some(start..start + (descriptors(image).count() * size_of::<IMAGE_IMPORT_DESCRIPTOR>()) as u32)
}

/// The span of the slots that Windows must make writable before it can fill them in.
pub fn read_only_slots(image: &Image) -> Option<Range<Va>> {
    let is_read_only = |slot: &Va| image.section_at(*slot).is_some_and(|section| !section.writable);
    let slots = image.imports.iter().map(|import| import.slot).filter(is_read_only);
    Some(slots.clone().min()?..slots.max()? + 4)
}

/// A new import table.
pub struct Table {
    /// The descriptors, then the lists and names of the added imports.
    pub bytes: Vec<u8>,
    /// The size of the descriptors.
    pub directory_size: u32,
    /// What the file must hold in the slot of each added import. Windows skips a slot that holds zero.
    pub thunks: Vec<u32>,
}

/// The image's table with `added`, to be loaded at `address`. Each gets a descriptor, so their slots may lie anywhere.
pub fn extend(image: &Image, added: &[Import], address: Va) -> Table {
    let base = image.range.start;
    let mut descriptors: Vec<_> = descriptors(image).collect();
    let directory_size = (descriptors.len() + added.len() + 1) * size_of::<IMAGE_IMPORT_DESCRIPTOR>();
    let mut bytes = vec![0; directory_size];
    let mut append = |parts: &[&[u8]]| {
        let rva = address + bytes.len() as u32 - base;
        bytes.extend(parts.concat());
        bytes.resize(bytes.len().next_multiple_of(4), 0);
        rva
    };
    let mut thunks = Vec::new();
    for import in added {
        let thunk = match import.ordinal() {
            Some(ordinal) => IMAGE_ORDINAL_FLAG32 | u32::from(ordinal),
            None => append(&[&[0; HINT_SIZE as usize], import.name.as_bytes(), b"\0"]),
        };
        thunks.push(thunk);
        descriptors.push(IMAGE_IMPORT_DESCRIPTOR {
            OriginalFirstThunk: append(&[&thunk.to_le_bytes(), &[0; 4]]),
            TimeDateStamp: 0,
            ForwarderChain: 0,
            Name: append(&[import.dll.as_bytes(), b"\0"]),
            FirstThunk: import.slot - base,
        });
    }
    bytes[..size_of_val(&*descriptors)].copy_from_slice(dataview::bytes(&*descriptors));
    Table { bytes, directory_size: directory_size as u32, thunks }
}

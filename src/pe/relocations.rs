//! The base relocation table: the dwords that the loader adjusts when it moves an image.

use pelite::image::{
    IMAGE_DIRECTORY_ENTRY_BASERELOC, IMAGE_FILE_DLL, IMAGE_FILE_RELOCS_STRIPPED, IMAGE_REL_BASED_ABSOLUTE,
    IMAGE_REL_BASED_HIGHLOW,
};

use super::{Changes, Image, PAGE, damaged, dword};
use crate::{Result, Va};

const BLOCK_HEADER: usize = 8;

/// The addresses in the image's table, ascending.
pub fn read(image: &Image) -> Result<Vec<Va>> {
    let mut table = &image.bytes[image.relocation_table()];
    if table.is_empty() && image.headers.directory(IMAGE_DIRECTORY_ENTRY_BASERELOC).is_some_and(|it| it.Size != 0) {
        return Err(damaged("its relocations lie outside its sections"));
    }
    let mut addresses = Vec::with_capacity(table.len() / 2);
    while let (Some(page), Some(size @ 1..)) = (dword(table, 0), dword(table, 4)) {
        let entries =
            table.get(BLOCK_HEADER..size as usize).ok_or_else(|| damaged("a block of relocations has a wrong size"))?;
        for &entry in entries.as_chunks().0 {
            let entry = u16::from_le_bytes(entry);
            match (entry >> 12) as u8 {
                IMAGE_REL_BASED_ABSOLUTE => {}
                IMAGE_REL_BASED_HIGHLOW => addresses.push(image.range.start + page + u32::from(entry) % PAGE),
                kind => {
                    return Err(damaged(format!("it has a relocation of type {kind}, which x86 code does not use")));
                }
            }
        }
        table = &table[size as usize..];
    }
    addresses.sort_unstable();
    Ok(addresses)
}

/// Whether the loader may move the image. One that stays put must not gain a table that lists only our addresses.
fn is_movable(image: &Image) -> bool {
    let nt = &image.headers.nt;
    nt.FileHeader.Characteristics & IMAGE_FILE_RELOCS_STRIPPED == 0
        && (!image.relocations.is_empty()
            || nt.FileHeader.Characteristics & IMAGE_FILE_DLL != 0
            || image.has_random_base())
}

/// The table after `changes`, with `more` addresses, unless the image's own still serves.
pub fn rebuild(image: &Image, changes: &Changes<'_>, more: &[Va]) -> Option<Vec<u8>> {
    if !is_movable(image) {
        return None;
    }
    let mut edits: Vec<_> = changes.edits.iter().map(|&(start, bytes)| (start, start + bytes.len() as u32)).collect();
    edits.sort_unstable();
    let mut edits = edits.into_iter().filter(|(start, end)| start < end).peekable();
    let mut addresses = Vec::with_capacity(image.relocations.len() + changes.relocations.len());
    addresses.extend(image.relocations.iter().filter(|&&address| {
        while edits.next_if(|&(_, end)| end <= address).is_some() {}
        edits.peek().is_none_or(|&(start, _)| start >= address + 4)
    }));
    addresses.extend(&changes.relocations);
    addresses.extend(more.iter().filter(|address| image.relocations.binary_search(address).is_err()));
    addresses.sort();
    (addresses != image.relocations).then(|| encode(&addresses, image.range.start))
}

fn encode(addresses: &[Va], base: Va) -> Vec<u8> {
    // Windows will not move an image whose table is empty, so a table with nothing to say has one block of padding.
    if addresses.is_empty() {
        return [0, BLOCK_HEADER as u32 + 4, 0].map(u32::to_le_bytes).concat();
    }
    let mut table = Vec::new();
    for block in addresses.chunk_by(|&a, &b| (a - base) / PAGE == (b - base) / PAGE) {
        let size = (BLOCK_HEADER + 2 * block.len()).next_multiple_of(4);
        let end = table.len() + size;
        table.extend(((block[0] - base) / PAGE * PAGE).to_le_bytes());
        table.extend((size as u32).to_le_bytes());
        for &address in block {
            table.extend((u16::from(IMAGE_REL_BASED_HIGHLOW) << 12 | ((address - base) % PAGE) as u16).to_le_bytes());
        }
        table.resize(end, 0);
    }
    table
}

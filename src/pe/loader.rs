//! What Windows' loader does with an image, so far as a patch must take account of it.

use std::ops::Range;

use pelite::image::{IMAGE_DIRECTORY_ENTRY_BASERELOC, IMAGE_DIRECTORY_ENTRY_EXPORT};

use super::{Image, Section, dword, imports, load_config};
use crate::Va;

/// Offsets in the export directory.
const EXPORT_COUNT: usize = 20;
const EXPORT_ADDRESSES: usize = 28;

impl Image {
    /// Where a data directory is loaded.
    pub(super) fn directory_address(&self, index: usize) -> Option<Va> {
        self.headers.directory(index).map(|directory| self.range.start + directory.VirtualAddress)
    }

    /// The places that the loader's tables lead to, each after the address of its entry in one. Neither a relocation nor
    /// a search for the address finds these, because they are stored relative to the base.
    pub(crate) fn listed_entry_points(&self) -> impl Iterator<Item = (Va, Va)> {
        let base = self.range.start;
        let directory = self.directory_address(IMAGE_DIRECTORY_ENTRY_EXPORT).map_or(&[][..], |at| self.table_from(at));
        let [count, table] = [EXPORT_COUNT, EXPORT_ADDRESSES].map(|offset| dword(directory, offset).unwrap_or(0));
        let exports = (0..count).zip(self.table_from(base + table).as_chunks().0);
        let exports = exports.map(move |(index, &it)| (base + table + 4 * index, base + u32::from_le_bytes(it)));
        let guarded = load_config::all_lists(self).flat_map(|list| list.entries(self));
        exports.chain(guarded).chain([(base, self.entry())])
    }

    /// Whether Control Flow Guard would let the image call all of `callees` through pointers as it is.
    pub(crate) fn guard_allows(&self, callees: &[Va]) -> bool {
        let list = load_config::guarded_functions(self).filter(|_| !callees.is_empty());
        list.is_none_or(|list| matches!(list.with(self, callees), Ok(None)))
    }

    /// Where the file holds the tables that a patched copy may repeat with a few entries changed.
    pub(crate) fn repeatable_tables(&self) -> impl Iterator<Item = Range<usize>> {
        let lists = load_config::callee_lists(self).filter_map(|list| {
            let stored = self.stored_from(list.range.start)?;
            Some(stored.start..stored.end.min(stored.start + (list.range.end - list.range.start) as usize))
        });
        lists.chain([self.relocation_table()])
    }

    /// The bytes where an edit would be undone, ignored or felt elsewhere too, each with the reason as a clause.
    pub(crate) fn uneditable(&self) -> Vec<(Range<Va>, String)> {
        let slots = self.imports.iter().map(|import| {
            (import.slot..import.slot + 4, format!("Windows writes the address of {} there", import.name))
        });
        let relocations = self.directory_address(IMAGE_DIRECTORY_ENTRY_BASERELOC);
        let relocations = relocations.map(|start| start..start + self.relocation_table().len() as u32);
        let lists = load_config::callee_lists(self).flat_map(|list| [list.field..list.field + 8, list.range]);
        let tables = lists.chain(relocations).chain(imports::descriptor_range(self));
        let tables =
            tables.map(|range| (range, "they are a table of the loader's, which a patch may replace".to_owned()));
        let aliases = self.sections.iter().enumerate().flat_map(|(index, section)| self.aliased(index, section));
        let aliases = aliases.map(|range| (range, "the file uses the same bytes for something else too".to_owned()));
        slots.chain(tables).chain(aliases).collect()
    }

    /// The parts of a section that the loader's rounding takes from another section or from the trailing data.
    fn aliased(&self, index: usize, section: &Section) -> impl Iterator<Item = Range<Va>> {
        let others = self.headers.sections.iter().enumerate().filter(move |(other, _)| *other != index);
        let others = others.filter(|(_, header)| header.PointerToRawData != 0).map(|(_, header)| {
            let start = header.PointerToRawData as usize;
            start..start + header.SizeOfRawData as usize
        });
        let address = |offset: usize| section.range.start + (offset - section.stored.start) as u32;
        others.chain(std::iter::once(self.trailer_offset()..usize::MAX)).filter_map(move |other| {
            let shared = other.start.max(section.stored.start)..other.end.min(section.stored.end);
            (!shared.is_empty()).then(|| address(shared.start)..address(shared.end))
        })
    }
}

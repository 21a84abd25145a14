//! Maps that give a place as `segment:offset`: those of MSVC, lld, Borland and IDA.
//!
//! MSVC and lld add the address, and Borland says where each segment starts. IDA does neither. It may also make a segment
//! of the import slots, and may number the segments of its symbols as its table does or as the exe does its sections.

use std::collections::HashMap;
use std::ops::Range;

use super::{Layout, Symbol, hexadecimal, without_signature};
use crate::Va;
use crate::pe::PAGE;

/// How the names begin that IDA makes from addresses.
const AUTOMATIC_NAMES: [&str; 13] =
    ["sub", "loc", "locret", "off", "byte", "word", "dword", "qword", "unk", "flt", "dbl", "stru", "algn"];
const IMPORT_SEGMENT: &str = ".idata";

/// `0001:00000000 00001000H .text CODE`.
struct Segment<'a> {
    number: u32,
    start: Va,
    size: u32,
    name: &'a str,
}

/// `0001:00000230 Update`.
struct Public {
    segment: u32,
    offset: u32,
    name: String,
}

/// Where the segment with each number lies.
type Numbering = HashMap<u32, Range<Va>>;

pub fn read(layout: &Layout, text: &str) -> Vec<Symbol> {
    let (mut symbols, mut table, mut publics) = (Vec::new(), Vec::new(), Vec::new());
    let is_size = |word: &str| word.starts_with(|c: char| c.is_ascii_digit()) && hexadecimal(word).is_some();
    let has_addresses = text.contains("Rva+Base");
    for line in text.lines() {
        let words: Vec<_> = line.split_whitespace().collect();
        // Segment 0 holds constants.
        let Some((segment @ 1.., offset)) = words.first().and_then(|word| place(word)) else { continue };
        match words[1..] {
            [size, name, ..] if is_size(size) => {
                let size = hexadecimal(size).filter(|_| size.ends_with('H'));
                table.extend(size.map(|Va(size)| Segment { number: segment, start: Va(offset), size, name }));
            }
            [name, address, ..] if has_addresses || is_size(address) => {
                symbols.extend(hexadecimal(address).map(|address| (name.to_owned(), address)));
            }
            [_, ..] if !has_addresses => {
                publics.push(Public { segment, offset, name: without_signature(&words[1..].join(" ")) });
            }
            _ => {}
        }
    }
    let (anchored, numberings) = (anchored_starts(layout, &publics), numberings(layout, &table, &publics));
    for Public { segment, offset, name } in publics {
        match anchored.get(&segment) {
            Some(&start) => symbols.push((name, start + offset)),
            None => {
                let ranges = numberings.iter().filter_map(|numbering| numbering.get(&segment));
                symbols.extend(ranges.map(|range| (name.clone(), range.start + offset)));
            }
        }
    }
    symbols
}

fn place(word: &str) -> Option<(u32, u32)> {
    let (segment, offset) = word.split_once(':')?;
    Some((hexadecimal(segment)?.0, hexadecimal(offset)?.0))
}

/// The start of each segment that holds a name such as `sub_401230`, by the vote of those names.
fn anchored_starts(layout: &Layout, publics: &[Public]) -> HashMap<u32, Va> {
    // A database that was moved to another base has other names.
    let is_in_exe = |start: &Va| layout.sections.is_empty() || layout.sections.iter().any(|(_, it)| it.contains(start));
    let mut votes = HashMap::<_, usize>::new();
    for public in publics {
        let digits = public.name.split_once('_').filter(|(kind, _)| AUTOMATIC_NAMES.contains(kind));
        let start = digits.and_then(|(_, digits)| hexadecimal(digits)?.0.checked_sub(public.offset)).map(Va);
        if let Some(start) = start.filter(is_in_exe) {
            *votes.entry((public.segment, start)).or_default() += 1;
        }
    }
    let mut votes: Vec<_> = votes.into_iter().collect();
    votes.sort_unstable_by_key(|&(choice, count)| (count, choice));
    votes.into_iter().map(|(choice, _)| choice).collect()
}

/// The table's own numbering if the symbols fit it, and otherwise each way to read them as numbers of sections.
fn numberings(layout: &Layout, table: &[Segment<'_>], publics: &[Public]) -> Vec<Numbering> {
    if layout.sections.is_empty() {
        return vec![guess(layout, table, publics)];
    }
    let by_table = locate(layout, table);
    let fits = |public: &Public| by_table.get(&public.segment).is_some_and(|it| public.offset <= it.end - it.start);
    let gives_starts = table.iter().any(|segment| segment.start >= layout.base);
    if gives_starts || publics.iter().all(fits) {
        return vec![by_table];
    }
    let sections = || (1..).zip(&layout.sections);
    let whole = sections().map(|(number, (_, range))| (number, range.clone())).collect();
    // Where a section starts with the import slots, offsets may count from the end of those.
    let without_slots = sections().filter_map(|(number, (name, _))| {
        let segment = table.iter().find(|segment| segment.name == name)?;
        Some((number, by_table.get(&segment.number)?.clone()))
    });
    vec![whole, without_slots.collect()]
}

/// Where the exe has each segment of the table.
fn locate(layout: &Layout, table: &[Segment<'_>]) -> Numbering {
    let (mut numbering, mut previous) = (Numbering::new(), layout.base..layout.base);
    for segment in table {
        let start = match layout.sections.iter().find(|(name, _)| name == segment.name) {
            _ if segment.start >= layout.base => Some(segment.start),
            Some((_, section)) if section.contains(&previous.start) => Some(previous.end),
            Some((_, section)) => Some(section.start),
            None => layout.first_import_slot.filter(|_| segment.name == IMPORT_SEGMENT),
        };
        if let Some(start) = start {
            previous = start..start + segment.size;
            numbering.entry(segment.number).or_insert(previous.clone());
        }
    }
    numbering
}

/// With no exe, the segments are taken to follow one another.
fn guess(layout: &Layout, table: &[Segment<'_>], publics: &[Public]) -> Numbering {
    let (mut numbering, mut next) = (Numbering::new(), layout.base + PAGE);
    for segment in table {
        let start = if segment.start >= layout.base { segment.start } else { next };
        next = start + segment.size.div_ceil(PAGE).wrapping_mul(PAGE);
        numbering.insert(segment.number, start..next);
    }
    for public in publics {
        numbering.entry(public.segment).or_insert(next..next);
    }
    numbering
}

//! Reads the symbols that linkers, disassemblers and debuggers export, and writes a map for debuggers.

mod exports;
mod lines;
mod segments;

use std::collections::{BTreeMap, HashMap};
use std::fmt::Write;
use std::ops::Range;
use std::path::Path;

use super::Names;
use super::source::has_extension;
use crate::error::Place;
use crate::pe::Image;
use crate::{Error, Result, Va};

/// Where an exe is taken to lie when there is none to ask.
const USUAL_BASE: Va = Va(0x40_0000);
const HELP: &str = "use a linker's map, the output of `nm`, an export from IDA, Ghidra or x64dbg, \
                    or lines like `0x401230 Update`";

/// A name and its address.
pub type Symbol = (String, Va);

/// Where an exe's parts are loaded. Some maps give addresses relative to those.
#[derive(Clone, Debug)]
pub struct Layout {
    base: Va,
    sections: Vec<(String, Range<Va>)>,
    first_import_slot: Option<Va>,
}

impl Layout {
    /// That of `image`.
    pub fn of(image: &Image) -> Layout {
        Layout {
            base: image.range().start,
            sections: image.sections().iter().map(|section| (section.name.clone(), section.range.clone())).collect(),
            first_import_slot: image.imports().iter().map(|import| import.slot).min(),
        }
    }
}

impl Default for Layout {
    /// A guess, which serves to check a rule's names without an exe.
    fn default() -> Layout {
        Layout { base: USUAL_BASE, sections: Vec::new(), first_import_slot: None }
    }
}

/// What is wrong with a map, and on which line.
struct Mistake(usize, &'static str);

/// Whether `path` is named like a file of symbols.
pub fn is_map(path: &Path) -> bool {
    ["map", "csv", "dd32", "nm", "sym"].iter().any(|extension| has_extension(path, extension))
}

/// As [`parse_for`], with no exe.
pub fn parse(file: &str, text: &str) -> Result<Vec<Symbol>> {
    parse_for(&Layout::default(), file, text)
}

/// The symbols in `text`, whose form is told from its content. A name that may mean several addresses comes with each.
pub fn parse_for(layout: &Layout, file: &str, text: &str) -> Result<Vec<Symbol>> {
    let symbols = if text.contains("Publics by Value") || text.contains("Publics by Name") {
        Ok(segments::read(layout, text))
    } else if text.contains("Linker script and memory map") {
        Ok(lines::of_gnu_ld(text))
    } else if text.trim_start().starts_with('{') {
        exports::of_x64dbg(layout, text)
    } else {
        exports::table(text).unwrap_or_else(|| lines::read(text))
    };
    let error = |Mistake(line, problem)| {
        Error::invalid(problem).help(HELP).at(Place { file: file.to_owned(), line, column: 1 })
    };
    symbols
        .and_then(|it| if it.is_empty() { Err(Mistake(1, "this map holds no symbols")) } else { Ok(it) })
        .map_err(error)
}

/// The `symbols` that lie in `image`, in MSVC's layout, which is the one that debuggers import.
pub fn write(image: &Image, symbols: &BTreeMap<Va, String>) -> String {
    let mut map = format!(" quarterstep\n\n Preferred load address is {:08x}\n\n", image.range().start.0);
    map += " Start         Length     Name                   Class\n";
    let sections = || (1..).zip(image.sections());
    for (number, section) in sections() {
        let (size, class) = (section.range.end - section.range.start, if section.executable { "CODE" } else { "DATA" });
        let _ = writeln!(map, " {number:04x}:00000000 {size:08x}H {:23} {class}", section.name);
    }
    map += "\n  Address         Publics by Value              Rva+Base       Lib:Object\n\n";
    for (number, section) in sections() {
        for (&address, name) in symbols.range(section.range.clone()) {
            let _ =
                writeln!(map, " {number:04x}:{:08x}       {name:26} {:08x}", address - section.range.start, address.0);
        }
    }
    map
}

/// A map's symbols under their own names and, where those leave them free, their C names.
pub(super) fn names(symbols: &[Symbol]) -> Names {
    let symbols = symbols.iter().map(|(name, address)| (name.as_str(), *address));
    let c_names = symbols.clone().filter_map(|(name, address)| Some((undecorated(name)?, address)));
    let mut meanings = HashMap::new();
    for spelling in [c_names.collect::<Vec<_>>(), symbols.collect()] {
        let mut ranges = HashMap::new();
        for (name, address) in spelling {
            let (lowest, highest) = ranges.entry(name).or_insert((address, address));
            (*lowest, *highest) = (address.min(*lowest), address.max(*highest));
        }
        meanings.extend(ranges);
    }
    let mut names = Names::default();
    for (name, (lowest, highest)) in meanings {
        if lowest == highest {
            names.define_symbol(name, lowest)
        } else {
            names.note_ambiguous(name, [lowest, highest])
        }
    }
    names
}

/// The C name behind a decorated one: `Update` for `_Update`, `_Update@8`, `@Update@8` and GNU ld's `Update@8`.
fn undecorated(name: &str) -> Option<&str> {
    let bare = name.strip_prefix(['_', '@']).unwrap_or(name);
    let stem = bare.split_once('@').filter(|(_, size)| size.parse::<u32>().is_ok()).map_or(bare, |(stem, _)| stem);
    (!stem.is_empty() && stem != name).then_some(stem)
}

/// The name in a demangled signature, such as `Ball::tick` in `public: void __thiscall Ball::tick(int)`.
fn without_signature(text: &str) -> String {
    let before_arguments = text.split('(').next().unwrap_or(text);
    before_arguments.split_whitespace().next_back().unwrap_or(text).trim_start_matches(['*', '&']).to_owned()
}

/// Maps have no decimal addresses, so the prefix is optional.
fn hexadecimal(word: &str) -> Option<Va> {
    let digits = word.strip_prefix("0x").or(word.strip_prefix("0X")).or(word.strip_suffix(['h', 'H'])).unwrap_or(word);
    u32::from_str_radix(digits, 16).ok().map(Va)
}

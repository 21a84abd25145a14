//! Reads the map files of linkers and disassemblers, and writes one for debuggers.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Write;

use super::Names;
use crate::error::Place;
use crate::pe::Image;
use crate::{Error, Result, Va};

/// The symbols in an MSVC or GNU ld map, or in plain `ADDRESS name` lines.
pub fn parse<'a>(file: &str, text: &'a str) -> Result<Vec<(&'a str, Va)>> {
    let at = |line| Place { file: file.to_owned(), line, column: 1 };
    let help = "use the map of MSVC or GNU ld, or lines like `0x401230 Update`";
    let lines = text.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
    let symbols: Vec<_> = if text.contains("Publics by Value") {
        lines.filter_map(|words| msvc_symbol(&words)).collect()
    } else if text.contains("Linker script and memory map") {
        lines.filter_map(|words| plain_symbol(&words).filter(|_| words[0].starts_with("0x"))).collect()
    } else {
        // People write this kind by hand, so a line that makes no sense is a mistake and not a heading.
        let mut symbols = Vec::new();
        for (index, mut words) in lines.enumerate() {
            words.truncate(words.iter().position(|word| is_comment(word)).unwrap_or(words.len()));
            if !words.is_empty() {
                let mistake = || Error::invalid("this line is not an address and a name").help(help).at(at(index + 1));
                symbols.push(plain_symbol(&words).ok_or_else(mistake)?);
            }
        }
        symbols
    };
    if symbols.is_empty() {
        return Err(Error::invalid("this map holds no symbols").help(help).at(at(1)));
    }
    Ok(symbols)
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
pub(super) fn names(symbols: &[(&str, Va)]) -> Names {
    let c_names = symbols.iter().filter_map(|&(name, address)| Some((undecorated(name)?, address)));
    let mut meanings = HashMap::new();
    for spelling in [c_names.collect(), symbols.to_vec()] {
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

fn is_comment(word: &str) -> bool {
    word.starts_with(['#', ';']) || word.starts_with("//")
}

/// `0001:00000230  _Update  00401230 f  main.obj`. Section 0 holds constants.
fn msvc_symbol<'a>(words: &[&'a str]) -> Option<(&'a str, Va)> {
    let [section_and_offset, name, address, ..] = words else { return None };
    let (section, _) = section_and_offset.split_once(':')?;
    hexadecimal(section).filter(|&section| section != Va(0))?;
    Some((name, hexadecimal(address).filter(|_| !name.ends_with('H') || hexadecimal(name).is_none())?))
}

fn plain_symbol<'a>(words: &[&'a str]) -> Option<(&'a str, Va)> {
    let [address, name] = words else { return None };
    Some((name, hexadecimal(address).filter(|_| !name.starts_with(|c: char| c.is_ascii_digit()))?))
}

/// Maps have no decimal addresses, so the prefix is optional.
fn hexadecimal(word: &str) -> Option<Va> {
    let digits = word.strip_prefix("0x").or(word.strip_prefix("0X")).or(word.strip_suffix(['h', 'H'])).unwrap_or(word);
    u32::from_str_radix(digits, 16).ok().map(Va)
}

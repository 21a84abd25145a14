//! `suggest`, on the stand-in's effects and on generated ones.

mod awkward;
mod command;
mod generated;
mod generator;
mod known;
#[path = "../support/mod.rs"]
mod support;

use std::collections::HashMap;
use std::fs;

use quarterstep::pe::Image;
use quarterstep::rules::{RuleSet, Selection};
use quarterstep::suggest::{Suggester, Suggestion};
use quarterstep::verify::{self, Options, Outcome};
use quarterstep::{Va, planner};

/// The stand-in's table of effects, by id - 1, and that of their loaders.
const TABLES: [Va; 2] = [Va(0xC8_1774), Va(0xC8_1DB8)];
const MOST_EFFECTS: usize = 400;

fn selection() -> Selection {
    Selection { rules: Vec::new(), without: Vec::new(), fps: 60 }
}

/// The stand-in with `source` linked in, and with only these effects, which get the ids from 1 up.
fn stand_in_with(variant: &str, source: &str, effects: &[impl AsRef<str>]) -> Vec<u8> {
    let exe = support::game_with("ff8", variant, Some(&format!("{}{source}", include_str!("generated.h"))));
    let map = fs::read_to_string(exe.with_extension("map")).unwrap();
    let symbols: HashMap<&str, &str> =
        map.lines().filter_map(|line| line.split_once(' ')).map(|(a, b)| (b, a)).collect();
    let image = Image::open(&exe).unwrap();
    let [inits, loaders] = TABLES.map(|table| image.file_offset(table).unwrap());
    let mut bytes = image.bytes().to_vec();
    for table in [inits, loaders] {
        bytes[table..][..4 * MOST_EFFECTS].fill(0);
    }
    for (slot, effect) in bytes[inits..].chunks_mut(4).zip(effects) {
        let address = symbols[format!("{}_init", effect.as_ref()).as_str()];
        slot.copy_from_slice(&u32::from_str_radix(address, 16).unwrap().to_le_bytes());
    }
    bytes
}

#[track_caller]
fn suggest(image: &Image, id: u32) -> Suggestion {
    Suggester::new(image, &selection()).unwrap().suggest(id).unwrap_or_else(|error| panic!("effect {id}: {error}"))
}

/// Patches `image` with these rules and no other effect's, as a user would, and verifies one effect.
fn verify_with(image: &Image, texts: &[String], id: u32, options: Options<'_>) -> Outcome {
    let files: Vec<String> = (0..texts.len()).map(|index| format!("{index}.yaml")).collect();
    let named: Vec<(&str, &str)> = files.iter().zip(texts).map(|(file, text)| (file.as_str(), text.as_str())).collect();
    let mut rules = RuleSet::load_with(&selection(), &named, image).unwrap();
    rules.rules.retain(|rule| rule.file.effect.is_none() || rule.name.starts_with("effect-"));
    let patched = Image::parse(planner::plan(&rules, image).unwrap().apply(image).unwrap()).unwrap();
    verify::verify(&rules, image, &patched, &Options { effects: vec![id.to_string()], ..options })
        .unwrap()
        .effects
        .remove(0)
}

/// `text` with each run of spaces and line ends as one space.
fn squeezed(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn assert_says(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(squeezed(text).contains(part), "`{part}` is not in:\n{text}");
    }
}

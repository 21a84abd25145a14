//! `suggest`, and the rules that it writes, on real-shaped spells, awkward effects and generated ones.

mod awkward;
mod command;
mod generated;
mod generator;
mod in_game;
mod picture;
#[path = "../blending/playing.rs"]
#[allow(dead_code, reason = "the blender's tests use more of it")]
mod playing;
mod shapes;
mod spells;
#[path = "../support/mod.rs"]
mod support;

use std::collections::HashMap;
use std::fs;

use quarterstep::pe::Image;
use quarterstep::plan::Plan;
use quarterstep::rules::{RuleSet, Selection};
use quarterstep::suggest::{NoRule, Suggester, Suggestion};
use quarterstep::verify::{self, Options, Outcome, Trial};
use quarterstep::{Va, planner};

/// The stand-in's table of effects, by id - 1, and that of their loaders.
const TABLES: [Va; 2] = [Va(0xC8_1774), Va(0xC8_1DB8)];
const MAX_EFFECTS: usize = 400;
const SOURCE_FPS: u32 = 15;
const SMOOTH: f64 = 0.9;

fn selection() -> Selection {
    Selection { rules: Vec::new(), without: Vec::new(), fps: 60 }
}

/// The stand-in with `source` linked in, and its symbols.
fn symbols_with(variant: &str, source: &str) -> (Image, HashMap<String, Va>) {
    let exe = support::game_with("ff8", variant, Some(&format!("{}{source}", include_str!("generated.h"))));
    let map = fs::read_to_string(exe.with_extension("map")).unwrap();
    let lines = map.lines().filter_map(|line| line.split_once(' '));
    let symbols = lines.map(|(address, name)| (name.to_owned(), Va(u32::from_str_radix(address, 16).unwrap())));
    (Image::open(&exe).unwrap(), symbols.collect())
}

/// Likewise, with only these effects, which get the ids from 1 up.
fn stand_in_with(variant: &str, source: &str, effects: &[impl AsRef<str>]) -> Vec<u8> {
    let (image, symbols) = symbols_with(variant, source);
    let [inits, loaders] = TABLES.map(|table| image.file_offset(table).unwrap());
    let mut bytes = image.bytes().to_vec();
    for table in [inits, loaders] {
        bytes[table..][..4 * MAX_EFFECTS].fill(0);
    }
    for (slot, effect) in bytes[inits..].chunks_mut(4).zip(effects) {
        slot.copy_from_slice(&symbols[&format!("{}_init", effect.as_ref())].0.to_le_bytes());
    }
    bytes
}

fn try_suggest(image: &Image, id: u32) -> Result<Suggestion, NoRule> {
    let suggested = Suggester::new(image, &selection()).unwrap().suggest(&id.into());
    suggested.unwrap_or_else(|error| panic!("effect {id}: {error}"))
}

#[track_caller]
fn suggest(image: &Image, id: u32) -> Suggestion {
    try_suggest(image, id).unwrap_or_else(|why| panic!("effect {id}: {why:?}"))
}

/// An exe patched as a user would: with the built-in rules but those of effects, and with some more.
struct Patched<'a> {
    stock: &'a Image,
    rules: RuleSet,
    plan: Plan,
    image: Image,
}

impl<'a> Patched<'a> {
    fn at(fps: u32, stock: &'a Image, texts: &[String]) -> quarterstep::Result<Patched<'a>> {
        let files: Vec<String> = (0..texts.len()).map(|index| format!("{index}.yaml")).collect();
        let named: Vec<_> = files.iter().zip(texts).map(|(file, text)| (file.as_str(), text.as_str())).collect();
        let mut rules = RuleSet::load_with(&Selection { fps, ..selection() }, &named, stock)?;
        rules.rules.retain(|rule| rule.file.effect.is_none() || rule.name.starts_with("effect-"));
        let plan = planner::plan(&rules, stock)?;
        Ok(Patched { stock, image: Image::parse(plan.apply(stock)?)?, rules, plan })
    }

    #[track_caller]
    fn new(stock: &'a Image, text: &str) -> Patched<'a> {
        Patched::at(60, stock, &[text.to_owned()]).unwrap_or_else(|error| panic!("{error}"))
    }

    fn verify(&self, id: u32, trials: Vec<Trial>) -> Outcome {
        let options = Options { effects: vec![id.to_string()], trials, plan: Some(&self.plan), ..Options::default() };
        verify::verify(&self.rules, self.stock, &self.image, &options).unwrap().effects.remove(0)
    }

    /// Casts the effect through the stand-in's own loop, with no harness.
    fn play(&self, id: u32) -> playing::Play {
        playing::patched(&self.image, id, self.plan.code.address..self.plan.code.address + self.plan.code.size)
    }

    fn score(&self, id: u32) -> picture::Score {
        picture::score(&playing::stock(self.stock, id), &self.play(id), (self.plan.fps / SOURCE_FPS) as usize)
    }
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

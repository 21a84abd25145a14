//! Blending, on effects with no rule, judged by the stock game's frames and the true identity of each packet.

mod apart;
mod camera;
mod chaos;
mod effects;
#[path = "../suggest/generator.rs"]
mod generator;
mod judging;
mod playing;
mod rules;
#[path = "../suggest/shapes.rs"]
mod shapes;
mod spells;
#[path = "../support/mod.rs"]
mod support;
mod verifying;

use std::collections::HashMap;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use judging::Score;
use quarterstep::pe::Image;
use quarterstep::plan::Plan;
use quarterstep::rules::{RuleSet, Selection};
use quarterstep::{Result, Va, planner};

const SOURCE_FPS: u32 = 15;

static SUMMONS: LazyLock<Image> = LazyLock::new(|| linked_in("summons", support::VARIANTS[0]));

/// The stand-in with the effects of another folder. Its path makes a new stand-in a new build.
fn linked(folder: &str, variant: &str) -> PathBuf {
    support::game_with(folder, variant, Some(&format!("/* {} */", support::stand_in(variant).display())))
}

fn linked_in(folder: &str, variant: &str) -> Image {
    Image::open(&linked(folder, variant)).unwrap()
}

/// Those of the map beside `exe`.
fn symbols(exe: &Path) -> HashMap<String, Va> {
    let map = fs::read_to_string(exe.with_extension("map")).unwrap();
    let lines = map.lines().filter_map(|line| line.split_once(' '));
    lines.map(|(at, name)| (name.to_owned(), Va(u32::from_str_radix(at, 16).unwrap()))).collect()
}

/// The built-in rules but those of effects, with `texts` over them.
fn rules(stock: &Image, fps: u32, texts: &[(&str, &str)]) -> Result<RuleSet> {
    let selection = Selection { rules: Vec::new(), without: Vec::new(), fps };
    let mut rules = RuleSet::load_with(&selection, texts, stock)?;
    rules.rules.retain(|rule| rule.file.effect.is_none() || !rule.file.cosmetic);
    Ok(rules)
}

struct Patched<'a> {
    stock: &'a Image,
    plan: Plan,
    image: Image,
}

impl<'a> Patched<'a> {
    fn new(stock: &'a Image, rules: &RuleSet) -> Patched<'a> {
        let plan = planner::plan(rules, stock).unwrap_or_else(|error| panic!("{error}"));
        Patched { stock, image: Image::parse(plan.apply(stock).unwrap()).unwrap(), plan }
    }

    fn with(stock: &'a Image, fps: u32, texts: &[(&str, &str)]) -> Patched<'a> {
        Patched::new(stock, &rules(stock, fps, texts).unwrap_or_else(|error| panic!("{error}")))
    }

    fn code(&self) -> Range<Va> {
        self.plan.code.address..self.plan.code.address + self.plan.code.size
    }

    fn play(&self, effect: u32) -> playing::Play {
        playing::patched(&self.image, effect, self.code())
    }

    fn score(&self, effect: u32) -> Score {
        let ratio = (self.plan.fps / SOURCE_FPS) as usize;
        let score = judging::score(&playing::stock(self.stock, effect), &self.play(effect), ratio);
        println!("effect {effect} at {} fps: {score}", self.plan.fps);
        score
    }
}

//! The emulator, verification and the report.

mod claims;
mod command;
mod emulator;
mod harness;
mod mutants;
mod report;
mod sabotage;
mod spells;
#[path = "../support/mod.rs"]
mod support;
mod trace;

use std::sync::LazyLock;

use quarterstep::pe::Image;
use quarterstep::planner;
use quarterstep::rules::{RuleSet, Selection};
use quarterstep::verify::{self, Options, Outcome, Trial};

static STOCK: LazyLock<Image> = LazyLock::new(|| Image::open(&support::stand_in("gcc-speed")).unwrap());

/// The built-in rules, with these laid over them.
fn rules_with(texts: &[&str]) -> RuleSet {
    rules_at(60, texts, &STOCK)
}

/// The rules with no blender, so that what they do not redraw is replayed.
fn replaying(mut rules: RuleSet) -> RuleSet {
    rules.rules.retain(|rule| {
        rule.file.blending.is_none() && rule.file.tags.is_empty() && rule.name != "battle-stage-scripts"
    });
    rules
}

fn rules_at(fps: u32, texts: &[&str], image: &Image) -> RuleSet {
    try_rules_at(fps, texts, image).unwrap_or_else(|error| panic!("{error}"))
}

fn try_rules_at(fps: u32, texts: &[&str], image: &Image) -> quarterstep::Result<RuleSet> {
    let texts: Vec<_> = ["first.yaml", "second.yaml"].into_iter().zip(texts.iter().copied()).collect();
    RuleSet::load_with(&Selection { rules: Vec::new(), without: Vec::new(), fps }, &texts, image)
}

/// A trial for each seed, taking the harness's own in turn.
fn seeded_trials(seeds: std::ops::RangeInclusive<u32>) -> Vec<Trial> {
    let listed = verify::default_trials(&rules_with(&[]));
    seeds.map(|seed| listed[seed as usize % listed.len()].with("seed", seed)).collect()
}

fn patch(rules: &RuleSet, stock: &Image) -> Image {
    let plan = planner::plan(rules, stock).unwrap_or_else(|error| panic!("{error}"));
    Image::parse(plan.apply(stock).unwrap()).unwrap()
}

/// One plain cast.
fn outcome(rules: &RuleSet, stock: &Image, patched: &Image, effect: &str) -> Outcome {
    let options = Options { effects: vec![effect.to_owned()], trials: vec![Trial::default()], ..Options::default() };
    verify::verify(rules, stock, patched, &options).unwrap().effects.remove(0)
}

/// A built-in effect's rule in one piece, with each text replaced by the next.
#[track_caller]
fn edited(effect: &str, edits: &[(&str, &str)]) -> String {
    let read = |name: &str| std::fs::read_to_string(support::repository(format!("rules/ff8/{name}.yaml"))).unwrap();
    let mut text = read(effect);
    let include = format!("include: [{effect}-layout.yaml]");
    if text.contains(&include) {
        text = text.replace(&include, "") + &read(&format!("{effect}-layout"));
    }
    for (old, new) in edits {
        assert!(text.contains(old), "{effect} no longer has `{old}`");
        text = text.replace(old, new);
    }
    text
}

#[track_caller]
fn assert_says(text: impl ToString, parts: &[&str]) {
    let text = text.to_string();
    for part in parts {
        assert!(text.contains(part), "`{part}` is missing from:\n{text}");
    }
}

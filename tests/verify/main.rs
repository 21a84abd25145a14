//! The emulator, verification and the report.

mod command;
mod emulator;
mod harness;
mod report;
mod sabotage;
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
    let names = ["first.yaml", "second.yaml"];
    let texts: Vec<_> = names.into_iter().zip(texts.iter().copied()).collect();
    let selection = Selection { rules: Vec::new(), without: Vec::new(), fps: 60 };
    RuleSet::load_with(&selection, &texts, &STOCK).unwrap_or_else(|error| panic!("{error}"))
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

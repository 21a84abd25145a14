//! Games that move and then draw: FF8's field on the stand-in, and the keys that its rules rest on.

mod behind;
mod entries;
mod game;
mod manual;
mod refusals;
mod runtime;
#[path = "../support/mod.rs"]
mod support;
mod verifying;
mod walk;
mod walking;

use quarterstep::pe::Image;
use quarterstep::planner;
use quarterstep::rules::{RuleSet, Selection};

/// The built-in rules with the field's, at `fps`.
fn field_rules(stock: &Image, fps: u32) -> RuleSet {
    RuleSet::load(&Selection { rules: vec!["field".into()], without: Vec::new(), fps }, stock).unwrap()
}

fn patch(stock: &Image, rules: &RuleSet) -> Vec<u8> {
    planner::plan(rules, stock).unwrap_or_else(|error| panic!("{error}")).apply(stock).unwrap()
}

/// What the exe with these bytes prints under Wine.
fn play(exe: &[u8], arguments: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("game.exe"), exe).unwrap();
    support::run(support::wine(folder.path().join("game.exe")).args(arguments.split_whitespace()))
}

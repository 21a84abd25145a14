//! Exact rules, and the built-in effects on the stand-in.

mod formulas;
mod native;
#[path = "../support/mod.rs"]
mod support;

use quarterstep::pe::Image;
use quarterstep::plan::Plan;
use quarterstep::planner;
use quarterstep::rules::{RuleSet, Selection};

const EFFECTS: [(&str, u32); 5] = [("blizzard", 144), ("fire", 2), ("firaga", 143), ("cure", 1), ("thunder", 3)];
/// The stand-in's made-up effects, which no rule describes.
const UNRULED: [u32; 2] = [125, 185];

/// A build of the stand-in with the built-in rules, and `texts` over them.
struct Patched {
    stock: Image,
    rules: RuleSet,
    plan: Plan,
    image: Image,
}

impl Patched {
    fn new(variant: &str, fps: u32, texts: &[(&str, &str)]) -> Patched {
        let stock = Image::open(&support::stand_in(variant)).unwrap();
        let selection = Selection { rules: Vec::new(), without: Vec::new(), fps };
        let rules = RuleSet::load_with(&selection, texts, &stock).unwrap_or_else(|error| panic!("{error}"));
        let plan = planner::plan(&rules, &stock).unwrap_or_else(|error| panic!("{error}"));
        let image = Image::parse(plan.apply(&stock).unwrap()).unwrap();
        Patched { stock, rules, plan, image }
    }
}

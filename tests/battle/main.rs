//! The pacer, the kinds of pacing entry, and the built-in battle rules on the stand-in.

mod compare;
mod doctor;
mod emulated;
mod facts;
mod fallback;
mod fast_forward;
mod folder;
mod intercepting;
mod keys;
mod kinds;
mod lag;
mod overlays;
mod pacer;
mod recovery;
mod scripted;
#[path = "../support/mod.rs"]
mod support;
mod trace;

use quarterstep::pe::Image;
use quarterstep::plan::Plan;
use quarterstep::rules::{RuleSet, Selection};
use quarterstep::{Result, planner};

/// The stand-in's own rate.
const SOURCE_FPS: u32 = 15;

fn stand_in(variant: &str) -> Image {
    Image::open(&support::stand_in(variant)).unwrap()
}

/// The built-in rules for `image`, with `texts` over them.
fn rules(image: &Image, fps: u32, texts: &[(&str, &str)]) -> Result<RuleSet> {
    RuleSet::load_with(&Selection { rules: Vec::new(), without: Vec::new(), fps }, texts, image)
}

struct Patched {
    plan: Plan,
    image: Image,
}

impl Patched {
    fn new(stock: &Image, rules: &RuleSet) -> Patched {
        let plan = planner::plan(rules, stock).unwrap_or_else(|error| panic!("{error}"));
        Patched { image: Image::parse(plan.apply(stock).unwrap()).unwrap(), plan }
    }

    fn by_default(stock: &Image, fps: u32) -> Patched {
        Patched::new(stock, &rules(stock, fps, &[]).unwrap_or_else(|error| panic!("{error}")))
    }

    fn without_blending(stock: &Image, fps: u32) -> Patched {
        let selection = Selection { rules: Vec::new(), without: vec!["blending".into()], fps };
        Patched::new(stock, &RuleSet::load(&selection, stock).unwrap())
    }

    fn label(&self, name: &str) -> quarterstep::Va {
        *self.plan.symbols.iter().find(|(_, label)| *label == name).unwrap_or_else(|| panic!("no {name}")).0
    }
}

//! Exact rules, and the built-in effects on the stand-in.

mod built_in;
mod formulas;
mod mistakes;
mod native;
mod runtime;
#[path = "../support/mod.rs"]
mod support;

use quarterstep::pe::Image;
use quarterstep::rules::{RuleSet, Selection};
use quarterstep::verify::{self, Options, Outcome, Trial};
use quarterstep::{Result, planner};

const EFFECTS: [(&str, u32); 5] = [("blizzard", 144), ("fire", 2), ("firaga", 143), ("cure", 1), ("thunder", 3)];
/// The stand-in's made-up effects, which no rule describes.
const UNRULED: [u32; 2] = [125, 185];

/// A build of the stand-in, stock and patched.
struct Patched {
    stock: Image,
    rules: RuleSet,
    image: Image,
}

impl Patched {
    /// With the built-in rules but for `without`, and with `rule` over them.
    fn try_new(variant: &str, fps: u32, without: &[&str], rule: Option<&str>) -> Result<Patched> {
        let stock = Image::open(&support::stand_in(variant))?;
        let selection =
            Selection { rules: Vec::new(), without: without.iter().map(|&name| name.into()).collect(), fps };
        let rules = RuleSet::load_with(&selection, rule.map(|text| ("rule.yaml", text)).as_slice(), &stock)?;
        let image = Image::parse(planner::plan(&rules, &stock)?.apply(&stock)?)?;
        Ok(Patched { stock, rules, image })
    }

    fn new(variant: &str, fps: u32, without: &[&str], rule: Option<&str>) -> Patched {
        Patched::try_new(variant, fps, without, rule).unwrap_or_else(|error| panic!("{error}"))
    }

    /// The outcome of `effect`, which must have no mismatch.
    #[track_caller]
    fn passes(&self, effect: &str, trials: Vec<Trial>) -> Outcome {
        let options = Options { effects: vec![effect.to_owned()], trials, ..Options::default() };
        let mut verdict = verify::verify(&self.rules, &self.stock, &self.image, &options).unwrap();
        assert!(verdict.passed, "at {} fps:\n{verdict}", self.rules.fps);
        verdict.effects.remove(0)
    }
}

/// The battle's own rules. Without them the effect's hook counts the ticks itself.
fn battle_rules() -> Vec<String> {
    let files = std::fs::read_dir(support::repository("rules/ff8")).unwrap();
    let names = files.map(|file| file.unwrap().path().file_stem().unwrap().to_str().unwrap().to_owned());
    names.filter(|name| name.starts_with("battle-") && name != "battle-layout").collect()
}

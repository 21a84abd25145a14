//! Chooses the runs to learn from, and other runs to verify in.

use crate::rules::RuleSet;
use crate::verify::harness::Harness;
use crate::verify::{self, Trial};

/// The harness's variable that seeds the game's random numbers, if it has one.
const SEED: &str = "seed";
/// How many runs are learnt from at first.
const FEW: usize = 2;

pub struct Trials {
    /// The harness's own, in which `patch` verifies.
    pub all: Vec<Trial>,
    /// Each of those twice, with seeds that none of them has.
    pub lessons: Vec<Trial>,
}

impl Trials {
    pub fn of(rules: &RuleSet, harness: &Harness<'_>) -> Trials {
        let all = verify::default_trials(rules);
        let seeds = all.iter().flat_map(Trial::iter).filter(|(name, _)| *name == SEED).map(|(_, seed)| seed);
        let unused = seeds.max().unwrap_or(0).wrapping_add(100);
        let reseeded = |(trial, number): (&Trial, u32)| match harness.settable(SEED) {
            Ok(_) => trial.with(SEED, unused.wrapping_add(number)),
            Err(_) => trial.clone(),
        };
        let lessons = all.iter().chain(&all).zip(1..).map(reseeded).collect();
        Trials { all, lessons }
    }

    pub fn first_lessons(&self) -> &[Trial] {
        &self.lessons[..FEW]
    }
}

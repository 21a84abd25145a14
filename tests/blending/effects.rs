//! How well effects are blended, and at what cost.

use std::ops::Range;

use quarterstep::Va;
use quarterstep::pe::Image;
use rayon::prelude::*;

use crate::judging::Score;
use crate::support::{self, VARIANTS, full_sweep};
use crate::{Patched, SUMMONS, generator, linked_in, rules, symbols};

const SPELLS: [u32; 7] = [1, 2, 3, 125, 143, 144, 185];
const SUMMON_IDS: [u32; 5] = [116, 187, 201, 206, 276];
pub const SMOOTH: f64 = 0.9;
/// In instructions for each packet.
const MAX_COST: u64 = 400;
/// The stand-in's table of effects, by id - 1, and that of their loaders.
const TABLES: [Va; 2] = [Va(0xC8_1774), Va(0xC8_1DB8)];

pub fn scores(patched: &Patched<'_>, effects: &[u32]) -> Vec<Score> {
    effects.par_iter().map(|&effect| patched.score(effect)).collect()
}

/// Every build at 60 fps and one at 30 and 120, or just the first of these.
pub fn builds_and_rates() -> impl Iterator<Item = (&'static str, u32)> {
    let all = VARIANTS.map(|variant| (variant, 60)).into_iter().chain([(VARIANTS[0], 30), (VARIANTS[0], 120)]);
    all.take(if full_sweep() { usize::MAX } else { 1 })
}

pub fn total(scores: &[Score]) -> Score {
    let total = scores.iter().copied().fold(Score::default(), Score::and);
    println!("in all: {total}");
    total
}

#[test]
fn every_effect_is_smooth_with_no_rule_and_few_pairs_are_wrong() {
    for (variant, fps) in builds_and_rates() {
        let stock = linked_in("summons", variant);
        let scores = scores(&Patched::with(&stock, fps, &[]), &[&SPELLS[..], &SUMMON_IDS].concat());
        let total = total(&scores);
        assert!(scores.iter().all(|score| score.share() >= SMOOTH && score.cracks == 0), "{scores:?}");
        assert!(1000 * total.wrong < total.pairs, "{total}");
    }
}

#[test]
fn other_rates_blend_too() {
    for fps in [30, 45, 240] {
        assert!(Patched::with(&SUMMONS, fps, &[]).score(143).share() >= SMOOTH);
    }
}

#[test]
fn with_no_tags_nothing_tears_and_most_still_moves() {
    let mut rules = rules(&SUMMONS, 60, &[]).unwrap();
    rules.rules.retain(|rule| rule.file.tags.is_empty());
    let effects = if full_sweep() { [&SPELLS[..], &SUMMON_IDS].concat() } else { vec![1, 144, 185, 201, 276] };
    let total = total(&scores(&Patched::new(&SUMMONS, &rules), &effects));
    assert!(total.cracks == 0 && total.share() > 0.5, "{total}");
}

/// The stand-in with an effect for each seed, and their ids.
pub fn generated(variant: &str, seeds: Range<u64>, effect: fn(u64) -> String) -> (Image, Vec<u32>) {
    let source: String =
        [include_str!("../suggest/shapes.h").into()].into_iter().chain(seeds.clone().map(effect)).collect();
    let exe = support::game_with("ff8", variant, Some(&(include_str!("../suggest/generated.h").to_owned() + &source)));
    let symbols = symbols(&exe);
    let image = Image::open(&exe).unwrap();
    let [inits, loaders] = TABLES.map(|table| image.file_offset(table).unwrap());
    let mut bytes = image.bytes().to_vec();
    // The ids from 200 up are free.
    for (index, seed) in (199..).zip(seeds.clone()) {
        let init = symbols[&format!("effect_{seed}_init")].0;
        bytes[inits + 4 * index..][..4].copy_from_slice(&init.to_le_bytes());
        bytes[loaders + 4 * index..][..4].fill(0);
    }
    (Image::parse(bytes).unwrap(), (200..).zip(seeds).map(|(id, _)| id).collect())
}

#[test]
fn generated_effects_are_smooth() {
    for (variant, fps) in builds_and_rates() {
        let (stock, effects) = generated(variant, 7000..if full_sweep() { 7100 } else { 7010 }, generator::effect);
        let scores = scores(&Patched::with(&stock, fps, &[]), &effects);
        total(&scores);
        assert!(scores.iter().all(|score| score.share() >= SMOOTH && score.cracks == 0), "{scores:?}");
    }
}

/// `score` also checks that every packet is there on every tick.
#[test]
fn the_cost_is_linear_and_past_the_limit_packets_hold() {
    let patched = Patched::with(&SUMMONS, 60, &[]);
    for score in scores(&patched, if full_sweep() { &[276, 277, 279] } else { &[276, 279] }) {
        let (cost, packets) = score.busiest;
        assert!(cost <= MAX_COST * packets as u64 && score.share() >= SMOOTH && score.cracks == 0, "{score}");
    }
    let crowded = patched.score(280);
    assert!(crowded.share() < 0.1 && 1000 * crowded.wrong < crowded.pairs && crowded.cracks == 0, "{crowded}");
}

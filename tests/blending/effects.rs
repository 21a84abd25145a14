//! How well effects are blended, and at what cost.

use std::collections::HashMap;
use std::fs;
use std::ops::Range;

use quarterstep::Va;
use quarterstep::pe::Image;
use rayon::prelude::*;

use crate::judging::Score;
use crate::support::{self, VARIANTS, full_sweep};
use crate::{Patched, SUMMONS, generator, rules, summons};

const SPELLS: [u32; 7] = [1, 2, 3, 125, 143, 144, 185];
const SUMMON_IDS: [u32; 5] = [116, 187, 201, 206, 276];
const SMOOTH: f64 = 0.9;
/// The stand-in's table of effects, by id - 1, and that of their loaders.
const TABLES: [Va; 2] = [Va(0xC8_1774), Va(0xC8_1DB8)];

fn scores(patched: &Patched<'_>, effects: &[u32]) -> Vec<Score> {
    effects.par_iter().map(|&effect| patched.score(effect)).collect()
}

fn total(scores: &[Score]) -> Score {
    let total = scores.iter().copied().fold(Score::default(), Score::and);
    println!("in all: {total}");
    total
}

#[test]
fn every_effect_is_smooth_with_no_rule_and_few_pairs_are_wrong() {
    let others = [(1, 60), (2, 60), (3, 60), (0, 30), (0, 120)];
    for (variant, fps) in [(0, 60)].into_iter().chain(others.into_iter().filter(|_| full_sweep())) {
        let stock = summons(VARIANTS[variant]);
        let scores = scores(&Patched::with(&stock, fps, &[]), &[&SPELLS[..], &SUMMON_IDS].concat());
        let total = total(&scores);
        assert!(scores.iter().all(|score| score.share() >= SMOOTH && score.cracks == 0), "{scores:?}");
        assert!(250 * total.wrong < total.pairs, "{total}");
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
pub fn generated(variant: &str, seeds: Range<u64>) -> (Image, Vec<u32>) {
    let source: String = seeds.clone().map(generator::effect).collect();
    let exe = support::game_with("ff8", variant, Some(&(include_str!("../suggest/generated.h").to_owned() + &source)));
    let map = fs::read_to_string(exe.with_extension("map")).unwrap();
    let symbols: HashMap<_, _> =
        map.lines().filter_map(|line| line.split_once(' ')).map(|(at, name)| (name, at)).collect();
    let image = Image::open(&exe).unwrap();
    let [inits, loaders] = TABLES.map(|table| image.file_offset(table).unwrap());
    let mut bytes = image.bytes().to_vec();
    // The ids from 200 up are free.
    for (index, seed) in (199..).zip(seeds.clone()) {
        let init = u32::from_str_radix(symbols[format!("effect_{seed}_init").as_str()], 16).unwrap();
        bytes[inits + 4 * index..][..4].copy_from_slice(&init.to_le_bytes());
        bytes[loaders + 4 * index..][..4].fill(0);
    }
    (Image::parse(bytes).unwrap(), (200..).zip(seeds).map(|(id, _)| id).collect())
}

#[test]
fn generated_effects_are_smooth() {
    let (stock, effects) = generated(VARIANTS[0], 7000..if full_sweep() { 7100 } else { 7010 });
    let scores = scores(&Patched::with(&stock, 60, &[]), &effects);
    let rough = scores.iter().filter(|score| score.share() < SMOOTH).count();
    println!("{rough} of {} are below {SMOOTH}", scores.len());
    assert!(total(&scores).share() >= SMOOTH && 10 * rough <= scores.len());
}

/// `score` also checks that every packet is there on every tick.
#[test]
fn the_cost_is_linear_and_past_the_limit_packets_hold() {
    let patched = Patched::with(&SUMMONS, 60, &[]);
    let effects = if full_sweep() { &[276, 277, 279, 280][..] } else { &[277, 280] };
    let scores = scores(&patched, effects);
    for Score { busiest: (cost, packets), .. } in &scores {
        assert!(*cost <= MAX_COST * *packets as u64, "{cost} for {packets}");
    }
    let past_the_limit = scores[scores.len() - 1];
    assert!(past_the_limit.busiest.1 > 8192 && (0.3..0.8).contains(&past_the_limit.share()), "{past_the_limit}");
}

/// In instructions for each packet.
const MAX_COST: u64 = 700;

//! Effects that nobody wrote by hand.

use std::ops::Range;

use quarterstep::pe::Image;
use quarterstep::verify::{Status, Trial};
use rayon::prelude::*;

use crate::support::{VARIANTS, full_sweep};
use crate::{Patched, SMOOTH, shapes, stand_in_with, try_suggest};

/// `suggest` was developed on the seeds below 1000, and never changed to suit one of these.
const HELD_OUT: Range<u64> = 5000..5100;

/// A stand-in whose effects, from the id 1 up, are those of `seeds`.
pub fn stand_in_of(variant: &str, seeds: Range<u64>) -> Vec<u8> {
    let source: String =
        std::iter::once(include_str!("shapes.h").into()).chain(seeds.clone().map(shapes::effect)).collect();
    stand_in_with(variant, &source, &seeds.map(|seed| format!("effect_{seed}")).collect::<Vec<_>>())
}

/// `QUARTERSTEP_SEEDS=0..40` runs other seeds, and prints each rule that falls short.
fn seeds() -> Range<u64> {
    match std::env::var("QUARTERSTEP_SEEDS") {
        Ok(range) => range.split_once("..").map(|(first, end)| first.parse().unwrap()..end.parse().unwrap()).unwrap(),
        Err(_) if full_sweep() => HELD_OUT,
        Err(_) => HELD_OUT.start..HELD_OUT.start + 10,
    }
}

#[test]
fn every_rule_verifies_and_nine_in_ten_are_smooth() {
    let seeds = seeds();
    let variants = if seeds.clone().count() > 20 { &VARIANTS[..] } else { &VARIANTS[..1] };
    let each = (seeds.end - seeds.start).div_ceil(variants.len() as u64);
    let mut shares = Vec::new();
    for (variant, first) in variants.iter().zip(seeds.clone().step_by(each as usize)) {
        let own = first..seeds.end.min(first + each);
        let image = Image::parse(stand_in_of(variant, own.clone())).unwrap();
        let share = |seed: u64| {
            let id = (seed - first + 1) as u32;
            let suggestion =
                try_suggest(&image, id).inspect_err(|why| eprintln!("seed {seed} on {variant}: {why:?}")).ok()?;
            // `suggest` has had no say over these: other seeds, more actions, and a second cast.
            let trials = vec![Trial::new([("seed", 77), ("actions", 3)]), Trial::new([("seed", 78), ("casts", 2)])];
            let outcome = Patched::new(&image, &suggestion.text).verify(id, trials);
            let share = outcome.smooth_share.unwrap_or(0.0).min(suggestion.outcome.smooth_share.unwrap_or(0.0));
            if outcome.status != Status::Passed || share < SMOOTH {
                let source = shapes::effect(seed);
                eprintln!("seed {seed} on {variant}, as effect {id}:\n{source}{}{outcome}", suggestion.text);
            }
            (outcome.status == Status::Passed && outcome.frames > 0).then_some(share)
        };
        shares.par_extend(own.into_par_iter().map(share));
    }
    let (passed, smooth) =
        (shares.iter().flatten().count(), shares.iter().flatten().filter(|&&it| it >= SMOOTH).count());
    eprintln!("of {} effects, {passed} verify and {smooth} have a smooth share of {SMOOTH} or more", shares.len());
    assert_eq!(passed, shares.len());
    assert!(10 * smooth >= 9 * shares.len());
}

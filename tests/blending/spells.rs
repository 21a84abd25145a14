//! Effects with the real game's shapes, as `verify` judges them.

use quarterstep::pe::Image;
use quarterstep::verify::{self, Options, Shown, Status, Trial};

use crate::apart::SETS;
use crate::effects::{SMOOTH, builds_and_rates, generated};
use crate::support::{VARIANTS, full_sweep};
use crate::{Patched, linked_in, rules, shapes};

/// The spells written apart in which one place in the code falls short: see docs/blending.md.
const PARTLY_ROUGH: [u32; 5] = [15, 44, 135, 153, 158];

/// Those that fail, are not blended, or have a share under `least`.
fn falling_short(stock: &Image, fps: u32, effects: &[u32], least: f64) -> Vec<String> {
    let rules = rules(stock, fps, &[]).unwrap();
    let patched = Patched::new(stock, &rules);
    let (effects, trials) = (effects.iter().map(u32::to_string).collect(), vec![Trial::new([("pan", 2000)])]);
    let options = Options { effects, trials, plan: Some(&patched.plan), ..Options::default() };
    let mut outcomes = verify::verify(&rules, stock, &patched.image, &options).unwrap().effects;
    let worst = outcomes.iter().filter_map(|outcome| outcome.smooth_share).fold(1.0, f64::min);
    println!("{} effects at {fps} fps: the lowest share is {worst:.2}", outcomes.len());
    outcomes.retain(|it| (it.status, it.shown) != (Status::Passed, Shown::Blended) || it.smooth_share < Some(least));
    outcomes.iter().map(ToString::to_string).collect()
}

#[test]
fn real_shaped_spells_are_smooth() {
    let spells =
        if full_sweep() { &[10, 11, 103, 105, 125, 146, 147, 149, 190, 247][..] } else { &[10, 105, 190, 247] };
    for (variant, fps) in builds_and_rates() {
        let faults = falling_short(&linked_in("spells", variant), fps, spells, SMOOTH);
        assert!(faults.is_empty(), "{variant} at {fps}:\n{}", faults.concat());
    }
}

#[test]
fn spells_written_apart_from_the_blender_are_smooth() {
    let sets = if full_sweep() { &SETS[..] } else { &[("more_spells", &[15, 134, 174][..])] };
    for (variant, fps) in builds_and_rates() {
        for (folder, spells) in sets {
            let stock = linked_in(folder, variant);
            let (rough, smooth): (Vec<_>, Vec<_>) = spells.iter().partition(|spell| PARTLY_ROUGH.contains(spell));
            let mut faults = falling_short(&stock, fps, &smooth, SMOOTH);
            faults.extend(falling_short(&stock, fps, &rough, 0.4));
            assert!(faults.is_empty(), "{variant} at {fps}:\n{}", faults.concat());
        }
    }
}

#[test]
fn generated_effects_with_those_shapes_are_smooth() {
    // The stand-in has room for only so many, so each build gets its own.
    let count = if full_sweep() { 25 } else { 6 };
    for ((variant, fps), first) in builds_and_rates().zip((8000..).step_by(count)) {
        let (stock, effects) = generated(variant, first..first + count as u64, shapes::effect);
        let faults = falling_short(&stock, fps, &effects, SMOOTH);
        assert!(faults.is_empty(), "{variant} at {fps}:\n{}", faults.concat());
    }
}

/// A step of one unit must not be rounded back and forth, which shows only where a frame has many ticks.
#[test]
fn no_packet_flickers_at_a_high_rate() {
    let faults = falling_short(&linked_in("spells", VARIANTS[0]), 120, &[10], SMOOTH);
    assert!(faults.is_empty(), "{}", faults.concat());
}

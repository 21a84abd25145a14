//! The shipped effect rules, on every build of the stand-in.

use quarterstep::verify::{Outcome, Trial};

use crate::support::{VARIANTS, full_sweep};
use crate::{EFFECTS, Patched, UNRULED};

fn cast(seed: u32, actions: u32, targets: u32) -> Trial {
    Trial::new([("seed", seed), ("actions", actions), ("targets", targets)])
}

#[track_caller]
fn assert_smooth(outcome: &Outcome, context: &str) {
    println!("{context}: {} frames, smooth share {:.4?}", outcome.frames, outcome.smooth_share);
    assert!(
        outcome.smooth_share.map_or(outcome.name == "thunder", |share| share >= 0.95) && outcome.no_lag,
        "{context}: {outcome}"
    );
    assert_eq!(outcome.warnings, [""; 0], "{context}");
}

#[test]
fn blizzard_is_exact_and_smooth_for_any_build_rate_seed_and_chain() {
    for (build, variant) in (0..).zip(VARIANTS) {
        for (rate, fps) in (0..).zip([30, 60, 120]) {
            if !full_sweep() && rate != build % 3 {
                continue;
            }
            let all = (1..=20).flat_map(|seed| (1..=3).map(move |actions| cast(seed, actions, 1)));
            let trials = if full_sweep() { all.collect() } else { vec![cast(build + 1, 3 - rate, 1)] };
            let outcome = Patched::new(variant, fps, &[], None).passes("blizzard", trials);
            assert_smooth(&outcome, &format!("blizzard on {variant} at {fps}"));
            assert_eq!(
                outcome.kinds.len(),
                6,
                "the crystal, its shards and four other tasks move: {:?}",
                outcome.kinds
            );
        }
    }
}

#[test]
fn the_other_effects_are_exact_and_smooth() {
    for (build, variant) in VARIANTS.into_iter().enumerate() {
        let patched = Patched::new(variant, 60, &[], None);
        for (index, (name, _)) in EFFECTS[1..].iter().enumerate().filter(|(index, _)| full_sweep() || *index == build) {
            let seeds = if full_sweep() { 1..=9 } else { 5..=5 };
            let outcome = patched.passes(name, seeds.map(|seed| cast(seed, 1 + seed % 3, 1 + seed / 3 % 3)).collect());
            assert_smooth(&outcome, &format!("{name} on {variant}"));
            assert_eq!(
                outcome.kinds.is_empty(),
                EFFECTS[index + 1].0 == "thunder",
                "only Thunder has nothing that moves"
            );
        }
    }
}

#[test]
fn every_rate_up_to_240_is_exact() {
    let rates: Vec<u32> = if full_sweep() { (30..=240).step_by(15).collect() } else { vec![45, 240] };
    for fps in rates {
        let patched = Patched::new(VARIANTS[0], fps, &[], None);
        for (name, _) in if full_sweep() { &EFFECTS[..] } else { &EFFECTS[..1] } {
            assert_smooth(&patched.passes(name, vec![cast(fps, 1, 1)]), &format!("{name} at {fps}"));
        }
    }
}

#[test]
fn the_hooks_stay_within_their_budget_on_the_busiest_casts() {
    for (without, budget, a_packet) in [(&["blending"][..], 50_000, 60), (&[], 60_000, 400)] {
        let patched = Patched::new(VARIANTS[0], 60, without, None);
        for id in EFFECTS.map(|(_, id)| id).into_iter().chain(UNRULED) {
            let outcome = patched.passes(&id.to_string(), vec![cast(1, 3, 3)]);
            println!("effect {id} without {without:?}: {:?}", outcome.busiest_tick);
            assert!(outcome.busiest_tick.instructions > 1000);
            for cost in &outcome.costs {
                assert!(cost.instructions <= budget + a_packet * cost.replayed_packets as u64, "effect {id}: {cost:?}");
            }
        }
    }
}

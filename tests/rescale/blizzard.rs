//! The built-in `blizzard-rescale`, on the stand-in.

use quarterstep::pe::Image;
use quarterstep::planner;
use quarterstep::rules::{RuleSet, Selection};
use quarterstep::verify::{Class, Options, Outcome, Trial, verify};
use rayon::prelude::*;

use crate::support::{VARIANTS, full_sweep, quarterstep, run, stand_in};

fn rules_at(fps: u32, stock: &Image) -> RuleSet {
    RuleSet::load(&Selection { rules: vec!["blizzard-rescale".to_owned()], without: Vec::new(), fps }, stock).unwrap()
}

fn verified(variant: &str, fps: u32, trial: Trial) -> Outcome {
    let stock = Image::open(&stand_in(variant)).unwrap();
    let rules = rules_at(fps, &stock);
    let plan = planner::plan(&rules, &stock).unwrap_or_else(|error| panic!("{variant}: {error}"));
    let patched = Image::parse(plan.apply(&stock).unwrap()).unwrap();

    let options =
        Options { effects: vec!["144".to_owned()], trials: vec![trial], playback: true, ..Options::default() };
    let outcome = verify(&rules, &stock, &patched, &options).unwrap().effects.remove(0);
    assert_eq!(outcome.name, "blizzard-rescale");
    assert!(outcome.details.is_empty() && outcome.frames > 48, "{variant}: {:#?}", outcome.details);
    outcome
}

#[test]
fn its_diff_shows_the_recipe_in_every_build() {
    for variant in VARIANTS {
        let diff = run(quarterstep().arg("diff").arg(stand_in(variant)).args(["--rules", "blizzard-rescale"]));
        assert_eq!(diff.matches("/10 -> /40").count(), 2, "{diff}");
        for part in ["after ShatterPrep", "delay *4", "radius_vel /4", ">= 48 -> >= 192", "+step -> +step/4"] {
            assert!(diff.contains(part), "{variant} lacks {part}:\n{diff}");
        }
    }
}

#[test]
fn events_keep_their_frames_and_rand_its_stream() {
    let every = VARIANTS.into_iter().flat_map(|variant| [1, 2, 3].map(|actions| (variant, actions)));
    let sample = VARIANTS.into_iter().zip([3, 2, 1, 1]);
    let runs: Vec<_> = if full_sweep() { every.collect() } else { sample.collect() };
    for (variant, actions) in runs {
        let outcome = verified(variant, 60, Trial::new([("seed", actions + 4), ("actions", actions)]));
        let playback = outcome.playback.unwrap();
        let [stock, patched] = [(&playback.stock, 1), (&playback.patched, 4)].map(|(recording, ratio)| {
            let ticks = || recording.ticks.iter().enumerate().map(move |(index, tick)| (index / ratio, tick));
            let events = ticks().flat_map(|(frame, tick)| {
                tick.events.iter().map(move |it| (frame, it.name.clone(), it.values.clone()))
            });
            let rand = ticks().map(|(frame, tick)| (frame, tick.generators[0].calls, tick.generators[0].state));
            (events.collect::<Vec<_>>(), rand.filter(|(_, calls, _)| *calls > 0).collect::<Vec<_>>())
        });
        assert_eq!(stock.0.iter().filter(|event| &*event.1 == "damage").count(), actions as usize);
        assert!(stock.1.iter().map(|(_, calls, _)| calls).sum::<u32>() > 500 * actions);
        assert_eq!(patched, stock, "{variant} with {actions} actions");
        // The recipe's visible faults: shards at about half their brightness, and debris 300 units too far out.
        let errors = outcome.errors.unwrap();
        assert!(errors[&Class::Fade] == 0.0 && errors[&Class::Position] <= 130.0, "{errors:?}");
        assert!(outcome.smooth_share > Some(0.9), "{:#?}", outcome.kinds);
    }
}

#[test]
fn it_stays_within_its_tolerance_for_any_seed() {
    let seeds = if full_sweep() { 1..=50 } else { 11..=11 };
    let listed = quarterstep::verify::default_trials(&rules_at(60, &Image::open(&stand_in(VARIANTS[0])).unwrap()));
    seeds.into_par_iter().for_each(|seed: u32| {
        let trial = listed[seed as usize % listed.len()].with("seed", seed);
        verified(VARIANTS[seed as usize % VARIANTS.len()], 60, trial);
    });
}

#[test]
fn it_stays_within_its_tolerance_at_other_rates() {
    for fps in [30, 45] {
        verified(VARIANTS[0], fps, Trial::new([("seed", 1)]));
    }
}

#[test]
fn it_holds_still_through_a_pause_and_under_draw_only() {
    verified(VARIANTS[1], 60, Trial::new([("pause_at", 9), ("freeze_at", 18)]));
}

//! The built-in rules on the stand-in's scripted battle.

use std::sync::LazyLock;

use quarterstep::pe::Image;
use quarterstep::rules::{RuleSet, Selection};

use crate::compare::{self, Verdict};
use crate::support::{VARIANTS, full_sweep};
use crate::trace::Trace;
use crate::{Patched, SOURCE_FPS, emulated, lag, overlays, rules, stand_in};

const STALL: [&str; 2] = ["--stall", "2000"];

static STOCK: LazyLock<Image> = LazyLock::new(|| stand_in(VARIANTS[0]));
static STOCK_TRACE: LazyLock<Trace> = LazyLock::new(|| Trace::fast(&STOCK, &[]));
static STALLED_TRACE: LazyLock<Trace> = LazyLock::new(|| Trace::fast(&STOCK, &STALL));

const TRAIN: [&str; 1] = ["--train"];
static TRAIN_TRACE: LazyLock<Trace> = LazyLock::new(|| Trace::fast(&STOCK, &TRAIN));

/// No rule names the train's script. It keeps its pace, and the train moves on every tick.
fn paces_an_unknown_stage(patched: &Patched) -> Verdict {
    let (trace, ratio) = (Trace::fast(&patched.image, &TRAIN), (patched.plan.fps / SOURCE_FPS) as usize);
    compare::timeline(&TRAIN_TRACE, &trace, 67)?;
    let [frames, ticks] = [&*TRAIN_TRACE, &trace].map(|trace| {
        trace.scenes.last().unwrap().pictures.iter().map(|picture| picture.numbers("train")).collect::<Vec<_>>()
    });
    let (mut steps, mut even) = (0, 0);
    for (pair, ticks) in frames.windows(2).zip(ticks.chunks_exact(ratio).skip(1)) {
        if ticks[ratio - 1] != pair[1] {
            return Err(format!("a frame ends with the train at {:?}, and not {:?}", ticks[ratio - 1], pair[1]));
        }
        let (Some(from), Some(to), Some(first)) = (&pair[0], &pair[1], &ticks[0]) else { continue };
        steps += 1;
        even += u32::from((first[0] - from[0] - (to[0] - from[0]) / ratio as i64).abs() <= 1);
    }
    if steps > 20 && 10 * even >= 9 * steps {
        Ok(())
    } else {
        Err(format!("{even} of the train's {steps} steps are even"))
    }
}

fn plays_as_stock(patched: &Patched) -> Verdict {
    compare::everything(&STOCK_TRACE, &Trace::fast(&patched.image, &[]), (patched.plan.fps / SOURCE_FPS) as usize)
}

/// The stock game loses a frame's wait to a stall, and the patched one only a tick's. From then on, the pause and
/// the player's presses therefore fall in the middle of frames.
fn recovers_from_a_stall(patched: &Patched) -> Verdict {
    let (trace, ratio) = (Trace::fast(&patched.image, &STALL), (patched.plan.fps / SOURCE_FPS) as usize);
    compare::timeline(&STALLED_TRACE, &trace, 67)?;
    compare::no_flicker(&STALLED_TRACE, &trace, ratio)?;
    compare::camera(&STALLED_TRACE, &trace, ratio)?;
    let after: Vec<_> = trace.scenes[0].pictures.iter().filter(|it| it.ms > trace.time_of("stall")).collect();
    match after.windows(2).find(|pair| pair[1].ms - pair[0].ms < 1000 / i64::from(patched.plan.fps) - 1) {
        Some(pair) => Err(format!("the game races at {} ms", pair[0].ms)),
        None => Ok(()),
    }
}

fn passes_every_check(patched: &Patched) -> Verdict {
    plays_as_stock(patched)?;
    recovers_from_a_stall(patched)?;
    paces_an_unknown_stage(patched)?;
    emulated::data_is_restored(&STOCK, &patched.image)?;
    emulated::one_view_is_used(&patched.image)?;
    overlays::move_on_every_tick(patched)
}

#[track_caller]
fn assert_right(verdict: Verdict, case: impl std::fmt::Display) {
    verdict.unwrap_or_else(|difference| panic!("{case}: {difference}"));
}

#[test]
fn every_build_plays_as_stock_at_30_60_and_120() {
    for variant in VARIANTS.into_iter().chain(["gcc-speed-contrary"]) {
        let stock = stand_in(variant);
        for fps in [30, 60, 120] {
            assert_right(plays_as_stock(&Patched::by_default(&stock, fps)), format!("{variant} at {fps}"));
        }
        assert_right(plays_as_stock(&Patched::without_blending(&stock, 60)), format!("{variant} without blending"));
    }
}

#[test]
fn boost_loses_no_press_and_stage_147_acts_once() {
    let trace = Trace::fast(&Patched::by_default(&STOCK, 60).image, &[]);
    let count = |name: &str| trace.events.iter().filter(|(_, event)| event.starts_with(name)).count();
    assert_eq!((count("boost-press"), count("stage-script")), (12, 6));
}

#[test]
fn a_stage_script_that_no_rule_names_keeps_its_pace() {
    for fps in [30, 60] {
        assert_right(paces_an_unknown_stage(&Patched::by_default(&STOCK, fps)), fps);
    }
}

#[test]
fn the_scene_lags_under_blended_effects_and_the_camera_holds_under_replayed_ones() {
    for (patched, lags) in [(Patched::by_default(&STOCK, 60), true), (Patched::without_blending(&STOCK, 60), false)] {
        let trace = Trace::fast(&patched.image, &[]);
        assert_right(compare::everything(&STOCK_TRACE, &trace, 4), lags);
        for scene in trace.scenes.iter().filter(|scene| scene.is_battle) {
            assert_eq!(scene.pictures.iter().any(lag::draws_twice), lags);
            assert!(!scene.pictures.iter().rev().take(8).any(lag::draws_twice), "the lag should end with the effect");
        }
    }
}

#[test]
fn every_other_multiple_of_15_plays_as_stock() {
    let rates = if full_sweep() { (45..=240).step_by(15).collect() } else { vec![45, 75, 240] };
    for fps in rates {
        assert_right(plays_as_stock(&Patched::by_default(&STOCK, fps)), fps);
    }
}

#[test]
fn a_stall_is_not_made_up_for_and_a_pause_in_mid_frame_loses_no_tick() {
    for fps in [30, 60, 120] {
        assert_right(recovers_from_a_stall(&Patched::by_default(&STOCK, fps)), fps);
    }
}

#[test]
fn with_only_the_limiter_raised_the_battle_is_four_times_too_fast() {
    let text = "{ name: limiter, replace: [{ at: 0x47CE3F, expect: push 0x402F0000, asm: push 0x404E4000 }] }";
    let raised = Patched::new(&STOCK, &rules(&STOCK, 60, &[("limiter.yaml", text)]).unwrap());
    let trace = Trace::fast(&raised.image, &[]);
    for event in ["atb-full", "cast", "status-timer", "clock 1"] {
        let speed = STOCK_TRACE.time_of(event) as f64 / trace.time_of(event) as f64;
        assert!((speed - 4.0).abs() < 0.05, "`{event}` comes {speed} times too early");
    }
    assert!(compare::timeline(&STOCK_TRACE, &trace, 67).is_err());
}

#[test]
fn leaving_out_any_one_entry_shows() {
    let entries = |fps| {
        let all = rules(&STOCK, fps, &[]).unwrap();
        let plan = Patched::new(&STOCK, &all).plan;
        let names = all.rules.iter().flat_map(|rule| &rule.file.pacing).map(|entry| entry.name.clone());
        names.filter(|name| plan.changes.iter().any(|change| change.subject == *name)).collect::<Vec<_>>()
    };
    let (at_60, at_120) = (entries(60), entries(120));
    let written = rules(&STOCK, 60, &[]).unwrap().rules.iter().map(|rule| rule.file.pacing.len()).sum();
    assert_eq!(at_120.len(), written);
    assert!(at_60.len() < written, "what is needed only above 60 fps should not be hooked at 60");

    assert_right(passes_every_check(&Patched::by_default(&STOCK, 60)), "with all entries");
    let mut unnoticed = Vec::new();
    for name in at_120.iter().step_by(if full_sweep() { 1 } else { 6 }) {
        let mut rules = rules(&STOCK, if at_60.contains(name) { 60 } else { 120 }, &[]).unwrap();
        rules.rules.iter_mut().for_each(|rule| rule.file.pacing.retain(|entry| entry.name != *name));
        match passes_every_check(&Patched::new(&STOCK, &rules)) {
            Ok(()) => unnoticed.push(name),
            Err(difference) => println!("without {name}: {:.100}", difference.replace('\n', " ")),
        }
    }
    assert!(unnoticed.is_empty(), "nothing goes wrong without {unnoticed:?}");
}

#[test]
fn without_the_smooth_groups_the_battle_steps_at_its_own_pace() {
    let without = |names: &[&str]| {
        let without = names.iter().map(|name| (*name).to_owned()).collect();
        RuleSet::load(&Selection { rules: Vec::new(), without, fps: 60 }, &STOCK)
    };
    let stepping = Patched::new(&STOCK, &without(&["battle-smooth-camera", "battle-smooth-models"]).unwrap());
    let trace = Trace::fast(&stepping.image, &[]);
    assert_right(compare::timeline(&STOCK_TRACE, &trace, 2), "the timeline");
    assert_right(compare::frames(&STOCK_TRACE, &trace, 4), "the frames");
    assert_right(compare::bones(&STOCK_TRACE, &trace, 4), "the bones");
    assert!(compare::camera(&STOCK_TRACE, &trace, 4).is_err() && compare::models(&STOCK_TRACE, &trace, 4).is_err());
}

#[test]
#[ignore = "a benchmark, for a quiet machine"]
fn benchmark_the_rate_on_the_real_clock() {
    for fps in [30, 60, 240] {
        let trace = Trace::play(&Patched::by_default(&STOCK, fps).image, &["--ticks"]);
        let pictures = &trace.scenes.last().unwrap().pictures;
        let mut gaps: Vec<_> = pictures.windows(2).map(|pair| pair[1].ms - pair[0].ms).collect();
        gaps.sort_unstable();
        let rate = 1000.0 * gaps.len() as f64 / gaps.iter().sum::<i64>() as f64;
        let [least, most] = [1, 99].map(|percent| gaps[gaps.len() * percent / 100]);
        println!("--fps {fps}: {rate:.2} passes a second, 98% of them {least} to {most} ms long");
        assert!(trace.is_done);
    }
}

/// A busy machine slows the game against the script's clock, so only the battles' course is compared, or in a full
/// sweep all that the logic decides.
#[test]
fn the_battle_keeps_its_order_on_the_real_clock() {
    let story = |trace: &Trace| {
        let kinds = ["battle-", "cards-start", "action ", "action-end", "cast", "sound", "hit ", "victory"];
        let kinds = if full_sweep() { &kinds[..] } else { &kinds[..2] };
        let events = trace.events.iter().map(|(_, event)| event.clone());
        events.filter(|event| kinds.iter().any(|kind| event.starts_with(kind))).collect::<Vec<_>>()
    };
    let trace = Trace::play(&Patched::by_default(&STOCK, 60).image, &[]);
    assert!(trace.is_done);
    assert_eq!(story(&trace), story(&STOCK_TRACE));
}

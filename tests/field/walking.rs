//! The scripted walk through the stand-in's field, under Wine.

use std::cell::RefCell;

use quarterstep::pe::Image;
use quarterstep::{Va, planner};

use crate::support::{VARIANTS, full_sweep, stand_in, stand_in_machine};
use crate::walk::{Shares, Walk};
use crate::{field_rules, patch, play};

const SOURCE_FPS: u32 = 30;
/// The pacer sleeps in whole milliseconds.
const SLACK_MS: i64 = 2;
const KINDS: [&str; 7] = ["bones", "parallax", "places", "roots", "scrolling", "shadows", "turns"];

fn judge(stock: &Walk, patched: &Walk, fps: u32) -> Result<Shares, String> {
    patched.has_timeline_of(stock, SLACK_MS)?;
    let shares = patched.has_pictures_of(stock, (fps / SOURCE_FPS) as usize)?;
    match KINDS.iter().find(|kind| shares.get(*kind).is_none_or(|[smooth, all]| 10 * smooth < 9 * all || *all < 100)) {
        Some(kind) => Err(format!("the {kind} are rough: {shares:?}")),
        None => Ok(shares),
    }
}

fn walk(exe: &[u8], options: &str) -> Walk {
    Walk::read(&play(exe, &format!("field --fast --ticks {options}")))
}

fn check(variant: &str, fps: u32, options: &str) {
    let stock = Image::open(&stand_in(variant)).unwrap();
    let patched = patch(&stock, &field_rules(&stock, fps));
    let shares = judge(&walk(stock.bytes(), options), &walk(&patched, options), fps);
    println!(
        "{variant} at {fps} fps {options}: {:?}",
        shares.unwrap_or_else(|why| panic!("{variant} at {fps}: {why}"))
    );
}

#[test]
fn the_stock_walk_has_all_that_it_should_try() {
    let stock = walk(&std::fs::read(stand_in(VARIANTS[0])).unwrap(), "");
    let count = |name: &str| stock.events.iter().filter(|(_, event)| event.starts_with(name)).count();
    let counts =
        ["menu-key", "talk", "window-closed", "draw-point", "drawn", "door", "scene", "movie-end", "battle-start"];
    assert_eq!(counts.map(count), [8, 2, 2, 2, 2, 1, 4, 1, 1]);
}

#[test]
fn four_builds_keep_the_timeline_and_are_smooth_at_60_and_120() {
    for variant in VARIANTS {
        [60, 120].into_iter().for_each(|fps| check(variant, fps, ""));
    }
}

#[test]
fn it_holds_at_other_rates_and_where_doubtful_facts_go_the_other_way() {
    for variant in VARIANTS.iter().take(if full_sweep() { 4 } else { 1 }) {
        [60, 90, 120, 240].into_iter().for_each(|fps| check(&format!("{variant}-contrary"), fps, "--seed 7"));
    }
}

/// The stand-in traps if a call that FFNx follows no longer leads into the game.
#[test]
fn it_holds_with_the_hooks_of_ffnx_in_place() {
    check("gcc-speed", 60, "--ffnx");
    check("gcc-speed-contrary", 120, "--ffnx");
}

#[test]
fn leaving_out_any_one_entry_is_noticed() {
    let stock = Image::open(&stand_in(VARIANTS[0])).unwrap();
    let (rules, wanted) = (field_rules(&stock, 120), walk(stock.bytes(), ""));
    judge(&wanted, &walk(&patch(&stock, &rules), ""), 120).unwrap();
    let mut unnoticed = Vec::new();
    for (index, rule) in rules.rules.iter().enumerate().filter(|(_, rule)| rule.name.starts_with("field")) {
        for (entry, keys) in rule.file.pacing.iter().enumerate() {
            let mut fewer = rules.clone();
            fewer.rules[index].file.pacing.remove(entry);
            match judge(&wanted, &walk(&patch(&stock, &fewer), ""), 120) {
                Ok(_) => unnoticed.push(&keys.name),
                Err(why) => println!("without `{}`: {why}", keys.name),
            }
        }
    }
    assert!(unnoticed.is_empty(), "{unnoticed:?}");
}

#[test]
fn the_battle_is_the_same_with_the_field_rules_as_without() {
    let stock = Image::open(&stand_in(VARIANTS[0])).unwrap();
    let with = field_rules(&stock, 120);
    let mut without = with.clone();
    without.leave_out("field", "it is not wanted");
    let [with, without] = [with, without].map(|rules| play(&patch(&stock, &rules), "battle --fast --ticks"));
    assert!(with.contains("victory") && with == without);
}

/// In the emulator, where the key can be held: here for the first 40 times that it is read.
#[test]
fn fast_forward_makes_each_pass_a_frame_and_then_hands_back() {
    let stock = Image::open(&stand_in(VARIANTS[0])).unwrap();
    let plan = planner::plan(&field_rules(&stock, 60), &stock).unwrap();
    let (patched, printed) = (Image::parse(plan.apply(&stock).unwrap()).unwrap(), RefCell::new(String::new()));
    let (mut machine, mut reads) = (stand_in_machine(&patched, "standin field --fast --ticks"), 0);
    let (&is_key_held, _) = plan.symbols.iter().find(|(_, label)| *label == "qs_is_key_held").unwrap();
    machine.stub(is_key_held, 0, move |_| {
        reads += 1;
        Ok(u32::from(reads <= 40))
    });
    machine.stub_import("WriteFile", 20, |machine| {
        let text = String::from_utf8_lossy(machine.read(Va(machine.argument(1)?), machine.argument(2)?)?).into_owned();
        printed.borrow_mut().push_str(&text);
        text.contains(" frame 61 ").then(|| machine.stop());
        Ok(1)
    });
    machine.call(patched.entry(), &[]).unwrap();
    let walk = Walk::read(&printed.borrow());
    let times: Vec<_> = walk.events.iter().filter(|(_, event)| event.starts_with("frame")).map(|(ms, _)| ms).collect();
    let (rushed, paced) = (times[40] - times[10], times[60] - times[45]);
    assert!((rushed - 500).abs() <= SLACK_MS && (paced - 500).abs() <= SLACK_MS, "{rushed} and {paced} ms");
}

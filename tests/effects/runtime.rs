//! The keys and limits of exact rules that the shipped rules do not reach.

use quarterstep::verify::{Outcome, Trial};

use crate::support::VARIANTS;
use crate::{Patched, battle_rules};

fn with_rule(effect: &str, rule: &str) -> Outcome {
    Patched::new(VARIANTS[0], 60, &["blending"], Some(rule)).passes(effect, vec![Trial::default()])
}

fn share_of(outcome: &Outcome, task: u32) -> f64 {
    outcome.kinds.iter().find(|kind| kind.task.0 == task).expect("the task moves").smooth_share.unwrap()
}

const EMBER: u32 = 0x62_A0A0;
const SPARK: u32 = 0x62_9F90;
const FIRE: &str = "
game: ff8
effect: 2
cursor: 0x24DFD6C
structs:
  Ember: { like: Particle, fields: { scale: i16 at 0x1C } }
  Bulk: { size: 0x1F000 }
tasks:
";

#[test]
fn with_no_pacer_the_effects_hook_counts_the_ticks() {
    let without = battle_rules();
    let patched = Patched::new(VARIANTS[1], 60, &without.iter().map(String::as_str).collect::<Vec<_>>(), None);
    let outcome = patched.passes("blizzard", vec![Trial::new([("casts", 2), ("freeze_at", 20)])]);
    assert!(outcome.smooth_share >= Some(0.95), "{outcome}");
}

#[test]
fn blended_fields_need_no_law_and_the_other_tasks_are_replayed() {
    let outcome = with_rule("2", &format!("{FIRE}  {EMBER}: {{ node: Ember, blend: [y, scale] }}"));
    assert_eq!((share_of(&outcome, EMBER), share_of(&outcome, SPARK)), (1.0, 0.0));
}

#[test]
fn tasks_that_outgrow_the_log_are_replayed() {
    let rule = format!("{FIRE}  {EMBER}: {{ node: Ember, blend: [y], tables: [{{ of: Bulk, at: 0xB6D000 }}] }}");
    let trace = Patched::new(VARIANTS[0], 60, &["blending"], Some(&rule)).cast(2);
    let pictures: Vec<_> = trace.lines().filter_map(|line| line.split_once("links=")?.1.split_once(' ')).collect();
    let frames = &pictures[pictures.iter().position(|(links, _)| *links != "0").unwrap()..];
    assert!(frames.chunks(4).all(|ticks| ticks.iter().all(|tick| tick.0 == ticks[0].0)), "packets are lost:\n{trace}");
    assert!(frames.chunks(4).any(|ticks| ticks[1].1 != ticks[2].1), "the embers that fit do not move:\n{trace}");
}

#[test]
fn a_rule_applies_only_while_its_own_effect_plays() {
    let rule = FIRE.replace("effect: 2", "effect: 142") + &format!("  {EMBER}: {{ node: Ember, between: [y = 0] }}");
    assert_eq!(share_of(&with_rule("fire", &rule), EMBER), 1.0);
}

#[test]
fn one_tasks_mutes_leave_other_tasks_alone() {
    let rule = FIRE.replace("effect: 2", "effect: 142")
        + &format!("  {EMBER}: {{ node: Ember, mutes: {{ DrawSprite: {{}} }} }}");
    assert_eq!(share_of(&with_rule("fire", &rule), EMBER), 1.0);
}

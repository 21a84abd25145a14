//! A verdict claims only what was measured, and refuses no correct patch.

use quarterstep::Va;
use quarterstep::pe::Image;
use quarterstep::rules::RuleSet;
use quarterstep::verify::{self, Options, Shown, Status, Trial, Verdict};
use quarterstep::x86::decode;

use super::support::{compile_c, full_sweep};
use super::{STOCK, assert_says, edited, outcome, patch, rules_at, rules_with, seeded_trials};

fn verdict(rules: &RuleSet, patched: &Image, effect: &str) -> Verdict {
    let options = Options { effects: vec![effect.to_owned()], trials: vec![Trial::default()], ..Options::default() };
    verify::verify(rules, &STOCK, patched, &options).unwrap()
}

fn verdict_of(rule: &str, effect: &str) -> Verdict {
    let rules = rules_with(&[rule]);
    verdict(&rules, &patch(&rules, &STOCK), effect)
}

#[test]
fn no_built_in_rule_fails_for_any_seed() {
    let rules = rules_with(&[]);
    let options = Options { trials: seeded_trials(if full_sweep() { 1..=50 } else { 41..=41 }), ..Options::default() };
    let verdict = verify::verify(&rules, &STOCK, &patch(&rules, &STOCK), &options).unwrap();
    println!("{verdict}{:?}", verdict.effects.iter().map(|it| it.smooth_share).collect::<Vec<_>>());
    assert!(verdict.passed, "{verdict}");
    assert!(
        verdict.effects.iter().all(|it| it.smooth_share.map_or(it.name == "thunder", |share| share > 0.99)),
        "{verdict}"
    );
}

#[test]
fn the_pacer_is_timed() {
    let rules = rules_with(&[]);
    let patched = patch(&rules, &STOCK);
    let right = verdict(&rules, &patched, "thunder");
    assert!((right.paced_fps.unwrap() - 60.0).abs() < 0.1 && right.summary().starts_with("verified at 60 fps"));

    let divisor = memchr::memmem::rfind(patched.bytes(), b"\xB9\x3C\x00\x00\x00\xF7\xF1").unwrap() + 1; // mov ecx, 60; div ecx
    for (rate, found) in [(15, "patched "), (59, "patched 59.0"), (120, "patched 120")] {
        let mut bytes = patched.bytes().to_vec();
        bytes[divisor] = rate;
        let wrong = verdict(&rules, &Image::parse(bytes).unwrap(), "thunder");
        assert_eq!(wrong.status, Status::Failed, "{rate}: {wrong}");
        assert_says(wrong, &["the pacer runs at the wrong rate", found]);
    }
}

#[test]
fn a_patch_with_no_pacer_is_not_called_60_fps() {
    let mut rules = rules_with(&[]);
    rules.rules.retain(|rule| rule.name == "fire");
    let unpaced = verdict(&rules, &patch(&rules, &STOCK), "fire");
    assert!(unpaced.passed && !unpaced.summary().contains("60 fps"), "{}", unpaced.summary());
}

#[test]
fn a_tolerance_does_not_switch_off_the_checks_between_frames() {
    let flames = "Flame_Tick: { node: Particle, redraw: draw_only";
    let with = |keys: &str| edited("fire", &[(flames, &format!("{flames}{keys}"))]) + "tolerance: { position: 0 }\n";
    let plain = verdict_of(&with(""), "fire");
    assert!(plain.passed && plain.effects[0].shown == Shown::Rescaled, "{plain}");
    assert_says(verdict_of(&with(", between: [x = 3000]"), "fire"), &["FAILED", "does not lie between its two frames"]);

    let shaking = edited("blizzard", &[("writes: [{ at: shake + 2, size: 2 }]", "")]) + "tolerance: { position: 0 }\n";
    assert_says(verdict_of(&shaking, "blizzard"), &["FAILED", "the game's state changes between frames"]);
}

#[test]
fn a_rule_whose_tasks_never_run_in_its_effect_fails() {
    let misplaced = verdict_of(&edited("fire", &[("effect: 2", "effect: 3"), ("name: fire", "name: mine")]), "3");
    assert_eq!(misplaced.effects[0].status, Status::Failed);
    assert_says(misplaced.effects[0].why(), &["none of the rule's tasks runs in effect 3", "Flame_Tick"]);

    let spare = verdict_of(&edited("fire", &[("tasks:\n", "tasks:\n  0x61C870: { node: Particle }\n")]), "fire");
    assert!(spare.passed, "{spare}");
    assert_says(spare, &["warning: 0x61C870 never ran"]);
}

#[test]
fn the_verdict_says_which_hooks_ran() {
    let verdict =
        verdict_of("name: mine\ngame: ff8\nhooks: [{ at: 0x61C870, asm: ud2 }, { at: Billboard, asm: nop }]", "fire");
    let ran =
        |rule: &str| verdict.hooks.iter().filter(|hook| hook.rule == rule).map(|hook| hook.ran).collect::<Vec<_>>();
    assert_eq!((ran("mine"), ran("fire")), (vec![false, true], vec![true; 3]));
    assert!(!ran("battle-hud").is_empty() && !ran("battle-hud").contains(&true));
    assert_says(&verdict, &["mine 1 of 2", "warning: mine:", "(at 0x61C870) never ran"]);
    let count = verdict.hooks.iter().filter(|hook| hook.ran).count();
    assert_says(
        verdict.summary(),
        &[&format!("{count} of {} hooks ran, and the rest are not verified", verdict.hooks.len())],
    );
}

#[test]
fn a_run_that_crashed_has_no_share() {
    let crash = "name: crash\ngame: ff8\nhooks: [{ at: Damage, asm: ud2 }]";
    let fire = verdict_of(crash, "fire").effects.remove(0);
    assert!(fire.status == Status::Failed && fire.frames > 5 && fire.smooth_share.is_none(), "{fire}");
}

#[test]
fn moved_code_is_found_from_the_plan() {
    let second = |function: u32| decode::extent(&decode::at(&STOCK, Va(function)).unwrap()).end;
    for (function, nops) in [(0x5013A0, 1), (0x571C80, 600)] {
        let rule = format!("game: ff8\nhooks: [{{ at: {}, asm: {:?} }}]", second(function), "nop\n".repeat(nops));
        let rules = rules_with(&[&rule]);
        let patched = patch(&rules, &STOCK);
        let blizzard = outcome(&rules, &STOCK, &patched, "blizzard");
        assert!(blizzard.status == Status::Passed && blizzard.smooth_share > Some(0.99), "{blizzard}");
        assert_eq!(blizzard.warnings, [""; 0]);

        let with_other_rules = outcome(&rules_with(&[]), &STOCK, &patched, "blizzard");
        assert_eq!(with_other_rules.status, Status::CouldNotVerify, "{with_other_rules}");
        assert_says(with_other_rules.why(), &["is not what these rules make"]);
    }
}

#[test]
fn a_verdict_holds_no_folder() {
    let text = edited("fire", &[("vy: i16 at 0x16", "vy: i16 at 0x14")]);
    let selection = quarterstep::rules::Selection { rules: Vec::new(), without: Vec::new(), fps: 60 };
    let rules = RuleSet::load_with(&selection, &[("/home/someone/mine.yaml", &text)], &STOCK).unwrap();
    let verdict = verdict(&rules, &patch(&rules, &STOCK), "fire");
    for text in [verdict.to_string(), verdict.effects[0].why(), serde_json::to_string(&verdict).unwrap()] {
        assert!(text.contains("mine.yaml:") && !text.contains("someone"), "{text}");
    }
}

/// Three dots that wrap round, so that one then stands where another was heading.
const DOTS: &str = "
struct Dot { int x, v; } dots[3] = {{73, 4}, {70, 4}, {83, 5}};
volatile int shown;
void show(volatile int x) { shown = x; }
void row(void) { for (struct Dot *d = dots; d < dots + 3; d++) { show(d->x); d->x = d->x > 100 ? 0 : d->x + d->v; } }
void pass(void) { row(); shown++; }
void idle(void) { shown = 5; }
int main(void) { pass(); idle(); return 0; }
";

fn dots(harness: &str, rule: &str) -> Verdict {
    let program = compile_c(DOTS, "gcc-size");
    let image = Image::open(&program.exe).unwrap();
    let symbols =
        ["dots", "show", "shown", "row", "pass", "idle"].map(|name| format!("{name}: {}", program.symbol(name)));
    let text = format!(
        "name: dots\nsource_fps: 30\nprofile: {{ title: Dots, exe: dots.exe }}\nsymbols: {{ {} }}\n{rule}
structs: {{ Dot: {{ size: 8, fields: {{ x: i32 at 0, v: i32 at 4 }} }} }}
harness:\n  scenarios: {{ play: {{ frames: 200 }} }}\n  scratch: [{{ at: shown, size: 4 }}]\n{harness}",
        symbols.join(", ")
    );
    let rules = rules_at(60, &[&text], &image);
    verify::verify(&rules, &image, &patch(&rules, &image), &Options::default()).unwrap()
}

const MOVING: &str = "engine: { tick: pass, tick_hook: entry }
tasks: { row: { tables: [{ of: Dot, at: dots, count: 3, between: [x += v] }] } }";
const POSED: &str =
    "  tick: [pass()]\n  pose: { position: [x] }\n  functions: { show: { returns: 0, draws: [{ pose: [x = arg0] }] } }";

#[test]
fn a_dot_that_wraps_round_is_not_taken_for_its_neighbour() {
    let right = dots(POSED, MOVING);
    assert!(right.passed && right.effects[0].smooth_share == Some(1.0), "{right}");
    let backwards = dots(POSED, &MOVING.replace("x += v", "x -= 4 * v"));
    assert_says(backwards, &["FAILED", "does not lie between its two frames"]);
}

#[test]
fn a_harness_with_no_draws_measures_nothing() {
    let blind = dots("  tick: [pass()]", MOVING);
    assert_eq!((blind.passed, blind.effects[0].smooth_share), (true, None));
    assert_says(blind, &["smooth share not measured"]);
}

#[test]
fn a_patch_of_which_nothing_ran_is_not_verified() {
    let verdict = dots("  tick: [idle()]", "hooks: [{ at: row, asm: ud2 }]");
    assert_eq!((verdict.passed, verdict.status), (false, Status::CouldNotVerify), "{verdict}");
    assert_eq!(verdict.summary(), "not verified: none of the patch's hooks ran");
}

//! Verification can fail: each test breaks the patched exe or the rule, and wants the right message.

use quarterstep::rules::{RuleSet, Selection};
use quarterstep::verify::{Outcome, Status};

use super::{STOCK, assert_says, edited, outcome, patch, replaying, rules_with};

/// Counts ticks in `ticks`, so that `ticks & 3` is 1 on a frame's first.
const SABOTEUR: &str = "
name: saboteur
game: ff8
data: { ticks: { size: 4 }, kept: { size: 4 } }
symbols: { Limiter: 0x47D259 }
hooks:
  - { at: EffectTick, asm: 'inc dword ptr [ticks]' }
";

/// Assembly that goes to `done` unless this is the given tick of a frame.
fn only_on(tick: u32) -> String {
    format!("mov eax, dword ptr [ticks]\nand eax, 3\ncmp eax, {}\njne done\n", (tick + 1) % 4)
}

fn hook(keys: &str, asm: &str) -> String {
    format!("  - {{ {keys}, asm: {asm:?} }}\n")
}

/// Verifies, against the built-in rules, an exe that has these hooks as well.
fn hooked(effect: &str, hooks: &str) -> Outcome {
    failed(outcome(&rules_with(&[]), &STOCK, &patch(&rules_with(&[&format!("{SABOTEUR}{hooks}")]), &STOCK), effect))
}

/// Verifies the patch that an edited rule makes.
fn with_rule(effect: &str, edits: &[(&str, &str)]) -> Outcome {
    let rules = rules_with(&[&edited(effect, edits)]);
    outcome(&rules, &STOCK, &patch(&rules, &STOCK), effect)
}

#[track_caller]
fn failed(outcome: Outcome) -> Outcome {
    assert_eq!((outcome.status, &outcome.could_not_verify), (Status::Failed, &None), "{outcome}");
    assert_eq!(outcome.mismatches, outcome.details.len());
    outcome
}

#[test]
fn the_saboteurs_counter_alone_is_harmless() {
    let patched = patch(&rules_with(&[SABOTEUR]), &STOCK);
    let fire = outcome(&rules_with(&[]), &STOCK, &patched, "fire");
    assert_eq!((fire.status, fire.no_lag, &fire.warnings[..]), (Status::Passed, true, &[][..]), "{fire}");
    assert!(fire.smooth_share >= Some(0.95) && fire.busiest_tick.instructions > 1000, "{fire:?}");
    let [stock, patched] = fire.generator_calls["Rand"];
    assert!(stock > 4 * 114 && stock == patched);
}

#[test]
fn a_doubled_sound() {
    let again = "push dword ptr [esp + 12]\n".repeat(3) + "call original\nadd esp, 12\njmp original";
    assert_says(
        hooked("fire", &hook("instead_of: Sound3D", &again)),
        &["frame 6, tick 0, task 0x62A380", "too often", "times that sound(0xDEE130, 256) happens: stock 1, patched 2"],
    );
}

#[test]
fn one_extra_rand() {
    assert_says(
        hooked("blizzard", &hook("at: 0x61B190", "call Rand")),
        &["frame 0, tick 0, task 0x61AC70", "the random numbers differ", "calls to Rand: stock 80, patched 81"],
    );
}

#[test]
fn a_rand_between_frames() {
    let outcome = hooked("fire", &hook("at: Limiter", &(only_on(2) + "call Rand\ndone:")));
    assert_says(outcome, &["frame 0, tick 2", "a random number is taken between frames", "(thread + 0x14)"]);
}

#[test]
fn damage_a_tick_late() {
    let put_off = only_on(0) + "mov eax, dword ptr [esp + 4]\nmov dword ptr [kept], eax\nret\ndone:\njmp original";
    let deal = only_on(1) + "cmp dword ptr [kept], 0\nje done\npush dword ptr [kept]\ncall Damage\npop eax\ndone:";
    assert_says(
        hooked("fire", &(hook("instead_of: Damage, changes: [eax]", &put_off) + &hook("at: Limiter", &deal))),
        &[
            "frame 8, tick 0, task 0x62A380",
            "an event is missing",
            "frame 8, tick 1",
            "stock nothing, patched damage(3)",
        ],
    );
}

#[test]
fn a_dropped_last_frame() {
    let first_tick_only = "mov eax, dword ptr [ticks]\nand eax, 3\ncmp eax, 1\nje draw
        mov eax, dword ptr [esp + 4]\ncmp word ptr [eax + 4], 15\njne draw\nmov eax, dword ptr [esp + 16]\nret
        draw:\njmp original";
    assert_says(
        hooked("fire", &hook("instead_of: DrawSprite, changes: [eax]", first_tick_only)),
        &["tick 1, task Flame_Tick", "a draw is lost between frames", "task Ember_Tick"],
    );
}

#[test]
fn a_draw_that_comes_early() {
    let flash = only_on(3) + "call 0x7011A0\ndone:";
    assert_says(hooked("thunder", &hook("at: 0x700DE0", &flash)), &["tick 3", "a draw comes early", "ThunderFlash"]);
}

#[test]
fn an_effect_that_ends_early() {
    let end = "cmp dword ptr [ticks], 14\njne done\nmov dword ptr [rootQueue], 0\ndone:";
    assert_says(hooked("thunder", &hook("at: Limiter", end)), &["frame 3, tick 1", "the effect ends early"]);
}

#[test]
fn a_clobbered_register() {
    assert_says(
        hooked("fire", &hook("at: Limiter, changes: [esi]", "mov esi, 7")),
        &["frame 0, tick 0", "the call at 0x47D259 clobbers a register", "esi: stock 0xD0D0D0D, patched 0x7"],
    );
}

#[test]
fn a_shard_table_left_changed() {
    let nudge = "cmp dword ptr [ticks], 10\njne done\nadd word ptr [0x24BB968 + 0x20 * 12 + 0x1E], 5\ndone:";
    let outcome = hooked("blizzard", &hook("at: Limiter", nudge));
    assert_says(&outcome, &["frame 2, tick 1, task Crystal_Tick", "changes between frames", "Shard[12].radius: stock"]);
    let [stock, patched] =
        [&outcome.details[0].stock, &outcome.details[0].patched].map(|it| it.parse::<i32>().unwrap());
    assert_eq!(patched, stock + 5);
}

#[test]
fn a_picture_that_is_not_the_frames() {
    let outcome =
        hooked("fire", &hook("at: Billboard, changes: []", "mov eax, dword ptr [esp + 4]\ninc word ptr [eax]"));
    assert_says(
        &outcome,
        &["tick 0, task Flame_Tick", "does not show the frame", "x of DrawSprite(0xDEDC2C)", "node.x"],
    );
    assert!(!outcome.no_lag);
}

#[test]
fn one_changed_byte_in_a_packet() {
    assert_says(
        hooked("thunder", "replace: [{ at: 0x15244D4, expect_bytes: '?? ?? ?? 2A', bytes: '01 ?? ?? ??' }]"),
        &["tick 0, task Bolt_Tick", "does not show the frame", "packet 0, word 0: stock 0x2A"],
    );
}

/// Runs `asm` on tick 2 with the tick's first packet in edx.
fn with_first_packet(effect: &str, asm: &str) -> Outcome {
    let find = "cmp dword ptr [linkCursor], linkArena\nje done\nmov edx, dword ptr [linkArena]\n";
    hooked(effect, &hook("at: Limiter", &format!("{}{find}{asm}\ndone:", only_on(2))))
}

#[test]
fn a_redrawn_packet_is_checked_in_all_its_words() {
    for (asm, problem) in [
        ("xor byte ptr [edx + 14], 1", "a command, palette or page that neither frame has"),
        ("xor byte ptr [edx + 7], 2", "a command, palette or page that neither frame has"),
        ("xor byte ptr [edx + 4], 0x80", "its colour strays"),
        ("add word ptr [edx + 16], 8000", "a packet does not lie between its two frames"),
        ("add byte ptr [edx + 13], 128\nadd byte ptr [edx + 21], 128\nadd byte ptr [edx + 29], 128", "an image that"),
    ] {
        assert_says(with_first_packet("firaga", asm), &["tick 2", problem]);
    }
}

#[test]
fn a_replay_at_the_wrong_depth() {
    let shift = "mov edi, dword ptr [orderingTable]\nlea esi, [edi + 4]\nmov ecx, OrderingTable / 4\nrep movsd\ndone:";
    assert_says(hooked("125", &hook("at: Limiter", &(only_on(2) + shift))), &["tick 2", "the bucket of packet"]);
}

#[test]
fn a_replay_that_flickers() {
    let wipe = only_on(2) + "mov dword ptr [linkCursor], linkArena\ndone:";
    let sabotaged = replaying(rules_with(&[&format!("{SABOTEUR}{}", hook("at: Limiter", &wipe))]));
    let replayed = failed(outcome(&replaying(rules_with(&[])), &STOCK, &patch(&sabotaged, &STOCK), "125"));
    assert_says(replayed, &["tick 2", "a draw is lost between frames", "patched 0"]);
    let blended = hooked("125", &hook("at: Limiter", &wipe));
    assert!(blended.warnings.is_empty(), "{blended}");
    assert_says(blended, &["tick 2", "a tick has other packets than its frame", "patched 0"]);
}

#[test]
fn a_crash_and_a_hang_are_mismatches() {
    let crash =
        hooked("fire", &hook("at: Limiter", &(only_on(1) + "xor eax, eax\nmov eax, dword ptr [eax + 8]\ndone:")));
    assert_says(crash, &["frame 0, tick 1", "the patched exe crashes", "reads the page at 0x0"]);
    let hang = hooked("fire", &hook("at: Limiter", &format!("again:\n{}jmp again", "inc eax\n".repeat(100))));
    assert_says(hang, &["the patched exe crashes", "still running after"]);
}

#[test]
fn the_stock_exe_given_as_patched() {
    let outcome = failed(outcome(&rules_with(&[]), &STOCK, &STOCK, "fire"));
    assert_says(&outcome, &["frame 0, tick 1", "the exe is not patched", "runs a whole frame on every tick"]);
    assert_eq!(outcome.smooth_share, None);
}

#[test]
fn no_smoothing_at_all() {
    let holding = rules_with(&[&edited("fire", &[("if: delay <= 0", "if: delay > 100")])]);
    let outcome = failed(outcome(&rules_with(&[]), &STOCK, &patch(&holding, &STOCK), "fire"));
    assert_says(&outcome, &["task Ember_Tick", "task FireSpark_Tick", "no smoothing", "stays at"]);
    assert_eq!(outcome.smooth_share, Some(0.0));
}

#[test]
fn a_law_that_the_game_does_not_follow() {
    assert_says(
        failed(with_rule("blizzard", &[("yaw_vel / 10", "yaw_vel / 5")])),
        &["task Crystal_Tick", "the law `yaw_vel -= yaw_vel / 5 if c < 28`", "about 1/10 of it", "first.yaml:"],
    );
}

#[test]
fn a_wrong_field_offset() {
    assert_says(
        failed(with_rule("fire", &[("vy: i16 at 0x16", "vy: i16 at 0x14")])),
        &["task Ember_Tick", "the game does not follow the law `y += vy`", "y: stock"],
    );
}

#[test]
fn a_camera_shake_on_every_tick() {
    assert_says(
        failed(with_rule("blizzard", &[("writes: [{ at: shake + 2, size: 2 }]", "")])),
        &["frame 38, tick 1", "changes between frames", "(shake + 0x2): stock 32, patched 64"],
    );
}

#[test]
fn overshoot_and_jitter() {
    let flames = "Flame_Tick: { node: Particle, redraw: draw_only";
    let edits = [
        (flames, &*format!("{flames}, between: [x += 80]")),
        ("      - vz -= vz >> 4", "    between: [scale = scale - 64 + part(128)]"),
        ("      - scale -= 64\n", ""),
    ];
    let outcome = failed(with_rule("fire", &edits));
    assert_says(&outcome, &["task Flame_Tick", "does not lie between its two frames", "x of DrawSprite"]);
    assert_says(&outcome, &["task FireSpark_Tick", "jitters", "scale_x of DrawSprite"]);
}

#[test]
fn a_field_with_no_law_is_a_warning_and_lowers_the_share() {
    let outcome = with_rule("fire", &[("      - scale -= scale >> 6\n", "")]);
    assert_eq!(outcome.status, Status::Passed);
    assert_says(&outcome, &["warning: Ember_Tick: `scale` moves on screen", "has no law"]);
    let shares: Vec<_> =
        outcome.kinds.iter().map(|kind| (kind.name.as_str(), kind.smooth_share.unwrap().round())).collect();
    assert_eq!(shares, [("FireSpark_Tick", 1.0), ("Ember_Tick", 0.0)]);
    assert!(outcome.smooth_share.unwrap() < 0.1);
}

#[test]
fn a_coordinate_that_pauses_on_a_curve_is_no_warning() {
    let rules = RuleSet::load(&Selection { rules: Vec::new(), without: Vec::new(), fps: 30 }, &STOCK).unwrap();
    let cure = outcome(&rules, &STOCK, &patch(&rules, &STOCK), "cure");
    assert!(cure.status == Status::Passed && cure.warnings.is_empty(), "{cure}");
}

#[test]
fn an_effect_with_no_rule_is_replayed_and_is_not_smooth() {
    let rules = replaying(rules_with(&[]));
    let outcome = outcome(&rules, &STOCK, &patch(&rules, &STOCK), "185");
    assert_eq!((outcome.status, outcome.smooth_share), (Status::Passed, Some(0.0)), "{outcome}");
    assert!(outcome.busiest_tick.replayed_packets > 300);
    assert_says(outcome, &["effect 185", "has no rule"]);
}

#[test]
fn a_small_error_in_one_part_of_a_motion_lowers_the_share() {
    for (effect, right, wrong) in
        [("cure", "y = y + part(4 * vy)", "y = y + part(5 * vy)"), ("blizzard", "- yaw_vel -= yaw_vel / 10", "#")]
    {
        let [right, wrong] = [right, wrong].map(|law| {
            let rules = rules_with(&[&edited(effect, &[(right, law)])]);
            outcome(&rules, &STOCK, &patch(&rules, &STOCK), effect)
        });
        assert!(wrong.status == Status::Passed && wrong.smooth_share < right.smooth_share, "{right}{wrong}");
    }
}

//! The harness's own keys, on a game of one task, and what happens when a game cannot be run.

use std::sync::LazyLock;

use quarterstep::Result;
use quarterstep::pe::Image;
use quarterstep::rules::{RuleSet, Selection};
use quarterstep::verify::{self, Options, Status, Verdict};

use super::support::{Program, compile_c};
use super::{assert_says, patch};

const GAME: &str = "
__declspec(dllimport) void __stdcall Sleep(unsigned);
__declspec(dllimport) int __stdcall Beep(unsigned, unsigned);
typedef struct { float x, speed; int age; } Ball;
Ball ball = {0, 0.5f, 0};
int trouble, drawn, *nowhere;
void draw(const float *x) { drawn += *x > 100; }
void draw_ball(Ball *b) { draw(&b->x); nowhere = 0; }
void step(void) {
    draw_ball(&ball);
    ball.x += ++ball.age % 10 ? ball.speed : 40;
    if (ball.age == 3 && trouble == 1) *nowhere = 1;
    if (ball.age == 3 && trouble == 2) Beep(440, 1);
}
__asm__(\".globl _site\\n_site: call _step\\nret\");
int main(void) { Sleep(1); step(); return 0; }
";

const PROFILE: &str = "
name: ball
source_fps: 30
profile: { title: Ball, exe: ball.exe }
structs: { Ball: { size: 12, fields: { x: f32 at 0, speed: f32 at 4, age: i32 at 8 } } }
engine: { tick: site }
harness:
  variables: { fault: 0 }
  scenarios: { roll: { frames: 30 } }
  setup:
    - u32[trouble] = fault
  tick: [run(site)]
  pose: { position: [along] }
  functions:
    draw: { draws: [{ pose: ['along = f32[arg0]'] }], returns: 0 }
";

const RULE: &str = "
name: rolling
game: ball
tasks:
  draw_ball: { node: Ball, per_frame: [x += speed if age % 10 != 9] }
";

static PROGRAM: LazyLock<(Program, Image)> = LazyLock::new(|| {
    let program = compile_c(GAME, "gcc-size");
    let image = Image::open(&program.exe).unwrap();
    (program, image)
});

fn verdict(old: &str, new: &str) -> Result<Verdict> {
    verdict_with(&[(old, new)])
}

/// Verifies the game with these texts replaced in its profile or its rule.
fn verdict_with(edits: &[(&str, &str)]) -> Result<Verdict> {
    let (program, image) = &*PROGRAM;
    assert!(edits.iter().all(|(old, _)| PROFILE.contains(old) || RULE.contains(old)));
    let edited = |text: &str| edits.iter().fold(text.to_owned(), |text, (old, new)| text.replace(old, new));
    let symbols =
        ["site", "ball", "draw", "draw_ball", "trouble"].map(|name| format!("{name}: {}", program.symbol(name)));
    let profile = format!("{}symbols: {{ {} }}\n", edited(PROFILE), symbols.join(", "));
    let selection = Selection { rules: Vec::new(), without: Vec::new(), fps: 120 };
    let rules = RuleSet::load_with(&selection, &[("ball.yaml", &profile), ("rule.yaml", &edited(RULE))], image)?;
    verify::verify(&rules, image, &patch(&rules, image), &Options::default())
}

#[test]
fn floats_are_measured_finely_and_jumps_are_left_out() {
    let smooth = verdict("", "").unwrap();
    let (roll, counts) = (&smooth.effects[0], &smooth.effects[0].kinds[0]);
    assert!(smooth.passed && roll.frames == 30 && roll.warnings.is_empty(), "{smooth}");
    assert_eq!((counts.ticks, counts.smooth, counts.jumps, counts.blended_jumps), (27 * 3, 27 * 3, 2, 0));

    let held = verdict(", per_frame: [x += speed if age % 10 != 9]", "").unwrap();
    assert!(held.passed && held.effects[0].smooth_share == Some(0.0), "{held}");
}

#[test]
fn a_task_that_builds_its_own_packets_is_not_taken_for_smooth() {
    let packets = "tick: [count = 0, run(site)]
  buffers: { list: 4 }
  packets: { first: list, end: list + 4 * count, stride: 4, data: { at: entry, size: 4 } }";
    let edits = [
        ("tick: [run(site)]", packets),
        ("draws: [{ pose: ['along = f32[arg0]'] }]", "do: ['f32[list] = f32[arg0]', count = 1]"),
        (", per_frame: [x += speed if age % 10 != 9]", ""),
    ];
    assert_says(verdict_with(&edits).unwrap(), &["passed", "smooth share 0.00", "draw_ball builds its own packets"]);
}

#[test]
fn a_blended_jump_is_a_warning() {
    let blended = verdict("9]", "9, x += 40.0 if age % 10 == 9]").unwrap();
    assert_says(blended, &["warning: draw_ball: 2 of its 2 jumps are blended"]);
}

#[test]
fn a_stock_exe_that_cannot_be_run_is_neither_a_pass_nor_a_mismatch() {
    let cases = [
        ("fault: 0", "fault: 1", ["in frame 2", "the code at 0x40", "writes to the page at 0x0"]),
        ("fault: 0", "fault: 2", ["in frame 2", "the code at 0x40", "the import Beep, which has no stub"]),
        ("u32[trouble] = fault", "u32[16] = 1", ["in frame 0", "no memory at 0x10", "the step `u32[16] = 1`"]),
        ("u32[trouble] = fault", "n = 0 for i in 0..0x7FFFFFFF", ["in frame 0", "limit", "steps"]),
        ("{ frames: 30 }", "{}", ["could not verify", "has not ended", "5000 frames"]),
    ];
    for (old, new, parts) in cases {
        let verdict = verdict(old, new).unwrap();
        assert_eq!((verdict.passed, verdict.status, verdict.effects[0].mismatches), (false, Status::CouldNotVerify, 0));
        assert_says(verdict, &parts);
    }
    let nothing = verdict("  scenarios: { roll: { frames: 30 } }\n", "").unwrap();
    assert!(!nothing.passed && nothing.summary().starts_with("could not verify"));
}

#[test]
fn a_tolerance_allows_drift_up_to_it_and_the_error_is_measured() {
    let faster = "replace: [{ at: ball + 4, expect_bytes: 00 00 00 3F, bytes: 00 00 20 3F }]";
    let within = |limit| verdict("tasks:", &format!("tolerance: {{ position: {limit} }}\n{faster}\ntasks:")).unwrap();
    let (loose, tight) = (within(4), within(1));
    assert!(loose.passed && loose.effects[0].smooth_share == Some(1.0), "{loose}");
    assert_says(loose, &["largest errors: position 3.375"]);
    assert_says(tight, &["frame 9", "the position is off by more than the tolerance of 1", "stock 4.5, patched 5.625"]);
    assert_says(
        verdict("tasks:", &format!("{faster}\ntasks:")).unwrap(),
        &["FAILED", "node.x: stock 0.5, patched 0.625"],
    );
}

#[test]
fn an_import_can_be_stubbed() {
    let stubbed = "fault: 2 }\n  imports: { Beep: { event: beep, values: [arg0], pops: 8, returns: 1 } }\n#";
    assert!(verdict("fault: 0", stubbed).unwrap().passed);
}

#[test]
fn a_mistake_in_the_harness_points_at_its_line() {
    let step = "u32[trouble] = fault";
    let cases = [
        (step, "u32[trouble] = falt", ["ball.yaml:11:", "did you mean `fault`?"]),
        (step, "trouble = 1", ["ball.yaml:11:", "write `u32[trouble]`"]),
        (step, "n = 1 + draw(2)", ["ball.yaml:11:", "a step of its own"]),
        (step, "clear(trouble)", ["ball.yaml:11:", "needs 2 or more"]),
        (step, "n = 1 for ever", ["ball.yaml:11:", "not a loop"]),
        ("'along = f32[arg0]'", "draw_ball(0)", ["ball.yaml:15:", "cannot call the game"]),
        ("frames: 30", "frame: 30", ["ball.yaml:9:", "did you mean `frames`?"]),
    ];
    for (old, new, parts) in cases {
        assert_says(verdict(old, new).unwrap_err(), &parts);
    }
}

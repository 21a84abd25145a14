//! `verify` on a scroller that is blended from behind, and culls its tiles and foes by where they are drawn.

use quarterstep::pe::Image;
use quarterstep::verify::{Options, Outcome, Status, verify};

use crate::game::Game;
use crate::support::VARIANTS;

const SCROLLER: &str = r#"
int camera, frames; volatile int waits, sink;
struct { int x, y, alive; } foes[12];
void limit(void) { waits = 0; }
void sprite(int image, int x, int y) { sink = image + x + y, sink = 0; }
void update(void) {
    camera += frames / 40 % 2 ? 11 : 6;
    for (int i = 0; i < 12; i++) {
        if (!foes[i].alive && frames % 12 == i) foes[i].x = camera + 340, foes[i].y = 20 * i, foes[i].alive = 1;
        foes[i].x -= 4 + i, foes[i].y += i % 3 - 1;
        if (foes[i].x < camera - 100) foes[i].alive = 0;
    }
    frames++;
}
void draw(void) {
    for (int x = -camera % 16; x < 320; x += 16) sprite((x + camera) / 16 % 3, x, 224);
    for (int i = 0; i < 12; i++)
        if (foes[i].alive && foes[i].x - camera > -16 && foes[i].x - camera < 320) sprite(5, foes[i].x - camera, foes[i].y);
    sprite(6, 10, 10);
}
void play(void) { for (volatile int i = 0; i < 10000; i++) update(), draw(), limit(); }
int main(void) { play(); return 0; }
"#;

const RULE: &str = r#"
source_fps: 30
name: scroller
profile: {}
pacer: { in: play, limiter: limit }
pacing:
  - { name: logic, function: update, skip: true }
  - { name: view, function: draw, blend: { behind: true, fields: [{ at: camera, type: i32 }] } }
  - name: foes
    function: draw
    blend: { behind: true, objects: { at: foes, count: 12, stride: 12 }, if: "[it + 8]", fields: [{ at: it, type: i32, count: 2, cut_over: 60 }] }
harness:
  scenarios: { level: { frames: 300 } }
  start: [enter(play), resume(update)]
  tick: [resume(update)]
  pose: { position: [x, y] }
  functions: { sprite: { draws: [{ what: arg0, pose: [x = arg1, y = arg2] }] } }
"#;

fn outcome(fps: u32, rule: &str) -> Outcome {
    let game = Game::new(SCROLLER, VARIANTS[0]);
    let rules = game.rules(fps, &[rule]).unwrap();
    let patched = Image::parse(crate::patch(&game.stock, &rules)).unwrap();
    verify(&rules, &game.stock, &patched, &Options::default()).unwrap().effects.remove(0)
}

#[test]
fn what_is_culled_on_some_ticks_is_no_mismatch() {
    for fps in [60, 120, 240] {
        let Outcome { status, details, smooth_share, lag_ticks, .. } = outcome(fps, RULE);
        assert!(status == Status::Passed && smooth_share > Some(0.9), "{smooth_share:?} at {fps}: {details:#?}");
        assert_eq!(lag_ticks, Some(fps / 30 - 1));
    }
}

#[test]
fn what_is_not_blended_is_rough() {
    let outcome = outcome(120, &RULE.replace("type: i32 }]", "type: i32, cut_over: 0 }]"));
    assert!(outcome.smooth_share.unwrap() < 0.2, "{:?}", outcome.smooth_share);
}

#[test]
fn a_draw_that_is_missing_from_one_tick_of_every_frame_fails() {
    let skip = "pacing:\n  - { name: flicker, function: sprite, when: not held, if: arg0 == 6, skip: true }\n";
    let outcome = outcome(60, &RULE.replace("pacing:\n", skip));
    let problems: Vec<_> = outcome.details.iter().map(|mismatch| (mismatch.problem.as_str(), mismatch.tick)).collect();
    assert_eq!(problems, [("a draw is lost between frames", 0)]);
}

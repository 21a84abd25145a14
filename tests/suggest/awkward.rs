//! Effects that are written to be hard.

use std::sync::LazyLock;

use quarterstep::pe::Image;
use quarterstep::suggest::{Grade, Suggestion};
use quarterstep::verify::{Options, Status, Tick, Trial};

use super::support::VARIANTS;
use super::{assert_says, stand_in_with, suggest, verify_with};

const EFFECTS: [&str; 8] = ["shaking", "fickle", "sly", "handmade", "dusty", "steady", "circling", "book"];

static IMAGE: LazyLock<Image> = LazyLock::new(|| Image::parse(stand_in(&EFFECTS)).unwrap());

/// A stand-in with these effects of `awkward.c`, from the id 1 up.
pub fn stand_in(effects: &[&str]) -> Vec<u8> {
    stand_in_with(VARIANTS[0], include_str!("awkward.c"), effects)
}

fn id_of(effect: &str) -> u32 {
    EFFECTS.iter().position(|known| *known == effect).unwrap() as u32 + 1
}

#[track_caller]
fn suggested(effect: &str, grade: Grade) -> Suggestion {
    let suggestion = suggest(&IMAGE, id_of(effect));
    let outcome = verify_with(&IMAGE, std::slice::from_ref(&suggestion.text), id_of(effect), Options::default());
    assert_eq!((outcome.status, suggestion.grade), (Status::Passed, grade), "{}{outcome}", suggestion.text);
    suggestion
}

#[test]
fn a_task_that_draws_at_random_is_replayed_and_its_neighbour_is_not() {
    let Suggestion { text, left, .. } = suggested("shaking", Grade::PartlySmooth);
    assert_says(&left.join("\n"), &["draws at random"]);
    assert_eq!(text.matches("x += vx").count(), 1, "{text}");
}

#[test]
fn a_law_that_an_unseen_seed_breaks_becomes_a_blend() {
    assert_says(&suggested("fickle", Grade::Smooth).text, &["blend: [x]", "y += vy"]);
}

#[test]
fn a_task_that_leaves_a_trace_on_an_unseen_seed_is_the_only_one_replayed() {
    let Suggestion { text, left, .. } = suggested("sly", Grade::PartlySmooth);
    assert_says(&left.join("\n"), &["when it is redrawn", "state changes between frames"]);
    assert_eq!(text.matches("x += vx").count(), 1, "{text}");
}

#[test]
fn packets_that_no_probe_sees_move_a_quarter_of_the_way_each_tick() {
    let Suggestion { text, .. } = suggested("handmade", Grade::Smooth);
    assert_says(&text, &["cursor_limit: packetLimit"]);
    let options = Options { trials: vec![Trial::new([("seed", 9)])], playback: true, ..Options::default() };
    let ticks = verify_with(&IMAGE, &[text], id_of("handmade"), options).playback.unwrap().patched.ticks;
    let corner = |tick: &Tick| Some(tick.packets.first()?.shape.as_ref()?.corners[0][1]);
    let heights: Vec<f32> = ticks.iter().filter_map(corner).collect();
    assert_eq!(heights.len(), 4 * 12);
    for frame in heights.windows(5).step_by(4) {
        let step = frame[4] - frame[0];
        assert!(step.abs() > 1.0, "{frame:?}");
        assert!((1..4).all(|tick| (frame[tick] - frame[0] - step * tick as f32 / 4.0).abs() <= 0.25), "{frame:?}");
    }
}

#[test]
fn an_array_that_another_task_moves_is_found_from_the_task_that_draws_it() {
    assert_says(&suggested("dusty", Grade::Smooth).text, &["count: 6", "y +="]);
}

#[test]
fn a_speed_that_never_varies_is_still_told_from_a_number_and_from_its_twin() {
    assert_says(
        &suggested("steady", Grade::Smooth).text,
        &["vx: i16 at 0x18", "vy: i16 at 0x1A", "x += vx", "y += vy"],
    );
}

#[test]
fn a_curve_that_follows_the_counter_is_moved_at_its_angle() {
    // The stand-in's cosine calls its sine, so one law moves both coordinates.
    let Suggestion { text, outcome, .. } = suggested("circling", Grade::Smooth);
    assert_says(&text, &["Sin: - value += 100"]);
    assert!(outcome.kinds[0].ticks > 0 && outcome.smooth_share == Some(1.0));
}

#[test]
fn a_stepping_pointer_and_a_frame_that_counts_in_twos_are_held() {
    let Suggestion { text, .. } = suggest(&IMAGE, id_of("book"));
    assert_eq!(text.matches("+=").count(), 1, "{text}");
    assert_says(&text, &["x += 50", "i32 at 0x0C", "i16 at 0x10", "held between frames"]);
}

//! The stand-in's own effects, whose laws are known.

use quarterstep::pe::Image;
use quarterstep::rules::Selection;
use quarterstep::suggest::{Grade, Suggester, Suggestion};
use quarterstep::verify::{Options, Status};

use super::support::{VARIANTS, full_sweep, repository, stand_in};
use super::{assert_says, selection, suggest, verify_with};

/// Suggests a rule on one build, or in a full sweep on all, and checks it in every trial of the harness.
fn suggested(id: u32, sampled_variant: usize, least_share: f64) -> Vec<Suggestion> {
    let variants = if full_sweep() { &VARIANTS[..] } else { &VARIANTS[sampled_variant..=sampled_variant] };
    let on = |variant: &&str| {
        let image = Image::open(&stand_in(variant)).unwrap();
        let suggestion = suggest(&image, id);
        let again = verify_with(&image, std::slice::from_ref(&suggestion.text), id, Options::default());
        for outcome in [&again, &suggestion.outcome] {
            eprintln!("{variant}: {outcome}");
            assert_eq!((outcome.status, outcome.mismatches), (Status::Passed, 0), "{}", suggestion.text);
            assert!(outcome.frames > 0 && outcome.smooth_share.unwrap_or(1.0) >= least_share, "{}", suggestion.text);
        }
        suggestion
    };
    variants.iter().map(on).collect()
}

#[test]
fn blizzard_gets_its_tenth_and_its_shard_table() {
    for Suggestion { text, grade, outcome, .. } in suggested(144, 0, 0.9) {
        assert_eq!(grade, Grade::Smooth);
        assert!(outcome.kinds.iter().any(|kind| kind.name == "Shard" && kind.ticks > 1000));
        assert_says(&text, &["yaw += yaw_vel if counter < 28", "yaw_vel -= yaw_vel / 10 if counter < 28"]);
        assert_says(&text, &["at: shardTables + index * 0xA00 count: 80", "radius -= radius_vel"]);
        assert_says(&text, &["steps = 128", "part(128 / steps - 1)", "header.fade += 512 if counter >= 40"]);
        assert_says(&text, &["cursor: blizzardCursor", "at: shake + 2", "is: Blizzard_Init"]);
        // The slam is the same in every run, but in a battle it depends on the target.
        assert_says(&text, &["vy2: i16 at 0x16", "y -= vy2 if counter in 35..36"]);
    }
}

#[test]
fn fire_gets_its_delays_and_decays() {
    for Suggestion { text, grade, .. } in suggested(2, 3, 0.9) {
        assert_eq!(grade, Grade::Smooth);
        assert_says(
            &text,
            &["redraw: draw_only", "if: delay <= 0", "vy += vy >> 5", "scale -= scale >> 6", "scale -= 64"],
        );
        assert!(!text.contains("writes:") && !text.contains("life -="), "{text}");
    }
}

#[test]
fn firaga_gets_its_fades() {
    for Suggestion { text, grade, .. } in suggested(143, 2, 0.9) {
        assert_eq!(grade, Grade::Smooth);
        assert_says(&text, &["header.fade -= 682 if counter < 6", "header.fade += 409 if counter >= 10", "/ 12"]);
    }
}

#[test]
fn cure_moves_first_and_says_what_it_left() {
    for Suggestion { text, grade, left, .. } in suggested(1, 1, 0.0) {
        assert_says(&text, &["order: move_then_draw", "rewind:", "y += vy"]);
        assert_eq!(grade == Grade::Smooth, left.is_empty());
        assert_eq!(grade != Grade::Smooth, text.contains("\noptional: true\n"), "it must not replace a better rule");
        assert_eq!(text.matches("# At the original rate:").count(), left.len());
    }
}

#[test]
fn thunder_is_a_flipbook_that_is_redrawn_muted() {
    for Suggestion { text, .. } in suggested(3, 0, 0.0) {
        assert_says(&text, &["Bolt_Tick:", "cursor: thunderCursor"]);
        assert!(!text.contains("per_frame") && !text.contains("redraw: draw_only"), "{text}");
    }
}

#[test]
fn a_packet_that_acts_once_keeps_its_task_replayed() {
    for Suggestion { text, grade, .. } in suggested(125, 0, 0.0) {
        assert_eq!(grade, Grade::Replayed);
        assert_says(&text, &["0x6B0200", "must not be repeated"]);
    }
}

/// The harness describes Blizzard's crystal and shards so as to measure them. Without that, the rule is the same.
#[test]
fn the_harness_s_probes_for_one_effect_are_not_learnt_from() {
    let folder = tempfile::tempdir().unwrap();
    for file in ["profile.yaml", "symbols.yaml", "engine.yaml", "replay.asm", "harness.yaml"] {
        let mut text = std::fs::read_to_string(repository("rules/ff8").join(file)).unwrap();
        if file == "harness.yaml" {
            text.replace_range(text.find("    CrystalRender:").unwrap()..text.find("  packets:").unwrap(), "");
        }
        std::fs::write(folder.path().join(file), text).unwrap();
    }
    let image = Image::open(&stand_in(VARIANTS[0])).unwrap();
    let blinded = Selection { rules: vec![folder.path().display().to_string()], ..selection() };
    let suggestion = Suggester::new(&image, &blinded).unwrap().suggest(144).unwrap();
    assert!(suggestion.outcome.kinds.iter().all(|kind| kind.name != "Shard"));
    let rule = |text: &str| text[text.find("name:").unwrap()..].to_owned();
    assert_eq!(rule(&suggestion.text), rule(&suggest(&image, 144).text));
}

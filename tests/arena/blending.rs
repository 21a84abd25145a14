//! The arena is smooth by blending alone, with no law.

use std::fs;

use serde_json::Value;

use crate::pictures::{Draw, pictures};
use crate::{Arena, SCENES, SOURCE_FPS, play, sweep};

const FOLDER: &str = "blended";

fn verify(arena: &Arena, fps: usize, options: &[&str]) -> Vec<Value> {
    let output = arena.command("verify", fps).args(["--format", "json"]).args(options).output().unwrap();
    let verdict: Value = serde_json::from_slice(&output.stdout)
        .unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&output.stderr)));
    verdict["effects"].as_array().unwrap().clone()
}

#[test]
fn every_scene_verifies_and_is_smooth() {
    for (variant, fps) in sweep() {
        let scenes = verify(&Arena::with_rules(variant, FOLDER), fps, &[]);
        assert_eq!(scenes.len(), SCENES.len());
        for scene in scenes {
            let context = format!("{variant} at {fps}: {scene:#}");
            assert!(scene["status"] == "passed" && scene["warnings"] == Value::Array(Vec::new()), "{context}");
            assert!(scene["shown"] == "blended" && scene["lag_ticks"] == fps / SOURCE_FPS - 1, "{context}");
            assert!(scene["smooth_share"].as_f64().unwrap() >= 0.99, "{context}");
        }
    }
}

/// Which draw is which is told here by where each came from, and not by the rule's identities.
#[test]
fn the_game_itself_shows_each_draw_on_its_way_from_one_of_the_last_frame() {
    for (variant, fps) in sweep() {
        let (arena, ratio) = (Arena::with_rules(variant, FOLDER), fps / SOURCE_FPS);
        let patched = arena.patch(fps);
        for (scene, frames) in [("boss", "420"), ("sword", "200"), ("fireflies", "120")] {
            let [stock, ours] =
                [&arena.stock, &patched].map(|exe| play(exe, scene, &["--pictures", "--frames", frames]));
            let events = |text: &str| {
                text.lines().filter(|line| !line.starts_with([' ', 'p', 'd'])).collect::<Vec<_>>().join("\n")
            };
            assert_eq!(events(&ours), events(&stock), "{variant} {scene}");
            let (stock, ours, mut moved, mut stood) = (pictures(&stock), pictures(&ours), 0, 0);
            for (pair, ticks) in stock.windows(2).zip(ours.chunks_exact(ratio).skip(1)) {
                assert_eq!(ticks[ratio - 1], pair[1]);
                for (index, to) in pair[1].iter().enumerate().filter(|(_, to)| !pair[0].contains(to)) {
                    let leads_there = |from: &Draw| {
                        (1..ratio).all(|tick| {
                            ticks[tick - 1][index].lies_between(&from.unwound(to), to, tick as f32 / ratio as f32)
                        })
                    };
                    let stands = ticks.iter().all(|tick| tick[index] == *to);
                    assert!(stands || pair[0].iter().any(leads_there), "{variant} {scene}: {to:?} comes from nowhere");
                    *if stands { &mut stood } else { &mut moved } += 1;
                }
            }
            // What stands has just been born, or has jumped.
            assert!(moved > 500 && moved > 4 * stood, "{variant} {scene}: {moved} moved and {stood} stood");
        }
    }
}

/// Verifies a scene with one piece of the rule replaced.
fn broken([old, new]: [&str; 2], scene: &str) -> Value {
    let arena = Arena::with_rules("gcc-speed", FOLDER);
    let path = arena.rules().join("blended.yaml");
    let text = fs::read_to_string(&path).unwrap();
    assert_eq!(text.matches(old).count(), 1, "{old}");
    fs::write(path, text.replace(old, new)).unwrap();
    verify(&arena, 60, &["--effect", scene]).remove(0)
}

#[test]
fn each_broken_rule_is_caught() {
    for (change, scene, message) in [
        (["in: runFrame, skip", "in: runFrame, if: 0, skip"], "sword", "last tick is not the frame"),
        (["Scene.step, skip", "Scene.step, if: 0, skip"], "sword", "the game's state changes between frames"),
        ([", turn: 6.2831853", ""], "boss", "a thing does not lie between its two frames"),
        (["id: arg0 }", "id: '[this]' }"], "sword", "a thing does not lie between its two frames"),
    ] {
        let outcome = broken(change, scene);
        assert!(outcome["status"] == "failed" && outcome["details"].to_string().contains(message), "{outcome:#}");
    }
    let outcome = broken(["cut_over: 70", "cut_over: 1"], "boss");
    assert!(outcome["smooth_share"].as_f64().unwrap() < 0.1, "{outcome:#}");
}

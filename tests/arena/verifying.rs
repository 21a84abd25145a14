//! `verify` passes the arena's rules, and fails them when they are broken.

use std::fs;

use serde_json::Value;

use crate::{Arena, SCENES, SOURCE_FPS, play, sweep};

fn verify(arena: &Arena, fps: usize, options: &[&str]) -> (Option<i32>, Vec<Value>) {
    let output = arena.command("verify", fps).args(["--format", "json"]).args(options).output().unwrap();
    let verdict: Value = serde_json::from_slice(&output.stdout)
        .unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&output.stderr)));
    (output.status.code(), verdict["effects"].as_array().unwrap().clone())
}

fn kind<'a>(scene: &'a Value, name: &str) -> &'a Value {
    let found = scene["kinds"].as_array().unwrap().iter().find(|kind| kind["name"] == name);
    found.unwrap_or_else(|| panic!("`{name}` does not move in {scene:#}"))
}

/// How often the stock game has called a generator by its last frame, as it says itself under Wine.
fn calls(trace: &str, generator: &str) -> u64 {
    let (_, rest) = trace.rsplit_once(&format!(" {generator}=")).unwrap();
    rest.split(['/', ' ']).nth(1).unwrap().parse().unwrap()
}

#[test]
fn all_three_scenes_verify_and_are_smooth() {
    let movers: [&[&str]; 3] = [
        &["Boss.draw", "WaveShock.draw", "MagicSquare.draw", "ForceGenerator.draw", "ParticleGenerator.run", "Mote"],
        &["Player.draw", "SwordTrail.draw"],
        &["Firefly.draw", "Spark"],
    ];
    for (variant, fps) in sweep() {
        let arena = Arena::new(variant);
        let (status, scenes) = verify(&arena, fps, &[]);
        assert_eq!((status, scenes.len()), (Some(0), SCENES.len()), "{variant} at {fps}: {scenes:#?}");
        for ((scene, (name, frames)), movers) in scenes.iter().zip(SCENES).zip(movers) {
            let context = format!("{variant} at {fps}: {scene:#}");
            assert!(scene["name"] == name && scene["frames"] == frames && scene["mismatches"] == 0, "{context}");
            assert!(scene["smooth_share"] == 1.0 && scene["warnings"] == Value::Array(Vec::new()), "{context}");
            for mover in movers {
                assert!(kind(scene, mover)["smooth"].as_u64().unwrap() >= 50, "{mover} of {context}");
            }
            let trace = play(&arena.stock, name, &[]);
            for (function, label) in [("BattleRandom.next", "battle"), ("FieldRandom.next", "field")] {
                let expected = Value::from([calls(&trace, label); 2]);
                assert_eq!(scene["generator_calls"][function], expected, "{context}");
            }
        }
        let fireflies = kind(&scenes[2], "Firefly.draw");
        assert!(fireflies["jumps"].as_u64().unwrap() >= 20 && fireflies["blended_jumps"] == 0, "{fireflies}");
        assert!(fireflies["smooth"].as_u64().unwrap() >= (10_000 * (fps / SOURCE_FPS - 1)) as u64, "{fireflies}");
    }
}

/// Verifies a scene's first frames with one piece of a rule replaced.
fn broken(file: &str, [old, new]: [&str; 2], scene: &str) -> Value {
    let arena = Arena::new("gcc-speed");
    let replace = |file: &str, old: &str, new: &str| {
        let text = fs::read_to_string(arena.rules().join(file)).unwrap();
        assert_eq!(text.matches(old).count(), 1, "{old}");
        fs::write(arena.rules().join(file), text.replace(old, new)).unwrap();
    };
    replace(file, old, new);
    replace("harness.yaml", "frames: 420", "frames: 230");
    replace("harness.yaml", "frames: 900", "frames: 150");
    verify(&arena, 60, &["--effect", scene]).1.remove(0)
}

#[test]
fn each_broken_rule_is_caught() {
    for (file, change, scene, message) in [
        ("fireflies.yaml", ["z += vz]", "z += vx]"], "fireflies", "does not follow the law `z += vx`"),
        ("fireflies.yaml", ["y += 1.0 if life > 1", "y += 1.0"], "fireflies", "does not follow the law `y += 1.0`"),
        ("fireflies.yaml", ["[x = node.x, z = node.z]", "[]"], "fireflies", "a draw is lost between frames"),
        ("fireflies.yaml", ["count: 3", "count: 2"], "fireflies", "a draw is lost between frames"),
        ("boss.yaml", ["  ScreenFilter.draw:\n    node: Filter", ""], "boss", "a draw is lost between frames"),
        ("boss.yaml", ["{ ParticleGenerator.stop: {} }", "{}"], "boss", "an event happens between frames"),
        ("boss.yaml", ["count: 15", "count: 7"], "boss", "a draw is lost between frames"),
    ] {
        let outcome = broken(file, change, scene);
        assert!(outcome["status"] == "failed" && outcome["details"].to_string().contains(message), "{outcome:#}");
    }
}

#[test]
fn a_blended_jump_is_reported() {
    let change = ["    tables:", "    between: [y += 2000 if life == 1]\n    tables:"];
    let outcome = broken("fireflies.yaml", change, "fireflies");
    assert!(outcome["warnings"].to_string().contains("jumps are blended"), "{outcome:#}");
}

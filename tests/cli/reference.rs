//! `check`, and the commands that describe the tool.

use super::support::repository;
use super::{Outcome, Scratch};

#[test]
fn the_published_schema_is_current() {
    let published = std::fs::read_to_string(repository("docs/rule.schema.json")).unwrap().replace("\r\n", "\n");
    let current = Scratch::new().run("schema").succeeds();
    assert!(published == current, "run `cargo run -- schema > docs/rule.schema.json`");
    let schema: serde_json::Value = serde_json::from_str(&current).unwrap();
    assert_eq!(schema["additionalProperties"], false);
    assert!(schema["definitions"]["ExpectRule"]["properties"]["in"]["description"].is_string());
}

#[test]
fn each_listed_built_in_passes_check_and_can_be_printed() {
    let scratch = Scratch::new();
    let list = scratch.run("rules").succeeds();
    let names: Vec<_> = list.lines().map(|line| line.split(' ').next().unwrap()).collect();
    assert!(names.contains(&"blizzard"), "{list}");
    assert_eq!(scratch.run(&format!("check {}", names.join(" "))).succeeds().lines().count(), names.len());
    for (name, file) in [("blizzard", "blizzard.yaml"), ("ff8", "profile.yaml"), ("symbols.yaml", "symbols.yaml")] {
        let original = std::fs::read_to_string(repository("rules/ff8").join(file)).unwrap();
        assert_eq!(scratch.run(&format!("rules {name}")).succeeds(), original);
    }
    scratch.run("rules blizard").fails(2, &["did you mean `blizzard`?"]);
}

#[test]
fn a_copy_of_a_built_in_says_how_to_get_the_files_that_it_names() {
    let scratch = Scratch::new();
    scratch.write("mine.yaml", scratch.run("rules blizzard-rescale").succeeds());
    for file in ["blizzard-layout.yaml", "blizzard-shards.asm"] {
        scratch.run("check mine.yaml").fails(2, &[&format!("`quarterstep rules {file} > {file}`")]);
        scratch.write(file, scratch.run(&format!("rules {file}")).succeeds());
    }
    scratch.run("check mine.yaml").succeeds();
}

#[test]
fn check_takes_alternatives_and_several_games_at_once_and_misses_none() {
    let scratch = Scratch::new();
    scratch.write("a.yaml", "game: ff8\neffect: 7");
    scratch.write("b.yaml", "game: ff8\neffect: 7\noptional: true\nsupports_fps: [30]");
    scratch.write("pal.yaml", "source_fps: 25");
    assert_eq!(scratch.run("check .").succeeds().matches(": ok\n").count(), 4);
    scratch.run("check pal.yaml --fps 60").fails(2, &["50, 75"]);
    scratch.write("b.yaml", "game: ff8\neffect: 7\noptional: true\nhooks: [{ at: Rnd, asm: nop }]");
    scratch.run("check .").fails(2, &["b.yaml:4:15", "did you mean `Rand`?"]);
    Outcome::of(scratch.command("check").arg(repository("rules"))).succeeds();
}

#[test]
fn help_has_examples_and_completions_know_the_options() {
    let scratch = Scratch::new();
    for command in ["", "demo", "diff", "patch", "check", "rules", "schema", "completions"] {
        assert!(scratch.run(&format!("{command} --help")).succeeds().contains("\n  quarterstep "), "{command}");
    }
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert!(scratch.run(&format!("completions {shell}")).succeeds().contains("no-verify"), "{shell}");
    }
}

#[test]
fn check_finds_mistakes_in_an_engine_and_between_rules() {
    let scratch = Scratch::new();
    let profile = |engine: &str| {
        let keys =
            "name: ball\nsource_fps: 30\nprofile: {}\nsymbols: { Step: 0x401000 }\nstructs: { Ball: { size: 4 } }";
        scratch.write("ball/profile.yaml", format!("{keys}\nengine: {{ {engine} }}"));
    };
    profile("tick: Stpe");
    scratch.run("check ball").fails(2, &["did you mean `Step`?"]);
    profile("tick: Step, replay: { position: Step, file: replay.asm }");
    scratch.write("ball/replay.asm", "nop\nmov eax,");
    scratch.run("check ball").fails(2, &["replay.asm:2:"]);
    profile("tick: Step");
    let rule = "game: ball\ntasks: { Step: { node: Ball } }";
    scratch.write("ball/a.yaml", format!("effect: 1\n{rule}"));
    scratch.run("check ball").fails(2, &["cannot tell which effect plays"]);
    scratch.write("ball/a.yaml", rule);
    scratch.run("check ball").succeeds();
    scratch.write("ball/b.yaml", rule);
    scratch.run("check ball").fails(2, &["a.yaml:2:", "b.yaml:2:", "are both 0x401000"]);
}

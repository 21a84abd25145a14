//! Which rules apply, and at what rate.

use quarterstep::Va;
use quarterstep::error::ErrorKind;
use quarterstep::expr::Expr;
use quarterstep::rules::{RuleSet, Selection, Source, from_yaml};

use super::{fails, folder, load, selecting};

/// A user's game, and rules to lay over it.
const FILES: &[(&str, &str)] = &[
    ("game/profile.yaml", "name: pong\nsource_fps: 20\ninclude: [parts/names.yaml]\nprofile: {}"),
    ("game/parts/names.yaml", "symbols: { Update: 0x401000 }"),
    ("game/loop.yaml", "game: pong"),
    ("game/ball.yaml", "game: pong\neffect: 1\nneeds: [loop]"),
    ("game/bat.yml", "game: pong\neffect: 2"),
    ("game/slow.yaml", "name: slow-bat\ngame: pong\neffect: 2\noptional: true"),
    ("game/.hidden/old.yaml", "not a rule"),
    ("my-bat.yaml", "game: pong\neffect: 2"),
    ("other-bat.yaml", "game: pong\neffect: 2"),
    ("my-loop.yaml", "name: loop\ngame: pong\ndescription: mine"),
    ("forty.yaml", "game: pong\nsupports_fps: [40, 80]"),
    ("spin.yaml", "game: pong\nneeds: [slow-bat]"),
    ("alone.yaml", "source_fps: 30"),
    ("spell.yaml", "game: ff8\neffect: 144"),
    ("typo.yaml", "\ngame: ff88"),
];

fn choose(rules: &[&str], without: &[&str], fps: u32) -> quarterstep::Result<RuleSet> {
    let folder = folder(FILES);
    let without = without.iter().map(ToString::to_string).collect();
    load(&Selection { without, fps, ..selecting(folder.path(), rules) })
}

fn names(rules: &[&str], without: &[&str]) -> Vec<String> {
    choose(rules, without, 60).unwrap().rules.into_iter().map(|rule| rule.name).collect()
}

#[test]
fn a_folder_gives_a_profile_and_the_rules_that_share_its_names() {
    let set = choose(&["game"], &[], 60).unwrap();
    assert_eq!(set.profile.unwrap().name, "pong");
    assert_eq!(names(&["game"], &[]), ["ball", "bat", "loop"]);
    assert_eq!(set.rules[0].ratio, 3);
    assert_eq!(set.rules[0].names.find("Update"), Some(Expr::Address(Va(0x40_1000))));
    assert_eq!(set.rules[0].names.find("source_fps"), Some(Expr::Int(20)));
}

#[test]
fn a_rule_replaces_the_one_with_its_effect_or_its_name() {
    assert_eq!(names(&["my-bat.yaml", "game"], &[]), ["ball", "loop", "my-bat"]);
    let set = choose(&["game", "my-loop.yaml"], &[], 60).unwrap();
    assert_eq!(set.rules.len(), 3);
    assert_eq!(set.rules[2].file.description.as_deref(), Some("mine"));
}

#[test]
fn an_optional_rule_applies_only_when_named() {
    assert_eq!(names(&["game", "slow-bat"], &[]), ["ball", "loop", "slow-bat"]);
    fails(choose(&["game", "spin.yaml"], &[], 60), &["needs `slow-bat`", "add --rules slow-bat"]);
}

#[test]
fn two_rules_for_one_effect_are_an_error_but_one_file_given_twice_is_not() {
    let both = ["game", "my-bat.yaml", "other-bat.yaml"];
    fails(choose(&both, &[], 60), &["my-bat.yaml", "other-bat.yaml", "effect 2"]);
    assert_eq!(names(&both, &["my-bat"]), ["ball", "loop", "other-bat"]);
    assert_eq!(names(&["game", "my-bat.yaml", "game/../my-bat.yaml"], &[]), ["ball", "loop", "my-bat"]);
}

#[test]
fn leaving_out_a_rule_takes_those_that_need_it_unless_they_were_named() {
    let set = choose(&["game"], &["loop"], 60).unwrap();
    assert_eq!((&set.rules[0].name[..], set.rules.len(), &set.left_out[0].rule[..]), ("bat", 1, "ball"));
    let named = choose(&["game", "game/ball.yaml"], &["loop"], 60);
    let error = fails(named, &["ball.yaml:3:9", "`ball` needs `loop`", "--without ball"]);
    assert_eq!(error.kind, ErrorKind::Refused);
    assert_eq!(names(&["game"], &["loop", "ball"]), ["bat"]);
    fails(choose(&["game"], &["bal"], 60), &["did you mean `ball`?"]);
}

#[test]
fn the_rate_is_a_whole_multiple_up_to_240() {
    for fps in 0..=270 {
        let ratio = choose(&["alone.yaml"], &[], fps).ok().map(|set| set.rules[0].ratio);
        assert_eq!(ratio, ((60..=240).contains(&fps) && fps % 30 == 0).then_some(fps / 30), "{fps}");
    }
    fails(choose(&["game"], &[], 50), &["--fps 50", "40, 60, 80"]);
    assert_eq!(fails(choose(&["game", "forty.yaml"], &[], 60), &["`forty`", "40, 80"]).kind, ErrorKind::Refused);
    assert!(choose(&["game", "forty.yaml"], &[], 80).is_ok());
}

#[test]
fn a_rule_that_names_no_game_applies_alone() {
    let set = choose(&["alone.yaml"], &[], 60).unwrap();
    assert!(set.profile.is_none());
    assert_eq!(set.rules.len(), 1);
}

#[test]
fn a_rule_for_a_built_in_game_keeps_all_the_built_ins_but_its_own_effect() {
    let mut expected = names(&["ff8"], &[]);
    expected.retain(|name| name != "blizzard");
    expected.push("spell".to_owned());
    assert_eq!(names(&["spell.yaml"], &[]), expected);
}

#[test]
fn unknown_and_mixed_games_are_named() {
    fails(choose(&["typo.yaml"], &[], 60), &["typo.yaml:2:7", "did you mean `ff8`?"]);
    fails(choose(&["game", "spell.yaml"], &[], 60), &["`ff8`", "`pong`"]);
    fails(choose(&["missing.yaml"], &[], 60), &["`missing.yaml` is not a file"]);
    assert_eq!(fails(choose(&[], &[], 60), &["not a game that has built-in rules"]).kind, ErrorKind::Refused);
}

/// One that did not would be passed over in silence.
#[test]
fn every_built_in_rule_names_the_game_of_its_folder() {
    for source in Source::built_ins() {
        let file: quarterstep::rules::RuleFile = from_yaml(&source.to_string(), &source.read().unwrap()).unwrap();
        let Some(name) = &file.name else { continue };
        let game = if file.profile.is_some() { Some(name) } else { file.game.as_ref() };
        assert_eq!(game.map(|game| game.as_str()), source.path().parent().unwrap().to_str(), "{source}");
    }
}

//! The keys that tune and describe blending.

use quarterstep::diff::{self, Diff};
use quarterstep::fallback::Planned;
use quarterstep::pe::Image;
use quarterstep::rules::{RuleSet, Selection};
use quarterstep::{Va, planner};

use crate::playing::Play;
use crate::{Patched, SUMMONS, rules, support};

const SNOWSTORM: u32 = 185;
const SNOW_TASK: &str = "0x5C1800";

fn tuned(keys: &str) -> Patched<'static> {
    Patched::with(&SUMMONS, 60, &[("snow.yaml", &format!("game: ff8\neffect: {SNOWSTORM}\n{keys}"))])
}

fn pictures(play: Play) -> Vec<Vec<Vec<u32>>> {
    play.ticks.into_iter().map(|tick| tick.packets.into_iter().map(|packet| packet.words).collect()).collect()
}

#[test]
fn a_tuning_rule_changes_its_own_effect_only_and_the_diff_says_how() {
    let replayed = tuned("blending: { replay: true }");
    assert!(replayed.score(SNOWSTORM).share() < 0.01 && replayed.score(125).share() > 0.9);

    let keys = format!("blending: {{ hold: [{SNOW_TASK}], jump: 300 }}");
    let held = tuned(&keys);
    assert!((0.01..0.2).contains(&held.score(SNOWSTORM).share()), "the spirit alone should move");
    let rules = rules(&SUMMONS, 60, &[("snow.yaml", &format!("game: ff8\neffect: {SNOWSTORM}\n{keys}"))]).unwrap();
    let text = diff::text(&Diff::new(&rules, &SUMMONS, &held.plan, false), false);
    for words in ["lag by 3 of 4 ticks", "more than 300 units", "0x5C1800 draws holds", "counts a face"] {
        assert!(text.contains(words), "no `{words}` in {text}");
    }
}

#[test]
fn an_effect_whose_rule_covers_some_tasks_looks_as_it_does_with_none() {
    let partial = tuned(&format!(
        "cursor: 0x2300008
structs: {{ Snow: {{ size: 0x20, fields: {{ x: i16 at 0x10, vx: i16 at 0x18 }} }} }}
tasks: {{ {SNOW_TASK}: {{ node: Snow, redraw: draw_only, per_frame: [x += vx] }} }}"
    ));
    assert!(pictures(partial.play(SNOWSTORM)) == pictures(Patched::with(&SUMMONS, 60, &[]).play(SNOWSTORM)));
}

#[test]
fn a_tag_that_does_not_fit_is_left_out_alone() {
    // `and al, 2` in place of `test al, 2` runs the same, and fails the rule's check.
    let mut bytes = SUMMONS.bytes().to_vec();
    bytes[SUMMONS.file_offset(Va(0x50843A)).unwrap()] = 0x24;
    let stock = Image::parse(bytes).unwrap();
    let planned = Planned::new(Image::parse(stock.bytes().to_vec()).unwrap(), rules(&stock, 60, &[]).unwrap()).unwrap();
    assert_eq!(planned.rules.left_out.iter().map(|it| &it.rule).collect::<Vec<_>>(), ["tag-tasks"]);
    assert!(Patched::new(&stock, &planned.rules).score(125).share() > 0.9);
}

#[test]
fn mistakes_are_refused_with_their_place() {
    for (keys, words) in [
        ("blending: { jump: 9000 }", "at most 8191"),
        ("effect: 9\nblending: { hold: [Nobody] }", "Nobody"),
        ("tags: [{ name: a, marks: face }]", "one site"),
        ("tags: [{ name: a, marks: task, function: Sin }]", "go together"),
        ("tags: [{ name: a, marks: face, function: Sin, is: [arg0] }]", "`is` means nothing"),
        ("tags: [{ name: a, marks: part, function: Sin, is: [it] }]", "`it`"),
        ("tags: [{ name: a, marks: object, watch: \"[camera]\" }]", "already watches"),
    ] {
        let text = format!("game: ff8\n{keys}");
        let planned = rules(&SUMMONS, 60, &[("mine.yaml", &text)]).and_then(|rules| planner::plan(&rules, &SUMMONS));
        let error = planned.expect_err(keys).to_string();
        assert!(error.contains(words) && error.contains("mine.yaml:"), "{keys}: {error}");
    }
}

#[test]
fn without_blending_effects_are_replayed() {
    let selection = Selection { rules: Vec::new(), without: vec!["blending".into()], fps: 60 };
    assert!(Patched::new(&SUMMONS, &RuleSet::load(&selection, &SUMMONS).unwrap()).score(125).share() < 0.01);
}

#[test]
fn a_fault_in_a_tag_costs_only_that_tag() {
    let text = "{ name: wild, game: ff8, tags: [{ name: a, marks: part, function: Sin, is: [\"[arg0 - arg0]\"] }] }";
    let patched = Patched::with(&SUMMONS, 60, &[("wild.yaml", text)]);
    let folder = tempfile::tempdir().unwrap();
    let [stock, exe] = ["stock.exe", "patched.exe"].map(|name| folder.path().join(name));
    std::fs::write(&stock, SUMMONS.bytes()).unwrap();
    std::fs::write(&exe, patched.image.bytes()).unwrap();
    let [stock, played] =
        [stock, exe].map(|exe| support::run(support::wine(exe).args(["cast", "--fast", "--effect", "125"])));
    let events =
        |text: &str| text.lines().map(|line| line.split(" packets=").next().unwrap().to_owned()).collect::<Vec<_>>();
    assert_eq!(events(&stock), events(&played));
    assert_ne!(stock, played, "the packets should still be blended");
    assert!(std::fs::read_to_string(folder.path().join("quarterstep-faults.log")).unwrap().contains("`wild`"));
}

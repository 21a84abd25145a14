//! The diff, in its three forms.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::{Outcome, RULE, Scratch};

const DIFF: &str = "diff game.exe --rules rule.yaml";

#[test]
fn text_gives_the_meaning_and_then_the_aligned_instructions() {
    let scratch = Scratch::new();
    assert_eq!(scratch.run(DIFF).succeeds(), include_str!("diff.txt").replace("\r\n", "\n"));
    assert_eq!(scratch.files(), ["game.exe", "rule.yaml"]);
}

#[test]
fn the_new_code_is_listed_on_request() {
    let scratch = Scratch::new();
    let with_code = scratch.run(&format!("{DIFF} --code")).succeeds();
    assert!(with_code.contains("shr eax, 1") && with_code.contains("moved from 0x40100A"), "{with_code}");
}

#[test]
fn json_holds_every_changed_byte_of_the_game() {
    let scratch = Scratch::new();
    let diff: Value = serde_json::from_str(&scratch.run(&format!("{DIFF} --format json")).succeeds()).unwrap();
    scratch.run("patch game.exe --rules rule.yaml -o out.exe --no-verify").succeeds();
    let [stock, patched] =
        ["game.exe", "out.exe"].map(|name| quarterstep::pe::Image::parse(scratch.read(name)).unwrap());
    let changes = diff["rules"][0]["changes"].as_array().unwrap();
    let edits: Vec<_> = changes.iter().flat_map(|change| change["edits"].as_array().unwrap()).collect();
    assert_eq!((edits.len(), &diff["totals"]["edits"], &diff["fps"]), (3, &json!(3), &json!(60)));
    for section in stock.sections() {
        let mut bytes = stock.bytes_from(section.range.start).to_vec();
        for edit in &edits {
            let address = u32::from_str_radix(&edit["address"].as_str().unwrap()[2..], 16).unwrap();
            for (at, byte) in (address..).zip(edit["new"].as_str().unwrap().split(' ')) {
                if let Some(slot) = bytes.get_mut(at.wrapping_sub(section.range.start.0) as usize) {
                    *slot = u8::from_str_radix(byte, 16).unwrap();
                }
            }
        }
        assert!(bytes == patched.bytes_from(section.range.start), "{}", section.name);
    }
}

#[test]
fn a_rules_text_stays_text_in_a_page_and_in_a_terminal() {
    let scratch = Scratch::new();
    scratch.write("rule.yaml", RULE.replace("Slows the ball.", r#""<b>a & b</b>\e[2J""#));
    let page = scratch.run(&format!("{DIFF} --format html")).succeeds();
    assert!(page.contains("&lt;b&gt;a &amp; b&lt;/b&gt;") && page.contains("<span class=\"removed\">"), "{page}");
    let coloured = Outcome::of(scratch.command(DIFF).env("CLICOLOR_FORCE", "1")).succeeds();
    assert!(coloured.contains("\x1B[31m") && !coloured.contains("\x1B[2J"));
    assert_eq!(anstream::adapter::strip_str(&coloured).to_string(), scratch.run(DIFF).succeeds());
}

#[test]
fn ff8s_diff_names_the_build_and_gives_laws_by_the_tick() {
    let scratch = Scratch::new();
    let diff = Outcome::of(scratch.command("diff").arg(super::support::stand_in("gcc-speed"))).succeeds();
    for words in ["Final Fantasy VIII (English", "blizzard (effect 144)", "1/38.47", "call QueueRun"] {
        assert!(diff.contains(words), "`{words}` is missing from {diff}");
    }
}

/// What `diff` prints for the stand-in.
fn of_the_stand_in(options: &str) -> String {
    let mut command = Scratch::new().command(&format!("diff {options}"));
    Outcome::of(command.current_dir(".").arg(super::support::stand_in("gcc-speed"))).succeeds()
}

#[test]
fn the_summary_comes_first_fits_a_screen_and_adds_up() {
    let (summary, whole) = (of_the_stand_in("--summary"), of_the_stand_in("--format text"));
    assert!(whole.starts_with(&summary) && summary.lines().count() < 50, "{summary}");
    let diff: Value = serde_json::from_str(&of_the_stand_in("--format json")).unwrap();
    let rules = diff["rules"].as_array().unwrap();
    for rule in rules {
        let edits = rule["changes"].as_array().unwrap().iter().flat_map(|change| change["edits"].as_array().unwrap());
        let edits = edits.map(|edit| edit["address"].as_str().unwrap()).collect::<HashSet<_>>().len();
        let name = format!("{} ", rule["name"].as_str().unwrap());
        let lines: Vec<_> = summary.lines().filter(|line| line.starts_with(&name)).collect();
        assert!(matches!(lines[..], [line] if line.contains(&format!(" {edits} edit"))), "{name}: {lines:?}");
    }
    let code: u64 = rules.iter().map(|rule| rule["totals"]["code_bytes"].as_u64().unwrap()).sum();
    assert_eq!(diff["totals"]["code_bytes"], code);
}

#[test]
fn one_rule_is_shown_with_the_edits_that_it_shares() {
    let diff: Value = serde_json::from_str(&of_the_stand_in("--format json")).unwrap();
    let mut rules = diff["rules"].as_array().unwrap().iter();
    let (name, edit) = rules
        .find_map(|rule| {
            let name = rule["name"].as_str().unwrap();
            let mut edits = rule["changes"].as_array()?.iter().flat_map(|change| change["edits"].as_array().unwrap());
            let is_anothers = |first: &str| !first.starts_with(&format!("{name}: "));
            Some((name, edits.find(|edit| edit["shared_with"].as_str().is_some_and(is_anothers))?))
        })
        .expect("some built-in rules share an edit");
    let shown = of_the_stand_in(&format!("--show {name}"));
    assert!(shown.contains(&format!("+ {}", edit["address"].as_str().unwrap())), "{shown}");
    let other = edit["shared_with"].as_str().unwrap().split(':').next().unwrap();
    assert!(!shown.lines().any(|line| line.starts_with(&format!("{other} "))), "{shown}");
    Scratch::new().run(&format!("{DIFF} --show slo")).fails(2, &["no rule `slo`", "did you mean `slow`?"]);
}

#[test]
fn what_is_left_out_is_named_and_a_patch_without_its_pacer_is_not_called_60_fps() {
    let text = of_the_stand_in("--without battle-loop");
    let diff: Value = serde_json::from_str(&of_the_stand_in("--without battle-loop --format json")).unwrap();
    assert!(!text.contains("60 fps") && text.contains("Still 15 fps") && text.contains("does not raise it"), "{text}");
    assert_eq!((&diff["fps"], &diff["lacks_pacer"]), (&json!(15), &json!(true)));
    let left_out = diff["left_out"].as_array().unwrap();
    assert!(!left_out.is_empty());
    for entry in left_out {
        let [rule, reason] = ["rule", "reason"].map(|key| entry[key].as_str().unwrap());
        assert!(text.contains(&format!("Left out: {rule}, because {reason}")), "{text}");
    }
}

//! The diff, in its three forms.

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

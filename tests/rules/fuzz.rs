//! Damaged rule and map files give a result or a helpful error, never a panic.

use quarterstep::planner;
use quarterstep::rules::{Source, checking};

use super::includes::{GNU_MAP, MSVC_MAP, PLAIN_MAP};
use super::{folder, support};

const SPLINTERS: &[&str] = &[
    "[",
    "]",
    "{",
    "}",
    ":",
    ": ",
    ",",
    "- ",
    "&a ",
    "*a",
    "!",
    "|",
    "'",
    "\"",
    "#",
    "\n",
    "\r",
    "\t",
    " ",
    "\0",
    "é",
    "\u{2028}",
    "\u{FEFF}",
    "---\n",
    "~",
    "0",
    "-1",
    "0x",
    "0xFFFFFFFF",
    "99999999999",
    "1e9",
    "..",
    "(",
    "/ 0",
    "@",
    "_",
];

fn mutate(random: &mut fastrand::Rng, text: &str) -> Vec<u8> {
    let mut bytes = text.as_bytes().to_vec();
    for _ in 0..random.usize(1..=3) {
        let start = random.usize(..=bytes.len());
        let end = bytes.len().min(start + random.usize(..12));
        let replacement = match random.u8(..5) {
            0 => Vec::new(),
            1 => vec![random.u8(..)],
            2 => text.as_bytes()[random.usize(..text.len())..].iter().copied().take(random.usize(..60)).collect(),
            _ => random.choice(SPLINTERS).unwrap().as_bytes().to_vec(),
        };
        bytes.splice(start..end, replacement);
    }
    bytes
}

/// Checks `rule` after each mutation of the file `name`, and gives how many passed and how many failed.
fn fuzz(rule: &std::path::Path, name: &str, text: &str, rounds: u64) -> (u32, u32) {
    let (mut passed, mut failed) = (0, 0);
    for seed in 0..rounds {
        std::fs::write(rule.with_file_name(name), mutate(&mut fastrand::Rng::with_seed(seed), text)).unwrap();
        let outcome = std::panic::catch_unwind(|| {
            let groups = checking::groups(&[rule.display().to_string()], None)?;
            groups.into_iter().try_for_each(|group| planner::check(&group.rules?))
        });
        match outcome.unwrap_or_else(|_| panic!("{name} panics with seed {seed}")) {
            Ok(()) => passed += 1,
            Err(error) => {
                assert!(error.help.is_some() && error.place.is_some(), "{name} with seed {seed}: {error}");
                failed += 1;
            }
        }
    }
    std::fs::write(rule.with_file_name(name), text).unwrap();
    (passed, failed)
}

#[test]
fn mutated_built_in_rules() {
    let rules = support::repository("rules/ff8");
    let scratch = folder(&[]);
    for file in std::fs::read_dir(rules).unwrap().map(Result::unwrap) {
        std::fs::copy(file.path(), scratch.path().join(file.file_name())).unwrap();
    }
    let (mut passed, mut failed) = (0, 0);
    for source in Source::built_ins() {
        let (name, text) = (source.path().file_name().unwrap().to_str().unwrap(), source.read().unwrap());
        let rule = if text.lines().any(|line| line.starts_with("name:")) { name } else { "profile.yaml" };
        let counts = fuzz(&scratch.path().join(rule), name, &text, if support::full_sweep() { 100 } else { 4 });
        (passed, failed) = (passed + counts.0, failed + counts.1);
    }
    println!("{passed} passed, {failed} refused");
    assert!(passed > 0 && failed > 0);
}

#[test]
fn mutated_maps() {
    let scratch = folder(&[("a.yaml", "include: [a.map]\nsymbols: { Late: Update + 5 }")]);
    let exported = [
        " 0001:00000000 000001000H .text CODE\n  Address  Publics by Value\n 0001:00000230 Update\n 0001:00000300 sub_401300\n",
        "00401230 T _Update\n00401300 00000010 T Ball::tick(int)\n         U _puts\n00402000 d .data\n",
        "\"Name\",\"Location\",\"Namespace\"\n\"Update\",\"00401230\",\"Global\"\n\"tick\",\"00401300\",\"Ball\"\n",
        r#"{"comments": [], "labels": [{"module": "game.exe", "address": "0x1230", "manual": true, "text": "Update"}]}"#,
    ];
    for text in [MSVC_MAP, GNU_MAP, PLAIN_MAP].into_iter().chain(exported) {
        let rounds = if support::full_sweep() { 5000 } else { 100 };
        let (passed, failed) = fuzz(&scratch.path().join("a.yaml"), "a.map", text, rounds);
        println!("{passed} passed, {failed} refused");
        assert!(passed > 0 && failed > 0);
    }
}

#[test]
fn odd_syntax_is_survived_by_the_checks_that_run_before_the_reader() {
    let mut random = fastrand::Rng::with_seed(7);
    let mut read = 0;
    for _ in 0..if support::full_sweep() { 1_000_000 } else { 20_000 } {
        // The anchor makes those checks run.
        let splinters = (0..random.usize(1..8)).map(|_| *random.choice(SPLINTERS).unwrap());
        let text = format!("- &anchor x\n- {}", splinters.collect::<String>());
        read += usize::from(quarterstep::rules::from_yaml::<Vec<serde::de::IgnoredAny>>("a.yaml", &text).is_ok());
    }
    assert!(read > 1000);
}

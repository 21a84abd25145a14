//! Bad rule files get a quick message that names the cause, its place, and what to do.

use super::Scratch;

/// A rule, where its mistake is, and words that the message must have.
const MISTAKES: &[(&str, &str, &[&str])] = &[
    ("name: a\nhoks: []", "2:1", &["unknown key `hoks`", "did you mean `hooks`?"]),
    ("hooks:\n  - { at: 0x401000, zzz: 1 }", "2:21", &["unknown key `zzz`", "the keys here are at, after"]),
    ("hooks:\n  - { at:0x401000 }", "2:7", &["a space after the colon"]),
    ("hooks:\n  - { at: 0x401000, asm: nop, changes: [flag] }", "2:41", &["did you mean `flags`?"]),
    ("name: a\nsource_fps: 15\nname: b", "3:1", &["duplicate key `name`"]),
    ("symbols:\n  A: 1\n  B: 2\n  A: 3", "4:3", &["duplicate key `A`"]),
    ("hooks:\n  - at: 0x401000\n    asm: nop\n    at: 0x401005", "4:5", &["duplicate key `at`"]),
    ("hooks:\n  - at: [table + 4]", "2:9", &["in quotes"]),
    ("symbols: { A: i16[B] }", "1:18", &["quote"]),
    ("hooks:\n  at: 0x401000", "2:3", &["expected a list"]),
    ("symbols:\n\tA: 1", "2:1", &["not tabs"]),
    ("name: a\ndescription: \"open", "2:19", &["end of stream"]),
    ("name: a\n---\nname: b", "1:1", &["a file of its own"]),
    ("name: a\nauthor: x\0", "2:10", &["UTF-8"]),
    ("just some words", "1:1", &["invalid type"]),
    ("name: a\nauthor:\u{A0}b\nneeds: []", "3:1", &["U+00A0"]),
    ("symbols: { A: “B” }", "1:15", &["U+201C"]),
    ("```yaml\nname: a\n```", "1:1", &["backticks"]),
    ("name: &a é\nauthor: &a y", "2:9", &["already taken"]),
    ("optional: yes", "1:11", &["true or false"]),
    ("symbols: { A: 00401230 }", "1:15", &["write 0x00401230"]),
    ("symbols: { A: 61E740 }", "1:15", &["write 0x61E740"]),
    ("symbols: { A: B8B7F0 }", "1:15", &["write 0xB8B7F0"]),
    ("expect: [{ at: 0x401000, calls: 00401230 }]", "1:33", &["write 0x00401230"]),
    ("expect: [{ at: 0x401000, calls: 61E740 }]", "1:33", &["0x"]),
    ("expect: [{ at: 0x401000, calls: 6100E4 }]", "1:33", &["0x"]),
    ("symbols: { 0x401000: Update }", "1:12", &["cannot be a symbol's name"]),
    ("symbols: { Update: 0x401000, A: Updat + 1 }", "1:33", &["did you mean `Update`?"]),
    ("structs:\n  S: { size: 4, fields: { x: i32 at 2 } }", "2:30", &["`x` lies outside `S`"]),
    ("", "1:1", &["is empty"]),
    ("# name: a\n\n---\n", "1:1", &["only comments"]),
    ("hooks:\n  - at: 0x401000\n    asm:\n      inc eax ; é\n      inc ebx", "4:7", &["`asm: |`"]),
    ("hooks:\n  - at: 0x401000\n    asm: >\n      inc eax ; one\n      inc ebx", "3:10", &["`asm: |`"]),
    ("replace:\n  - expect: 'inc eax ; one\n      inc ebx'", "2:13", &["joins the lines"]),
    ("data:\n  a:\n    asm: dd 1 ; one\n      dd 2", "3:10", &["joins the lines"]),
    ("engine:\n  replay:\n    before:\n      F: nop ; one\n        nop", "4:10", &["joins the lines"]),
    ("source_fps: 0", "1:13", &["between 1 and 120"]),
    ("include: [bad.yaml]", "1:11", &["cycle of includes"]),
    ("include: [missing.yaml]", "1:11", &["cannot read missing.yaml"]),
    ("include: [../rule.yaml]", "1:11", &["outside the rule's folder"]),
    ("include: ['..\\rule.yaml']", "1:11", &["outside the rule's folder"]),
    ("include: ['C:\\rule.yaml']", "1:11", &["outside the rule's folder"]),
    ("include: [.]", "1:11", &["not a regular file"]),
    ("hooks: [{ at: 0x401000, file: /hook.asm }]", "1:31", &["outside the rule's folder"]),
];

#[test]
fn each_mistake_is_named_and_placed_once() {
    let scratch = Scratch::new();
    for (text, place, words) in MISTAKES {
        scratch.write("bad.yaml", text);
        let outcome = scratch.run("check bad.yaml");
        outcome.fails(2, words);
        outcome.fails(2, &[&format!("error: bad.yaml:{place}: "), "\n  help: "]);
        let (line, column) = place.split_once(':').unwrap();
        assert!(!outcome.stderr.contains(&format!("line {line} column {column}")), "{}", outcome.stderr);
        assert_eq!(outcome.stdout, "");
    }
}

#[test]
fn the_offending_line_is_shown() {
    let scratch = Scratch::new();
    scratch.write("bad.yaml", "hooks:\n  - at: Updte\n    asm: nop\nsymbols: { Update: 0x401000 }");
    let expected = "\
error: bad.yaml:2:9: `Updte` is not a known name
   2 |   - at: Updte
     |         ^
  help: did you mean `Update`?
";
    assert_eq!(scratch.run("check bad.yaml").stderr, expected);
}

#[test]
fn a_longer_cycle_and_a_long_chain_of_includes_are_refused() {
    let scratch = Scratch::new();
    for link in 0..40 {
        scratch.write(&format!("{link}.yaml"), format!("include: [{}.yaml]", link + 1));
    }
    scratch.run("check 0.yaml").fails(2, &["limit of 16"]);
    scratch.write("3.yaml", "include: [1.yaml]");
    scratch.run("check 0.yaml").fails(2, &["3.yaml:1:11", "cycle of includes leads back to 1.yaml"]);
}

#[test]
fn paths_that_hold_no_rules_are_named() {
    let scratch = Scratch::new();
    scratch.write("notes/readme.txt", "");
    scratch.run("check notes").fails(2, &["notes holds no rules"]);
    scratch.run("check game.exe").fails(2, &["game.exe:1:", "UTF-8 text"]);
    scratch.run("diff game.exe --rules rules.yaml").fails(2, &["`rules.yaml` is not a file"]);
    scratch.run("diff rule.yaml --rules game.exe").fails(2, &["rule.yaml"]);
}

/// The caps are 10 seconds of processor time and 512 MiB of data.
#[cfg(unix)]
#[test]
fn what_lies_past_a_limit_is_refused_under_a_cap_on_memory_and_time() {
    let list = |item: &str, count| format!("[{}]", vec![item; count].join(","));
    let laughs: String =
        (0..12).map(|level| format!("l{}: &l{0} {}\n", level + 1, list(&format!("*l{level}"), 9))).collect();
    let wide = format!("imports:\n  a: &a {}\n", list("f", 20_000));
    let fields: String = (0..20_000).map(|index| format!("      f{index}: u8 at 0\n")).collect();
    let likes: String = (0..20_000).map(|index| format!("  S{}: {{ like: S{index} }}\n", index + 1)).collect();
    let cases = [
        (format!("structs:\n  S0:\n    size: 1\n    fields:\n{fields}{likes}"), "limit of 100000 fields"),
        (format!("hooks: {}", "[".repeat(1_000_000)), "nests deeper than the limit"),
        (format!("symbols: {}", "{a: ".repeat(500_000)), "nests deeper than the limit"),
        (format!("hooks:\n  {}x", "- ".repeat(200_000)), "invalid type"),
        (format!("l0: &l0 lol\n{laughs}"), "aliases expand"),
        ((0..20_000).fold(wide, |text, index| text + &format!("  d{index}: *a\n")), "aliases expand"),
        (format!("author: &a {}\nneeds: {}", "x".repeat(1 << 20), list("*a", 50_000)), "aliases expand"),
        ("needs: &a [*a]".to_owned(), "no finished anchor"),
        (format!("hooks: {}", "[']',".repeat(500_000)), "nests deeper than the limit"),
        (format!("symbols: {{ A: {}1 }}", "(".repeat(100_000)), "limit of 256 tokens"),
        ("# comment\n".repeat(500_000), "limit of 4 MiB"),
        (" ".repeat(17 << 20), "limit of 16 MiB"),
    ];
    let scratch = Scratch::new();
    for (text, words) in cases {
        scratch.write("big.yaml", text);
        let mut capped = std::process::Command::new("sh");
        capped.args(["-c", "ulimit -t 10 && ulimit -d 524288 && exec \"$0\" check big.yaml"]);
        let outcome = super::Outcome::of(capped.arg(env!("CARGO_BIN_EXE_quarterstep")).current_dir(scratch.path("")));
        outcome.fails(2, &[words, "help: "]);
        assert!(outcome.stderr.len() < 1000, "{}", outcome.stderr.len());
    }
}

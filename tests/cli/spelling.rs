//! Files as people save and type them give the same patch as clean ones.

use super::{Outcome, RULE, Scratch};

fn patched_with(scratch: &Scratch, rule: &str) -> Vec<u8> {
    Outcome::of(scratch.command("patch game.exe -o out.exe --force --no-verify --rules").arg(rule)).succeeds();
    scratch.read("out.exe")
}

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{FEFF}{text}").encode_utf16().flat_map(bytes).collect()
}

/// `text` as editors save it.
fn savings(text: &str) -> [Vec<u8>; 6] {
    let crlf = text.replace('\n', "\r\n");
    let windows_1252 = crlf.chars().map(|c| u8::try_from(c).unwrap()).collect();
    [
        format!("\u{FEFF}{text}").into(),
        utf16(&crlf, u16::to_le_bytes),
        utf16(text, u16::to_be_bytes),
        windows_1252,
        crlf.into(),
        text.replace('\n', "\r").into(),
    ]
}

#[test]
fn a_rule_may_be_saved_or_typed_in_many_ways() {
    let scratch = Scratch::new();
    let expected = patched_with(&scratch, "rule.yaml");
    let typed = [
        ("0x40100A", "0X40100a"),
        ("0x40100A", "40100Ah"),
        ("0x40100A", "'0x0040100A'"),
        ("shr eax, 1   ;", "SHR\tEAX,\t1\t; déjà"),
        ("asm: |", "asm: >"),
        ("asm: |", "asm:"),
        ("Slows the ball.", "Slows\n  the ball."),
        ("name: slow", "---\nname: slow   "),
        ("83 C0 01 31 C9", "83c00131c9"),
    ];
    let typed = typed.map(|(clean, typed)| RULE.replace(clean, typed).into_bytes());
    for variant in savings(&format!("# réglé\n{RULE}")).into_iter().chain(typed) {
        scratch.write("variant.yaml", &variant);
        assert!(patched_with(&scratch, "variant.yaml") == expected, "{}", String::from_utf8_lossy(&variant));
    }
}

#[test]
fn so_may_the_files_that_it_names_in_a_folder_with_spaces_and_accents() {
    let scratch = Scratch::new();
    let expected = patched_with(&scratch, "rule.yaml");
    let rule = RULE.replace("asm: |\n      shr eax, 1   ; once a tick", "file: code\\mon hook.asm");
    let rule = rule.replace("symbols:\n  Update: 0x401000\n  speed: 0x410000", "include: [jeu é.map]");
    scratch.write("Mes règles/règle 1.YAML", rule);
    let maps = savings("00401000\tUpdate ; début\n00410000 speed\n");
    for (hook, map) in savings("; moitié\n\tshr eax, 1\n").into_iter().zip(maps) {
        scratch.write("Mes règles/code/mon hook.asm", hook);
        scratch.write("Mes règles/jeu é.map", map);
        assert!(patched_with(&scratch, "Mes règles") == expected);
    }
}

#[test]
fn a_map_may_name_cpp_methods() {
    let scratch = Scratch::new();
    let expected = patched_with(&scratch, "rule.yaml");
    let rule = RULE.replace("symbols:\n  Update: 0x401000\n  speed: 0x410000", "include: [game.map]");
    let rule = rule.replace("Update + 5", "Ball::Update + 5").replace("eax, 1 ", "eax, Ball::Draw - Ball::Update ");
    scratch.write("methods.yaml", rule);
    scratch.write("game.map", "401000 Ball::Update\n401001 Ball::Draw\n410000 speed\n");
    assert!(patched_with(&scratch, "methods.yaml") == expected);
}

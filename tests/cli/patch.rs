//! `quarterstep patch`.

use quarterstep::pe::Image;
use quarterstep::rules::map;

use super::{RULE, Scratch};

const PATCH: &str = "patch game.exe --rules rule.yaml";

#[test]
fn it_shows_the_diff_that_it_writes_and_writes_the_same_every_time() {
    let scratch = Scratch::new();
    let (stock, diff) = (scratch.read("game.exe"), scratch.run("diff game.exe --rules rule.yaml").succeeds());
    assert_eq!(scratch.run(&format!("{PATCH} -o a.exe")).succeeds(), diff);
    assert_eq!(scratch.run(&format!("{PATCH} -o b.exe --no-verify")).succeeds(), diff);
    assert_eq!(scratch.run(&format!("{PATCH} -o c.exe --map c.map --dry-run")).succeeds(), diff);
    assert_eq!(scratch.files(), ["a.exe", "b.exe", "game.exe", "rule.yaml"]);
    assert!(scratch.read("a.exe") == scratch.read("b.exe") && scratch.read("a.exe") != stock);
    assert!(scratch.read("game.exe") == stock);
}

#[test]
fn only_force_replaces_a_file_and_nothing_replaces_an_input() {
    let scratch = Scratch::new();
    let stock = scratch.read("game.exe");
    scratch.write("out.exe", "mine");
    scratch.run(&format!("{PATCH} -o out.exe")).fails(2, &["already exists", "--force"]);
    assert_eq!(scratch.read("out.exe"), b"mine");
    std::fs::hard_link(scratch.path("game.exe"), scratch.path("link.exe")).unwrap();
    for arguments in ["-o ./game.exe", "-o link.exe", "-o rule.yaml", "-o new.exe --map game.exe"] {
        scratch.run(&format!("{PATCH} --force {arguments}")).fails(2, &["it is an input"]);
    }
    scratch.run(&format!("{PATCH} --force -o new.exe --map ./new.exe")).fails(2, &["the same file"]);
    scratch.run(&format!("{PATCH} -o nowhere/new.exe")).fails(2, &["folder does not exist"]);
    assert!(scratch.read("game.exe") == stock && !scratch.path("new.exe").exists());
    scratch.run(&format!("{PATCH} -o out.exe --force")).succeeds();
    assert!(scratch.read("out.exe").starts_with(b"MZ"));
}

#[test]
fn one_unmet_expectation_refuses_the_whole_patch() {
    let scratch = Scratch::new();
    scratch.write("rule.yaml", format!("{RULE}expect: [{{ in: Update, uses: speed + 4 }}]"));
    scratch.run(&format!("{PATCH} -o out.exe")).fails(1, &["rule.yaml:18:10", "it uses speed 0x410000"]);
    assert_eq!(scratch.files(), ["game.exe", "rule.yaml"]);
}

#[test]
fn a_patched_exe_is_recognised() {
    let scratch = Scratch::new();
    scratch.run(&format!("{PATCH} -o out.exe")).succeeds();
    scratch.run("patch out.exe --rules rule.yaml -o twice.exe").fails(1, &["already patched"]);
}

#[test]
fn the_map_names_the_code_that_the_detour_jumps_to() {
    let scratch = Scratch::new();
    scratch.run(&format!("{PATCH} -o out.exe --map out.map")).succeeds();
    let text = String::from_utf8(scratch.read("out.map")).unwrap();
    let symbols = map::parse("out.map", &text).unwrap();
    let jump =
        quarterstep::x86::decode::at(&Image::parse(scratch.read("out.exe")).unwrap(), quarterstep::Va(0x40_100A));
    let target = jump.unwrap().near_branch32();
    assert!(symbols.iter().any(|(name, address)| name.starts_with("qs_") && address.0 == target), "{text}");
    assert!(text.contains(" 0001:00000000       Update "), "{text}");
}

#[test]
fn closed_pipes_neither_panic_nor_lose_the_file() {
    let scratch = Scratch::new();
    for (line, status) in [(&*format!("{PATCH} -o out.exe"), 0), ("schema", 0), ("completions bash", 0), ("check x", 2)]
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let ended = scratch.command(line).stdout(writer.try_clone().unwrap()).stderr(writer).status().unwrap();
        assert_eq!(ended.code(), Some(status), "{line}");
    }
    assert!(scratch.path("out.exe").exists());
}

#[test]
fn bad_usage_exits_with_2() {
    let scratch = Scratch::new();
    scratch.run(PATCH).fails(2, &["--output"]);
    scratch.run(&format!("{PATCH} -o out.exe --fps 50")).fails(2, &["30, 45, 60"]);
    scratch.run("patch missing.exe -o out.exe").fails(2, &["missing.exe"]);
    scratch.run("patch game.exe -o out.exe").fails(1, &["not a game that has built-in rules"]);
}

#[test]
fn the_files_that_a_rule_names_are_inputs_too() {
    let scratch = Scratch::new();
    scratch.write("rule.yaml", "include: [game.map]\nhooks: [{ at: Update, file: hook.asm }]");
    for (file, text) in [("game.map", "401000 Update"), ("hook.asm", "nop")] {
        scratch.write(file, text);
    }
    for file in ["game.map", "hook.asm"] {
        scratch.run(&format!("{PATCH} -o out.exe --map {file} --force")).fails(2, &["it is an input"]);
    }
}

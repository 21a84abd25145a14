//! `quarterstep inspect`.

use std::fs;

use quarterstep::pe::Image;

use crate::program::{Built, plan};
use crate::support::{VARIANTS, quarterstep, run, stand_in};

const SOURCE: &str = "int tick(Thing *p) { p->s -= p->s / 10; p->f *= 0.9f; p->i += 12; give(20); return p->t >= 48; }";

#[test]
fn each_line_can_be_pasted_into_a_rule() {
    for variant in VARIANTS {
        let built = Built::new(SOURCE, variant);
        let folder = tempfile::tempdir().unwrap();
        let symbols = folder.path().join("symbols.yaml");
        fs::write(&symbols, built.rule("# tick give")).unwrap();
        let shown = run(quarterstep().arg("inspect").arg(built.exe()).arg("tick").arg("--rules").arg(symbols));
        assert!(shown.contains("; give") && shown.contains("ret"), "{shown}");
        for keys in [
            "divide_by: 10, field: 0xC",
            "multiply_by: 0.9, field: 0x14",
            "add: 12, field: 0x0",
            "argument: 20",
            "compare_with: 48",
        ] {
            let line = shown.lines().find(|line| line.contains(keys)).unwrap_or_else(|| panic!("{shown}"));
            assert_eq!(built.plan(&format!("scale:\n{line}"), 4).unwrap().edits.len(), 1, "{line}");
        }
    }
}

#[test]
fn a_known_game_needs_no_rules_and_an_address_needs_no_game() {
    let exe = stand_in(VARIANTS[0]);
    let by_name = run(quarterstep().arg("inspect").arg(&exe).arg("Crystal_Tick"));
    assert_eq!(by_name.matches("{ in: Crystal_Tick, divide_by: 10, field: ").count(), 2, "{by_name}");

    let built = Built::new(SOURCE, VARIANTS[0]);
    let rule = built.rule("# tick");
    let address = rule.split_once("tick: ").unwrap().1.split([' ', ',']).next().unwrap();
    let by_address = run(quarterstep().arg("inspect").arg(built.exe()).arg(address));
    let line = by_address.lines().find(|line| line.contains("divide_by")).unwrap();
    plan(&Image::open(built.exe()).unwrap(), &format!("source_fps: 15\nscale:\n{line}"), 60).unwrap();
}

#[test]
fn a_wrong_name_or_address_is_explained() {
    for (function, status, says) in [("Crystal_Tik", 2, "did you mean `Crystal_Tick`"), ("0x10", 1, "no code at 0x10")]
    {
        let output = quarterstep().arg("inspect").arg(stand_in(VARIANTS[0])).arg(function).output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(status) && said.contains(says) && output.stdout.is_empty(), "{said}");
    }
}

#[test]
fn it_takes_a_map_and_shows_floats_and_names() {
    let source = "void tick(Thing *p) { p->f *= 0.9f; global += 12; }";
    for variant in ["gcc-speed", "gcc-size"] {
        let built = Built::new(source, variant);
        let shown = run(quarterstep().arg("inspect").arg(built.exe()).arg("tick").arg("--rules").arg(built.map()));
        for part in ["add: 12, field: global }", "; global\n", "; 0.9\n"] {
            assert!(shown.contains(part), "{variant} lacks {part}:\n{shown}");
        }
    }
}

#[test]
fn rules_that_would_not_make_a_patch_still_give_their_symbols() {
    let built = Built::new(SOURCE, VARIANTS[0]);
    let folder = tempfile::tempdir().unwrap();
    let (odd_rate, no_rate) = (folder.path().join("odd.yaml"), folder.path().join("none.yaml"));
    fs::write(&odd_rate, built.rule("scale: [{ in: tick, add: 99 }]").replace("source_fps: 15", "source_fps: 25"))
        .unwrap();
    fs::write(&no_rate, "scale: [{ in: 0x401000, add: 1 }]").unwrap();
    let shown = run(quarterstep()
        .arg("inspect")
        .arg(built.exe())
        .arg("tick")
        .arg("--rules")
        .arg(odd_rate)
        .arg("--rules")
        .arg(no_rate));
    assert!(shown.contains("{ in: tick, add: 12"), "{shown}");
}

#[test]
fn steps_come_first_and_only_lines_that_plan_are_offered() {
    let calls: String = (100..140).map(|number| format!("give({number});")).collect();
    let source = format!(
        "int tick(Thing *p) {{ {calls} p->b = 100; if (p->s >= 48) give(0); p->s += 4; p->i += 16; p->j = p->i + 5; }}"
    );
    let built = Built::new(&source, "gcc-speed");
    let inspect = |more: &[&str]| {
        run(quarterstep().arg("inspect").arg(built.exe()).args(["tick", "--rules"]).arg(built.map()).args(more))
    };
    let offered =
        |shown: &str| shown.lines().filter(|line| line.starts_with("  - ")).map(str::to_owned).collect::<Vec<_>>();
    let (shown, all) = (inspect(&[]), offered(&inspect(&["--all"])));
    let lines = offered(&shown);
    assert!(lines[0].contains("add: 4,") && lines[1].contains("compare_with: 48"), "{shown}");
    assert!(lines.len() <= 24 && all.len() == 42 && shown.contains("`--all` tries"), "{shown}");
    // 400 does not fit the byte, and the code does not show whether `j` comes from the stepped `i`.
    assert!(
        !shown.contains("set_to: 100") && shown.contains("  # - { in: tick, add: 16, field: 0x0, others: follow }"),
        "{shown}"
    );
    for line in all {
        built.plan(&format!("scale:\n{line}"), 4).unwrap();
    }
}

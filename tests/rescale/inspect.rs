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

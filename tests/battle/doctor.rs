//! `quarterstep doctor`, on exes that fit and on exes that do not.

use serde_json::Value;

use crate::folder::Folder;
use crate::support::{self, TinyPe, VARIANTS};

/// A prologue, a call's target, and an effect's task.
const BROKEN: [(u32, &[u8]); 3] =
    [(0x5069B0, &[0x55, 0x8B, 0xEC]), (0x500989, &[0, 0, 0, 0]), (0x62A0A0, &[0xB0, 2, 0xC3])];

fn json(folder: &Folder, status: i32) -> Value {
    serde_json::from_str(&folder.run("doctor game.exe --format json").ends(status, &[]).stdout).unwrap()
}

#[test]
fn a_healthy_exe_gets_a_short_report_with_its_hash_and_every_result() {
    let folder = Folder::new("gcc-speed-contrary");
    let text = folder.run("doctor game.exe").ends(0, &[]).stdout;
    let hash = support::sha256(folder.image("game.exe").bytes());
    for part in [env!("CARGO_PKG_VERSION"), &hash, "Steam 2013", ".bind", "battle-hud", "cure: passed", "can be made"] {
        assert!(text.contains(part), "no `{part}` in {text}");
    }
    assert!(text.lines().count() < 60 && !text.contains("FAILED"), "{text}");
}

#[test]
fn one_run_names_every_broken_site_with_a_few_instructions() {
    let folder = Folder::with_bytes(&BROKEN);
    let text = folder.run("doctor game.exe").ends(1, &[]).stdout;
    for part in ["NumberTask", "0x5069B0  55", "mov ebp, esp", "CameraCall", "call 0x50098D", "Ember_Tick", "mov al, 2"]
    {
        assert!(text.contains(part), "no `{part}` in {text}");
    }
    assert!(text.lines().count() < 70, "{text}");

    let report = json(&folder, 1);
    let failed = report["checks"].as_array().unwrap().iter().filter(|check| check["passed"] == false);
    let failed: Vec<_> = failed.map(|check| check["subject"].as_str().unwrap()).collect();
    assert_eq!(failed, ["CameraCall", "NumberTask", "Ember_Tick"]);
    folder.run("diff game.exe").ends(1, &["CameraCall", "NumberTask", "Ember_Tick", "3 checks failed"]);
}

#[test]
fn sites_that_only_fail_when_they_are_laid_out_are_all_named_too() {
    let folder = Folder::new(VARIANTS[0]);
    let hooks = ["0x47D0A2", "0x47D113", "0x50090C"].map(|at| format!("{{ at: {at}, asm: nop }}"));
    folder.write("mine.yaml", format!("hooks: [{}]", hooks.join(", ")));
    folder.run("diff game.exe --rules mine.yaml").ends(1, &["0x47D0A2", "0x47D113", "0x50090C", "3 checks failed"]);
}

#[test]
fn an_exe_that_costs_only_an_effect_is_playable() {
    let report = json(&Folder::with_bytes(&BROKEN[2..]), 0);
    assert_eq!((&report["playable"], &report["left_out"][0]["rule"]), (&true.into(), &"fire".into()));
    assert_eq!(report["verifications"].as_array().unwrap().len(), 5);
}

#[test]
fn an_exe_that_is_refused_outright_is_still_described_and_none_of_its_code_is_shown() {
    let french =
        Folder::with_bytes(&[(0x401004, &0x1085048D_u32.to_le_bytes()), (0x401404, &0x159CF8_u32.to_le_bytes())]);
    let patched = Folder::new(VARIANTS[0]);
    patched.run("patch game.exe -o out.exe --no-verify").ends(0, &[]);
    std::fs::rename(patched.at("out.exe"), patched.at("game.exe")).unwrap();
    let [other, junk] = [TinyPe::new(&[0xC3]).bytes(), b"MZ, and no more".to_vec()].map(|bytes| {
        let folder = Folder::new(VARIANTS[0]);
        folder.write("game.exe", bytes);
        folder
    });
    for (folder, why) in [(french, "French"), (patched, "already patched"), (other, "not a game"), (junk, "")] {
        let report = json(&folder, 1);
        assert_eq!(report["exe"]["sha256"], support::sha256(&std::fs::read(folder.at("game.exe")).unwrap()));
        assert!(report["refusal"]["message"].as_str().unwrap().contains(why), "{report}");
        assert_eq!(report["checks"], serde_json::json!([]));
    }
}

#[test]
fn the_report_holds_no_folder_name() {
    let folder = Folder::new(VARIANTS[0]);
    for name in ["first", "second"] {
        folder.write(
            &format!("private/{name}.yaml"),
            "{ game: ff8, hooks: [{ at: Billboard, asm: nop }], expect: [{ at: Sin, bytes: FF }] }",
        );
    }
    let [exe, rules] = ["game.exe", "private"].map(|name| folder.at(name).display().to_string());
    for format in ["text", "json"] {
        let text = folder.run_with(["doctor", &exe, "--rules", &rules, "--format", format]).ends(1, &[]).stdout;
        assert!(text.contains("first.yaml:1") && !text.contains("private") && !text.contains("Zoë"), "{text}");
    }
}

//! The command, and what `patch` makes of its folder.

use std::fs;
use std::path::Path;

use quarterstep::pe::Image;
use quarterstep::verify::{Status, Trial};
use rayon::prelude::*;
use tempfile::TempDir;

use super::support::{VARIANTS, full_sweep, quarterstep};
use super::{Patched, assert_says, awkward, generated, suggest};

/// These built-in rules expect the stand-in's own effects, which the tests' stand-ins do not list.
const WITHOUT: &str = "--without blizzard --without fire --without firaga --without cure --without thunder";

fn folder_with(exe: &[u8]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("game.exe"), exe).unwrap();
    folder
}

/// The exit status, standard output and standard error.
fn run(folder: &TempDir, arguments: &str) -> (i32, String, String) {
    let output = quarterstep().current_dir(folder).args(arguments.split(' ')).output().unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8(output.stdout).unwrap(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

fn files_in(folder: &Path) -> Vec<String> {
    let mut names: Vec<_> =
        fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn one_effect_is_written_only_where_nothing_is_lost() {
    let folder = folder_with(&awkward::stand_in(&["plain", "faulting", "blank"]));
    let rule = folder.path().join("rule.yaml");
    fs::write(&rule, "mine").unwrap();
    for (arguments, status, complaint) in [
        ("--effect 1 -o rule.yaml", 2, "--force"),
        ("--effect 1 -o game.exe --force", 2, "it is an input"),
        ("--effect 9 -o rule.yaml --force", 2, "there is no effect `9`"),
        ("--effect 2 -o rule.yaml --force", 1, "effect 2 could not run: in frame 3"),
        ("--effect 3 -o rule.yaml --force", 1, "effect 3 gets no rule: it draws nothing"),
        ("--effect nobody -o rule.yaml --force", 2, "there is no effect `nobody`"),
        ("--all", 2, "--output"),
        ("--all --effect 1 -o rules", 2, "cannot be used with"),
        ("--all -o rule.yaml", 2, "cannot create"),
    ] {
        let (found, _, errors) = run(&folder, &format!("suggest game.exe {arguments}"));
        assert!(found == status && errors.contains(complaint), "{arguments}: {found}, {errors}");
        assert_eq!(fs::read_to_string(&rule).unwrap(), "mine");
    }
    let (status, printed, errors) = run(&folder, "suggest game.exe --effect 1");
    assert!(status == 0 && errors.contains("effect 1: smooth"), "{errors}");
    assert_eq!(run(&folder, "suggest game.exe --effect 1 -o rule.yaml --force").0, 0);
    assert_eq!(fs::read_to_string(&rule).unwrap(), printed);
    assert_eq!(run(&folder, "check rule.yaml").0, 0);
    assert_eq!(run(&folder, "suggest game.exe --effect 1 --rules rule.yaml").1, printed);
    assert_says(
        &run(&folder, "suggest game.exe --effect 1 --rules rule.yaml -o rule.yaml --force").2,
        &["it is an input"],
    );
}

#[test]
fn all_survives_faults_and_hangs_resumes_and_feeds_patch() {
    let folder = folder_with(&awkward::stand_in(&["plain", "faulting", "hanging", "endless", "blank", "steady"]));
    let rules = folder.path().join("rules");
    let (status, table, errors) = run(&folder, "suggest game.exe --all -o rules");
    assert_eq!(status, 0, "{errors}");
    assert_says(&errors, &["[6/6] effect"]);
    assert_says(&table, &["2 could not run in frame 3", "is still running after", "has not ended after"]);
    assert_says(&table, &["2 smooth 0 partly smooth 0 unmeasured 1 no gain 3 could not run"]);
    let files = ["1.yaml", "2.txt", "3.txt", "4.txt", "5.txt", "6.yaml"].map(|end| format!("effect-00{end}"));
    assert_eq!(files_in(&rules), files);

    let edited = fs::read_to_string(rules.join(&files[0])).unwrap() + "# mine\n";
    fs::write(rules.join(&files[0]), &edited).unwrap();
    fs::remove_file(rules.join(&files[5])).unwrap();
    let (status, resumed, errors) = run(&folder, "suggest game.exe --all -o rules");
    assert_eq!((status, resumed), (0, table));
    assert_says(&errors, &["5 of 6 effects had a file already"]);
    assert_eq!(fs::read_to_string(rules.join(&files[0])).unwrap(), edited);

    let (status, _, errors) = run(&folder, &format!("patch game.exe --rules rules -o patched.exe {WITHOUT}"));
    assert_eq!(status, 0, "{errors}");
    assert_says(&errors, &["effect-001 passed", "effect-006 passed", "0 mismatches"]);
}

#[test]
fn all_fails_if_nothing_gets_a_rule() {
    for (effects, complaint) in [(&["blank"][..], "nothing got a rule"), (&[], "finds no effect")] {
        let (status, _, errors) = run(&folder_with(&awkward::stand_in(effects)), "suggest game.exe --all -o rules");
        assert!(status == 1 && errors.contains(complaint), "{errors}");
    }
}

#[test]
fn a_battle_rule_that_does_not_fit_is_no_obstacle() {
    let image = Image::open(&crate::support::stand_in(VARIANTS[0])).unwrap();
    let mut bytes = image.bytes().to_vec();
    bytes[image.file_offset(quarterstep::Va(0x47D113)).unwrap()..][..5].fill(0x90); // the director's call
    let folder = folder_with(&bytes);
    assert_eq!(run(&folder, "diff game.exe").0, 1);
    let (status, rule, errors) = run(&folder, "suggest game.exe --effect 3");
    assert!(status == 0 && rule.contains("effect: 3"), "{errors}");
}

/// A scenario has no id, so its rule applies to whatever plays.
#[test]
fn a_scenario_gets_a_rule_too() {
    let folder = folder_with(&awkward::stand_in(&["plain"]));
    let profile = folder.path().join("profile");
    fs::create_dir(&profile).unwrap();
    for file in [
        "profile.yaml",
        "symbols.yaml",
        "engine.yaml",
        "replay.asm",
        "replay-buckets.asm",
        "replay-refresh.asm",
        "harness.yaml",
    ] {
        let mut text = fs::read_to_string(crate::support::repository("rules/ff8").join(file)).unwrap();
        if file == "harness.yaml" {
            text = text.replace("EffectLoad(effect,", "EffectLoad(1,");
            text = text.replace("\n  effects:", "\n  scenarios: { duel: {} }\n  effects:");
        }
        fs::write(profile.join(file), text).unwrap();
    }
    let (status, rule, errors) = run(&folder, "suggest game.exe --rules profile --effect duel");
    assert!(status == 0 && errors.contains("duel: smooth") && !rule.contains("effect:"), "{errors}{rule}");
    assert_says(&run(&folder, "suggest game.exe --rules profile --all -o rules").1, &["1 smooth", "duel smooth"]);
    assert_eq!(files_in(&folder.path().join("rules")), ["effect-001.yaml", "scenario-duel.yaml"]);
}

/// In full, all 343 are suggested by `--all`. Otherwise the rules of two effects stand in for the other 342.
#[test]
fn rules_for_343_effects_fit_one_patch_and_cost_little_while_another_plays() {
    let exe = generated::stand_in_of(VARIANTS[0], if full_sweep() { 1000..1343 } else { 1000..1003 });
    let image = Image::parse(exe.clone()).unwrap();
    let texts: Vec<String> = if full_sweep() {
        let folder = folder_with(&exe);
        let (status, table, errors) = run(&folder, "suggest game.exe --all -o rules");
        assert_eq!(status, 0, "{errors}");
        eprintln!("{}", table.split("\n\n").last().unwrap());
        let (status, _, errors) = run(&folder, &format!("patch game.exe --rules rules -o patched.exe {WITHOUT}"));
        assert_eq!(status, 0, "{errors}");
        let rules = folder.path().join("rules");
        let (with_rule, without): (Vec<_>, Vec<_>) =
            files_in(&rules).into_iter().partition(|file| file.ends_with(".yaml"));
        // The harness pulls Shot's trigger, and nothing can look ahead to a button press.
        assert_eq!(without, [188, 192, 193, 194, 195, 196, 197, 198].map(|id| format!("effect-{id}.txt")));
        with_rule.iter().map(|file| fs::read_to_string(rules.join(file)).unwrap()).collect()
    } else {
        let own: Vec<String> = (1..=3).into_par_iter().map(|id| suggest(&image, id).text).collect();
        let copy = |id: usize| {
            let model = 2 + id % 2;
            own[model - 1]
                .replace(&format!("effect-00{model}"), &format!("effect-{id:03}"))
                .replace(&format!("effect: {model}"), &format!("effect: {id}"))
        };
        std::iter::once(own[0].clone()).chain((2..=343).map(copy)).collect()
    };
    assert_eq!(texts.len(), if full_sweep() { 335 } else { 343 });
    // In the sample, effect 3 shares its tasks with 170 other rules.
    for id in [1, 3] {
        let [alone, among_all] = [&texts[id - 1..id], &texts]
            .map(|texts| Patched::at(60, &image, texts).unwrap().verify(id as u32, vec![Trial::new([("seed", 5)])]));
        assert_eq!((among_all.status, among_all.smooth_share), (Status::Passed, alone.smooth_share));
        let [alone, among_all] = [alone, among_all].map(|outcome| outcome.busiest_tick.instructions);
        eprintln!("effect {id}'s busiest tick: {alone} instructions alone, {among_all} among all");
        // All that is added is a longer search for the rule, and for each function that is called through a pointer.
        assert!(alone > 0 && among_all < alone + alone / 10, "{alone}, {among_all}");
    }
}

//! The picture is what is judged, on spells that were written apart from the verifier.

use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;

use quarterstep::Va;
use quarterstep::pe::Image;
use quarterstep::verify::{self, Options, Outcome, Shown, Status, Trial};

use super::support::{full_sweep, game_with, quarterstep, repository, stand_in};
use super::{assert_says, patch, replaying, rules_at, seeded_trials};

/// The stand-in's path holds the hash of its sources, so that this is built again when they change.
static EXE: LazyLock<PathBuf> =
    LazyLock::new(|| game_with("spells", "gcc-speed", Some(&stand_in("gcc-speed").display().to_string())));
static SPELLS: LazyLock<Image> = LazyLock::new(|| Image::open(&EXE).unwrap());

/// One of tests/games/spells/rules, with the addresses of its tasks and of the globals beside them.
fn rule(name: &str) -> String {
    let text = fs::read_to_string(repository(format!("tests/games/spells/rules/{name}.yaml"))).unwrap();
    let map = fs::read_to_string(EXE.with_extension("map")).unwrap();
    let symbols = map.lines().filter_map(|line| line.split_once(' '));
    let symbols: Vec<_> = symbols.map(|(address, name)| (name, u32::from_str_radix(address, 16).unwrap())).collect();
    let tasks: Vec<_> = symbols.iter().filter(|(task, _)| task.starts_with(name) && text.contains(task)).collect();
    // Each spell's file has its own `cursor`: the one that its code names.
    let code = &SPELLS.bytes_from(Va(tasks[0].1))[..0x2000];
    let is_used = |address: u32| code.windows(4).any(|it| u32::from_le_bytes(it.try_into().unwrap()) == address);
    let globals = symbols.iter().filter(|(name, _)| ["cursor", "motes", "sparks"].contains(name));
    let cursor = globals.clone().find(|(name, address)| *name == "cursor" && is_used(*address)).unwrap();
    let arrays = globals.filter(|(name, address)| *name != "cursor" && (*address..address + 24).any(is_used));
    let lines =
        tasks.into_iter().chain([cursor]).chain(arrays).map(|(name, address)| format!("  {name}: {address:#X}\n"));
    format!("{text}symbols:\n{}", lines.collect::<String>())
}

fn outcome(fps: u32, rule: &[&str], effect: u32, trials: Vec<Trial>) -> Outcome {
    let rules = replaying(rules_at(fps, rule, &SPELLS));
    let options = Options { effects: vec![effect.to_string()], trials, ..Options::default() };
    verify::verify(&rules, &SPELLS, &patch(&rules, &SPELLS), &options).unwrap().effects.remove(0)
}

fn once() -> Vec<Trial> {
    vec![Trial::new([("pan", 2800)])]
}

#[test]
fn a_morph_that_stands_still_is_not_smooth() {
    let cloud = outcome(60, &[&rule("cloud")], 247, once());
    assert_eq!((cloud.status, cloud.shown, cloud.smooth_share), (Status::Passed, Shown::Exact, Some(0.0)), "{cloud}");
    assert_says(cloud, &["warning: cloud_tick: its packets'", "changes only at the original rate"]);
}

#[test]
fn leaves_that_step_do_not_hide_among_their_motes() {
    let whole = outcome(60, &[&rule("regen")], 147, once());
    assert!(whole.status == Status::Passed && whole.smooth_share > Some(0.98), "{whole}{:#?}", whole.kinds);
    let sideways = "      - x += vx\n      - z += vz\n      - vx -= vx >> 2\n      - vz -= vz >> 2\n";
    let stepping = outcome(60, &[&rule("regen").replace(sideways, "")], 147, once());
    assert!(stepping.status == Status::Passed && stepping.smooth_share.unwrap() < 0.2, "{stepping}");
    assert_says(stepping, &["regen_leaf: `x` moves on screen"]);
    let untinted = outcome(60, &[&rule("regen").replace("-= 6 if", "-= 0 if")], 147, once());
    assert!(untinted.status == Status::Passed && untinted.smooth_share.unwrap() < 0.6, "{untinted}");
}

#[test]
fn an_effect_that_draws_nothing_is_not_measured() {
    let shy = outcome(60, &[], 248, vec![Trial::new([("stage", 0)])]);
    assert_eq!((shy.status, shy.smooth_share), (Status::Passed, None));
    assert_says(shy, &["smooth share not measured"]);
    assert_eq!(outcome(60, &[], 248, once()).smooth_share, Some(0.0), "with the stage, it draws");
}

#[test]
fn a_replay_is_not_smooth_at_any_rate() {
    for fps in [30, 240] {
        let cloud = outcome(fps, &[], 247, once());
        assert_eq!((cloud.shown, cloud.smooth_share, cloud.lag_ticks), (Shown::Replayed, Some(0.0), Some(0)));
    }
}

#[test]
fn correct_laws_pass_though_angles_wobble_and_entries_are_reused() {
    let seeds = if full_sweep() { 1..=50 } else { 7..=7 };
    let regen = outcome(60, &[&rule("regen")], 147, seeded_trials(seeds.clone()));
    assert!(regen.status == Status::Passed && regen.smooth_share > Some(0.98), "{regen}{:#?}", regen.kinds);
    let ultima = outcome(60, &[&rule("ultima")], 149, seeded_trials(seeds));
    println!("{regen}{ultima}{:?}", ultima.kinds);
    assert_eq!(ultima.status, Status::Passed, "{ultima}");
    // The sparks' rule leaves out their decay, which puts the fastest of them a pixel off their curve.
    for (task, least) in [("ultima_orbit", 0.98), ("ultima_dust", 0.98), ("ultima_sparks", 0.9)] {
        let kind = ultima.kinds.iter().find(|kind| kind.name == task).unwrap();
        assert!(kind.smooth_share > Some(least), "{kind:?}");
    }
}

#[test]
fn all_plays_every_effect_and_one_that_cannot_run_stops_no_other() {
    // Without the stage, 246 reads through a null pointer. A few frames of each are enough.
    let arguments = ["--all", "--set", "stage=0", "--set", "frames=24", "--without", "blizzard"];
    let output = quarterstep().arg("verify").arg(&*EXE).args(arguments).output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    let (findings, table) = text.split_once("\neffect  name").unwrap_or_else(|| panic!("{text}"));
    let rows: Vec<_> = table.lines().skip(1).map(|row| row.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    let ids = verify::effect_ids(&rules_at(60, &[], &SPELLS), &SPELLS).unwrap();
    assert_eq!((output.status.code(), rows.len()), (Some(1), ids.len()), "{text}");
    assert_says(findings, &["effect 246  could not verify", "reads the page at 0x0"]);
    assert_says(
        rows.join("\n"),
        &[
            "2 fire passed exact 1.00 none",
            "3 thunder passed exact not measured none",
            "246 effect 246 could not verify",
            "248 effect 248 passed",
        ],
    );
    assert_says(String::from_utf8(output.stderr).unwrap(), &["could not verify: effect 246"]);
}

//! `quarterstep verify`, and the verification that comes before writing.

use std::fs;
use std::path::Path;

use serde_json::Value;

use super::support::{quarterstep, stand_in};
use super::{STOCK, assert_says, edited};

/// The exit status, standard output and standard error.
fn run(folder: &Path, command: &str, exe: &Path, arguments: &str) -> (i32, String, String) {
    let output = quarterstep().current_dir(folder).arg(command).arg(exe).args(arguments.split(' ')).output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    (output.status.code().unwrap(), stdout, stderr)
}

const ONLY_FIRE: &str = "--without blizzard --without cure --without firaga --without thunder";

#[test]
fn json_has_the_fixed_keys_and_covers_every_trial() {
    let folder = tempfile::tempdir().unwrap();
    let (status, json, _) = run(folder.path(), "verify", &stand_in("gcc-speed"), "--effect 3 --seeds 2 --format json");
    let verdict: Value = serde_json::from_str(&json).unwrap();
    let thunder = &verdict["effects"][0];
    assert_eq!((status, &verdict["passed"], &thunder["name"]), (0, &true.into(), &"thunder".into()));
    assert_eq!(
        (&thunder["mismatches"], &thunder["smooth_share"], &thunder["trials"]),
        (&0.into(), &Value::Null, &6.into())
    );
    assert_eq!((&thunder["shown"], &thunder["lag_ticks"]), (&"exact".into(), &0.into()));
    assert!(thunder["frames"].as_u64().unwrap() > 8 * 25);
}

#[test]
fn bad_usage_exits_with_2_and_a_mismatch_with_1() {
    let (folder, exe) = (tempfile::tempdir().unwrap(), stand_in("gcc-speed"));
    fs::write(folder.path().join("taken.html"), "mine").unwrap();
    fs::copy(&exe, folder.path().join("stock.exe")).unwrap();
    let cases = [
        ("--effect blizard", 2, "did you mean `blizzard`?"),
        ("--effect 224", 2, "there is no effect `224`"),
        ("--set action=2", 2, "did you mean `actions`?"),
        ("--report taken.html", 2, "already exists"),
        ("--patched stock.exe --report stock.exe --force", 2, "it is an input"),
        ("--patched taken.html", 2, "taken.html"),
        ("--patched stock.exe --effect thunder", 1, "verification failed: thunder"),
    ];
    for (arguments, wanted, message) in cases {
        let (status, _, stderr) = run(folder.path(), "verify", &exe, arguments);
        assert_eq!(status, wanted, "{arguments}: {stderr}");
        assert_says(stderr, &[message]);
    }
    assert_eq!(fs::read(folder.path().join("taken.html")).unwrap(), b"mine");
}

#[test]
fn a_mismatch_refuses_the_patch() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("fire.yaml"), edited("fire", &[("vy: i16 at 0x16", "vy: i16 at 0x14")])).unwrap();
    let arguments = format!("{ONLY_FIRE} --rules fire.yaml -o out.exe");
    let (status, _, stderr) = run(folder.path(), "patch", &stand_in("gcc-speed"), &arguments);
    assert!(status == 1 && !folder.path().join("out.exe").exists());
    assert_eq!(stderr.matches("does not follow the law `y += vy`").count(), 1, "{stderr}");
    assert_says(stderr, &["fire.yaml:", "nothing was written"]);
}

#[test]
fn could_not_verify_fails_verify_but_lets_the_patch_be_written() {
    let folder = tempfile::tempdir().unwrap();
    // Fire's init now wants something that the emulator does not have.
    let init = STOCK.bytes_from(quarterstep::Va(0x6298A0)).as_ptr().addr() - STOCK.bytes().as_ptr().addr();
    let mut bytes = STOCK.bytes().to_vec();
    bytes[init..][..5].copy_from_slice(b"\xA1\x00\x00\xFE\x7F");
    let exe = folder.path().join("game.exe");
    fs::write(&exe, bytes).unwrap();
    let reason = ["could not verify", "the code at 0x6298A0 reads the page at 0x7FFE0000", "asked for mag001.tim"];

    let (status, stdout, _) = run(folder.path(), "verify", &exe, ONLY_FIRE);
    assert!(status == 1 && !stdout.contains("mismatch"), "{stdout}");
    assert_says(stdout, &reason);
    let (status, _, stderr) = run(folder.path(), "patch", &exe, &format!("{ONLY_FIRE} -o out.exe"));
    assert!(status == 0 && folder.path().join("out.exe").exists());
    assert_says(stderr, &reason);
}

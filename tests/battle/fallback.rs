//! What the commands do with a rule that does not fit, fails or cannot be verified.

use crate::compare;
use crate::folder::Folder;
use crate::support::VARIANTS;
use crate::trace::Trace;

const PATCH: &str = "patch game.exe -o out.exe";
const RETURN: &[u8] = &[0x31, 0xC0, 0xC3];
const FIRE_SPARK: u32 = 0x629F90;
const CURE_LOADER: u32 = 0x8D69E0;
const NUMBER_TASK: u32 = 0x5069B0;
const RELEASE_CHILD: u32 = 0x8DC530;

#[track_caller]
fn assert_stock_timeline(folder: &Folder) {
    let [stock, patched] = ["game.exe", "out.exe"].map(|name| Trace::fast(&folder.image(name), &[]));
    compare::timeline(&stock, &patched, 2).unwrap();
}

#[test]
fn the_default_patch_keeps_every_rule_on_every_build_and_says_how_to_play() {
    for variant in VARIANTS.into_iter().chain(["gcc-speed-contrary"]) {
        let folder = Folder::new(variant);
        let ran = folder.run(PATCH).ends(0, &["Wrote out.exe", "as FF8_EN.exe", "quarterstep install"]);
        assert!(!ran.stderr.contains("Left out"), "{variant}: {}", ran.stderr);
        assert_stock_timeline(&folder);
    }
}

#[test]
fn an_effect_that_does_not_fit_is_left_out_unless_it_is_named_or_strict() {
    let folder = Folder::with_bytes(&[(FIRE_SPARK, &[0xB0, 2, 0xC3])]);
    for refusing in ["--strict", "--rules fire", "--rules fire --no-verify"] {
        folder.run(&format!("{PATCH} {refusing}")).ends(1, &["FireSpark_Tick", "does not call"]);
        assert!(!folder.at("out.exe").exists());
    }
    let ran = folder.run(PATCH).ends(0, &["Left out `fire`", "FireSpark_Tick"]);
    assert!(ran.stdout.contains("Crystal_Tick") && !ran.stdout.contains("Ember_Tick"), "{}", ran.stdout);
    assert_stock_timeline(&folder);
}

#[test]
fn an_effect_whose_law_is_wrong_is_left_out_of_a_patch_and_of_a_package() {
    let folder = Folder::new(VARIANTS[0]);
    folder.copy_built_ins("fire.yaml", "vy += vy >> 5", "vy += vy >> 3");
    folder.run(&format!("{PATCH} --rules ff8 --strict")).ends(1, &["nothing was written"]);
    folder.run(&format!("{PATCH} --rules ff8 --rules fire")).ends(1, &["nothing was written"]);
    let ran = folder.run(&format!("{PATCH} --rules ff8")).ends(0, &["Left out `fire`: it failed verification"]);
    assert!(!ran.stdout.contains("FireSpark_Tick"), "the diff shows what was not written");
    folder.run("patch game.exe -o without.exe --without fire --no-verify").ends(0, &[]);
    assert!(folder.image("out.exe").bytes() == folder.image("without.exe").bytes());
    folder.run("package game.exe -o mod --format asi --rules ff8").ends(0, &["Left out `fire`"]);
}

#[test]
fn a_built_in_rule_that_is_newer_than_a_copied_profile_is_left_out() {
    let folder = Folder::new(VARIANTS[0]);
    folder.copy_built_ins("symbols.yaml", "ProjectPoint:", "Unused:");
    std::fs::remove_file(folder.at("ff8/tag-points.yaml")).unwrap();
    folder.run("check ff8").ends(0, &[]);
    folder.run(&format!("{PATCH} --rules ff8 --no-verify")).ends(0, &["Left out `tag-points`", "ProjectPoint"]);
}

#[test]
fn an_effect_that_the_emulator_cannot_run_is_not_written_unverified() {
    let folder = Folder::with_bytes(&[(CURE_LOADER, &[0xA1, 0, 0, 0, 0])]);
    for refusing in ["--strict", "--rules cure"] {
        folder.run(&format!("{PATCH} {refusing}")).ends(1, &["nothing was written"]);
    }
    let ran = folder.run(PATCH).ends(0, &["Left out `cure`: it could not be verified"]);
    assert!(!ran.stdout.contains("Ring_Tick"));
}

#[test]
fn a_users_hook_that_breaks_every_effect_is_not_blamed_on_the_built_in_rules() {
    let folder = Folder::new(VARIANTS[0]);
    let hook = "hooks: [{ at: QueueRun, asm: \"inc dword ptr [shake]\" }]";
    folder.write("mine.yaml", format!("game: ff8\n{hook}"));
    folder.run(&format!("{PATCH} --rules mine.yaml")).ends(1, &["nothing was written"]);
    assert!(!folder.at("out.exe").exists());
}

#[test]
fn a_side_effect_that_cannot_be_muted_costs_only_the_rules_that_mute() {
    let folder = Folder::with_bytes(&[(RELEASE_CHILD, &[0xFF; 5])]);
    let ran = folder.run("diff game.exe").ends(0, &["Left out `blizzard`", "Left out `cure`", "Left out `thunder`"]);
    assert!(ran.stdout.contains("Ember_Tick"));
}

#[test]
fn a_rule_that_keeps_the_pace_refuses_but_does_not_block_suggest_or_inspect() {
    let folder = Folder::with_bytes(&[(NUMBER_TASK, RETURN)]);
    folder.run(PATCH).ends(1, &["battle-overlays", "NumberTask", "quarterstep doctor"]);
    folder.run("inspect game.exe 0x62A0A0").ends(0, &[]);
    folder.run("suggest game.exe --effect 2 -o fire.yaml").ends(0, &[]);
}

#[test]
fn a_dry_run_says_what_verification_may_yet_leave_out() {
    let folder = Folder::new(VARIANTS[0]);
    for line in ["diff game.exe", "patch game.exe --dry-run"] {
        folder.run(line).ends(0, &["Still undecided: blizzard, cure, firaga, fire, thunder."]);
    }
    for line in ["diff game.exe --strict", "patch game.exe --dry-run --no-verify"] {
        assert!(!folder.run(line).ends(0, &[]).stderr.contains("undecided"));
    }
}

#[test]
fn without_takes_dependents_with_it_and_a_patch_with_no_pacer_claims_no_rate() {
    let folder = Folder::new(VARIANTS[0]);
    folder.run("diff game.exe --without battle-camera").ends(0, &["Left out `battle-smooth-camera`: it needs"]);
    let ran = folder.run(&format!("{PATCH} --without battle-loop"));
    let ran = ran.ends(0, &["Left out `battle-hud`", "Left out `battle-smooth-models`", "no pacer"]);
    assert!(!ran.stdout.contains("60 fps") && !ran.stderr.contains("60 fps"), "{}{}", ran.stdout, ran.stderr);
    folder
        .run("diff game.exe --without battle-camera --rules battle-smooth-camera")
        .ends(1, &["needs `battle-camera`"]);
}

#[test]
fn a_rule_file_that_does_not_apply_is_still_never_written_over() {
    let folder = Folder::new(VARIANTS[0]);
    let rule = "{ name: spare, game: ff8, optional: true }";
    folder.write("mine/spare.yaml", rule);
    folder.write("mine/other.yaml", "{ name: other, game: ff8 }");
    assert_ne!(folder.run("patch game.exe --rules mine --no-verify --force -o mine/spare.yaml").status, 0);
    assert_eq!(std::fs::read_to_string(folder.at("mine/spare.yaml")).unwrap(), rule);
}

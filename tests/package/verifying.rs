//! Nothing is shipped or installed that fails verification.

use crate::support::run;
use crate::{TINY_HOOK, Workshop, assert_fails, names, tiny_exe};

#[test]
fn a_patch_that_changes_the_game_is_neither_packaged_nor_installed() {
    let rule = "game: ff8\nhooks: [{ after: Rand, changes: [eax], asm: \"xor eax, 1\" }]";
    let shop = Workshop::with_stand_in(Some(rule));
    let stock = shop.read("game.exe");
    // One effect is enough to tell.
    let without = ["blizzard", "cure", "firaga", "thunder"].map(|effect| format!("--without={effect}"));
    for command in ["package game.exe -o out", "install ."] {
        assert_fails(shop.command(command).args(&without), 1, "nothing was written");
    }
    assert_eq!(names(shop.folder.path()), ["game.exe", "rule.yaml"]);
    assert!(shop.read("game.exe") == stock);
}

#[test]
fn the_manifest_says_when_a_patch_could_not_be_verified() {
    let shop = Workshop::new(&tiny_exe(), Some(TINY_HOOK));
    run(&mut shop.command("package game.exe -o out"));
    let manifest: serde_json::Value = serde_json::from_slice(&shop.zipped("manifest.json")).unwrap();
    assert!(manifest["verification"].as_str().unwrap().to_lowercase().contains("could not verify"), "{manifest}");
}

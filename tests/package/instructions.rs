//! Every package tells players how to use it, and nothing that is untrue of it.

use std::fs;

use quarterstep::pe::{Changes, Image, Import};
use serde_json::Value;

use crate::support::run;
use crate::{TINY_HOOK, Workshop, names, tiny_exe};

impl Workshop {
    fn text_of(&self, extension: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.product(extension)).unwrap()).into_owned()
    }

    fn zipped_text(&self, ending: &str) -> String {
        String::from_utf8(self.zipped(ending)).unwrap()
    }
}

#[test]
fn the_asis_readme_names_a_dll_that_the_game_imports_and_the_override_for_it() {
    let image = Image::parse(tiny_exe()).unwrap();
    let imports = [Import { dll: "DSOUND.dll".into(), name: "#1".into(), slot: image.room(0).unwrap().1 }];
    let mut exe = image.with_changes(&Changes { data_size: 8, imports: &imports, ..Changes::default() }).unwrap();
    // This takes away the mark of a patched file.
    exe[..0x3C].copy_from_slice(&image.bytes()[..0x3C]);
    let readme = Workshop::new(&exe, Some(TINY_HOOK)).package().text_of(".txt");
    assert!(
        readme.contains("Name it dsound.dll") && readme.contains("WINEDLLOVERRIDES=\"dsound=n,b\" %command%"),
        "{readme}"
    );
}

#[test]
fn another_game_gets_no_iroj_and_no_word_of_junction_viii() {
    let shop =
        Workshop::new(&tiny_exe(), Some("name: tiny\nreplace: [{ at: 0x401002, expect_bytes: '90', bytes: '40' }]"));
    run(&mut shop.package().command("package game.exe -o out --format hext"));
    assert_eq!(
        names(&shop.at("out")),
        ["quarterstep-tiny.asi", "quarterstep-tiny.hext", "quarterstep-tiny.txt", "tiny-1.0.zip"]
    );
    for text in [shop.text_of(".txt"), shop.text_of(".hext"), shop.zipped_text("README.txt")] {
        assert!(text.contains("UNINSTALL") && !text.contains("Junction") && !text.contains("iroj"), "{text}");
    }
}

#[test]
fn a_built_in_games_players_get_its_iroj_under_any_rules_and_its_notes_in_every_format() {
    let own_rule = Workshop::with_stand_in(Some("name: own\nhooks: [{ at: 0x61B740, asm: nop }]"));
    assert!(
        own_rule.package().zipped_text("README.txt").contains("Junction VIII") && own_rule.product(".iroj").exists()
    );
    let shop = Workshop::with_stand_in(None);
    for text in [shop.package().text_of(".iroj"), shop.text_of(".txt"), shop.zipped_text("README.txt")] {
        assert!(text.contains("speed hack") && text.contains("quarterstep-faults.log"));
    }
}

#[test]
fn a_package_without_its_pacer_names_what_is_left_out_and_claims_no_new_rate() {
    let shop = Workshop::with_stand_in(None);
    run(&mut shop.command("package game.exe -o out --no-verify --without battle-loop"));
    let manifest: Value = serde_json::from_slice(&shop.zipped("manifest.json")).unwrap();
    assert_eq!((&manifest["fps"], &manifest["lacks_pacer"]), (&15.into(), &true.into()));
    let left_out = manifest["left_out"].as_array().unwrap();
    assert!(!left_out.is_empty() && !names(&shop.at("out")).concat().contains("60"));
    for text in [shop.text_of(".iroj"), shop.text_of(".txt"), shop.zipped_text("README.txt")] {
        assert!(!text.contains("60 fps") && !text.contains("60fps") && text.contains("does not raise it"));
        for entry in left_out {
            let [rule, reason] = ["rule", "reason"].map(|key| entry[key].as_str().unwrap());
            assert!(text.contains(&format!("- {rule}, because {reason}")));
        }
    }
}

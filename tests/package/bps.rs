//! BPS patches, applied by a program that we did not write.

use std::fs;

use quarterstep::pe::Image;

use crate::support::{TinyPe, full_sweep, python_package, real_program, run, sha256};
use crate::{Workshop, rule_for_7za};

const APPLY: &str = "
import pathlib, sys, pypatchergba
for folder in map(pathlib.Path, sys.argv[1:]):
    patched = pypatchergba.apply_patch((folder / 'game.exe').read_bytes(), (folder / 'patch.bps').read_bytes())
    (folder / 'applied.exe').write_bytes(patched)
";

fn assert_round_trips(shops: &[Workshop]) {
    for shop in shops {
        fs::write(shop.at("patch.bps"), shop.package().zipped(".bps")).unwrap();
    }
    let hash = "c5707702478205bb4cc612e0bd778cfcd01d6f6c37c3dea872888724d5324951";
    run(python_package("pypatchergba==0.1.1", hash).args(["-c", APPLY]).args(shops.iter().map(|shop| shop.at(""))));
    for (index, shop) in shops.iter().enumerate() {
        assert!(shop.read("applied.exe") == shop.patched(), "case {index} differs");
    }
}

#[test]
fn the_stand_in_becomes_the_patched_exe_that_the_manifest_describes() {
    let shops = [Workshop::with_stand_in(None)];
    assert_round_trips(&shops);
    let [shop] = shops;
    let manifest: serde_json::Value = serde_json::from_slice(&shop.zipped("manifest.json")).unwrap();
    let readme = String::from_utf8(shop.zipped("README.txt")).unwrap();
    for (key, file) in [("input", "game.exe"), ("output", "applied.exe")] {
        let hash = sha256(&shop.read(file));
        assert_eq!(manifest[key]["sha256"], hash);
        assert!(readme.contains(&hash));
    }
    assert!(manifest["rules"].as_array().unwrap().iter().any(|rule| rule["name"] == "blizzard"));
    assert_eq!((&manifest["fps"], &manifest["exe"]), (&60.into(), &"FF8_EN.exe".into()));
    assert_eq!(manifest["verification"], "not verified (--no-verify)");
    assert!(readme.contains("INSTALL") && readme.contains("UNINSTALL"));
}

#[test]
fn real_programs_round_trip_without_their_relocations_being_repeated() {
    let [seven, cmake] = ["7za.exe", "cmake.exe"].map(|name| Image::open(&real_program(name)).unwrap());
    let at_entry = format!("name: entry\nhooks: [{{ at: {}, asm: \"mov eax, {0}\" }}]", cmake.entry());
    let shops =
        [Workshop::new(seven.bytes(), Some(&rule_for_7za(&seven))), Workshop::new(cmake.bytes(), Some(&at_entry))];
    assert_round_trips(&shops);
    assert!(cmake.relocation_table().len() > 200_000 && shops[1].read("patch.bps").len() < 4000);
}

#[test]
fn random_programs_and_rules_round_trip() {
    let mut random = fastrand::Rng::with_seed(6);
    let case = |_| {
        // `mov eax, imm32`, 64 times.
        let code: Vec<u8> = (0..64).flat_map(|_| [[0xB8].as_slice(), &random.u32(..).to_le_bytes()].concat()).collect();
        let data: Vec<u8> = (0..random.usize(4..2000)).map(|_| random.u8(..)).collect();
        let mut exe = TinyPe::new(&[&code[..], &[0xC3]].concat()).data(&data).header_room(random.usize(..160));
        if random.bool() {
            exe = exe.relocations(&[1, 6, 151].map(|offset| TinyPe::CODE + offset));
        }
        let trailer: Vec<u8> = (0..random.usize(..3) * random.usize(..700)).map(|_| random.u8(..)).collect();
        let sites = (0..64).filter(|&index| index == 30 || random.u8(..4) == 0);
        let hooks: Vec<_> =
            sites.map(|index| format!("{{ at: {}, asm: inc ebx }}", TinyPe::CODE + 5 * index)).collect();
        let rule = format!(
            "hooks: [{}]\nreplace: [{{ at: {}, expect_bytes: \"{:02X} ??\", bytes: 12 34 }}]",
            hooks.join(", "),
            TinyPe::DATA + 1,
            data[1]
        );
        Workshop::new(&[exe.bytes(), trailer].concat(), Some(&rule))
    };
    assert_round_trips(&(0..if full_sweep() { 300 } else { 12 }).map(case).collect::<Vec<_>>());
}

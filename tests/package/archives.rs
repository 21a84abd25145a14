//! What the packages hold, and what they must not.

use std::collections::{BTreeMap, HashSet};
use std::fs;

use quarterstep::pe::Image;

use crate::support::{TinyPe, real_program, run};
use crate::{TINY_HOOK, Workshop, assert_fails, names, rule_for_7za, tiny_exe};

/// Unpacks the `.iroj` into `unpacked` with a reader that we did not write, and gives the elements of its `mod.xml`.
fn unpack(shop: &Workshop) -> BTreeMap<String, String> {
    iroga::unpack_archive(shop.product(".iroj"), Some(shop.at("unpacked")), None, None).unwrap();
    let parse = "import json, sys, xml.etree.ElementTree as xml
root = xml.parse(sys.argv[1]).getroot()
assert root.tag == 'ModInfo' and not any(len(child) for child in root)
print(json.dumps({child.tag: child.text or '' for child in root}))";
    serde_json::from_str(&run(crate::support::python().args(["-c", parse]).arg(shop.at("unpacked/mod.xml")))).unwrap()
}

#[test]
fn the_iroj_holds_its_description_a_readme_and_the_same_dll_as_the_asi() {
    let shop = Workshop::with_stand_in(None);
    let xml = unpack(shop.package());
    assert_eq!(names(&shop.at("unpacked")), ["mod.xml", "quarterstep-ff8-60fps.dll", "readme.txt"]);
    assert!(shop.read(&format!("unpacked/{}", xml["LoadLibrary"])) == fs::read(shop.product(".asi")).unwrap());
    assert!(xml["Version"].parse::<f64>().unwrap() > 0.0);
    assert!(xml["Description"].contains("blizzard"), "{xml:?}");
}

#[test]
fn the_rules_words_stay_text_and_the_id_outlives_a_version() {
    let package = |version: &str| {
        let about = r#"
name: "../../Ré & <b>: CON"
author: "</Author><LoadLibrary>evil.dll</LoadLibrary>"
description: "]]> \"quoted\"\u0001<!-- x"
"#;
        let shop = Workshop::new(
            &tiny_exe(),
            Some(&format!("{about}version: {version}\nhooks: [{{ at: 0x401008, asm: nop }}]")),
        );
        run(&mut shop.command("package game.exe -o out --format iroj,asi,bps"));
        (unpack(&shop), names(&shop.at("out")))
    };
    let (xml, files) = package("1.10");
    assert_eq!(
        files,
        ["Ré-b-CON-1.10.iroj", "Ré-b-CON-1.10.zip", "quarterstep-Ré-b-CON.asi", "quarterstep-Ré-b-CON.txt"]
    );
    assert_eq!(xml["Name"], "../../Ré & <b>: CON");
    assert_eq!(xml["Author"], "</Author><LoadLibrary>evil.dll</LoadLibrary>");
    assert_eq!(xml["Description"], "]]> \"quoted\" <!-- x");
    assert_eq!((xml["LoadLibrary"].as_str(), xml["Version"].as_str()), ("quarterstep-Ré-b-CON.dll", "1.10"));
    assert_eq!(package("2").0["ID"], xml["ID"]);
    assert_ne!(id_of(&Workshop::new(&tiny_exe(), Some(TINY_HOOK)), 60), xml["ID"]);
}

fn id_of(shop: &Workshop, fps: u32) -> String {
    run(&mut shop.command(&format!("package game.exe -o out --format iroj --no-verify --fps {fps}")));
    unpack(shop).remove("ID").unwrap()
}

#[test]
fn other_rates_and_authors_get_other_ids_and_the_released_package_keeps_its_own() {
    let built_in = |fps| id_of(&Workshop::with_stand_in(None), fps);
    let by = |author: &str, fps| id_of(&Workshop::new(&tiny_exe(), Some(&format!("{TINY_HOOK}author: {author}"))), fps);
    let ids = [built_in(60), built_in(120), by("Ann", 60), by("Ann", 120), by("Bob", 60)];
    assert_eq!(ids.iter().collect::<HashSet<_>>().len(), ids.len());
    assert_eq!(ids[0], "38174dee-b613-5e14-b727-3bdd16ced662");
}

#[test]
fn no_file_name_holds_a_word_that_junction_viii_takes_for_piracy() {
    let rule = TINY_HOOK.replace("tiny", "Ice Cracker, TORRENTial warezwarez of skidrow goodies");
    let shop = Workshop::new(&tiny_exe(), Some(&rule));
    run(&mut shop.command("package game.exe -o out --format iroj,asi,bps"));
    assert!(unpack(&shop)["Name"].contains("Cracker"));
    // The DLL holds the name of its log.
    let in_library =
        shop.read(&format!("out/{}", names(&shop.at("out")).into_iter().find(|it| it.ends_with(".asi")).unwrap()));
    let in_library: String = in_library.into_iter().filter(u8::is_ascii_graphic).map(char::from).collect();
    let written =
        [names(&shop.at("out")), names(&shop.at("unpacked")), vec![in_library]].concat().concat().to_lowercase();
    assert!(written.contains("ies.log"));
    for word in ["crack", "warez", "torrent", "skidrow", "goodies"] {
        assert!(!written.contains(word), "{word}");
    }
}

#[test]
fn a_refusal_writes_nothing() {
    let refusals = [
        (format!("{TINY_HOOK}version: 1.2.3"), 2, "rule.yaml:3:10"),
        (TINY_HOOK.replace("0x401008", "0x901008"), 1, "outside the exe"),
        ("name: idle\ndata: { unused: { size: 4 } }".to_owned(), 1, "change nothing"),
    ];
    for (rule, status, cause) in refusals {
        let shop = Workshop::new(&tiny_exe(), Some(&rule));
        assert_fails(&mut shop.command("package game.exe -o out/deeper"), status, cause);
        assert_eq!(names(shop.folder.path()), ["game.exe", "rule.yaml"]);
    }
}

#[test]
fn packages_are_replaced_only_on_request() {
    let shop = Workshop::new(&tiny_exe(), Some(TINY_HOOK));
    assert_fails(&mut shop.package().command("package game.exe -o out"), 2, "--force");
    run(&mut shop.command("package game.exe -o out --force"));
    assert_fails(&mut shop.command("package game.exe -o game.exe --force"), 2, "cannot create the folder");
    assert_eq!(shop.read("game.exe"), tiny_exe());
}

#[test]
fn packages_do_not_depend_on_where_or_when_they_are_made() {
    let [here, there] = [(); 2].map(|()| Workshop::with_stand_in(None));
    here.package();
    // A zip's clock ticks every two seconds.
    std::thread::sleep(std::time::Duration::from_secs(2));
    run(there.command("package game.exe -o out --no-verify").env("TZ", "Asia/Tokyo").env("RAYON_NUM_THREADS", "1"));
    for extension in [".iroj", ".asi", ".zip"] {
        assert!(
            fs::read(here.product(extension)).unwrap() == fs::read(there.product(extension)).unwrap(),
            "{extension}"
        );
    }
}

/// How many runs of 17 bytes of the game's code are in each of `files`. Runs that are mostly one byte are padding.
fn leaks<const N: usize>(game: &Image, files: [&[u8]; N]) -> [usize; N] {
    let is_padding = |run: &[u8]| [0, 0x90, 0xCC].iter().any(|pad| run.iter().filter(|&byte| byte == pad).count() > 12);
    let sections = game.sections().iter().filter(|section| section.executable);
    let pages = sections.flat_map(|section| {
        let code = game.bytes_from(section.range.start);
        (0..code.len()).step_by(0x1000).map(|start| &code[start..code.len().min(start + 0x1010)])
    });
    let runs: HashSet<_> =
        pages.filter(|page| page[1..] != page[..page.len() - 1]).flat_map(|it| it.windows(17)).collect();
    files.map(|file| file.windows(17).filter(|run| runs.contains(run) && !is_padding(run)).count())
}

#[test]
fn no_package_holds_more_than_16_bytes_in_a_row_of_the_games_code() {
    // The edit keeps most of 200 bytes, which a patch that stored whole edits would give away.
    let mut random = fastrand::Rng::with_seed(3);
    let code: Vec<u8> = (0..40).flat_map(|_| [[0x05].as_slice(), &random.u32(..).to_le_bytes()].concat()).collect();
    let exe = TinyPe::new(&[&code[..], &[0xC3]].concat()).bytes();
    let rule =
        format!("replace: [{{ at: 0x401000, expect_bytes: \"05 {0}??\", bytes: \"2D {0}00\" }}]", "?? ".repeat(198));
    let seven = Image::open(&real_program("7za.exe")).unwrap();
    let shops = [
        (Workshop::new(&exe, Some(&rule)), true),
        (Workshop::with_stand_in(None), false),
        (Workshop::new(seven.bytes(), Some(&rule_for_7za(&seven))), false),
    ];
    for (shop, plan_repeats_the_game) in shops {
        let (game, plan) = shop.package().plan();
        let edits: Vec<u8> = plan.edits.into_iter().flat_map(|edit| edit.new).collect();
        let library = fs::read(shop.product(".asi")).unwrap();
        let [in_edits, in_library, in_bps] = leaks(&game, [&edits, &library, &shop.zipped(".bps")]);
        assert_eq!((in_edits > 0, in_library, in_bps), (plan_repeats_the_game, 0, 0));
    }
}

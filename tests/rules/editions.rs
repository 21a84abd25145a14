//! One set of rules for several builds of a game.

use quarterstep::Va;
use quarterstep::pe::Image;
use quarterstep::planner;
use quarterstep::rules::{RuleSet, Selection, Source};

use crate::support::TinyPe;

const PROFILE: &str = r#"
name: pong
source_fps: 30
symbols: { Step: Update + 5 }
profile:
  builds:
    - { name: English, when: "u8[mark] == 1", include: [english.yaml] }
    - { name: French, when: "u8[mark] == 2", include: [french.yaml] }
"#;
const RULE: &str = "{ name: quiet, game: pong, expect: [{ at: Step, bytes: B9 }], hooks: [{ at: Step, asm: nop }] }";

#[test]
fn a_build_selects_its_own_addresses_and_protected_bytes() {
    let folder = tempfile::tempdir().unwrap();
    let addresses = |update: u32| {
        let protected = "profile: { protected: [{ because: it is needed, instructions: [Update] }] }";
        format!("symbols: {{ mark: {}, Update: {update:#X} }}\n{protected}", TinyPe::DATA)
    };
    let files = [("english.yaml", addresses(0x401000)), ("french.yaml", addresses(0x401020))];
    for (name, text) in files.into_iter().chain([("profile.yaml", PROFILE.into()), ("rule.yaml", RULE.into())]) {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let selection = Selection { rules: vec![folder.path().display().to_string()], without: Vec::new(), fps: 60 };
    for (mark, padding) in [(1, 0), (2, 0x20)] {
        let code = [&vec![0xCC; padding][..], &[0xB8, 1, 0, 0, 0, 0xB9, 2, 0, 0, 0, 0xC3]].concat();
        let image = Image::parse(TinyPe::new(&code).data(&[mark]).bytes()).unwrap();
        let plan = planner::plan(&RuleSet::load(&selection, &image).unwrap(), &image).unwrap();
        assert_eq!(plan.edits.iter().map(|edit| edit.address).collect::<Vec<_>>(), [Va(0x401005 + padding as u32)]);

        let forbidden = ("mine.yaml", "{ game: pong, hooks: [{ at: Update, asm: nop }] }");
        let error = planner::plan(&RuleSet::load_with(&selection, &[forbidden], &image).unwrap(), &image).unwrap_err();
        assert!(error.message.contains("it is needed"), "{error}");
    }
}

#[test]
fn ff8s_addresses_stand_once_in_one_file() {
    let addresses_in = |source: &Source| {
        let text = source.read().unwrap();
        let code = text.lines().filter_map(|line| line.split(['#', ';']).next());
        let words = code.flat_map(|line| line.split(|c: char| !c.is_ascii_alphanumeric()));
        let numbers = words.filter_map(|word| u32::from_str_radix(word.strip_prefix("0x")?, 16).ok());
        // A mask of 24 bits, and the Japanese edition's mark, only look like addresses.
        let is_address = |it: &u32| (0x40_0000..0x280_0000).contains(it) && ![0xFF_FFFF, 0x1B6_E9CC].contains(it);
        numbers.filter(is_address).collect::<Vec<_>>()
    };
    for source in Source::built_in_files() {
        let mut found = addresses_in(&source);
        if source.path().ends_with("symbols.yaml") {
            found.sort_unstable();
            found = found.windows(2).filter(|pair| pair[0] == pair[1]).map(|pair| pair[0]).collect();
        }
        assert!(found.is_empty(), "{source}: {found:X?}");
    }
}

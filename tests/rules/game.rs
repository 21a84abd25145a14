//! Recognising builds, and protecting what FFNx needs.

use std::path::Path;

use quarterstep::error::ErrorKind;
use quarterstep::pe::Image;
use quarterstep::rules::RuleSet;
use quarterstep::{Result, Va, game, planner};
use sha1::{Digest, Sha1};

use super::support::{TinyPe, stand_in};
use super::{fails, load_text, selecting};

fn stock() -> Image {
    Image::open(&stand_in("gcc-speed")).unwrap()
}

fn edited(image: &Image, edit: impl FnOnce(&mut [u8])) -> Image {
    let mut bytes = image.bytes().to_vec();
    edit(&mut bytes);
    Image::parse(bytes).unwrap()
}

fn plan_built_ins(image: &Image) -> Result<()> {
    planner::plan(&RuleSet::load(&selecting(Path::new(""), &[]), image)?, image).map(drop)
}

fn hook(image: &Image, header: &str, address: u32) -> Result<()> {
    let rules = load_text(&format!("{header}\nhooks: [{{ at: {address:#x}, asm: nop }}]"), image)?;
    planner::plan(&rules, image).map(drop)
}

#[test]
fn other_editions_are_refused_by_name() {
    for (first, second, name) in [
        (0x3885_048D_u32, 0x15_9618_u32, "without NV"),
        (0x2885_048D, 0x15_9748, "Eidos"),
        (0x1085_048D, 0x15_9B48, "French"),
        (0xA885_048D, 0x15_9DF8, "German"),
        (0x8085_048D, 0x15_9C38, "Spanish"),
        (0xB885_048D, 0x15_9D78, "Italian"),
        (0x01B6_E9CC, 0x7C8D_FFC9, "Japanese"),
    ] {
        let code = [&[0; 4][..], &first.to_le_bytes(), &[0; 0x3FC], &second.to_le_bytes()].concat();
        let error = fails(plan_built_ins(&TinyPe::new(&code).image()), &[name, "not supported", "FF8_EN.exe"]);
        assert_eq!(error.kind, ErrorKind::Refused);
    }
    fails(plan_built_ins(&TinyPe::new(&[0xC3]).data(b"FFVIII_EFIGS.dll\0").image()), &["Remastered"]);
    fails(hook(&TinyPe::new(&[0x90; 16]).image(), "game: ff8", 0x40_1000), &["not a known build of Final Fantasy"]);
}

#[test]
fn code_shifted_by_0x80_is_refused_even_with_the_right_version_marks() {
    let stock = stock();
    plan_built_ins(&stock).unwrap();
    let shifted = edited(&stock, |bytes| bytes[0x2000..0x76_9000].rotate_right(0x80));
    assert_eq!(fails(plan_built_ins(&shifted), &["not as `ff8` expects"]).kind, ErrorKind::Refused);
}

#[test]
fn hashes_name_a_copy_but_never_refuse_one() {
    let stock = TinyPe::new(&[0x90; 16]).image();
    let flags = u32::from_le_bytes(*stock.bytes()[0x3C..].first_chunk().unwrap()) as usize + 22;
    let hash: String = Sha1::digest(stock.bytes()).iter().map(|byte| format!("{byte:02X}")).collect();
    let profile =
        format!("name: g\nsource_fps: 30\nprofile: {{ builds: [{{ name: v1, copies: {{ {hash}: stock }} }}] }}");
    let name = |image: &Image| {
        let rules = load_text(&profile, image).unwrap();
        planner::plan(&rules, image).unwrap();
        game::identify(&rules, image).unwrap().to_string()
    };
    assert_eq!(name(&stock), "g (v1): stock");
    assert_eq!(
        name(&edited(&stock, |bytes| bytes[flags] |= 0x20)),
        "g (v1): an edited or unlisted copy with the 4 GB flag"
    );
    assert_eq!(name(&edited(&stock, |bytes| bytes[0x10] ^= 1)), "g (v1): an edited or unlisted copy");
}

#[test]
fn an_operand_protects_its_whole_instruction_and_a_null_table_entry_nothing() {
    let code = [&[0x90; 100][..], &[0xC7, 0x05, 0, 0, 0x41, 0, 1, 0, 0, 0], &[0x90; 10], &[0xC3], &[0x90; 9]].concat();
    let image = TinyPe::new(&code).data(&[0, 0, 0, 0, 0x60, 0x10, 0x40, 0]).image();
    let profile = "name: g\nsource_fps: 30\nprofile:\n  protected:
    - { because: a, instructions: ['[0x410000] + 6', '[0x410004] + 10'] }
    - { because: b, overwritten: true, functions: [0x401070] }";
    let found = game::protected_in(&load_text(profile, &image).unwrap(), &image).unwrap();
    let found: Vec<_> = found.into_iter().map(|each| (each.range, each.overwritten)).collect();
    assert_eq!(found, [(Va(0x40_1064)..Va(0x40_106E), false), (Va(0x40_1070)..Va(0x40_1079), true)]);
}

#[test]
fn the_sites_that_ffnx_leaves_alone_are_free_in_the_stand_in() {
    let image = stock();
    let protected = game::protected_in(&load_text("game: ff8", &image).unwrap(), &image).unwrap();
    let guard = |address| protected.iter().find(|each| each.range.contains(&Va(address)));
    for call in [0x47_D259, 0x47_D076, 0x47_D09D, 0x50_090B, 0x50_093A, 0x50_0992] {
        assert!((call..call + 5).all(|byte| guard(byte).is_none()), "{call:#x}");
    }
    assert!([0x4A_A9B7, 0x4A_DA29, 0x4B_B877, 0x56_D1FA].into_iter().all(|site| guard(site).is_some()));
    // The documents give the operand of the driver's last jump, and the opcode of the director's call.
    assert_eq!(guard(0x50_099D).unwrap().range, Va(0x50_099C)..Va(0x50_09A1));
    assert_eq!(guard(0x47_D113).unwrap().range, Va(0x47_D113)..Va(0x47_D118));
    assert_eq!([0x47_CE45, 0x40_1404].map(|address| guard(address).unwrap().overwritten), [true, false]);
}

#[test]
fn a_hook_on_a_byte_that_ffnx_needs_is_refused_whether_or_not_it_names_the_game() {
    let image = stock();
    for header in ["game: ff8", "name: alone"] {
        assert_eq!(fails(hook(&image, header, 0x47_D113), &["FFNx", "0x47D113"]).kind, ErrorKind::Refused);
    }
    hook(&image, "name: alone", 0x50_093A).unwrap();
}

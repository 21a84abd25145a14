//! An exe that starts in a wrapper is refused if its code is encrypted, and only then.

use std::fs;

use object::LittleEndian as LE;
use object::read::pe::PeFile32;
use quarterstep::Va;
use quarterstep::pe::{Changes, Image};
use quarterstep::plan::{Builder, refuse_scrambled};
use quarterstep::rules::{RuleSet, Selection};
use quarterstep::x86::Code;

use crate::support::{VARIANTS, compile_c, full_sweep, real_program, stand_in};
use crate::with;

/// `exe`, starting in a last section called `.bind` that jumps to its old entry point.
fn wrapped(exe: Vec<u8>) -> Vec<u8> {
    let image = Image::parse(exe.clone()).unwrap();
    let start = image.room(5).unwrap().0;
    let jump = [&[0xE9][..], &(image.entry() - (start + 5)).to_le_bytes()].concat();
    let mut copy = image.with_changes(&Changes { code: &jump, ..Changes::default() }).unwrap();
    let name = copy.windows(8).position(|bytes| bytes == b".qstext\0").unwrap();
    copy[name..][..8].copy_from_slice(b".bind\0\0\0");
    // This takes away the mark of a patched file.
    copy[..0x3C].copy_from_slice(&exe[..0x3C]);
    let entry_field = PeFile32::parse(&*copy).unwrap().dos_header().e_lfanew.get(LE) as usize + 0x28;
    with(copy, entry_field, &[start - image.range().start])
}

/// `exe` with `cipher` applied to each byte of its code, short of the wrapper.
fn encrypted(mut exe: Vec<u8>, mut cipher: impl FnMut(u8) -> u8) -> Image {
    let image = Image::parse(exe.clone()).unwrap();
    for section in image.sections().iter().filter(|section| section.executable && section.name != ".bind") {
        let (start, size) =
            (image.file_offset(section.range.start).unwrap(), image.bytes_from(section.range.start).len());
        exe[start..][..size].iter_mut().for_each(|byte| *byte = cipher(*byte));
    }
    Image::parse(exe).expect("an encrypted exe can still be described")
}

fn hook(image: &Image, site: Va) -> Result<(), String> {
    let mut builder = Builder::new(image, 60);
    builder.before(site, Code::default()).and_then(|()| builder.finish()).map(drop).map_err(|error| error.message)
}

#[test]
fn the_stand_in_gets_the_same_edits_behind_a_wrapper_that_leaves_it_plain() {
    let edits = |exe: Vec<u8>| {
        let image = Image::parse(exe).unwrap();
        let selection = Selection { rules: Vec::new(), without: Vec::new(), fps: 60 };
        let plan = quarterstep::planner::plan(&RuleSet::load(&selection, &image).unwrap(), &image).unwrap();
        plan.edits.into_iter().map(|edit| (edit.address, edit.old)).collect::<Vec<_>>()
    };
    let exe = fs::read(stand_in("gcc-speed")).unwrap();
    assert_eq!(edits(wrapped(exe.clone())), edits(exe));
}

#[test]
fn the_stand_in_is_refused_as_encrypted_and_not_as_another_game_or_build() {
    let mut random = fastrand::Rng::with_seed(1);
    let image = encrypted(wrapped(fs::read(stand_in("gcc-speed")).unwrap()), |_| random.u8(..));
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, image.bytes()).unwrap();
    for rules in [&[][..], &["--rules", "blizzard"]] {
        let output = crate::support::quarterstep().arg("diff").arg(file.path()).args(rules).output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(1) && said.contains("code is encrypted"), "{said}");
    }
}

#[test]
fn real_code_is_told_from_the_same_code_under_any_cipher() {
    let source =
        "int puts(const char *); int main(void) { for (int i = 0; i < 9; i++) puts(\"a\" + i % 2); return 0; }";
    let small = VARIANTS.map(|variant| compile_c(source, variant).exe);
    let mut random = fastrand::Rng::with_seed(2);
    for path in small.iter().chain(&[real_program("7za.exe"), real_program("cmake.exe")]) {
        let exe = wrapped(fs::read(path).unwrap());
        refuse_scrambled(&Image::parse(exe.clone()).unwrap()).unwrap();
        assert!(refuse_scrambled(&encrypted(exe, |_| random.u8(..))).is_err(), "{}", path.display());
    }
    let exe = wrapped(fs::read(real_program("7za.exe")).unwrap());
    let keys = 1..=255;
    let missed: Vec<u8> = keys.filter(|key| refuse_scrambled(&encrypted(exe.clone(), |it| it ^ key)).is_ok()).collect();
    assert_eq!(missed, [0u8; 0]);
}

#[test]
fn one_encrypted_function_is_not_hooked_and_the_plain_ones_are() {
    let exe = wrapped(fs::read(real_program("7za.exe")).unwrap());
    let (plain, stock) = (Image::parse(exe.clone()).unwrap(), Image::open(&real_program("7za.exe")).unwrap());
    // The functions that the tables of virtual methods lead to.
    let pointers = stock.relocations().iter().filter(|&&at| !stock.section_at(at).unwrap().executable);
    let targets = pointers.filter_map(|&at| quarterstep::x86::decode::pointer_at(&stock, at));
    let functions: std::collections::BTreeSet<_> =
        targets.filter(|&to| stock.section_at(to).is_some_and(|it| it.executable)).collect();
    let sample: Vec<_> = functions.into_iter().step_by(if full_sweep() { 1 } else { 40 }).collect();
    let (mut random, mut hooked) = (fastrand::Rng::with_seed(3), 0);
    for &function in &sample {
        assert_eq!(hook(&plain, function), hook(&stock, function));
        let mut partly = exe.clone();
        random.fill(&mut partly[plain.file_offset(function).unwrap()..][..200]);
        hooked += usize::from(hook(&Image::parse(partly).unwrap(), function).is_ok());
    }
    println!("{hooked} of {} encrypted functions were taken for code", sample.len());
    assert!(sample.len() > 50 && hooked * 20 < sample.len());
}

#[cfg(unix)]
#[test]
fn none_of_wines_programs_is_taken_for_encrypted() {
    let programs = crate::support::wine_programs().into_iter().step_by(if full_sweep() { 1 } else { 20 });
    for path in programs {
        let verdict = refuse_scrambled(&Image::parse(wrapped(fs::read(&path).unwrap())).unwrap());
        assert!(verdict.is_ok(), "{}", path.display());
    }
}

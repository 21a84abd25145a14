//! A file is read and written as the loader maps it, whatever its headers state. A real loader is the judge.

use std::fs;

use quarterstep::pe::Image;

use crate::support::{TinyPe, wine};
use crate::{assert_refuses, field, patch, tiny, with};

/// `mov eax, [value]; add eax, [value + 0x14]; ret`, which exits with 8.
const CODE: &[u8] = &[0xA1, 0, 0, 0x41, 0, 0x03, 0x05, 0x14, 0, 0x41, 0, 0xC3];
const ADD_ONE: &str = "hooks: [{ at: 0x401005, asm: inc eax, changes: [eax] }]";

/// Offsets in a section's header.
const VIRTUAL_SIZE: usize = 8;
const RAW_SIZE: usize = 16;
const RAW_POINTER: usize = 20;
const TEXT: usize = field::SECTIONS;
const DATA: usize = field::SECTIONS + 40;

fn program() -> Vec<u8> {
    TinyPe::new(CODE).data(&[5, 0, 0, 0, 0, 3].map(u32::to_le_bytes).concat()).bytes()
}

fn exit_status(exe: &[u8]) -> Option<i32> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("game.exe"), exe).unwrap();
    wine(folder.path().join("game.exe")).output().unwrap().status.code()
}

#[test]
fn every_oddly_laid_out_program_does_what_its_hook_says() {
    let edited = |edits: &[(usize, u32)]| edits.iter().fold(program(), |exe, &(at, value)| with(exe, at, &[value]));
    let crowded = (field::SECTIONS + 80, 1);
    let cases = [
        ("a pointer that is rounded down", edited(&[(TEXT + RAW_POINTER, 0x410), (TEXT + RAW_SIZE, 0x1F0)])),
        (
            "the same, with headers that must grow",
            edited(&[(TEXT + RAW_POINTER, 0x5F0), (TEXT + RAW_SIZE, 0x10), crowded]),
        ),
        ("a size that is rounded up", edited(&[(TEXT + RAW_SIZE, 4)])),
        ("trailing data that is loaded", edited(&[(DATA + RAW_SIZE, 4)])),
        ("data past the stated size in memory", edited(&[(DATA + VIRTUAL_SIZE, 4)])),
        ("headers that claim the first section", edited(&[(field::HEADERS_SIZE, 0x600), crowded])),
        ("no data directories", edited(&[(field::DIRECTORY_COUNT, 0)])),
    ];
    let import = "\nimports: { kernel32.dll: [GetTickCount] }";
    let rule =
        format!("{}{import}", ADD_ONE.replace("inc eax", "\"push eax\\ncall GetTickCount\\npop eax\\ninc eax\""));
    for (case, exe) in cases {
        let image = Image::parse(exe.clone()).unwrap_or_else(|error| panic!("{case}: {error}"));
        assert!(
            image.bytes_from(TinyPe::CODE).starts_with(CODE) && image.bytes_from(TinyPe::DATA)[0x14] == 3,
            "{case}"
        );
        let copy = patch(&exe, &rule).unwrap_or_else(|error| panic!("{case}: {error}"));
        assert_eq!((exit_status(&exe), exit_status(&copy)), (Some(8), Some(9)), "{case}");
    }
}

#[test]
fn new_sections_start_on_sectors_whatever_alignment_is_stated() {
    let exe = with(with(program(), field::FILE_ALIGNMENT, &[0x10]), field::SECTIONS + 80, &[1]);
    let copy = patch(&with(exe, DATA + RAW_SIZE, &[0x20]), ADD_ONE).unwrap();
    for section in object::read::pe::PeFile32::parse(&*copy).unwrap().section_table().iter() {
        assert_eq!(section.pointer_to_raw_data.get(object::LittleEndian) % 0x200, 0);
    }
}

#[test]
fn a_branch_from_the_padding_past_a_sections_size_is_seen() {
    // `inc eax` five times and `ret`; then, where an earlier patch might keep it, a jump to the second.
    let code = [&[0x40; 5][..], &[0xC3], &[0xE9], &(-10i32).to_le_bytes()].concat();
    let exe = with(TinyPe::new(&code).bytes(), TEXT + VIRTUAL_SIZE, &[6]);
    assert_refuses(&exe, "hooks: [{ at: 0x401000, asm: nop }]", "at 0x401006 leads to 0x401001");
}

#[test]
fn bytes_that_two_sections_load_are_not_edited() {
    // The data's pointer is rounded down to the code's.
    let exe = with(with(tiny().bytes(), TEXT + RAW_SIZE, &[0x100]), DATA + RAW_POINTER, &[0x500]);
    let replace = |at: u32, old: &str| format!("replace: [{{ at: {at:#x}, expect_bytes: '{old}', bytes: '40' }}]");
    assert_refuses(&exe, &replace(0x41_0000, "90"), "the same bytes for something else");
    patch(&exe, &replace(0x41_0100, "00")).unwrap();
}

#[test]
fn code_needs_the_right_to_run_only_where_windows_enforces_it() {
    let readable_code = with(program(), TEXT + 36, &[0x4000_0020]);
    assert_refuses(&readable_code, ADD_ONE, "not in the exe's code");
    patch(&with(readable_code, field::SUBSYSTEM_AND_FLAGS, &[3]), ADD_ONE).unwrap();
}

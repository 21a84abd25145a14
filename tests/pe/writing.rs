//! The layout of a changed copy.

use object::LittleEndian as LE;
use object::read::pe::PeFile32;
use quarterstep::Va;
use quarterstep::expr::{Env, Scalar, Value};
use quarterstep::pe::{Changes, Image, Import};

use crate::support::{TinyPe, check_structure, real_program, trailing_data};
use crate::{field, tiny, with};

const PAYLOAD: [u8; 0x3D0] = [0xAB; 0x3D0];
const DATA_RVA: u32 = TinyPe::DATA.0 - TinyPe::BASE.0;

fn changed(image: &Image, changes: &Changes<'_>) -> Image {
    let bytes = image.with_changes(changes).unwrap();
    check_structure(&bytes);
    Image::parse(bytes).unwrap()
}

/// A copy with one more section, in which the exe's own sections are unchanged.
fn with_payload(exe: Vec<u8>) -> Image {
    let image = Image::parse(exe).unwrap();
    let copy = changed(&image, &Changes { code: &PAYLOAD, ..Changes::default() });
    assert_eq!(copy.bytes_from(image.room(0).unwrap().0), PAYLOAD);
    assert_eq!(copy.bytes_from(TinyPe::CODE), image.bytes_from(TinyPe::CODE));
    copy
}

fn directory(image: &Image, index: usize) -> Option<(u32, u32)> {
    PeFile32::parse(image.bytes()).unwrap().data_directory(index).map(|directory| directory.address_range())
}

#[test]
fn the_last_section_is_padded_to_its_stored_size() {
    assert_eq!(with_payload(tiny().bytes()).bytes().len(), 0x800 + 0x400);
}

#[test]
fn no_changes_give_the_same_bytes_even_of_a_signed_file() {
    for name in ["7za.exe", "cmake.exe"] {
        let image = Image::open(&real_program(name)).unwrap();
        assert!(image.with_changes(&Changes::default()).unwrap() == image.bytes());
    }
}

#[test]
fn code_is_not_writable_and_data_is_not_executable() {
    let image = tiny().image();
    let (code, data) = image.room(1).unwrap();
    let copy = changed(&image, &Changes { code: &[0xC3], data: &[7], data_size: 0x5000, ..Changes::default() });
    let rights = |address| copy.section_at(address).map(|section| (section.executable, section.writable));
    assert_eq!((rights(code), rights(data)), (Some((true, false)), Some((false, true))));
    assert_eq!(copy.load(Scalar::U8, data).unwrap(), Value::Int(7));
    assert_eq!(copy.load(Scalar::I32, data + 0x4FFC).unwrap(), Value::Int(0));
    assert!(copy.load(Scalar::I32, data + 0x4FFD).is_err());
}

#[test]
fn headers_grow_only_when_a_section_header_does_not_fit() {
    for (room, first_section) in [(40, 0x400), (36, 0x600), (0, 0x600)] {
        let copy = with_payload(tiny().header_room(room).bytes());
        assert_eq!(copy.file_offset(TinyPe::CODE), Some(first_section), "with {room} bytes free");
    }
}

#[test]
fn a_byte_in_use_after_the_section_table_is_kept() {
    let last_byte_needed = field::SECTIONS + 3 * 40 - 1;
    let copy = with_payload(with(tiny().bytes(), last_byte_needed, &[0x5A]));
    assert_eq!(copy.bytes()[last_byte_needed], 0x5A);
}

#[test]
fn headers_that_reach_the_first_section_are_refused() {
    let mut exe = with(tiny().bytes(), field::SECTIONS + 80, &[1]);
    exe.splice(0x400..0x400, [0; 0xC00]);
    for (offset, value) in
        [(field::CHECKSUM - 4, 0x1000), (field::SECTIONS + 20, 0x1000), (field::SECTIONS + 60, 0x1200)]
    {
        exe = with(exe, offset, &[value]);
    }
    let error = Image::parse(exe).unwrap().with_changes(&Changes { code: &PAYLOAD, ..Changes::default() }).unwrap_err();
    assert!(error.message.contains("headers are full"), "{error}");
}

#[test]
fn bound_imports_after_the_section_table_are_dropped() {
    let after_table = field::SECTIONS + 80;
    let exe = with(tiny().bytes(), after_table, &[0x3B7D_FE0E, 0x10, 0, 0, u32::from_le_bytes(*b"a.dl"), 0x6C]);
    let copy = with_payload(with(exe, field::directory(11), &[after_table as u32, 24]));
    assert_eq!(directory(&copy, 11), None);
    assert_eq!(copy.file_offset(TinyPe::CODE), Some(0x400));
}

#[test]
fn trailing_data_survives_and_a_signature_does_not() {
    let unsigned = [tiny().bytes(), b"an installer's 24 bytes.".to_vec()].concat();
    let signed = with([&unsigned[..], &[0x51; 16]].concat(), field::directory(4), &[unsigned.len() as u32, 16]);
    assert!(Image::parse(signed.clone()).unwrap().is_signed());
    for exe in [unsigned, signed] {
        let copy = with_payload(exe);
        assert_eq!(trailing_data(copy.bytes()), b"an installer's 24 bytes.");
        assert_eq!((copy.is_signed(), directory(&copy, 4)), (false, None));
    }
}

#[test]
fn file_offsets_in_the_symbol_and_debug_tables_follow_their_data() {
    let mut exe = [tiny().bytes(), b"\x04\0\0\0NB10".to_vec()].concat();
    exe = with(exe, field::SYMBOL_TABLE, &[0x800]);
    exe = with(exe, field::directory(6), &[DATA_RVA, 2 * 28]);
    exe = with(exe, 0x600 + 24, &[0x804]);
    exe = with(exe, 0x600 + 28 + 24, &[0x700]);
    exe = with(exe, 0x700, &[u32::from_le_bytes(*b"RSDS")]);
    // This makes the headers grow, which moves the sections too.
    exe = with(exe, field::SECTIONS + 80, &[1]);
    let copy = with_payload(exe);
    let pointed_to = |field: Va| &copy.bytes()[copy.load(Scalar::U32, field).unwrap().int() as usize..][..4];
    assert_eq!((pointed_to(TinyPe::DATA + 24), pointed_to(TinyPe::DATA + 52)), (&b"NB10"[..], &b"RSDS"[..]));
    let symbols = PeFile32::parse(copy.bytes()).unwrap().nt_headers().file_header.pointer_to_symbol_table.get(LE);
    assert_eq!(&copy.bytes()[symbols as usize..], b"\x04\0\0\0NB10");
}

#[test]
fn the_checksum_counts_an_odd_last_byte_and_is_not_invented() {
    let checksum =
        |image: Image| PeFile32::parse(image.bytes()).unwrap().nt_headers().optional_header.check_sum.get(LE);
    let ending_in = |byte| checksum(with_payload(with([tiny().bytes(), vec![byte]].concat(), field::CHECKSUM, &[1])));
    assert_eq!(ending_in(8), ending_in(3) + 5);
    assert_eq!(checksum(with_payload(tiny().bytes())), 0);
}

#[test]
fn new_sections_follow_a_long_zero_filled_tail() {
    let copy = with_payload(tiny().zeros(0x123_4567).bytes());
    assert_eq!(copy.sections()[2].range.start, TinyPe::DATA + 0x123_5000);
    assert_eq!(copy.bytes().len(), 0xC00);
}

#[test]
fn an_edit_drops_just_the_relocations_that_it_touches() {
    let at = |offset| TinyPe::CODE + offset;
    let image = tiny().relocations(&[0, 4, 8, 12, 16, 0xFFF].map(at)).image();
    let edits = vec![(at(16), &[0; 4][..]), (at(7), &[0; 5])];
    let copy = changed(&image, &Changes { edits, relocations: vec![at(8)], ..Changes::default() });
    assert_eq!(copy.relocations(), [0, 8, 12, 0xFFF].map(at));
}

#[test]
fn a_fixed_image_gains_no_relocations() {
    let image = tiny().image();
    let copy = changed(&image, &Changes { code: &PAYLOAD, relocations: vec![image.range().end], ..Changes::default() });
    assert_eq!(directory(&copy, 5), None);
}

#[test]
fn an_edit_alone_marks_the_file_and_changes_nothing_else() {
    let image = tiny().image();
    let copy = changed(&image, &Changes { edits: vec![(TinyPe::CODE + 3, &[0xCC])], ..Changes::default() });
    assert!(copy.is_patched() && !image.is_patched());
    let differing: Vec<_> = (0x40..0x800).filter(|&offset| copy.bytes()[offset] != image.bytes()[offset]).collect();
    assert_eq!((differing, copy.bytes().len()), (vec![0x403], 0x800));
}

#[test]
fn what_cannot_be_stored_is_refused() {
    let image = tiny().zeros(0x1000).image();
    let refusal = |changes| image.with_changes(&changes).unwrap_err().message;
    assert!(
        refusal(Changes { edits: vec![(TinyPe::DATA + 0x1FF, &[1, 2])], ..Changes::default() }).contains("0x4101FF")
    );
    assert!(refusal(Changes { data_size: 0xF000_0000, ..Changes::default() }).contains("do not fit"));
}

#[test]
fn an_import_table_at_an_odd_address_is_read_and_extended() {
    let mut exe = with(tiny().bytes(), field::directory(1), &[DATA_RVA + 1, 40]);
    exe = with(exe, 0x601, &[DATA_RVA + 0x41, 0, 0, DATA_RVA + 0x81, DATA_RVA + 0x61]);
    for list in [0x641, 0x661] {
        exe = with(exe, list, &[DATA_RVA + 0x91, 0x8000_0007]);
    }
    exe[0x681..][..5].copy_from_slice(b"a.dll");
    exe[0x693..][..4].copy_from_slice(b"Beep");
    let image = Image::parse(exe).unwrap();
    let import = |dll: &str, name: &str, slot| Import { dll: dll.into(), name: name.into(), slot };
    let own = [import("a.dll", "Beep", TinyPe::DATA + 0x61), import("a.dll", "#7", TinyPe::DATA + 0x65)];
    assert_eq!(image.imports(), own);

    let data = image.room(0).unwrap().1;
    let added = [import("b.dll", "Sleep", data), import("c.dll", "#9", data + 8)];
    let copy = changed(&image, &Changes { data_size: 16, imports: &added, ..Changes::default() });
    assert_eq!(copy.imports(), [own, added].concat());
}

#[test]
fn a_directory_that_overruns_its_section_does_not_block_patching() {
    let copy = with_payload(with(tiny().bytes(), field::directory(2), &[DATA_RVA, 0x100_0000]));
    assert_eq!(directory(&copy, 2), Some((DATA_RVA, 0x100_0000)));
}

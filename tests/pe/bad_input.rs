//! Files that are not patchable programs are named for what they are.

use std::fs::File;

use quarterstep::error::ErrorKind;
use quarterstep::pe::{Changes, Image, Import, MAX_FILE_SIZE};

use crate::support::{TinyPe, compile_c, full_sweep};
use crate::{field, tiny, with};

#[track_caller]
fn assert_refused(result: quarterstep::Result<Image>, cause: &str) {
    let error = result.err().unwrap_or_else(|| panic!("accepted a file that is {cause}"));
    assert!(error.message.contains(cause), "expected `{cause}` in: {error}");
    assert_eq!(error.kind, ErrorKind::Invalid);
    assert!(error.help.is_some(), "no help with: {error}");
}

#[test]
fn each_kind_of_file_gets_its_own_message() {
    let exe = || tiny().bytes();
    let second_section = field::SECTIONS + 40;
    let hollow_code = with(exe(), field::SECTIONS + 16, &[0]);
    let cases = [
        (Vec::new(), "empty"),
        (b"name: rule\n".to_vec(), "not a Windows program"),
        (b"L\0\0\0\x01\x14\x02\0\0\0\0\0\xC0\0\0\0\0\0\0F".to_vec(), "a shortcut"),
        (with(exe(), 0x80, &[0x454E]), "16-bit"),
        (with(exe(), field::MAGIC, &[0x20B]), "64-bit"),
        (with(exe(), field::MACHINE, &[0x2_01C4]), "another processor"),
        (with(exe(), field::directory(14), &[0x1000, 0x48]), ".NET"),
        (with(exe(), field::SECTIONS, &[u32::from_le_bytes(*b"UPX0"), 0]), "packed with UPX"),
        (with(hollow_code, field::ENTRY, &[TinyPe::DATA - TinyPe::BASE]), "packed"),
        (with(exe(), field::SECTION_ALIGNMENT, &[0]), "corrupt"),
        (with(exe(), second_section + 12, &[0x1000]), "overlaps"),
        (with(exe(), second_section + 8, &[0xFFFF_F000]), "does not fit"),
        (with(exe(), field::directory(5), &[0x50_0000, 12]), "relocations lie outside"),
    ];
    for (bytes, cause) in cases {
        assert_refused(Image::parse(bytes), cause);
    }
}

#[test]
fn a_file_cut_anywhere_is_truncated() {
    let exe = tiny().bytes();
    for length in 2..exe.len() {
        assert_refused(Image::parse(exe[..length].to_vec()), "truncated");
    }
}

#[test]
fn a_folder_and_a_huge_file_are_refused_unread() {
    let folder = tempfile::tempdir().unwrap();
    assert_refused(Image::open(folder.path()), "it is a folder");
    let huge = folder.path().join("huge.exe");
    File::create(&huge).unwrap().set_len(MAX_FILE_SIZE + 1).unwrap();
    assert_refused(Image::open(&huge), "limit of 512 MiB");
    #[cfg(unix)]
    assert_refused(Image::open("/dev/zero".as_ref()), "not an ordinary file");
}

#[test]
fn errors_name_the_file() {
    let file = tempfile::NamedTempFile::new().unwrap();
    assert_refused(Image::open(file.path()), &format!("{}: the file is empty", file.path().display()));
}

#[test]
fn a_damaged_exe_is_refused_or_gives_a_copy_that_reads_back() {
    let source = "int puts(const char *); int main(void) { return puts(\"hello\"); }";
    let exe = std::fs::read(compile_c(source, "gcc-size").exe).unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    let mut copies = 0;
    for _ in 0..if full_sweep() { 300_000 } else { 5_000 } {
        let mut bytes = exe.clone();
        for _ in 0..random.usize(1..4) {
            let limit = if random.bool() { 0x280 } else { exe.len() - 4 };
            let value = [0, 1, 0x1000, 0x7FFF_FFFF, u32::MAX, random.u32(..), random.u32(..0x8000)][random.usize(..7)];
            bytes = with(bytes, random.usize(..limit) & !1, &[value]);
        }
        let Ok(image) = Image::parse(bytes) else { continue };
        let Ok((code, data)) = image.room(4) else { continue };
        let imports = [Import { dll: "winmm.dll".into(), name: "timeGetTime".into(), slot: data }];
        let changes = Changes {
            code: &[1, 2, 3, 4],
            data_size: 8,
            edits: vec![(image.entry(), &[0xCC])],
            relocations: vec![code],
            imports: &imports,
            ..Changes::default()
        };
        // The damage may be of a kind that shows only in the copy, such as a name that lies in the new section.
        if let Ok(copy) = image.with_changes(&changes).and_then(Image::parse) {
            assert_eq!(copy.bytes_from(code), [1, 2, 3, 4]);
            copies += 1;
        }
    }
    assert!(copies > 1000, "only {copies} damaged files reached the writer");
}

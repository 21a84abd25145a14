//! The tables that Windows enforces and Wine does not stay true. They are read back with another parser.

use object::LittleEndian as LE;
use object::read::pe::PeFile32;
use quarterstep::pe::Image;

use crate::support::{TinyPe, check_structure, quarterstep, real_program};
use crate::{assert_refuses, field, patch, with};

const DATA: u32 = TinyPe::DATA.0 - TinyPe::BASE.0;
const DATA_OFFSET: usize = 0x600;
/// Offsets in the load configuration.
const HANDLERS: u32 = 64;
const FUNCTIONS: u32 = 80;
const GUARD_FLAGS: u32 = 88;

/// Functions at 0x401000, 0x401010 and so on, with 512 bytes of data that are to hold the tables.
fn program() -> TinyPe {
    TinyPe::new(&[&[0x40; 15][..], &[0xC3]].concat().repeat(4)).data(&[0; 0x200])
}

/// A read-only import of two functions, whose descriptor is at the file offset and address in `place`.
fn importing(place: (usize, u32)) -> Vec<u8> {
    let mut exe = with(program().bytes(), field::SECTIONS + 40 + 36, &[0x4000_0040]);
    exe = with(exe, field::directory(1), &[place.1, 40]);
    exe = with(exe, place.0, &[DATA + 0x40, 0, 0, DATA + 0x80, DATA + 0x60]);
    exe = with(exe, DATA_OFFSET + 0x80, &[u32::from_le_bytes(*b"a.dl"), 0x6C]);
    [0x40, 0x60].into_iter().fold(exe, |exe, list| with(exe, DATA_OFFSET + list, &[0x8000_0001, 0x8000_0002]))
}

const IMPORTING_HOOK: &str = "imports: { b.dll: [Beep] }\nhooks: [{ at: 0x401000, asm: 'mov eax, [Beep]' }]";

#[test]
fn read_only_slots_can_still_be_filled_when_the_exe_has_no_iat_directory() {
    let usual = importing((DATA_OFFSET, DATA));
    // Two directories, and an optional header that has room for no more.
    let mut short = with(usual.clone(), field::DIRECTORY_COUNT, &[2]);
    short[0x94] = 0x70;
    short.copy_within(field::SECTIONS..field::SECTIONS + 80 + 0x70, field::directory(2));
    for exe in [usual, short] {
        check_structure(&exe);
        let copy = patch(&exe, IMPORTING_HOOK).unwrap();
        check_structure(&copy);
        assert_eq!(Image::parse(copy).unwrap().imports().len(), 3);
    }
}

#[test]
fn imports_that_are_described_in_the_headers_are_kept() {
    let copy = patch(&importing((0x300, 0x300)), IMPORTING_HOOK).unwrap();
    check_structure(&copy);
    let file = PeFile32::parse(&*copy).unwrap();
    let mut descriptors = file.import_table().unwrap().unwrap().descriptors().unwrap();
    assert_eq!(descriptors.next().unwrap().unwrap().first_thunk.get(LE), DATA + 0x60);
}

#[test]
fn an_edit_that_the_loader_would_undo_is_refused() {
    let exe = importing((DATA_OFFSET, DATA));
    let replace = |at: u32| format!("replace: [{{ at: {at:#x}, expect_bytes: '?? 00', bytes: '09 00' }}]");
    assert_refuses(&exe, &replace(0x41_0064), "Windows writes the address of #2 there");
    assert_refuses(&exe, &replace(0x41_0000), "a table of the loader's");
}

#[test]
fn the_entry_point_and_exports_are_ways_into_a_hooks_bytes() {
    let hook = "hooks: [{ at: 0x401010, asm: nop }]";
    let exporting =
        with(with(program().bytes(), field::directory(0), &[DATA, 40]), DATA_OFFSET + 20, &[1, 0, DATA + 40]);
    patch(&with(exporting.clone(), DATA_OFFSET + 40, &[0x1010]), hook).unwrap();
    assert_refuses(&with(exporting, DATA_OFFSET + 40, &[0x1012]), hook, "at 0x410028 leads to 0x401012");
    assert_refuses(&with(program().bytes(), field::ENTRY, &[0x1013]), hook, "leads to 0x401013");
}

fn dword(exe: &[u8], rva: u32) -> u32 {
    let stored = PeFile32::parse(exe).unwrap().section_table().pe_data_at(exe, rva).unwrap();
    u32::from_le_bytes(*stored.first_chunk().unwrap())
}

fn relocated(exe: &[u8], rva: u32) -> usize {
    let file = PeFile32::parse(exe).unwrap();
    let blocks = file.data_directories().relocation_blocks(exe, &file.section_table()).unwrap().unwrap();
    blocks.flat_map(Result::unwrap).filter(|relocation| relocation.virtual_address == rva).count()
}

/// The addresses that a list of the load configuration allows, after checking that Windows can search it.
fn allowed(exe: &[u8], list: u32) -> Vec<u32> {
    let config = PeFile32::parse(exe).unwrap().data_directory(10).unwrap().address_range().0;
    let stride = 4 + if list == FUNCTIONS { dword(exe, config + GUARD_FLAGS) >> 28 } else { 0 };
    let (start, length) = (dword(exe, config + list) - TinyPe::BASE.0, dword(exe, config + list + 4));
    assert_eq!(relocated(exe, config + list), 1);
    let entries = (0..length).map(|index| start + stride * index);
    let is_suppressed = |entry: u32| stride > 4 && dword(exe, entry + 1) >> 24 & 3 != 0;
    let addresses: Vec<_> =
        entries.filter(|&it| !is_suppressed(it)).map(|it| TinyPe::BASE.0 + dword(exe, it)).collect();
    assert!(addresses.is_sorted_by(|a, b| a < b));
    addresses
}

/// A guarded exe with a pointer at 0x410100, one handler, and these entries of five bytes in its list of functions.
fn guarded(functions: &[(u32, u8)]) -> Vec<u8> {
    let list = if functions.is_empty() { 0 } else { TinyPe::DATA.0 + 0xC0 };
    let pointers = [HANDLERS, 0x100].into_iter().chain((list != 0).then_some(FUNCTIONS));
    let mut exe = program().relocations(&pointers.map(|offset| TinyPe::DATA + offset).collect::<Vec<_>>()).bytes();
    exe = with(with(exe, field::directory(10), &[DATA, 64]), field::SUBSYSTEM_AND_FLAGS, &[0x4140_0003]);
    let lists = [TinyPe::DATA.0 + 0xB0, 1, 0, 0, list, functions.len() as u32, 0x1000_0500];
    exe = with(with(exe, DATA_OFFSET, &[92]), DATA_OFFSET + HANDLERS as usize, &lists);
    for (offset, &(rva, flags)) in (DATA_OFFSET + 0xC0..).step_by(5).zip(functions) {
        exe = with(exe, offset, &[rva, flags.into()]);
    }
    with(with(exe, DATA_OFFSET + 0xB0, &[0x1030]), DATA_OFFSET + 0x100, &[0x40_1000])
}

fn pointing_to(target: &str) -> String {
    format!(
        "hooks: [{{ at: 0x401000, asm: \"jmp done\\nglobal mine\\nmine:\\nret\\ndone:\" }}]
replace: [{{ at: 0x410100, expect: dd 0x401000, asm: dd {target} }}]"
    )
}

#[test]
fn control_flow_guard_and_safe_seh_allow_what_the_patch_points_to() {
    for functions in [&[(0x1000, 0), (0x1010, 1), (0x1020, 1)][..], &[]] {
        for target in ["mine", "0x401010"] {
            let copy = patch(&guarded(functions), &pointing_to(target)).unwrap();
            check_structure(&copy);
            let callee = dword(&copy, DATA + 0x100);
            assert_eq!(relocated(&copy, DATA + 0x100), 1);
            let stock = functions.first().map(|_| 0x40_1000);
            assert_eq!(allowed(&copy, FUNCTIONS), stock.into_iter().chain([callee]).collect::<Vec<_>>());
            assert_eq!(allowed(&copy, HANDLERS), [callee.min(0x40_1030), callee.max(0x40_1030)]);
        }
    }
}

#[test]
fn a_dll_is_refused_only_if_it_would_need_the_guard_to_allow_more() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("game.exe"), guarded(&[(0x1000, 0), (0x1020, 0)])).unwrap();
    for (target, format, status) in
        [("mine", "asi", 0), ("0x401020", "asi", 0), ("0x401010", "asi", 1), ("0x401010", "bps", 0)]
    {
        std::fs::write(folder.path().join("rule.yaml"), pointing_to(target)).unwrap();
        let arguments = format!("package game.exe --rules rule.yaml -o out --force --no-verify --format {format}");
        let output = quarterstep().current_dir(&folder).args(arguments.split(' ')).output().unwrap();
        assert_eq!(output.status.code(), Some(status), "{target} as {format}: {output:?}");
    }
}

#[test]
fn a_patch_that_points_to_no_code_leaves_the_lists_alone() {
    let exe = guarded(&[(0x1000, 0)]);
    let copy = patch(&exe, "data: { n: { size: 4 } }\nhooks: [{ at: 0x401000, asm: 'inc dword [n]' }]").unwrap();
    assert_eq!(copy[DATA_OFFSET..][..0x200], exe[DATA_OFFSET..][..0x200]);
}

#[test]
fn a_real_programs_handlers_gain_a_hooks_and_lose_none() {
    let image = Image::open(&real_program("cmake.exe")).unwrap();
    let asm = "mov eax, mine\\njmp done\\nmine:\\nret\\ndone:";
    let copy = patch(image.bytes(), &format!("hooks: [{{ at: {}, asm: \"{asm}\" }}]", image.entry())).unwrap();
    check_structure(&copy);
    let (before, after) = (allowed(image.bytes(), HANDLERS), allowed(&copy, HANDLERS));
    assert!(before.len() > 100 && after[..before.len()] == before);
    assert!(matches!(after[before.len()..], [new] if new >= image.range().end.0));
}

#[test]
fn an_exe_that_declares_no_handlers_stops_doing_so_only_if_a_hook_installs_one() {
    const NO_SEH: u32 = 0x400 << 16;
    let exe = with(program().bytes(), field::SUBSYSTEM_AND_FLAGS, &[3 | NO_SEH]);
    let declares_none = |link: &str| {
        let asm = format!("push mine\\n{link}\\nadd esp, 4\\njmp done\\nmine:\\nret\\ndone:");
        let copy = patch(&exe, &format!("hooks: [{{ at: 0x401000, asm: \"{asm}\" }}]")).unwrap();
        u32::from_le_bytes(*copy[field::SUBSYSTEM_AND_FLAGS..].first_chunk().unwrap()) & NO_SEH != 0
    };
    assert!(declares_none("nop"));
    assert!(!declares_none("push dword fs:[0]\\nmov fs:[0], esp\\npop dword fs:[0]"));
}

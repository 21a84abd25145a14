//! Symbols that other tools export name the right places in the exe.

use std::fs;
use std::process::Command;

use quarterstep::Va;
use quarterstep::pe::Image;
use quarterstep::rules::map::{self, Layout};

use crate::support::{Program, compile_c, quarterstep, run};
use crate::with;

const SOURCE: &str = "int puts(const char *); int speed = 7; const int limit = 9;
int Update(void) { return speed + *(volatile const int *)&limit; }
int main(void) { return puts(\"a\") + Update(); }";
const NAMES: [&str; 3] = ["Update", "limit", "speed"];

/// A program that Microsoft's tools might have built.
fn program() -> (Program, Image) {
    let program = compile_c(SOURCE, "clang-speed");
    let image = Image::open(&program.exe).unwrap();
    (program, image)
}

fn addresses(image: &Image, text: &str, name: &str) -> Vec<Va> {
    let symbols = map::parse_for(&Layout::of(image), "game.map", text).unwrap_or_else(|error| panic!("{error}"));
    let mut found: Vec<_> =
        symbols.into_iter().filter(|it| it.0.trim_start_matches('_') == name).map(|it| it.1).collect();
    found.dedup();
    found
}

#[track_caller]
fn assert_right(program: &Program, image: &Image, text: &str) {
    for name in NAMES {
        assert_eq!(addresses(image, text, name), [program.symbol(name)], "{name} in {text}");
    }
}

fn listed(program: &Program, line: impl Fn(&str, u32) -> String) -> String {
    NAMES.map(|name| line(name, program.symbol(name).0) + "\n").concat()
}

#[test]
fn the_output_of_nm() {
    let program = compile_c(SOURCE, "gcc-speed");
    let image = Image::open(&program.exe).unwrap();
    for tool in ["i686-w64-mingw32-nm", "i686-w64-mingw32-nm -n -S -a", "i686-w64-mingw32-nm -C"] {
        let words: Vec<_> = tool.split(' ').collect();
        assert_right(&program, &image, &run(Command::new(words[0]).args(&words[1..]).arg(&program.exe)));
    }
    let demangled = "00401230 T Ball::tick(int, char const*)\n00402000 R vtable for Ball\n         U puts\n";
    assert_eq!(map::parse("a.nm", demangled).unwrap(), [("Ball::tick".to_owned(), Va(0x40_1230))]);
}

#[test]
fn ghidras_tables_and_lists() {
    let (program, image) = program();
    let rows = listed(&program, |name, at| format!(r#""{name}","{at:08x}","Function","Global","User Defined","1""#));
    let others = r#""puts","External[0000214c]","External Function","MSVCRT.DLL","Imported","1"
"s_a\,_\"b\"_00402004","00402004","Data Label","Global","Default","1"
"tick","ram:00401004","Function","Ball","User Defined","1""#;
    let table = format!("\"Name\",\"Location\",\"Type\",\"Namespace\",\"Source\",\"Reference Count\"\n{rows}{others}");
    assert_right(&program, &image, &table);
    assert_eq!(
        (addresses(&image, &table, "Ball::tick"), addresses(&image, &table, "puts")),
        (vec![Va(0x40_1004)], vec![])
    );
    assert_right(&program, &image, &listed(&program, |name, at| format!("{name} {at:08x} f")));
}

#[test]
fn x64dbgs_labels_count_from_the_exes_own_base() {
    let (program, image) = program();
    let label = |module: &str, name: &str, rva: u32| {
        format!(r#"{{"module": "{module}", "address": "0x{rva:X}", "manual": true, "text": "{name}"}}"#)
    };
    let own = listed(&program, |name, at| label("game.exe", name, at - 0x40_0000) + ",");
    let database = format!(r#"{{"comments": [], "labels": [{own} {}]}}"#, label("kernel32.dll", "Update", 0x5000));
    assert_right(&program, &image, &database);
    let moved = with(crate::tiny().bytes(), 0xB4, &[0x100_0000]);
    let found = addresses(&Image::parse(moved).unwrap(), &database, "Update");
    assert_eq!(found, [program.symbol("Update") + 0xC0_0000]);
}

/// A map in IDA's form. Each segment is a number for its table, one for its symbols, a name, a start and an end.
fn ida_map(segments: &[(u32, u32, &str, Va, Va)], symbols: &[(String, Va)]) -> String {
    let mut text = "\n Start         Length     Name                   Class\n".to_owned();
    for (number, _, name, start, end) in segments {
        text += &format!(" {number:04X}:00000000 {:09X}H {name:22} DATA\n", *end - *start);
    }
    text += "\n\n  Address         Publics by Value\n\n";
    for (name, at) in symbols {
        let (_, number, _, start, _) = segments.iter().find(|it| (it.3..it.4).contains(at)).unwrap();
        text += &format!(" {number:08X}:{:08X}       {name}\n", *at - *start);
    }
    text + "\nProgram entry point at 0001:00000000\n"
}

#[test]
fn idas_segments_are_found_however_they_are_numbered_or_else_are_not_guessed() {
    // The slots come first among the constants, as Microsoft's linker has them.
    let mut exe = crate::tiny().relocations(&[Va(0x41_0100)]).bytes();
    exe = with(with(exe, crate::field::directory(1), &[0x1_0040, 40]), 0x640, &[0, 0, 0, 0x1_0080, 0x1_0000]);
    let image = Image::parse(with(with(exe, 0x600, &[0x8000_0001]), 0x680, &[0x61])).unwrap();
    let [code, slots, data, end] = [0x40_1000, 0x41_0000, 0x41_0008, 0x41_1000].map(Va);
    let symbols = [("Update", code + 0x10), ("Beep", slots), ("speed", data + 0x100), ("dword_410200", slots + 0x200)];
    let symbols = symbols.map(|(name, at)| (name.to_owned(), at));
    let split = |[a, b, c]: [(u32, u32); 3]| {
        [(a.0, a.1, ".text", code, slots), (b.0, b.1, ".idata", slots, data), (c.0, c.1, ".data", data, end)]
    };
    let (as_the_table, as_the_exe) = (split([(1, 1), (2, 2), (3, 3)]), split([(2, 1), (3, 4), (4, 2)]));
    let whole = [(2, 1, ".text", code, slots), (3, 2, ".data", slots, end)];
    let cases = [
        (ida_map(&as_the_table, &symbols[..3]), vec![data + 0x100]),
        (ida_map(&whole, &symbols[..3]), vec![data + 0x100]),
        (ida_map(&as_the_exe, &symbols), vec![data + 0x100]),
        (ida_map(&as_the_exe, &symbols[..3]), vec![slots + 0x100, data + 0x100]),
    ];
    for (text, speed) in cases {
        assert_eq!(
            (addresses(&image, &text, "Update"), addresses(&image, &text, "speed")),
            (vec![code + 0x10], speed),
            "{text}"
        );
    }
}

#[test]
fn a_rule_reads_an_included_map_against_the_exe_that_it_patches() {
    let folder = tempfile::tempdir().unwrap();
    let exe = crate::tiny().bytes();
    // The data does not follow the code's stated size, so only the exe can tell where it is.
    let segments = [(1, 1, ".text", Va(0x40_1000), Va(0x40_1040)), (2, 2, ".data", Va(0x41_0000), Va(0x41_1000))];
    fs::write(folder.path().join("game.exe"), exe).unwrap();
    fs::write(folder.path().join("a.map"), ida_map(&segments, &[("speed".to_owned(), Va(0x41_0010))])).unwrap();
    fs::write(folder.path().join("b.csv"), "Name,Location\nUpdate,00401008\n").unwrap();
    let rule = "include: [a.map, b.csv]\nhooks: [{ at: Update, asm: nop }]
replace: [{ at: speed, expect_bytes: 00 00, bytes: 01 00 }]";
    fs::write(folder.path().join("rule.yaml"), rule).unwrap();
    let diff = run(quarterstep().current_dir(&folder).args(["diff", "game.exe", "--rules", "rule.yaml"]));
    assert!(diff.contains("+ 0x410010") && diff.contains("+ 0x401008"), "{diff}");
    run(quarterstep().current_dir(&folder).args(["check", "rule.yaml"]));
}

#[test]
fn borlands_segments_say_where_they_start() {
    let text = " Start         Length     Name                   Class
 0001:00401000 00001000H .text                   CODE
 0002:00410000 00000100H .bss                    BSS

Detailed map of segments
 0001:00000000 000000CE C=CODE     S=.text    G=(none)   M=System   ACBP=A9

  Address             Publics by Value
 0002:00000010       Game.Speed

Line numbers for Game(Game.pas) segment .text
    50 0001:00000040    51 0001:00000050
";
    let symbols = map::parse_for(&Layout::of(&crate::tiny().image()), "game.map", text).unwrap();
    assert_eq!(symbols, [("Game.Speed".to_owned(), Va(0x41_0010))]);
}

#[test]
fn a_map_given_as_a_rule_gets_a_short_message() {
    let (program, _) = program();
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("notes.yaml"), "many words ".repeat(500)).unwrap();
    for (path, words) in [(program.map, "under `include`"), (folder.path().join("notes.yaml"), "invalid type")] {
        let said = String::from_utf8(quarterstep().arg("check").arg(path).output().unwrap().stderr).unwrap();
        assert!(said.contains(words) && said.len() < 900, "{said}");
    }
}

//! Included YAML and map files.

use quarterstep::expr::Expr;
use quarterstep::rules::Rule;
use quarterstep::{Result, Va};

use super::{fails, folder, load, selecting};

pub const MSVC_MAP: &str = " game

 Timestamp is 38a1b2c3 (Wed Feb 09 18:32:35 2000)
 Preferred load address is 00400000

 Start         Length     Name                   Class
 0001:00000000 00001000H .text                   CODE

  Address         Publics by Value              Rva+Base     Lib:Object

 0000:00000000       __except_list              00000000     <absolute>
 0001:00000230       _Update                    00401230 f   main.obj
 0001:00000300       _Window@16                 00401300 f   main.obj
 0001:00000400       ?Tick@Ball@@QAEXXZ         00401400 f i ball.obj

 entry point at        0001:00000230

 Static symbols

 0001:00000500       _helper                    00401500 f   main.obj
 0001:00000600       _helper                    00401600 f   ball.obj
";

pub const GNU_MAP: &str = "Memory Configuration

Name             Origin             Length             Attributes
*default*        0x00000000         0xffffffff

Linker script and memory map

                0x00400000                        __image_base__ = 0x400000
.text           0x00401000     0x1800
 .text          0x00401230       0x40 main.o
                0x0000000000401230                Update
 .text.startup
                0x00401270       0x20 main.o
 *fill*         0x00401290        0x8
";

pub const PLAIN_MAP: &str = "# by hand\n00401230 Update\n\n0x401300  Draw ; each frame\n61E740h Init\n";

fn first_of(files: &[(&str, &str)]) -> Result<Rule> {
    Ok(load(&selecting(folder(files).path(), &[files[0].0]))?.rules.remove(0))
}

fn symbol(rule: &Rule, name: &str) -> Option<u32> {
    rule.names.find(name).map(|found| if let Expr::Address(Va(address)) = found { address } else { panic!("{found}") })
}

fn with_map(text: &str) -> Result<Rule> {
    first_of(&[("a.yaml", "include: [game.MAP]\nsymbols: { Late: Update + 5 }"), ("game.MAP", text)])
}

#[test]
fn names_and_expectations_merge_once_however_often_they_are_included() {
    let rule = first_of(&[
        ("a.yaml", "include: [b.yaml, parts\\c.yaml]\nsymbols: { Second: pool + Node }"),
        ("b.yaml", "include: [./parts/d.yaml]\narguments: { pool: { node: Node } }"),
        ("parts/c.yaml", "include: [d.yaml]"),
        ("parts/d.yaml", "symbols: { pool: 0x500000 }\nstructs: { Node: { size: 0x24 } }\nexpect: [{value: 1, is: 1}]"),
    ])
    .unwrap();
    assert_eq!(symbol(&rule, "Second"), Some(0x50_0024));
    assert_eq!((rule.file.expect.len(), rule.file.arguments.len()), (1, 1));
}

#[test]
fn a_name_declared_twice_points_at_both() {
    let files = [("a.yaml", "include: [b.yaml]\nsymbols: { F: 0x401000 }"), ("b.yaml", "symbols: { F: 0x402000 }")];
    fails(first_of(&files), &["a.yaml:2:12", "b.yaml:1:12"]);
}

#[test]
fn changes_in_an_included_file_are_never_dropped_in_silence() {
    let files = [("a.yaml", "include: [b.yaml]"), ("b.yaml", "hooks: [{ at: 0x401000, asm: nop }]")];
    fails(first_of(&files), &["a.yaml:1:11", "not included"]);
}

#[test]
fn msvc_maps_give_decorated_and_c_names_and_drop_ambiguous_ones() {
    let rule = with_map(MSVC_MAP).unwrap();
    let names = ["_Update", "Late", "Window", "?Tick@Ball@@QAEXXZ", "helper", "__except_list"];
    let expected = [Some(0x40_1230), Some(0x40_1235), Some(0x40_1300), Some(0x40_1400), None, None];
    assert_eq!(names.map(|name| symbol(&rule, name)), expected);
}

#[test]
fn gnu_maps_give_only_symbols() {
    let rule = with_map(GNU_MAP).unwrap();
    assert_eq!(rule.names.maps().next().unwrap().own_symbols().collect::<Vec<_>>(), [("Update", Va(0x40_1230))]);
}

#[test]
fn gnu_maps_give_stdcall_functions_their_c_names() {
    let rule = with_map(&format!("{GNU_MAP}  0x00401300  sc@8\n  0x00401400  @fast@4\n")).unwrap();
    assert_eq!(["sc", "sc@8", "fast"].map(|name| symbol(&rule, name).unwrap()), [0x40_1300, 0x40_1300, 0x40_1400]);
}

#[test]
fn a_name_with_two_addresses_is_called_ambiguous_until_a_symbol_chooses() {
    let map = "401230 Update\n401300 Update\n";
    fails(with_map(map), &["a.yaml:2:18", "`Update` is ambiguous", "0x401230 and 0x401300"]);
    let rule = first_of(&[("a.yaml", "include: [a.map]\nsymbols: { Update: 0x401300 }"), ("a.map", map)]).unwrap();
    assert_eq!(symbol(&rule, "Update"), Some(0x40_1300));
}

#[test]
fn an_empty_file_is_a_mistake_but_a_rule_that_changes_nothing_is_not() {
    fails(first_of(&[("a.yaml", "include: [b.yaml]"), ("b.yaml", "")]), &["b.yaml:1:1", "is empty"]);
    first_of(&[("a.yaml", "name: a\neffect: 3")]).unwrap();
}

#[test]
fn plain_maps_are_hexadecimal_and_every_line_must_make_sense() {
    let rule = with_map(PLAIN_MAP).unwrap();
    assert_eq!(["Update", "Draw", "Init"].map(|name| symbol(&rule, name).unwrap()), [0x40_1230, 0x40_1300, 0x61_E740]);
    fails(with_map("401230 Update\nDraw 401300\n"), &["game.MAP:2:1", "not an address and a name"]);
    fails(with_map(""), &["holds no symbols"]);
}

#[cfg(unix)]
#[test]
fn a_link_cannot_lead_out_of_the_folder() {
    let folder = folder(&[("in/a.yaml", "include: [link.yaml]"), ("out.yaml", "symbols: {}")]);
    std::os::unix::fs::symlink("../out.yaml", folder.path().join("in/link.yaml")).unwrap();
    fails(load(&selecting(folder.path(), &["in/a.yaml"])), &["outside the rule's folder"]);
}

//! The assembler: what it accepts, what it refuses, and that nothing gets past it in silence.

mod faults;
mod fuzz;
mod real_code;
#[path = "../support/mod.rs"]
mod support;
mod syntax;

use quarterstep::Va;
use quarterstep::rules::{Located, Names, StructRule, from_yaml};
use quarterstep::x86::assemble::{Fault, Scope, assemble};
use quarterstep::x86::encode::{Position, Use};
use quarterstep::x86::{Code, Label, Target, decode};

const ORIGIN: Va = Va(0x40_1000);
/// Where global labels that a text does not define are taken to be.
const ELSEWHERE: Va = Va(0x70_0000);

fn names() -> Names {
    let mut names = Names::default();
    names.define_symbol("foo", Va(0x50_0000));
    names.define_number("ratio", 4);
    let (name, layout): (Located<String>, StructRule) =
        from_yaml("names.yaml", "[Node, { size: 0x20, fields: { yaw: i16 at 0x18 } }]").unwrap();
    names.define_struct(&name, &layout).unwrap();
    names
}

fn try_assemble(text: &str) -> Result<Code, Fault> {
    static NAMES: std::sync::LazyLock<Names> = std::sync::LazyLock::new(names);
    assemble(text, &Scope { names: &NAMES, image: Some(Va(0x40_0000)..Va(0x60_0000)), places: &[] })
}

#[track_caller]
fn code(text: &str) -> Code {
    try_assemble(text).unwrap_or_else(|fault| panic!("`{text}` is refused: {}", fault.error))
}

/// The bytes of `code` at `origin`.
fn linked(code: &Code, origin: Va) -> Vec<u8> {
    let mut object = code.encode(Position::Game(origin)).unwrap();
    for reference in &object.references {
        let place = |label: &Label| object.labels.get(label).map_or(ELSEWHERE, |&offset| origin + offset);
        let target = match &reference.target {
            Target::Game(address) => *address,
            Target::Label(label, past) => place(label) + past.cast_unsigned(),
        };
        let value = if reference.used_as == Use::Branch { target - (origin + reference.offset + 4) } else { target.0 };
        object.bytes[reference.offset as usize..][..4].copy_from_slice(&value.to_le_bytes());
    }
    object.bytes
}

#[track_caller]
fn hex(text: &str) -> String {
    linked(&code(text), ORIGIN).iter().map(|byte| format!("{byte:02X}")).collect::<Vec<_>>().join(" ")
}

/// What a disassembler reads in the bytes of `text`.
#[track_caller]
fn read_back(text: &str) -> String {
    let instructions = decode::all(&linked(&code(text), ORIGIN), ORIGIN).unwrap();
    instructions.iter().map(decode::describe).collect::<Vec<_>>().join("; ")
}

/// The line, column and message of the error in `text`.
#[track_caller]
fn refusal(text: &str) -> String {
    let Err(fault) = try_assemble(text) else { panic!("`{text}` is accepted as {}", hex(text)) };
    assert!(fault.error.help.is_some(), "the error in `{text}` has no help");
    format!("{}:{}: {}", fault.line, fault.column, fault.error)
}

/// Checks each line of `table`, which is an input, `=>`, and what `holds` must accept for it. Reports all that fail.
#[track_caller]
fn check_table(table: &str, outcome: impl Fn(&str) -> String, holds: impl Fn(&str, &str) -> bool) {
    let rows = table.lines().filter(|row| !row.trim().is_empty()).map(|row| row.split_once("=>").unwrap());
    let failures = rows.filter_map(|(input, expected)| {
        let input = input.trim().replace(" | ", "\n");
        let found = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| outcome(&input))).unwrap_or_default();
        (!holds(&found, expected.trim())).then(|| format!("{input:?} gives {found:?}, not {:?}", expected.trim()))
    });
    let failures: Vec<_> = failures.collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[track_caller]
fn assert_bytes(table: &str) {
    check_table(table, hex, |found, expected| found == expected);
}

#[track_caller]
fn assert_meanings(table: &str) {
    check_table(table, read_back, |found, expected| found == expected);
}

#[track_caller]
fn assert_refusals(table: &str) {
    check_table(table, refusal, |found, expected| found.starts_with(expected));
}

//! Expectations, on a few known instructions.

use quarterstep::error::ErrorKind;
use quarterstep::{Result, planner};

use super::support::TinyPe;
use super::{fails, load_text};

#[rustfmt::skip]
const CODE: &[u8] = &[
    0x56,                               // Tick:   push esi
    0xA1, 0x00, 0x00, 0x41, 0x00,       //         mov eax, [flags]
    0xE8, 0x07, 0x00, 0x00, 0x00,       //         call Stub
    0x5E, 0xC3,                         //         pop esi; ret
    0xC3, 0xCC, 0xC3, 0xCC, 0xCC,       // Draw:   ret   Other: ret
    0xE9, 0xF6, 0xFF, 0xFF, 0xFF,       // Stub:   jmp Draw
    0xBE, 0x0F, 0x10, 0x40, 0x00,       // Loop:   mov esi, Other
    0xFF, 0xD6, 0xC3,                   //         call esi; ret
    0xE8, 0xDC, 0xFF, 0xFF, 0xFF, 0xC3, // Outer:  call Tick; ret
];

fn expecting(expectation: &str) -> Result<()> {
    let data = [0x40_1000_u32.to_le_bytes(), 0.1_f32.to_le_bytes()].concat();
    let image = TinyPe::new(CODE).data(&data).image();
    let symbols = "Tick: 0x401000, Draw: 0x40100D, Other: 0x40100F, Stub: 0x401012, Loop: 0x401017, flags: 0x410000";
    let rules = load_text(&format!("symbols: {{ {symbols} }}\nexpect:\n  - {expectation}"), &image)?;
    planner::plan(&rules, &image).map(drop)
}

#[test]
fn what_is_true_passes() {
    for expectation in [
        "{ at: Tick + 6, calls: Stub }",
        "{ at: Tick + 6, calls: 0x40100D }",
        "{ at: Tick + 1, uses: flags }",
        "{ in: Tick, calls: [Draw, Stub], uses: [flags] }",
        "{ in: Loop, calls: Other }",
        "{ in: Loop + 8, calls: Draw, uses: flags }",
        "{ at: Tick, bytes: 56 a1 ?? ?? 4100 }",
        "{ value: '[flags]', is: Tick }",
        "{ value: 'f32[flags + 4]', is: 0.1 }",
    ] {
        expecting(expectation).unwrap_or_else(|error| panic!("{expectation}: {error}"));
    }
}

#[test]
fn what_is_false_is_refused_with_what_was_found() {
    for (expectation, found) in [
        ("{ at: Tick + 6, calls: Other }", "does not call Other 0x40100F; it calls Draw 0x40100D, Stub 0x401012"),
        ("{ at: Tick, calls: Draw }", "(push esi) does not call Draw 0x40100D; it calls nothing"),
        ("{ at: Loop + 8, calls: Draw }", "it calls Tick"),
        ("{ at: 0x900000, calls: Draw }", "(no code)"),
        ("{ in: Tick, calls: [Draw, Other] }", "does not call Other"),
        ("{ in: Tick, uses: flags + 4 }", "it uses flags 0x410000"),
        ("{ in: flags, calls: Draw }", "no code at 0x410000"),
        ("{ value: '[flags]', is: Draw }", "`[flags]` is Tick 0x401000, not Draw 0x40100D"),
        ("{ value: 'f32[flags + 4]', is: 0 }", "is 0.1, not 0"),
        ("{ at: 0x900000, bytes: 56 }", "holds nothing"),
    ] {
        assert_eq!(fails(expecting(expectation), &["rule.yaml:3:5", found]).kind, ErrorKind::Refused);
    }
}

#[test]
fn one_changed_byte_is_found_wherever_it_lies_in_the_guarded_range() {
    for index in 0..CODE.len() {
        let bytes = CODE.iter().enumerate().map(|(at, byte)| format!("{:02X} ", byte ^ u8::from(at == index)));
        let place = format!("0x{:X}, not", 0x40_1000 + index);
        fails(expecting(&format!("{{ at: Tick, bytes: {} }}", bytes.collect::<String>())), &[&place]);
    }
}

#[test]
fn an_expectation_that_could_not_fail_is_a_mistake() {
    for expectation in
        ["{ at: Tick }", "{ in: Tick, calls: [] }", "{ calls: Draw }", "{ at: Tick, bytes: '??' }", "{ value: 1 }"]
    {
        assert_eq!(fails(expecting(expectation), &["rule.yaml:3:"]).kind, ErrorKind::Invalid);
    }
}

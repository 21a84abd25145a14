//! A real program's instructions, as a disassembler prints them.

use std::collections::{BTreeMap, BTreeSet};

use quarterstep::Va;
use quarterstep::pe::Image;
use quarterstep::x86::decode::{self, Approach};
use quarterstep::x86::function::Function;

use crate::{linked, support, try_assemble};

/// The instructions of the functions that can be reached from the entry point, or from a relocated pointer to a
/// function with a frame.
fn instructions(image: &Image) -> BTreeMap<Va, iced_x86::Instruction> {
    let pointed_at = image.relocations().iter().filter_map(|&at| decode::pointer_at(image, at));
    let mut pending: Vec<_> = pointed_at.filter(|&to| image.bytes_from(to).starts_with(&[0x55, 0x8B, 0xEC])).collect();
    pending.push(image.entry());
    let (mut seen, mut found) = (BTreeSet::new(), BTreeMap::new());
    while let Some(entry) = pending.pop() {
        if let Some(function) = seen.insert(entry).then(|| Function::at(image, entry).ok()).flatten() {
            pending.extend(function.calls().map(|(_, callee)| callee));
            found.extend(function.instructions.iter().map(|it| (Va(it.ip32()), *it)));
        }
    }
    found
}

#[test]
fn they_assemble_to_the_same_meaning() {
    let image = Image::open(&support::real_program("7za.exe")).unwrap();
    let distinct: BTreeMap<_, _> = instructions(&image).iter().map(|(&at, it)| (decode::describe(it), at)).collect();
    let (mut same, mut refused) = (0, Vec::new());
    for (text, &address) in distinct.iter().step_by(if support::full_sweep() { 1 } else { 10 }) {
        let Ok(code) = try_assemble(text) else {
            refused.push(text);
            continue;
        };
        let found = decode::describe(&decode::first(&linked(&code, address), address).unwrap());
        let sorted = |text: &str| text.split([' ', ',']).map(str::to_owned).collect::<BTreeSet<_>>();
        assert!(
            found == *text || text.starts_with("xchg") && sorted(&found) == sorted(text),
            "`{text}` became `{found}`"
        );
        same += 1;
    }
    println!("{same} distinct instructions kept their meaning; refused: {refused:?}");
    assert!(same > 2000 && refused.is_empty(), "{refused:?}");
}

#[test]
fn every_x87_and_scalar_sse_instruction_is_read_as_it_is_printed() {
    let operands = || (0xC0..=0xFF).chain((0..8).map(|operation| operation << 3 | 3));
    let x87 = (0xD8..=0xDF).flat_map(|opcode| operands().map(move |operand| vec![opcode, operand]));
    let opcodes = [0x10..=0x17, 0x28..=0x2F, 0x50..=0x7F, 0xC2..=0xC6, 0xD1..=0xFE].into_iter().flatten();
    let sse = opcodes.flat_map(|opcode| [0x3E, 0x66, 0xF2, 0xF3].map(|prefix| (prefix, opcode))).flat_map(
        |(prefix, opcode)| {
            [0x0B, 0xD1].map(|operand| [prefix, 0x0F, opcode, operand, 1][usize::from(prefix == 0x3E)..].to_vec())
        },
    );
    let printed: BTreeSet<String> =
        x87.chain(sse).filter_map(|bytes| decode::first(&bytes, Va(0))).map(|it| decode::describe(&it)).collect();
    let reread =
        |text: &String| Some(decode::describe(&decode::first(&linked(&try_assemble(text).ok()?, Va(0)), Va(0))?));
    // No compiler emits the undocumented form of `fstp`, or what only the 8087 and 80287 knew.
    let is_obsolete = |text: &str| ["fstpnce", "fndisi", "fneni", "fnsetpm"].iter().any(|name| text.starts_with(name));
    let lost: Vec<_> =
        printed.iter().filter(|text| !is_obsolete(text)).filter(|text| reread(text).as_ref() != Some(text)).collect();
    assert!(printed.len() > 800 && lost.is_empty(), "{lost:?}");
}

#[test]
fn local_decoding_is_right_about_where_they_start() {
    let image = Image::open(&support::real_program("7za.exe")).unwrap();
    let (mut asked, mut unsure) = (0, 0);
    for (&address, instruction) in instructions(&image).iter().step_by(if support::full_sweep() { 1 } else { 20 }) {
        for (place, starts) in [(address, true), (address + 1, instruction.len() == 1)] {
            let answer = Approach::to(&image, place).starts_instruction();
            assert_ne!(answer, Some(!starts), "at {place}");
            asked += 1;
            unsure += usize::from(answer.is_none());
        }
    }
    println!("unsure of {unsure} of {asked} addresses");
    assert!(asked > 5000 && unsure < asked / 100);
}

//! Reads the addresses and instructions in raw bytes, so that they can be relocated and moved like any others.

use std::collections::BTreeSet;
use std::ops::Range;

use iced_x86::{Decoder, DecoderOptions};

use super::sites::Form;
use crate::pe::Image;
use crate::x86::{Code, Item, Target, decode};
use crate::{Error, Result, Va};

/// The instructions that `range` touches, if it surely lies among instructions.
pub fn whole_instructions(image: &Image, range: &Range<Va>) -> Option<Range<Va>> {
    let approach = decode::Approach::to(image, range.start);
    let start = approach.straddler().map_or(range.start, |instruction| decode::extent(instruction).start);
    let mut ends = std::iter::successors(Some(start), |&at| decode::at(image, at).map(|it| decode::extent(&it).end));
    let in_code = decode::is_code(image, start) && approach.is_sure_of(start);
    Some(start..ends.find(|&end| end >= range.end).filter(|_| in_code)?)
}

/// What it is to write `new` over `old`, which the game has at `address`.
pub fn interpret(image: &Image, address: Va, old: &[u8], new: &[u8]) -> Result<(Code, Form)> {
    let size = new.len() as u32;
    let mut pointers = BTreeSet::new();
    for &at in decode::relocations_in(image, Va(address.0.saturating_sub(3))..address + size) {
        if at < address || at + 4 > address + size {
            return Err(Error::refused(format!(
                "this overwrites part of the address that the loader relocates at {at}"
            ))
            .help("replace all four of its bytes"));
        }
        pointers.insert((at - address) as usize);
    }
    let is_code = decode::is_code(image, address)
        && decode::all(old, address).is_some()
        && decode::Approach::to(image, address).starts_instruction() != Some(false);
    let instructions = decode::all(new, address).filter(|_| is_code);
    if instructions.is_some() {
        let mut decoder = Decoder::new(32, new, DecoderOptions::NONE);
        while decoder.can_decode() {
            let instruction = decoder.decode();
            let constants = decoder.get_constant_offsets(&instruction);
            if constants.displacement_size() == 4 {
                pointers.insert(instruction.ip() as usize + constants.displacement_offset());
            }
        }
    }

    let (mut code, mut done) = (Code::default(), 0);
    for offset in pointers {
        let value = new[offset..].first_chunk().map(|bytes| Va(u32::from_le_bytes(*bytes)));
        if let Some(value) = value.filter(|value| offset >= done && image.range().contains(value)) {
            code.push(Item::Bytes(new[done..offset].to_vec()));
            code.push(Item::Pointer(Target::Game(value)));
            done = offset + 4;
        }
    }
    code.push(Item::Bytes(new[done..].to_vec()));
    Ok((code, Form::Exact(instructions.map(|instructions| Code::from_game(image, instructions)))))
}

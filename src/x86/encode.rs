//! Turns [`Code`] into bytes, and lists the addresses that are still to be written into them.

use std::collections::HashMap;
use std::ops::Range;

use iced_x86::{BlockEncoder, BlockEncoderOptions, Code as Opcode, Instruction, InstructionBlock};

use super::{Code, Item, Label, Target};
use crate::{Error, Result, Va};

/// The one-byte `nop`.
pub const NOP: u8 = 0x90;
/// `int3`.
pub const TRAP: u8 = 0xCC;

/// Where code is to lie.
#[derive(Clone, Copy, Debug)]
pub enum Position {
    /// In the game, where short branches may reach the game's own code.
    Game(Va),
    /// At this offset in the new code.
    Code(u32),
    /// At this offset in the new data.
    Data(u32),
}

/// How a [`Reference`] is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use {
    /// The distance that a branch goes.
    Branch,
    /// An address in an instruction.
    Operand,
    /// An address in a table.
    Pointer,
}

/// A dword that linking fills in.
#[derive(Clone, Debug)]
pub struct Reference {
    /// Where it is in the bytes.
    pub offset: u32,
    /// What it refers to.
    pub target: Target,
    /// How it is used.
    pub used_as: Use,
}

/// Encoded [`Code`].
#[derive(Clone, Debug, Default)]
pub struct Object {
    /// The bytes, with placeholders for the references.
    pub bytes: Vec<u8>,
    /// The offset of each label.
    pub labels: HashMap<Label, u32>,
    /// What linking fills in.
    pub references: Vec<Reference>,
    /// The bytes that each of the code's items became.
    pub extents: Vec<Range<u32>>,
}

impl Code {
    /// Its bytes at `position`. Branches within a run of instructions are as short as they can be.
    pub fn encode(&self, position: Position) -> Result<Object> {
        let (Position::Game(Va(origin)) | Position::Code(origin) | Position::Data(origin)) = position;
        let mut object = Object::default();
        let in_run = |item: &Item| matches!(item, Item::Label(_) | Item::Operation(_));
        for run in self.items.chunk_by(|a, b| in_run(a) && in_run(b)) {
            let start = object.size();
            let address = origin.wrapping_add(start);
            match &run[0] {
                Item::Label(_) | Item::Operation(_) => {
                    object.add_run(run, address, matches!(position, Position::Game(_)))?;
                    continue;
                }
                Item::Bytes(bytes) => object.bytes.extend(bytes),
                Item::Pointer(target) => {
                    object.refer(start, target, Use::Pointer);
                    object.bytes.extend([0; 4]);
                }
                Item::Align(multiple) => {
                    let filler = if matches!(position, Position::Data(_)) { 0 } else { NOP };
                    object.bytes.resize((start + address.wrapping_neg() % multiple) as usize, filler);
                }
            }
            object.extents.push(start..object.size());
        }
        Ok(object)
    }
}

impl Object {
    /// How many bytes it has.
    pub fn size(&self) -> u32 {
        self.bytes.len() as u32
    }

    fn refer(&mut self, offset: u32, target: &Target, used_as: Use) {
        self.references.push(Reference { offset, target: target.clone(), used_as });
    }

    fn add_run(&mut self, run: &[Item], address: u32, in_game: bool) -> Result<()> {
        // The block encoder finds branch targets by address, and gives no offset for a branch that it widens into
        // several instructions. An empty marker before each item, at an address that no game has, serves for both.
        let marker_address = |index: usize| u32::MAX - index as u32;
        let marker = |index| {
            let mut marker = Instruction::with(Opcode::Zero_bytes);
            marker.set_ip32(marker_address(index));
            marker
        };
        let labels: HashMap<&Label, usize> = (run.iter().enumerate())
            .filter_map(|(index, item)| if let Item::Label(label) = item { Some((label, index)) } else { None })
            .collect();
        let known = |target: &Target| match target {
            Target::Game(address) => in_game.then_some(address.0),
            Target::Label(label, 0) => labels.get(label).map(|&index| marker_address(index)),
            Target::Label(..) => None,
        };
        let out_of_short_reach = address ^ 0x4000_0000;

        let mut block = Vec::with_capacity(2 * run.len() + 1);
        for (index, item) in run.iter().enumerate() {
            let mut instruction = Instruction::with(Opcode::Zero_bytes);
            if let Item::Operation(operation) = item {
                instruction = operation.instruction;
                if let Some(target) = &operation.branch {
                    instruction.set_near_branch32(known(target).unwrap_or(out_of_short_reach));
                }
                if operation.displacement.is_some() {
                    instruction.set_memory_displ_size(4);
                }
            }
            instruction.set_ip32(0);
            block.extend([marker(index), instruction]);
        }
        block.push(marker(run.len()));
        let options =
            BlockEncoderOptions::RETURN_NEW_INSTRUCTION_OFFSETS | BlockEncoderOptions::RETURN_CONSTANT_OFFSETS;
        let encoded = BlockEncoder::encode(32, InstructionBlock::new(&block, address.into()), options)
            .map_err(|cause| Error::refused(format!("an instruction cannot be encoded: {cause}")))?;

        let base = self.size();
        let offset_of = |index: usize| base + encoded.new_instruction_offsets[2 * index];
        for (index, item) in run.iter().enumerate() {
            let (start, end) = (offset_of(index), offset_of(index + 1));
            self.extents.push(start..end);
            match item {
                Item::Label(label) => drop(self.labels.insert(label.clone(), start)),
                Item::Operation(operation) => {
                    let constants = encoded.constant_offsets[2 * index + 1];
                    if let Some(target) = operation.branch.as_ref().filter(|target| known(target).is_none()) {
                        self.refer(end - 4, target, Use::Branch);
                    }
                    let operands = [
                        (&operation.displacement, constants.displacement_offset(), constants.displacement_size()),
                        (&operation.immediate, constants.immediate_offset(), constants.immediate_size()),
                    ];
                    for (target, offset, size) in operands {
                        match target {
                            Some(target) if size == 4 => self.refer(start + offset as u32, target, Use::Operand),
                            Some(_) => return Err(Error::refused("an address needs a 32-bit operand")),
                            None => {}
                        }
                    }
                }
                _ => unreachable!("a run holds only labels and instructions"),
            }
        }
        self.bytes.extend(encoded.code_buffer);
        Ok(())
    }
}

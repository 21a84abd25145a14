//! Gathers the edits of a rule's matches, and rewrites each instruction once.

use std::collections::{BTreeMap, BTreeSet};

use iced_x86::{Instruction, OpKind, Register};

use super::floats::float_data;
use super::{Edit, Piece, Stage, frame, term};
use crate::plan::Builder;
use crate::retime::rescale::flow::{Spelling, extend};
use crate::rules::Names;
use crate::x86::{Code, Operation, Target, decode};
use crate::{Error, Result, Va};

/// The edits of a rule's matches, each with the instructions that it shares with the others.
#[derive(Default)]
pub struct EditSet {
    /// For each instruction, its pieces and the last edit that has one.
    instructions: BTreeMap<Va, (Vec<Piece>, usize)>,
}

impl EditSet {
    /// Notes the pieces of the edit with this number.
    pub fn include(&mut self, number: usize, edit: &Edit) {
        for (instruction, piece) in &edit.pieces {
            let (pieces, last) = self.instructions.entry(Va(instruction.ip32())).or_default();
            // Two lines that move the two ends of one range come to the same pieces.
            if !pieces.contains(piece) {
                pieces.push(piece.clone());
            }
            *last = number;
        }
    }

    /// Adds an edit to the change last begun. An instruction is rewritten once, by the last edit that needs it.
    pub fn apply(&self, number: usize, edit: &Edit, builder: &mut Builder<'_>) -> Result<()> {
        edit.meaning.iter().for_each(|line| builder.explain(line));
        edit.variables.iter().for_each(|label| builder.reserve(label, 16));
        for table in &edit.tables {
            builder.add_code(builder.assemble(&Names::default(), table)?);
        }
        if edit.carries {
            term::add_carry_routine(builder)?;
        }
        let mut done = BTreeSet::new();
        for (instruction, _) in edit.pieces.iter().filter(|(instruction, _)| done.insert(instruction.ip32())) {
            let range = decode::extent(instruction);
            match &self.instructions[&range.start] {
                (pieces, last) if *last == number => {
                    let code = code(builder, instruction, pieces)?;
                    builder.rewrite(range, code)?;
                }
                _ => builder.share(range.start),
            }
        }
        Ok(())
    }
}

fn code(builder: &mut Builder<'_>, instruction: &Instruction, pieces: &[Piece]) -> Result<Code> {
    let stage = |piece: &Piece| if let Piece::Code(stage, _) = piece { *stage } else { Stage::Itself };
    let mut pieces: Vec<&Piece> = pieces.iter().collect();
    pieces.sort_by_key(|piece| stage(piece));
    let start = pieces.partition_point(|piece| stage(piece) < Stage::Itself);
    let end = pieces.partition_point(|piece| stage(piece) <= Stage::Itself);
    let table = new_table(builder, &pieces[start..end])?;
    let assembled = |pieces: &[&Piece]| {
        let mut code = Code::default();
        for piece in pieces {
            if let Piece::Code(_, text) = piece {
                code.append(builder.assemble(&Names::default(), text)?);
            }
        }
        Ok::<_, Error>(code)
    };
    let mut code = assembled(&pieces[..start])?;
    code.append(match &pieces[start..end] {
        [] => Code::from_game(builder.image, [*instruction]),
        [Piece::Operand(label)] => Code::of(redirected(*instruction, label)),
        _ if table.is_some() => {
            Code::of(Operation { displacement: table.map(|it| Target::global(&it)), ..(*instruction).into() })
        }
        own @ [Piece::Code(..)] => assembled(own)?,
        own => {
            let text = with_constants(*instruction, own).ok_or_else(|| builder.blame(clash(Va(instruction.ip32()))))?;
            builder.assemble(&Names::default(), &text)?
        }
    });
    code.append(assembled(&pieces[end..])?);
    Ok(code)
}

/// Adds the table that `pieces` make, if they are all entries of one, and gives its label.
fn new_table(builder: &mut Builder<'_>, pieces: &[&Piece]) -> Result<Option<String>> {
    let Some(&&Piece::Entry { old: mut entries, bits, .. }) = pieces.first() else { return Ok(None) };
    for piece in pieces {
        let Piece::Entry { index, value, .. } = **piece else { return Ok(None) };
        entries[index] = value;
    }
    let label = builder.label("floats");
    let text = format!("{label}:\n{}", entries.map(|entry| float_data(entry, bits)).join("\n"));
    builder.add_code(builder.assemble(&Names::default(), &text)?);
    Ok(Some(label))
}

/// The error for two lines that cannot both have their way.
pub fn clash(address: Va) -> Error {
    Error::refused(format!("two `scale` rules change the same calculation, at {address}"))
        .help("remove one, or narrow them with `field`")
}

fn redirected(mut instruction: Instruction, label: &str) -> Operation {
    instruction.set_memory_base(Register::None);
    instruction.set_memory_index(Register::None);
    instruction.set_memory_index_scale(1);
    instruction.set_memory_displ_size(4);
    instruction.set_memory_displacement32(0);
    Operation { displacement: Some(Target::global(label)), ..instruction.into() }
}

/// The instruction's text with new constants, so that the assembler picks an encoding that holds them.
fn with_constants(mut instruction: Instruction, pieces: &[&Piece]) -> Option<String> {
    let mut immediate = None;
    let mut changed: Vec<(Spelling, u32)> = Vec::new();
    for piece in pieces {
        let Piece::Constant { spelling, value, mask } = **piece else { return None };
        if changed.iter().any(|other| other.0 == spelling && other.1 & mask != 0) {
            return None;
        }
        changed.push((spelling, mask));
        match spelling {
            Spelling::Immediate { bits } | Spelling::ShiftCount { bits } => {
                let written = instruction.try_immediate(instruction.op_count() - 1).ok()?;
                let old = immediate.map_or(written as u32, |number: i64| number as u32);
                immediate = Some(extend(old & !mask | value & mask, bits, true));
            }
            Spelling::Displacement => {
                instruction.set_memory_displ_size(4);
                instruction.set_memory_displacement32(value);
            }
            Spelling::Scale => instruction.set_memory_index_scale(1 << value),
            Spelling::Implied => return None,
        }
    }
    let mut operands = operands(&instruction);
    if let Some(number) = immediate {
        *operands.last_mut()? = number.to_string();
    }
    Some(format!("{:?} {}", instruction.mnemonic(), operands.join(", ")).to_lowercase())
}

/// The text of each operand.
pub(super) fn operands(instruction: &Instruction) -> Vec<String> {
    let text = |operand| match instruction.op_kind(operand) {
        OpKind::Register => frame::name(instruction.op_register(operand)),
        OpKind::Memory => frame::sized(8 * instruction.memory_size().size() as u32, &frame::address(instruction, 0)),
        _ => instruction.immediate(operand).cast_signed().to_string(),
    };
    (0..instruction.op_count()).map(text).collect()
}

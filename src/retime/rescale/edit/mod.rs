//! Turns matches into edits of single instructions, and hands those to the plan.

mod echo;
mod floats;
mod frame;
mod literal;
mod search;
mod term;
mod test;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use iced_x86::{Instruction, OpKind, Register};
pub use test::{Moves, asked_cuts};

use super::find::{Echo, Form};
use super::flow::{Flow, Id, Op, Spelling, extend};
use super::request::Request;
use super::select::Match;
use super::survey::Survey;
use crate::plan::Builder;
use crate::rules::Names;
use crate::x86::{Code, Operation, Target, decode};
use crate::{Error, Result, Va};

/// When added code runs, relative to its instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    /// Keeps a value that the instruction finds.
    SaveInput,
    /// Changes what the instruction finds.
    Prepare,
    Itself,
    /// Puts back what was changed for it.
    Restore,
    /// Changes its result.
    Correct,
    /// Keeps a value that it leaves.
    SaveResult,
    /// Sets the flags anew.
    Retest,
}

/// One change to an instruction.
#[derive(Clone, Debug, PartialEq)]
enum Piece {
    /// Assembly to add. At [`Stage::Itself`], it replaces the instruction.
    Code(Stage, String),
    /// The bits of `mask` in a constant become those of `value`.
    Constant { spelling: Spelling, value: u32, mask: u32 },
    /// The memory operand becomes this label.
    Operand(String),
}

/// All that one match needs.
#[derive(Default)]
pub struct Edit {
    /// What it means, a line each.
    meaning: Vec<String>,
    pieces: Vec<(Instruction, Piece)>,
    /// Labels for 16 bytes each.
    variables: Vec<String>,
    /// Assembly for read-only numbers.
    tables: Vec<String>,
    carries: bool,
}

/// Writes the [`Edit`] for one match.
pub struct Editor<'a, 'image> {
    survey: &'a Survey,
    flow: &'a Flow,
    request: &'a Request<'a>,
    /// Where all the rule's lines together put the function's tests.
    moves: &'a mut HashMap<Id, Moves>,
    builder: &'a mut Builder<'image>,
    edit: Edit,
}

impl<'a, 'image> Editor<'a, 'image> {
    pub fn new(
        survey: &'a Survey,
        request: &'a Request<'a>,
        moves: &'a mut HashMap<Id, Moves>,
        builder: &'a mut Builder<'image>,
    ) -> Editor<'a, 'image> {
        Editor { survey, flow: &survey.flow, request, moves, builder, edit: Edit::default() }
    }

    /// `echoes` is what must change with the match, if it is a step.
    pub fn edit(mut self, found: Match<'_>, echoes: &[&Echo]) -> Result<Edit> {
        let node = found.constant.node;
        match &found.constant.form {
            Form::Term(term) => self.term(node, term, echoes),
            Form::Test(test) => self.test(test, found),
            Form::Literal(literal) => self.literal(literal),
            Form::FloatOperand { side } => self.float_operand(node, *side, found.reading),
        }?;
        Ok(self.edit)
    }

    fn explain(&mut self, old: &str, new: &str) {
        self.edit.meaning.push(format!("{old} -> {new}"));
    }

    /// Adds a piece to the instruction that makes `node`.
    fn add(&mut self, node: Id, piece: Piece) {
        self.edit.pieces.push((*self.flow.instruction(node), piece));
    }

    fn set_constants(&mut self, constants: &[(Id, u32)]) {
        for &(node, value) in constants {
            if let Op::Const(_, spelling) = self.flow.op(node) {
                self.add(node, Piece::Constant { spelling, value, mask: u32::MAX });
            }
        }
    }

    fn variable(&mut self) -> String {
        let label = self.builder.label("kept");
        self.edit.variables.push(label.clone());
        label
    }

    fn too_narrow(&self, number: i64, bits: u32) -> Error {
        Error::refused(format!("{} would become {number}, which does not fit in {bits} bits here", self.request.key))
            .help("if the field is unsigned, say so with `type`; otherwise keep it at the old rate, or use a hook")
    }
}

/// The edits of a rule's matches, each with the instructions that it shares with the others.
#[derive(Default)]
pub struct Patchwork {
    /// For each instruction, its pieces and the last edit that has one.
    instructions: BTreeMap<Va, (Vec<Piece>, usize)>,
}

impl Patchwork {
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
                (pieces, last) if *last == number => builder.rewrite(range, code(builder, instruction, pieces)?)?,
                _ => builder.share(range.start),
            }
        }
        Ok(())
    }
}

fn code(builder: &Builder<'_>, instruction: &Instruction, pieces: &[Piece]) -> Result<Code> {
    let stage = |piece: &Piece| if let Piece::Code(stage, _) = piece { *stage } else { Stage::Itself };
    let mut pieces: Vec<&Piece> = pieces.iter().collect();
    pieces.sort_by_key(|piece| stage(piece));
    let start = pieces.partition_point(|piece| stage(piece) < Stage::Itself);
    let end = pieces.partition_point(|piece| stage(piece) <= Stage::Itself);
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
        own @ [Piece::Code(..)] => assembled(own)?,
        own => {
            let text = with_constants(*instruction, own).ok_or_else(|| builder.blame(clash(Va(instruction.ip32()))))?;
            builder.assemble(&Names::default(), &text)?
        }
    });
    code.append(assembled(&pieces[end..])?);
    Ok(code)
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
    let mut operands: Vec<String> = (0..instruction.op_count())
        .map(|operand| match instruction.op_kind(operand) {
            OpKind::Register => frame::name(instruction.op_register(operand)),
            OpKind::Memory => {
                frame::sized(8 * instruction.memory_size().size() as u32, &frame::address(&instruction, 0))
            }
            _ => instruction.immediate(operand).cast_signed().to_string(),
        })
        .collect();
    if let Some(number) = immediate {
        *operands.last_mut()? = number.to_string();
    }
    Some(format!("{:?} {}", instruction.mnemonic(), operands.join(", ")).to_lowercase())
}

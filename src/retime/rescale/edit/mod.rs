//! Turns matches into edits of single instructions, and hands those to the plan.

mod action;
mod floats;
mod folded_steps;
mod frame;
mod literal;
mod search;
mod set;
mod substitute;
mod term;
mod test;

use std::collections::HashMap;

pub use action::Action;
use iced_x86::Instruction;
pub use set::{EditSet, clash};
pub use substitute::Substitute;
pub use test::Moves;

use super::flow::{Flow, Id, Op, Spelling};
use super::request::Request;
use super::survey::Survey;
use crate::plan::Builder;

/// When added code runs, relative to its instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    /// Keeps a value that the instruction finds.
    SaveInput,
    /// Works out what this instruction and later ones need.
    Share,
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
    /// The memory operand is a table of two floats, and the one at `index` becomes `value`.
    Entry { old: [f64; 2], index: usize, value: f64, bits: u32 },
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

impl Edit {
    /// Whether there is nothing to do or to say.
    pub fn is_empty(&self) -> bool {
        self.meaning.is_empty() && self.pieces.is_empty()
    }
}

/// Writes the [`Edit`] for one match.
pub struct Editor<'a, 'image> {
    survey: &'a Survey<'a>,
    flow: &'a Flow,
    request: &'a Request<'a>,
    /// Where all the rule's lines together put the function's tests.
    moves: &'a mut HashMap<Id, Moves>,
    builder: &'a mut Builder<'image>,
    edit: Edit,
}

impl<'a, 'image> Editor<'a, 'image> {
    pub fn new(
        survey: &'a Survey<'a>,
        request: &'a Request<'a>,
        moves: &'a mut HashMap<Id, Moves>,
        builder: &'a mut Builder<'image>,
    ) -> Editor<'a, 'image> {
        Editor { survey, flow: &survey.flow, request, moves, builder, edit: Edit::default() }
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
}

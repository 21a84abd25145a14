//! Assembly that runs between two of the game's instructions with every register saved, and reads its values.

use std::fmt::{Display, Write};

use iced_x86::{Instruction, Mnemonic, OpKind, Register};

use super::{Editor, Piece, Stage};
use crate::Va;
use crate::expr::Scalar;
use crate::intercept::Saved;
use crate::retime::rescale::flow::{Holder, Id, Linear, Op, View, mask};
use crate::x86::formula;
use crate::{Error, Result};

/// Assembly in the making. It may use every register but edi, which points at the instruction's memory operand.
pub struct Frame {
    /// The node whose instruction it stands beside.
    node: Id,
    stage: Stage,
    saved: Saved,
    uses_operand: bool,
    body: String,
}

impl Frame {
    pub fn new(node: Id, stage: Stage, keeps_flags: bool) -> Frame {
        Frame { node, stage, saved: Saved::all(keeps_flags), uses_operand: false, body: String::new() }
    }

    pub fn line(&mut self, text: impl Display) {
        let _ = writeln!(self.body, "{text}");
    }

    fn depth(&self) -> i32 {
        self.saved.size().cast_signed()
    }

    /// The operand for the low `bits` of what `holder` holds. Writing to it changes the game's own.
    pub fn operand(&mut self, holder: Holder, bits: u32) -> String {
        let saved = |register: Register| self.saved.size() - self.saved.depth_of(register.full_register32().number());
        self.uses_operand |= holder == Holder::Operand;
        let address = match holder {
            Holder::Register(register) => format!("esp + {}", saved(register)),
            Holder::Stack(Register::ESP, offset) => format!("esp + {}", offset.wrapping_add(self.depth())),
            Holder::Stack(_, offset) => format!("ebp + {offset}"),
            Holder::Operand => "edi".to_owned(),
        };
        sized(bits, &address)
    }
}

impl Editor<'_, '_> {
    /// Adds the frame's code to its instruction, followed by `then`.
    pub(super) fn close(&mut self, frame: Frame, then: &str) {
        let (save, restore) = (frame.saved.save(), frame.saved.restore());
        let operand = frame.uses_operand.then(|| address(self.flow.instruction(frame.node), frame.depth()));
        let point = operand.map(|operand| format!("lea edi, [{operand}]")).unwrap_or_default();
        self.add(frame.node, Piece::Code(frame.stage, format!("{save}\n{point}\n{}{restore}\n{then}", frame.body)));
    }

    /// Puts the number that `view` stands for in `register`.
    pub(super) fn load(&mut self, frame: &mut Frame, register: &str, wanted: View) -> Result<()> {
        let view = View { bits: wanted.bits.next_power_of_two().max(8), ..wanted };
        let at = self.flow.nodes[frame.node].at;
        let operand = match self.holder(at, frame.stage > Stage::Itself, view) {
            Some(holder) => frame.operand(holder, view.bits),
            None => sized(view.bits, &self.keep(view, frame.node)?),
        };
        frame.line(format_args!("{} {register}, {operand}", widening(view)));
        if view != wanted {
            frame.line(format_args!("and {register}, {}", mask(wanted.bits)));
        }
        Ok(())
    }

    /// Puts `sum` in `register`, by way of eax.
    pub(super) fn load_sum(&mut self, frame: &mut Frame, register: &str, sum: &Linear) -> Result<()> {
        if let ([(view, 1)], 0) = (&sum.terms[..], sum.constant) {
            return self.load(frame, register, *view);
        }
        frame.line(format_args!("mov {register}, {}", sum.constant));
        for &(view, factor) in &sum.terms {
            self.load(frame, "eax", view)?;
            frame.line(match factor {
                1 => format!("add {register}, eax"),
                -1 => format!("sub {register}, eax"),
                _ => format!("imul eax, eax, {factor}\nadd {register}, eax"),
            });
        }
        Ok(())
    }

    /// Where `view` is before or after the instruction at `at`.
    fn holder(&self, at: usize, after: bool, view: View) -> Option<Holder> {
        let flow = self.flow;
        let (state, wanted) = (if after { &flow.after[at] } else { &flow.before[at] }, flow.low(view.node, view.bits));
        let (node, instruction) = (&flow.nodes[wanted], &flow.function.instructions[at]);
        let is_loaded = matches!(node.op, Op::Load { .. }) && (!after || only_sets_flags(instruction));
        let is_stored = after && node.result == Some(Holder::Operand);
        let in_operand =
            node.at == at && (is_loaded || is_stored) && instruction.op_kinds().any(|kind| kind == OpKind::Memory);
        flow.holder(state, wanted, view.bits).or(in_operand.then_some(Holder::Operand))
    }

    /// Copies `view` to a variable where it is made, because no register still has it at `user`.
    fn keep(&mut self, view: View, user: Id) -> Result<String> {
        let node = self.flow.low(view.node, view.bits);
        let at = self.flow.nodes[node].at;
        let place = [(false, Stage::SaveInput), (true, Stage::SaveResult)]
            .into_iter()
            .find_map(|(after, stage)| Some((self.holder(at, after, view)?, stage)));
        let Some((holder, stage)) = place.filter(|_| node < user || at == self.flow.nodes[user].at) else {
            let address = Va(self.flow.instruction(user).ip32());
            return Err(Error::refused(format!("a value that the change needs is not at hand at {address}"))
                .help("try the rule without `carry`, or use a hook"));
        };
        let label = self.variable();
        let target = sized(view.bits, &label);
        let copy = |source: String| {
            let own = name(narrowed(Register::EAX, view.bits));
            format!("push eax\n{source}\nmov {target}, {own}\npop eax")
        };
        let from_memory = |address: String| copy(format!("{} eax, {}", widening(view), sized(view.bits, &address)));
        let code = match holder {
            Holder::Register(register) => format!("mov dword ptr [{label}], {}", name(register)),
            Holder::Stack(base, offset) => from_memory(format!(
                "{} + {}",
                name(base),
                offset.wrapping_add(if base == Register::ESP { 4 } else { 0 })
            )),
            Holder::Operand => from_memory(address(self.flow.instruction(node), 4)),
        };
        self.add(node, Piece::Code(stage, code));
        Ok(label)
    }
}

pub fn only_sets_flags(instruction: &Instruction) -> bool {
    matches!(instruction.mnemonic(), Mnemonic::Cmp | Mnemonic::Test)
}

/// The instruction that loads `view` into a 32-bit register.
pub fn widening(view: View) -> &'static str {
    formula::widening_move(scalar(view.bits, view.signed))
}

fn scalar(bits: u32, signed: bool) -> Scalar {
    match (bits, signed) {
        (8, true) => Scalar::I8,
        (8, false) => Scalar::U8,
        (16, true) => Scalar::I16,
        (16, false) => Scalar::U16,
        (64, _) => Scalar::F64,
        _ => Scalar::U32,
    }
}

pub fn name(register: Register) -> String {
    format!("{register:?}").to_lowercase()
}

/// The low `bits` of eax, ecx, edx or ebx.
pub fn narrowed(register: Register, bits: u32) -> Register {
    let first = match bits {
        8 => Register::AL,
        16 => Register::AX,
        _ => Register::EAX,
    };
    first + register.number() as u32
}

/// `address` as an operand of `bits`.
pub fn sized(bits: u32, address: &str) -> String {
    formula::sized(scalar(bits, false), address)
}

/// The address of the instruction's memory operand, once `pushed` more bytes are on the stack.
pub fn address(instruction: &Instruction, pushed: i32) -> String {
    let (base, index) = (instruction.memory_base(), instruction.memory_index());
    let displacement = instruction.memory_displacement32().cast_signed();
    let mut parts = Vec::new();
    parts.extend((base != Register::None).then(|| name(base)));
    parts.extend((index != Register::None).then(|| format!("{}*{}", name(index), instruction.memory_index_scale())));
    parts.push(displacement.wrapping_add(if base == Register::ESP { pushed } else { 0 }).to_string());
    let segment = Some(instruction.segment_prefix()).filter(|&it| it != Register::None).map(|it| name(it) + ":");
    format!("{}{}", segment.unwrap_or_default(), parts.join(" + "))
}

//! Gives one instruction another number in place of a value, so that whatever it computes from that follows.

use iced_x86::{FlowControl, InstructionInfoFactory, OpKind, Register};

use super::frame::{Frame, address, name, narrowed, sized};
use super::term::apply;
use super::{Editor, Piece, Stage};
use crate::retime::rescale::find::{Fraction, Rounding};
use crate::retime::rescale::flow::{Holder, Id, Op, View};
use crate::x86::decode::is_write;
use crate::{Error, Result};

/// What an instruction is given in place of a value.
#[derive(Clone, Debug, PartialEq)]
pub enum Substitute {
    /// The value from which the old step leads to where the new one does.
    Stepped,
    /// A value whose old quotient is the new quotient.
    Requantised { old: Fraction, new: Fraction, rounding: Rounding },
    /// The frame that a tick passes for. The value is the tick less `offset`.
    Frame { offset: i64, once: Vec<i64> },
}

impl Editor<'_, '_> {
    /// `change` is an operand for how much a step has grown.
    pub(super) fn substitute_value(&mut self, reader: Id, value: View, by: &Substitute, change: &str) -> Result<()> {
        let (flow, at) = (self.flow, self.flow.nodes[reader].at);
        let instruction = flow.instruction(reader);
        let code = match by {
            Substitute::Stepped => format!("add eax, {change}"),
            Substitute::Requantised { old, new, rounding } => {
                format!("mov ebx, eax\n{}\nimul eax, eax, {}", apply(*new, *rounding), old.over)
            }
            Substitute::Frame { offset, once } => frame_of_tick(*offset, once, self.request.ratio),
        };
        let mut factory = InstructionInfoFactory::new();
        let info = factory.info(instruction);
        let used = info.used_registers().iter().map(|used| used.register()).filter(|it| it.is_gpr());
        let holds = |register: &Register| {
            flow.before[at].get(*register).is_some_and(|it| flow.low(it, 8) == flow.low(value.node, 8))
        };
        let kept = self.variable();
        let Some(register) = used.map(Register::full_register32).find(holds) else {
            let is_read = flow.nodes[value.node].at == at && instruction.op_kinds().any(|kind| kind == OpKind::Memory);
            if !is_read || info.used_memory().iter().any(|used| is_write(used.access())) {
                return Err(
                    Error::refused(format!("{} cannot be given another value", flow.quoted(reader))).help("use a hook")
                );
            }
            let mut frame = Frame::new(reader, Stage::Prepare, true);
            self.load(&mut frame, "eax", value)?;
            frame.line(format_args!("{code}\nmov dword ptr [{kept}], eax"));
            self.close(frame, "");
            self.add(reader, Piece::Operand(kept));
            return Ok(());
        };

        let (own, held) = (name(register), flow.before[at].get(register).unwrap_or(value.node));
        let mut frame = Frame::new(reader, Stage::Prepare, true);
        let whole = frame.operand(Holder::Register(register), 32);
        frame.line(format_args!("mov dword ptr [{kept}], {own}"));
        if *by == Substitute::Stepped {
            frame.line(format_args!("mov eax, {whole}\n{code}\nmov {whole}, eax"));
        } else {
            let narrow = frame.operand(Holder::Register(register), value.bits);
            frame.line(format_args!("{} eax, {narrow}\n{code}", super::frame::widening(value)));
            frame.line(match flow.op(held) {
                Op::Extend { bits, signed } if held != value.node => {
                    let widen = super::frame::widening(View { bits, signed, ..value });
                    format!("{widen} eax, {}\nmov {whole}, eax", name(narrowed(Register::EAX, bits)))
                }
                _ => format!("mov {narrow}, {}", name(narrowed(Register::EAX, value.bits))),
            });
        }
        self.close(frame, "");
        let restore = format!("mov {own}, dword ptr [{kept}]");
        if instruction.flow_control() == FlowControl::IndirectBranch {
            let (entry, target) = (sized(32, &address(instruction, 0)), format!("dword ptr [{kept} + 4]"));
            self.add(
                reader,
                Piece::Code(Stage::Itself, format!("mov {own}, {entry}\nmov {target}, {own}\n{restore}\njmp {target}")),
            );
        } else if flow.after[at].get(register) == Some(held) {
            self.add(reader, Piece::Code(Stage::Restore, restore));
        }
        Ok(())
    }
}

/// Assembly that turns a tick in eax into its frame. The later ticks of a `once` frame pass for the next that is none.
fn frame_of_tick(offset: i64, once: &[i64], ratio: u32) -> String {
    let mut once = once.to_vec();
    once.sort_unstable();
    let divide = format!(
        "add eax, {offset}\nmov ecx, {ratio}\ncdq\nidiv ecx\ntest edx, edx\njz framed\nsar edx, 31\nadd eax, edx"
    );
    let skip = |frame: &i64| format!("cmp eax, {frame}\nsete dl\nmovzx edx, dl\nadd eax, edx\n");
    format!("{divide}\n{}framed:\nsub eax, {offset}", once.iter().map(skip).collect::<String>())
}

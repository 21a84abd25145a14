//! Follows floats through the x87 stack and the scalar SSE instructions.

use iced_x86::{Instruction, Mnemonic, OpKind, Register};

use super::lift::Lifter;
use super::{FloatOp, Holder, Id, Op, possible_values};
use crate::Va;
use crate::expr::Scalar;

/// The operation of an instruction on two floats, and whether it takes them in reverse.
fn operation(instruction: &Instruction) -> Option<(FloatOp, bool)> {
    use Mnemonic::*;
    Some(match instruction.mnemonic() {
        Fadd | Faddp | Addss | Addsd => (FloatOp::Add, false),
        Fsub | Fsubp | Subss | Subsd => (FloatOp::Sub, false),
        Fsubr | Fsubrp => (FloatOp::Sub, true),
        Fmul | Fmulp | Mulss | Mulsd => (FloatOp::Mul, false),
        Fdiv | Fdivp | Divss | Divsd => (FloatOp::Div, false),
        Fdivr | Fdivrp => (FloatOp::Div, true),
        Fcom | Fcomp | Fcompp | Fcomi | Fcomip | Fucom | Fucomp | Fucompp | Fucomi | Fucomip => {
            (FloatOp::Compare, false)
        }
        Comiss | Comisd | Ucomiss | Ucomisd | Cmpss | Cmpsd if instruction.op0_register().is_xmm() => {
            (FloatOp::Compare, false)
        }
        _ => return None,
    })
}

fn target(instruction: &Instruction) -> Register {
    if instruction.op_count() < 2 { Register::ST0 } else { instruction.op0_register() }
}

/// Where an instruction on two floats finds the left one and the right one.
pub fn float_operands(instruction: &Instruction) -> [Holder; 2] {
    let own = Holder::Register(target(instruction));
    let other = match instruction.op_count().min(2).checked_sub(1) {
        None => Holder::Register(Register::ST1),
        Some(last) if instruction.op_kind(last) == OpKind::Memory => Holder::Operand,
        Some(last) => Holder::Register(instruction.op_register(last)),
    };
    if operation(instruction).is_some_and(|(_, reversed)| reversed) { [other, own] } else { [own, other] }
}

impl Lifter<'_> {
    /// Models the instruction, if it moves a float or works on two.
    pub fn float(&mut self) -> bool {
        use Mnemonic::*;
        let instruction = self.instruction();
        let between_registers =
            instruction.op_count() == 2 && instruction.op_kinds().all(|kind| kind == OpKind::Register);
        match instruction.mnemonic() {
            Fld => {
                let value = self.read_float(0);
                self.push_float(value);
            }
            mnemonic @ (Fld1 | Fldz) => {
                let value = self.node(Op::Float((mnemonic == Fld1).into()), []);
                self.push_float(value);
            }
            Fcmovb | Fcmovbe | Fcmove | Fcmovu | Fcmovnb | Fcmovnbe | Fcmovne | Fcmovnu => {
                let condition = self.node(Op::Unknown, [self.state.flags]);
                let inputs = [condition, self.get(instruction.op1_register()), self.get(Register::ST0)];
                let value = self.node(Op::Select, inputs);
                self.set(Register::ST0, value);
            }
            Minss | Maxss | Minsd | Maxsd => {
                let operands = [self.read_float(0), self.read_float(1)];
                let condition = self.node(Op::Unknown, operands);
                let value = self.node(Op::Select, [condition, operands[0], operands[1]]);
                self.write(0, value);
            }
            Fst | Fstp => {
                let value = self.get(Register::ST0);
                self.write(0, value);
            }
            Fxch => {
                let other = instruction.op1_register();
                let (top, deeper) = (self.get(Register::ST0), self.get(other));
                self.set(Register::ST0, deeper);
                self.set(other, top);
            }
            Movaps | Movapd if !between_registers => return false,
            Movss | Movsd | Movaps | Movapd if !instruction.is_string_instruction() => {
                let value = self.read_float(1);
                self.write(0, value);
            }
            _ => match operation(instruction) {
                Some((op, _)) => self.on_two_floats(op),
                None => return false,
            },
        }
        self.pop_floats(instruction.fpu_stack_increment_info().increment());
        true
    }

    fn on_two_floats(&mut self, op: FloatOp) {
        let instruction = self.instruction();
        let inputs = float_operands(instruction).map(|holder| match holder {
            Holder::Register(register) => self.get(register),
            _ => self.read_float(u32::from(instruction.op0_kind() != OpKind::Memory)),
        });
        let result = self.node(Op::Floats(op), inputs);
        if instruction.rflags_modified() != 0 {
            self.state.flags = self.node(Op::Unknown, [result]);
        }
        if op != FloatOp::Compare || instruction.op_count() == 3 {
            self.set(target(instruction), result);
        }
    }

    fn read_float(&mut self, operand: u32) -> Id {
        let value = self.read(operand, 32);
        let node = &self.nodes[value];
        let (Op::Load { bits: bits @ (32 | 64) }, true) = (node.op, node.at == self.at) else { return value };
        let constant = |address: u32| {
            self.image.section_at(Va(address)).filter(|section| !section.writable)?;
            let scalar = if bits == 32 { Scalar::F32 } else { Scalar::F64 };
            Some(scalar.read(self.image.bytes_from(Va(address)))?.float())
        };
        let (address, table) = (node.inputs[0], self.instruction().memory_displacement32());
        let addresses = possible_values(self.function, &self.nodes, address).unwrap_or_default();
        match addresses.iter().map(|&address| constant(address)).collect::<Option<Vec<f64>>>().as_deref() {
            Some(&[only]) => self.node(Op::Float(only), []),
            // clang compiles `c ? 0.3f : 0.7f` as a table of the two.
            Some(&[first, second]) if addresses == [table, table.wrapping_add(bits / 8)] => {
                let entries = [first, second].map(|entry| self.node(Op::Float(entry), []));
                self.node(Op::Select, [address, entries[0], entries[1]])
            }
            _ => value,
        }
    }

    pub fn push_float(&mut self, value: Id) {
        self.state.x87.insert(0, value);
        self.state.x87.truncate(8);
    }

    pub fn pop_floats(&mut self, count: i32) {
        let count = usize::try_from(count).unwrap_or(0).min(self.state.x87.len());
        self.state.x87.drain(..count);
    }
}

//! What the integer instructions that compilers use for arithmetic compute.

use iced_x86::{ConditionCode, Mnemonic, OpKind, Register};

use super::lift::{Lifter, is_high_byte};
use super::{FlagsOf, Id, Op, Spelling, mask};

impl Lifter<'_> {
    /// Models the instruction, if it is one of these.
    pub fn integer(&mut self) -> bool {
        use Mnemonic as M;
        let instruction = self.instruction();
        let bits = if instruction.op_count() == 0 { 32 } else { self.bits(0) };
        match instruction.mnemonic() {
            M::Nop => {}
            M::Mov => {
                let value = self.read(1, bits);
                self.write(0, value);
            }
            mnemonic @ (M::Movzx | M::Movsx) => {
                let narrow = self.read(1, bits);
                let value = self.node(Op::Extend { bits: self.bits(1), signed: mnemonic == M::Movsx }, [narrow]);
                self.write(0, value);
            }
            M::Lea => {
                let address = self.address();
                self.write(0, address);
            }
            M::Xchg => {
                let (first, second) = (self.read(0, bits), self.read(1, bits));
                self.write(0, second);
                self.write(1, first);
            }
            M::Push if instruction.stack_pointer_increment() == -4 => {
                let value = self.read(0, 32);
                self.move_stack(-4);
                let top = self.get(Register::ESP);
                self.store(top, 32, value);
            }
            M::Pop if bits == 32 => {
                let value = self.pop();
                self.write(0, value);
            }
            M::Leave => {
                let frame = self.get(Register::EBP);
                self.set(Register::ESP, frame);
                self.anchor_stack();
                let value = self.pop();
                self.set(Register::EBP, value);
            }
            M::Cbw => self.widen(Register::AL, Register::AX),
            M::Cwde => self.widen(Register::AX, Register::EAX),
            M::Cwd => self.spread_sign(Register::AX, Register::DX),
            M::Cdq => self.spread_sign(Register::EAX, Register::EDX),
            M::Add | M::Sub | M::Inc | M::Dec => self.add_or_subtract(bits),
            M::Adc | M::Sbb => self.with_carry(bits),
            M::And | M::Or | M::Xor => self.logic(bits),
            M::Shl | M::Sal | M::Shr | M::Sar | M::Ror | M::Rol => self.shift(bits),
            mnemonic @ (M::Cmp | M::Test) => {
                let of = if mnemonic == M::Cmp { FlagsOf::Compare } else { FlagsOf::Test };
                let operands = [self.read(0, bits), self.read(1, bits)];
                self.set_flags(of, bits, true, operands);
            }
            mnemonic @ (M::Neg | M::Not) => {
                let operands = [self.number(if mnemonic == M::Neg { 0 } else { u32::MAX }), self.read(0, bits)];
                let result = self.node(Op::Sub, operands);
                self.write(0, result);
                if mnemonic == M::Neg {
                    self.set_flags(FlagsOf::Compare, bits, true, operands);
                }
            }
            M::Imul if instruction.op_count() > 1 => {
                let last = instruction.op_count() - 1;
                let operands = [self.read(last - 1, bits), self.read(last, bits)];
                let product = self.node(Op::Mul, operands);
                self.write(0, product);
                self.state.flags = self.node(Op::Unknown, operands);
            }
            mnemonic @ (M::Imul | M::Mul) => self.multiply_wide(bits, mnemonic == M::Imul),
            mnemonic @ (M::Idiv | M::Div) => self.divide(bits, mnemonic == M::Idiv),
            _ if instruction.condition_code() != ConditionCode::None && !instruction.is_loopcc() => {
                let mut value = self.condition(instruction.condition_code());
                if instruction.op_count() == 2 {
                    let inputs = [value, self.read(1, bits), self.read(0, bits)];
                    value = self.node(Op::Select, inputs);
                }
                self.write(0, value);
            }
            _ => return false,
        }
        true
    }

    fn set_flags(&mut self, of: FlagsOf, bits: u32, has_carry: bool, inputs: [Id; 2]) {
        self.state.flags = self.node(Op::Flags { of, bits, has_carry }, inputs);
    }

    fn pop(&mut self) -> Id {
        let top = self.get(Register::ESP);
        let value = self.load(top, 32);
        self.move_stack(4);
        value
    }

    fn widen(&mut self, from: Register, to: Register) {
        let narrow = self.get(from);
        let value = self.node(Op::Extend { bits: 8 * from.size() as u32, signed: true }, [narrow]);
        self.set(to, value);
    }

    fn spread_sign(&mut self, from: Register, to: Register) {
        let bits = 8 * from.size() as u32;
        let inputs = [self.get(from), self.number(bits - 1)];
        let sign = self.node(Op::Shr { bits, signed: true }, inputs);
        self.set(to, sign);
    }

    fn has_one_register_twice(&self) -> bool {
        let instruction = self.instruction();
        instruction.op1_register() != Register::None && instruction.op0_register() == instruction.op1_register()
    }

    fn add_or_subtract(&mut self, bits: u32) {
        let instruction = self.instruction();
        let (adds, counts) =
            (matches!(instruction.mnemonic(), Mnemonic::Add | Mnemonic::Inc), instruction.op_count() == 1);
        let (op, of) = if adds { (Op::Add, FlagsOf::Sum) } else { (Op::Sub, FlagsOf::Difference) };
        if !adds && self.has_one_register_twice() {
            return self.set_constant(0, bits);
        }
        let target = instruction.op0_register();
        let step = if counts { self.number(1) } else { self.read(1, bits) };
        if let (true, Some(amount)) = (is_high_byte(target), self.nodes[step].known) {
            // Visual C++ adds a multiple of 256 to a word through its high byte.
            let word = Register::AX + target.full_register32().number() as u32;
            let inputs = [self.get(word), self.number(amount << 8)];
            let result = self.node(op, inputs);
            self.set(word, result);
            self.state.flags = self.node(Op::Unknown, [result]);
            return;
        }
        let old = self.read(0, bits);
        let result = match (self.nodes[old].op, self.nodes[step].known.map(u32::cast_signed)) {
            (Op::Stack { base, offset }, Some(amount)) => {
                let amount = if adds { amount } else { amount.wrapping_neg() };
                if target == Register::ESP {
                    self.move_stack(amount);
                }
                self.node(Op::Stack { base, offset: offset.wrapping_add(amount) }, [])
            }
            _ => self.node(op, [old, step]),
        };
        self.write(0, result);
        self.set_flags(of, bits, !counts, [result, step]);
    }

    fn with_carry(&mut self, bits: u32) {
        let op = if self.instruction().mnemonic() == Mnemonic::Adc { Op::Add } else { Op::Sub };
        let carry = self.condition(ConditionCode::b);
        let partial = if op == Op::Sub && self.has_one_register_twice() {
            self.number(0)
        } else {
            let operands = [self.read(0, bits), self.read(1, bits)];
            self.node(op, operands)
        };
        let result = self.node(op, [partial, carry]);
        self.write(0, result);
        self.state.flags = self.node(Op::Unknown, [result]);
    }

    fn set_constant(&mut self, value: u32, bits: u32) {
        let value = self.number(value);
        self.write(0, value);
        self.set_flags(FlagsOf::Test, bits, true, [value, value]);
    }

    fn logic(&mut self, bits: u32) {
        let mnemonic = self.instruction().mnemonic();
        if mnemonic == Mnemonic::Xor && self.has_one_register_twice() {
            return self.set_constant(0, bits);
        }
        let operands @ [old, other] = [self.read(0, bits), self.read(1, bits)];
        let result = match (mnemonic, self.nodes[other].known) {
            (Mnemonic::And, Some(0)) => return self.set_constant(0, bits),
            (Mnemonic::Or, Some(u32::MAX)) => return self.set_constant(u32::MAX, bits),
            (Mnemonic::And | Mnemonic::Or, _) if old == other => old,
            (Mnemonic::And, Some(kept)) if kept == mask(8) || kept == mask(16) => {
                let bits = kept.count_ones();
                self.node(Op::Extend { bits, signed: false }, [super::low(&self.nodes, old, bits)])
            }
            (Mnemonic::And, _) => self.node(Op::And, operands),
            (Mnemonic::Or, _) => self.node(Op::Or, operands),
            _ => self.node(Op::Xor, operands),
        };
        self.write(0, result);
        self.set_flags(FlagsOf::Test, bits, true, [result, result]);
    }

    fn shift(&mut self, bits: u32) {
        let instruction = self.instruction();
        let value = self.read(0, bits);
        let mut count = match instruction.op1_kind() {
            OpKind::Register => self.read(1, 8),
            _ => self.node(Op::Const(instruction.immediate8().into(), Spelling::ShiftCount { bits }), []),
        };
        if instruction.mnemonic() == Mnemonic::Rol {
            let whole = self.number(bits);
            count = self.node(Op::Sub, [whole, count]);
        }
        let op = match instruction.mnemonic() {
            Mnemonic::Shl | Mnemonic::Sal => Op::Shl,
            Mnemonic::Rol | Mnemonic::Ror => Op::Rotate { bits },
            mnemonic => Op::Shr { bits, signed: mnemonic == Mnemonic::Sar },
        };
        let result = self.node(op, [value, count]);
        self.write(0, result);
        match (op, self.nodes[count].known) {
            (Op::Shl | Op::Shr { .. }, Some(1..)) => self.set_flags(FlagsOf::Test, bits, false, [result, result]),
            _ => self.state.flags = self.node(Op::Unknown, [result, self.state.flags]),
        }
    }

    fn multiply_wide(&mut self, bits: u32, signed: bool) {
        let (low, high) = halves(bits);
        let mut operands = [self.get(low), self.read(0, bits)];
        if bits == 8 {
            operands = operands.map(|operand| self.node(Op::Extend { bits, signed }, [operand]));
        } else {
            let upper = self.node(Op::MulHigh { bits, signed }, operands);
            self.set(high, upper);
        }
        let product = self.node(Op::Mul, operands);
        self.set(if bits == 8 { Register::AX } else { low }, product);
        self.state.flags = self.node(Op::Unknown, operands);
    }

    fn divide(&mut self, bits: u32, signed: bool) {
        let (low, high) = halves(bits);
        let inputs = [self.get(high), self.get(low), self.read(0, bits)];
        for (register, op) in [(low, Op::Quotient { bits, signed }), (high, Op::Remainder { bits, signed })] {
            let result = self.node(op, inputs);
            self.set(register, result);
        }
        self.state.flags = self.node(Op::Unknown, []);
    }
}

/// The registers for the low and high halves of a product or dividend.
fn halves(bits: u32) -> (Register, Register) {
    match bits {
        8 => (Register::AL, Register::AH),
        16 => (Register::AX, Register::DX),
        _ => (Register::EAX, Register::EDX),
    }
}

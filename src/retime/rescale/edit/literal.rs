//! Rescales a constant that is passed or stored as it is.

use super::frame::{address, name, sized};
use super::{Editor, Piece, Stage};
use crate::retime::rescale::find::{Encoding, Literal};
use crate::retime::rescale::flow::{Holder, Id, Op, Spelling, View, extend, mask};
use crate::retime::rescale::role::written;
use crate::{Error, Result, Va};

impl Editor<'_, '_> {
    pub(super) fn literal(&mut self, literal: &Literal) -> Result<()> {
        let request = self.request;
        let first = literal.parts[0];
        let new = match literal.encoding {
            Encoding::Integer { bits } => self.integer(first, bits, 0)?,
            Encoding::Word { shift } => self.integer(first, 16, shift)?,
            _ => {
                let new = request.new_number(Some(1.0))?;
                self.set_float(literal, new)?;
                new
            }
        };
        self.explain(&request.role.spell(&written(request.number)), &request.role.spell(&written(new)));
        Ok(())
    }

    pub(super) fn set_float(&mut self, literal: &Literal, new: f64) -> Result<()> {
        match (literal.encoding, &literal.parts[..]) {
            (Encoding::DoubleBits, &[low, high]) => {
                self.set_part(low, new.to_bits() as u32, u32::MAX)?;
                self.set_part(high, (new.to_bits() >> 32) as u32, u32::MAX)
            }
            (Encoding::FloatBits, parts) => self.set_part(parts[0], (new as f32).to_bits(), u32::MAX),
            (_, parts) => self.set_loaded_float(parts[0], new),
        }
    }

    fn integer(&mut self, part: (Id, Id), bits: u32, shift: u32) -> Result<f64> {
        let request = self.request;
        let new = request.new_integer(None)?;
        let mut view = View { node: part.0, bits, signed: true };
        view.signed = request.scalar.map_or(view.range().contains(&(request.number as i64)), |it| it.is_signed());
        view.bits = request.scalar.map_or(bits, |scalar| bits.min(8 * scalar.size()));
        if !view.range().contains(&new) {
            return Err(request.too_narrow(new, view.bits));
        }
        self.set_part(part, (new as u32) << shift, mask(bits) << shift)?;
        Ok(new as f64)
    }

    /// Makes the bits of `changed` in a constant those of `value`, for this user alone.
    pub(super) fn set_part(&mut self, (constant, user): (Id, Id), value: u32, changed: u32) -> Result<()> {
        let flow = self.flow;
        let old = flow.nodes[constant].known.unwrap_or(0);
        let new = old & !changed | value & changed;
        if new == old {
            return Ok(());
        }
        if let Op::Const(_, spelling @ (Spelling::Immediate { .. } | Spelling::Displacement)) = flow.op(constant)
            && (flow.nodes[constant].at == flow.nodes[user].at || self.is_only_user(constant, user))
        {
            self.add(constant, Piece::Constant { spelling, value, mask: changed });
            return Ok(());
        }
        let (at, instruction) = (flow.nodes[user].at, flow.instruction(user));
        let holds =
            |register| flow.before[at].get(register).is_some_and(|held| flow.low(held, 8) == flow.low(constant, 8));
        let operands = (0..instruction.op_count()).rev().map(|operand| instruction.op_register(operand));
        let register = operands.filter(|register| register.is_gpr()).find(|&register| holds(register));
        match (register, flow.nodes[constant].result) {
            (Some(register), _) if flow.op(user) != Op::Phi => {
                let set =
                    |number: u32| format!("mov {}, {}", name(register), number & mask(8 * register.size() as u32));
                self.add(user, Piece::Code(Stage::Prepare, set(new)));
                if flow.after[at].get(register) == flow.before[at].get(register) {
                    self.add(user, Piece::Code(Stage::Restore, set(old)));
                }
            }
            (_, Some(Holder::Register(register))) if self.is_only_user(constant, user) => {
                let number = new & mask(8 * register.size() as u32);
                self.add(constant, Piece::Code(Stage::Correct, format!("mov {}, {number}", name(register))));
            }
            // `or [field], -1` stores a constant that it does not spell out.
            (_, Some(Holder::Operand)) if flow.nodes[constant].at == at => {
                let bits = 8 * instruction.memory_size().size() as u32;
                let store = format!("mov {}, {}", sized(bits, &address(instruction, 0)), extend(new, bits, true));
                self.add(constant, Piece::Code(Stage::Correct, store));
            }
            _ => return Err(self.shared(constant)),
        }
        Ok(())
    }

    pub(super) fn is_only_user(&self, constant: Id, user: Id) -> bool {
        self.flow.real_users(constant).into_iter().all(|other| {
            other == user
                // A float that is chosen on its way may pass through a variable on the stack.
                || self.flow.op(other) == Op::Spill && self.flow.op(user) == Op::Phi
                || matches!(self.flow.op(other), Op::Insert { .. } | Op::Extend { .. })
                    && self.is_only_user(other, user)
        })
    }

    pub(super) fn shared(&self, constant: Id) -> Error {
        let address = Va(self.flow.instruction(constant).ip32());
        Error::refused(format!("the constant made at {address} has other uses, and this one cannot be changed alone"))
            .help("use a hook")
    }
}

//! Rescales floats. The game's own copy of a constant is never written to, since other code may share it.

use iced_x86::{Mnemonic, Register};

use super::frame::{address, name, sized};
use super::{Editor, Piece, Stage};
use crate::retime::rescale::find::Reading;
use crate::retime::rescale::flow::{FloatOp, Holder, Id, Op, float_operands};
use crate::retime::rescale::role::{Role, written};
use crate::{Error, Result, Va};

/// What an operand becomes.
#[derive(Clone, Copy)]
enum Change {
    To(f64),
    Times(f64),
    Over(f64),
}

impl Editor<'_, '_> {
    pub(super) fn float_operand(&mut self, operation: Id, side: usize, reading: Reading) -> Result<()> {
        let (flow, request) = (self.flow, self.request);
        let (operand, holder) = (flow.nodes[operation].inputs[side], float_operands(flow.instruction(operation))[side]);
        let role = request.role;
        let (Op::Float(old), false) = (flow.op(operand), role == Role::StepOf) else {
            let (times, over) = request.quantity.factor(request.ratio).unwrap_or((1, 1));
            let (change, text) = match over {
                1 => (Change::Times(times.into()), format!("step*{times}")),
                _ => (Change::Over(over.into()), format!("step/{over}")),
            };
            self.explain(&role.spell("step"), &role.spell(&text));
            return self.substitute(operation, operand, holder, change);
        };
        let new = request.new_number(Some(1.0))?;
        self.explain(&role.spell(&written(request.number)), &role.spell(&written(new)));
        let is_divisor = flow.op(operation) == Op::Floats(FloatOp::Div) && side == 1;
        let signed = new * (old * reading.number).signum();
        let value = if is_divisor == (role == Role::DivideBy) { signed } else { 1.0 / signed };
        if self.is_only_user(operand, operation) {
            self.reload(operand, value)
        } else {
            self.substitute(operation, operand, holder, Change::To(value))
        }
    }

    pub(super) fn set_loaded_float(&mut self, (constant, user): (Id, Id), value: f64) -> Result<()> {
        if self.is_only_user(constant, user) {
            return self.reload(constant, value);
        }
        if !matches!(self.flow.op(user), Op::Store { .. } | Op::Spill) {
            return Err(self.shared(constant));
        }
        let source = Some(self.flow.instruction(user).op1_register()).filter(|it| it.is_xmm()).unwrap_or(Register::ST0);
        self.substitute(user, constant, Holder::Register(source), Change::To(value))
    }

    /// Makes the instruction that loads `constant` load `value`.
    fn reload(&mut self, constant: Id, value: f64) -> Result<()> {
        let bits = self.float_bits(constant);
        let label = self.float(value, bits)?;
        let piece = match self.flow.instruction(constant).mnemonic() {
            Mnemonic::Fld1 => Piece::Code(Stage::Itself, format!("fld qword ptr [{label}]")),
            _ => Piece::Operand(label),
        };
        self.add(constant, piece);
        Ok(())
    }

    /// The width of the float that the instruction of `node` works on. The x87's registers hold a double at least.
    fn float_bits(&self, node: Id) -> u32 {
        if self.flow.instruction(node).op_code().memory_size().size() == 4 { 32 } else { 64 }
    }

    /// The label of a new constant.
    fn float(&mut self, value: f64, bits: u32) -> Result<String> {
        if !(value as f32).is_finite() {
            return Err(Error::refused(format!("{} would become {value}", self.request.key)).help("check `to`"));
        }
        let label = self.builder.label("float");
        let words = match bits {
            32 => (value as f32).to_bits().to_string(),
            _ => format!("{}, {}", value.to_bits() as u32, value.to_bits() >> 32),
        };
        self.edit.tables.push(format!("{label}:\ndd {words}"));
        Ok(label)
    }

    /// Changes `operand` for the length of the instruction of `user`.
    fn substitute(&mut self, user: Id, operand: Id, holder: Holder, change: Change) -> Result<()> {
        let (flow, at) = (self.flow, self.flow.nodes[user].at);
        let instruction = flow.instruction(user);
        if flow.before[at].x87.len() == 8 {
            return Err(
                Error::refused(format!("the x87's stack is full at {}", Va(instruction.ip32()))).help("use a hook")
            );
        }
        let in_x87 = matches!(holder, Holder::Register(register) if register.is_st());
        let bits = self.float_bits(if in_x87 && matches!(change, Change::To(_)) { operand } else { user });
        let (Change::To(number) | Change::Times(number) | Change::Over(number)) = change;
        let number = sized(bits, &format!("[{}]", self.float(number, bits)?));
        let on_x87 = |old: &str| match change {
            Change::To(_) => format!("fld {number}"),
            Change::Times(_) => format!("fld {old}\nfmul {number}"),
            Change::Over(_) => format!("fld {old}\nfdiv {number}"),
        };
        let kept = self.variable();
        let Holder::Register(register) = holder else {
            let (old, new) = (sized(bits, &address(instruction, 0)), sized(bits, &format!("[{kept}]")));
            self.add(user, Piece::Code(Stage::Prepare, format!("{}\nfstp {new}", on_x87(&old))));
            self.add(user, Piece::Operand(kept));
            return Ok(());
        };
        let (own, index) = (name(register), register.number());
        let (set, save, restore) = if in_x87 {
            let left = index.checked_sub(instruction.fpu_stack_increment_info().increment().unsigned_abs() as usize);
            let left = left.filter(|&left| flow.after[at].x87.get(left) == Some(&operand));
            let restore = left.map(|left| format!("fld tbyte ptr [{kept}]\nfstp st{}", left + 1));
            (format!("{}\nfstp st{}", on_x87(&own), index + 1), format!("fld {own}\nfstp tbyte ptr [{kept}]"), restore)
        } else {
            let verb = match change {
                Change::To(_) => "mov",
                Change::Times(_) => "mul",
                Change::Over(_) => "div",
            };
            let survives = flow.after[at].get(register) == Some(operand);
            let restore = survives.then(|| format!("movups {own}, xmmword ptr [{kept}]"));
            let set = format!("{verb}{} {own}, {number}", if bits == 32 { "ss" } else { "sd" });
            (set, format!("movups xmmword ptr [{kept}], {own}"), restore)
        };
        self.add(user, Piece::Code(Stage::Prepare, if restore.is_some() { format!("{save}\n{set}") } else { set }));
        restore.into_iter().for_each(|restore| self.add(user, Piece::Code(Stage::Restore, restore)));
        Ok(())
    }
}

//! Rescales floats. The game's own copy of a constant is never written to, since other code may share it.

use iced_x86::{Mnemonic, Register};

use super::frame::{address, name, sized};
use super::{Editor, Piece, Stage};
use crate::retime::rescale::find::{Literal, Reading};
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
    pub(super) fn float_operand(
        &mut self,
        operation: Id,
        side: usize,
        chosen: Option<&Literal>,
        reading: Reading,
    ) -> Result<()> {
        let (flow, request) = (self.flow, self.request);
        let (operand, holder) = (flow.nodes[operation].inputs[side], float_operands(flow.instruction(operation))[side]);
        let role = request.role;
        let constant = chosen.map_or(operand, |literal| literal.parts[0].0);
        let old = match flow.op(constant) {
            Op::Float(old) => Some(old),
            _ => flow.nodes[constant].known.map(|bits| f32::from_bits(bits).into()),
        };
        let Some(old) = old.filter(|_| role != Role::StepOf) else {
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
        if let Some(literal) = chosen {
            // The constant changes where it is made, so nothing else may use the choice.
            let is_shared = |user: Id| user != operation && flow.op(user) != Op::Spill;
            if flow.real_users(operand).into_iter().any(is_shared) {
                return Err(self.shared(constant));
            }
            self.set_float(literal, value)
        } else {
            self.set_operand(operation, side, value)
        }
    }

    pub(super) fn set_operand(&mut self, operation: Id, side: usize, value: f64) -> Result<()> {
        let (operand, holder) =
            (self.flow.nodes[operation].inputs[side], float_operands(self.flow.instruction(operation))[side]);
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
        let flow = self.flow;
        let is_table = |user: &Id| flow.op(*user) == Op::Select && flow.op(flow.nodes[*user].inputs[0]) != Op::Unknown;
        if let Some(table) =
            flow.users(constant).find(is_table).filter(|&it| flow.nodes[it].at == flow.nodes[constant].at)
        {
            let entry = |position: usize| {
                if let Op::Float(old) = flow.op(flow.nodes[table].inputs[position]) { old } else { 0.0 }
            };
            let index = usize::from(flow.nodes[table].inputs[2] == constant);
            self.add(constant, Piece::Entry { old: [entry(1), entry(2)], index, value, bits });
            return Ok(());
        }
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
        self.edit.tables.push(format!("{label}:\n{}", float_data(value, bits)));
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
        let number = sized(bits, &self.float(number, bits)?);
        let on_x87 = |old: &str| match change {
            Change::To(_) => format!("fld {number}"),
            Change::Times(_) => format!("fld {old}\nfmul {number}"),
            Change::Over(_) => format!("fld {old}\nfdiv {number}"),
        };
        let kept = self.variable();
        let Holder::Register(register) = holder else {
            let (old, new) = (sized(bits, &address(instruction, 0)), sized(bits, &kept));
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

/// Assembly for a float of `bits`.
pub fn float_data(value: f64, bits: u32) -> String {
    match bits {
        32 => format!("dd {}", (value as f32).to_bits()),
        _ => format!("dd {}, {}", value.to_bits() as u32, value.to_bits() >> 32),
    }
}

//! Turns one instruction into nodes: its operands, the stack, calls, and whatever is not modelled.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use iced_x86::{ConditionCode, FlowControl, Instruction, InstructionInfoFactory, OpKind, Register};

use super::callee::{Callee, Callees, is_read, volatile};
use super::state::{REGISTERS, Slot, SlotKey};
use super::{FlagsOf, Holder, Id, Node, Op, Spelling, State, low};
use crate::Va;
use crate::pe::Image;
use crate::x86::decode::{is_call, is_write};
use crate::x86::function::Function;

/// How many dwords of arguments are tracked from the entry.
const ARGUMENTS: i32 = 12;
/// More slots than this are forgotten, which bounds the cost of copying a state.
const MAX_SLOTS: usize = 128;

pub struct Lifter<'a> {
    pub image: &'a Image,
    pub function: &'a Function,
    callees: &'a mut Callees,
    pub nodes: Vec<Node>,
    pub state: State,
    /// The index of the instruction being read.
    pub at: usize,
    /// The condition of each conditional jump.
    pub branches: HashMap<usize, Id>,
    /// Places on the stack whose address was taken, and so may be written unseen.
    exposed: BTreeSet<SlotKey>,
}

impl<'a> Lifter<'a> {
    pub fn new(image: &'a Image, function: &'a Function, callees: &'a mut Callees) -> Lifter<'a> {
        let (nodes, state, branches, exposed) = Default::default();
        let at = function.index_of(function.entry).unwrap_or(0);
        let mut lifter = Lifter { image, function, callees, nodes, state, at, branches, exposed };
        for index in 0..REGISTERS.len() {
            lifter.state.registers[index] = lifter.node(Op::Unknown, []);
        }
        lifter.state.flags = lifter.node(Op::Unknown, []);
        lifter.point(Register::ESP, (ENTRY, 0));
        for argument in 1..=ARGUMENTS {
            let value = lifter.node(Op::Unknown, []);
            lifter.slots().insert((ENTRY, 4 * argument), Slot { value, bits: 32, writer: value });
        }
        lifter
    }

    pub fn instruction(&self) -> &'a Instruction {
        &self.function.instructions[self.at]
    }

    pub fn node(&mut self, op: Op, inputs: impl Into<Vec<Id>>) -> Id {
        let inputs = inputs.into();
        let known = op.is_arithmetic().then(|| {
            let mut values = [0; 3];
            for (value, &input) in values.iter_mut().zip(&inputs) {
                *value = self.nodes[input].known?;
            }
            Some(op.apply(values))
        });
        self.nodes.push(Node { op, inputs, at: self.at, result: None, known: known.flatten() });
        self.nodes.len() - 1
    }

    /// A constant that the instruction implies.
    pub fn number(&mut self, value: u32) -> Id {
        self.node(Op::Const(value, Spelling::Implied), [])
    }

    pub fn lift(&mut self) {
        let instruction = self.instruction();
        let leaves = self.function.successors(self.at).is_empty();
        match instruction.flow_control() {
            _ if is_call(instruction) => self.call(),
            FlowControl::Return => {
                let results = [Register::EAX, Register::ST0].into_iter().filter_map(|it| self.state.get(it));
                self.node(Op::Use, results.collect::<Vec<_>>());
            }
            FlowControl::UnconditionalBranch | FlowControl::IndirectBranch if leaves => self.call(),
            FlowControl::ConditionalBranch if instruction.is_jcc_short_or_near() => {
                let condition = self.condition(instruction.condition_code());
                self.node(Op::Branch, [condition]);
                self.branches.insert(self.at, condition);
            }
            FlowControl::UnconditionalBranch => {}
            FlowControl::IndirectBranch => {
                let target = self.read(0, 32);
                self.node(Op::Use, [target]);
            }
            _ if self.integer() || self.float() => {}
            _ => self.unmodelled(),
        }
        self.anchor_stack();
    }

    /// Makes esp a place on the stack again, if it was lost track of.
    pub fn anchor_stack(&mut self) -> SlotKey {
        self.state.points_to(&self.nodes, Register::ESP).unwrap_or_else(|| {
            self.point(Register::ESP, (self.at, 0));
            (self.at, 0)
        })
    }

    fn point(&mut self, register: Register, (base, offset): SlotKey) {
        let value = self.node(Op::Stack { base, offset }, []);
        self.set(register, value);
    }

    /// Moves esp, and forgets what lies below it.
    pub fn move_stack(&mut self, bytes: i32) -> SlotKey {
        let (base, offset) = self.anchor_stack();
        let top = (base, offset.wrapping_add(bytes));
        self.point(Register::ESP, top);
        if bytes > 0 {
            self.slots().retain(|key, _| key.0 != base || *key >= top);
        }
        top
    }

    fn slots(&mut self) -> &mut std::collections::BTreeMap<SlotKey, Slot> {
        Rc::make_mut(&mut self.state.slots)
    }

    pub fn condition(&mut self, code: ConditionCode) -> Id {
        use ConditionCode as Is;
        let joined = matches!(code, Is::e | Is::ne).then(|| self.joined_zero_flag()).flatten();
        let of_result = matches!(code, Is::e | Is::ne | Is::s | Is::ns).then(|| self.flags_of_result()).flatten();
        let flags = joined.or(of_result).unwrap_or(self.state.flags);
        let modelled = match (self.nodes[flags].op, code) {
            (_, Is::p | Is::np) => false,
            (Op::Flags { has_carry, .. }, Is::b | Is::ae | Is::be | Is::a) => has_carry,
            (op, _) => matches!(op, Op::Flags { .. }),
        };
        self.node(if modelled { Op::Condition(code) } else { Op::Unknown }, [flags])
    }

    /// After a sum of two unknown values, flags that test the result alone.
    fn flags_of_result(&mut self) -> Option<Id> {
        let flags = &self.nodes[self.state.flags];
        let (Op::Flags { of: FlagsOf::Sum | FlagsOf::Difference, bits, .. }, &[result, step]) =
            (flags.op, &flags.inputs[..])
        else {
            return None;
        };
        self.nodes[step]
            .known
            .is_none()
            .then(|| self.node(Op::Flags { of: FlagsOf::Test, bits, has_carry: false }, [result, result]))
    }

    /// Flags that stand for those of two paths, each set by its own result. Visual C++ tests `x % 8` that way.
    fn joined_zero_flag(&mut self) -> Option<Id> {
        let join = &self.nodes[self.state.flags];
        let (Op::Select, &[condition, first, second]) = (join.op, &join.inputs[..]) else { return None };
        let result = |id: Id| match (self.nodes[id].op, &self.nodes[id].inputs[..]) {
            (Op::Flags { of: FlagsOf::Sum | FlagsOf::Difference, bits: 32, .. }, &[result, _]) => Some(result),
            (Op::Flags { of: FlagsOf::Test, bits: 32, .. }, &[result, same]) if result == same => Some(result),
            _ => None,
        };
        let inputs = [condition, result(first)?, result(second)?];
        let value = self.node(Op::Select, inputs);
        Some(self.node(Op::Flags { of: FlagsOf::Test, bits: 32, has_carry: false }, [value, value]))
    }

    /// The width of an operand that is not an immediate.
    pub fn bits(&self, operand: u32) -> u32 {
        let instruction = self.instruction();
        8 * match instruction.op_kind(operand) {
            OpKind::Register => instruction.op_register(operand).size(),
            _ => instruction.memory_size().size(),
        } as u32
    }

    /// The value of an operand. An immediate is `bits` wide.
    pub fn read(&mut self, operand: u32, bits: u32) -> Id {
        let instruction = self.instruction();
        match instruction.op_kind(operand) {
            OpKind::Register => self.get(instruction.op_register(operand)),
            OpKind::Memory => {
                let address = self.address();
                self.load(address, self.bits(operand))
            }
            _ => {
                let value = super::extend(instruction.try_immediate(operand).unwrap_or(0) as u32, bits, true);
                self.node(Op::Const(value as u32, Spelling::Immediate { bits }), [])
            }
        }
    }

    pub fn write(&mut self, operand: u32, value: Id) {
        let instruction = self.instruction();
        if instruction.op_kind(operand) == OpKind::Register {
            return self.set(instruction.op_register(operand), value);
        }
        self.note_result(value, Holder::Operand);
        let address = self.address();
        self.store(address, self.bits(operand), value);
    }

    fn note_result(&mut self, value: Id, holder: Holder) {
        if self.nodes[value].at == self.at {
            self.nodes[value].result.get_or_insert(holder);
        }
    }

    pub fn get(&mut self, register: Register) -> Id {
        while register.is_st() && self.state.x87.len() <= register.number() {
            let deeper = self.node(Op::Unknown, []);
            self.state.x87.push(deeper);
        }
        let Some(whole) = self.state.get(register) else { return self.node(Op::Unknown, []) };
        if is_high_byte(register) {
            let (word, eight) = (low(&self.nodes, whole, 16), self.number(8));
            return self.node(Op::Shr { bits: 16, signed: false }, [word, eight]);
        }
        if register.is_gpr() { low(&self.nodes, whole, 8 * register.size() as u32) } else { whole }
    }

    pub fn set(&mut self, register: Register, mut value: Id) {
        if register.is_st() {
            self.get(register);
            self.state.x87[register.number()] = value;
            return;
        }
        let Some(index) = State::index(register) else { return };
        let (old, bits) = (self.state.registers[index], 8 * register.size() as u32);
        if is_high_byte(register) {
            let (eight, byte) = (self.number(8), low(&self.nodes, old, 8));
            let high = self.node(Op::Shl, [value, eight]);
            let word = self.node(Op::Insert { bits: 8 }, [high, byte]);
            self.state.registers[index] = self.node(Op::Insert { bits: 16 }, [old, word]);
            return;
        }
        self.note_result(value, Holder::Register(register));
        if bits < 32 && self.nodes[old].known == Some(0) {
            value = self.node(Op::Extend { bits, signed: false }, [value]);
        } else if bits < 32 {
            value = self.node(Op::Insert { bits }, [old, value]);
        } else if let Op::Stack { base, offset } = self.nodes[value].op
            && !matches!(register, Register::ESP | Register::EBP)
        {
            self.exposed.insert((base, offset));
        }
        self.state.registers[index] = value;
    }

    /// The address of the memory operand.
    pub fn address(&mut self) -> Id {
        let instruction = self.instruction();
        let (base, index) = (instruction.memory_base(), instruction.memory_index());
        let displacement = instruction.memory_displacement32();
        if matches!(instruction.memory_segment(), Register::FS | Register::GS) {
            return self.node(Op::Unknown, []);
        }
        if let Some((base, offset)) = self.state.points_to(&self.nodes, base) {
            let offset = offset.wrapping_add(displacement.cast_signed());
            if index == Register::None {
                return self.node(Op::Stack { base, offset }, []);
            }
            self.exposed.insert((base, offset));
        }
        let mut parts = Vec::new();
        if base != Register::None {
            parts.push(self.get(base));
        }
        if index != Register::None {
            let count = self.node(Op::Const(instruction.memory_index_scale().ilog2(), Spelling::Scale), []);
            let index = self.get(index);
            parts.push(self.node(Op::Shl, [index, count]));
        }
        if displacement != 0 || parts.is_empty() {
            parts.push(self.node(Op::Const(displacement, Spelling::Displacement), []));
        }
        parts.into_iter().reduce(|sum, part| self.node(Op::Add, [sum, part])).expect("there is a part")
    }

    pub fn load(&mut self, address: Id, bits: u32) -> Id {
        let Op::Stack { base, offset } = self.nodes[address].op else { return self.node(Op::Load { bits }, [address]) };
        match self.state.slots.get(&(base, offset)).copied() {
            Some(slot) if slot.bits == bits || (bits..=32).contains(&slot.bits) => low(&self.nodes, slot.value, bits),
            Some(slot) if bits <= 32 && slot.bits < bits => {
                let rest = self.node(Op::Unknown, []);
                self.node(Op::Insert { bits: slot.bits }, [rest, slot.value])
            }
            _ => self.node(Op::Load { bits }, [address]),
        }
    }

    pub fn store(&mut self, address: Id, bits: u32, value: Id) {
        let Op::Stack { base, offset } = self.nodes[address].op else {
            self.node(Op::Store { bits }, [address, value]);
            return self.forget_exposed();
        };
        let writer = self.node(Op::Spill, [value]);
        if let Op::Stack { base, offset } = self.nodes[value].op {
            self.exposed.insert((base, offset));
        }
        let end = |offset: i32, bits: u32| offset.saturating_add_unsigned(bits / 8);
        self.slots().retain(|key, slot| key.0 != base || end(key.1, slot.bits) <= offset || end(offset, bits) <= key.1);
        if self.slots().len() == MAX_SLOTS {
            self.slots().pop_last();
        }
        self.slots().insert((base, offset), Slot { value, bits, writer });
    }

    /// Forgets the slots that may belong to a variable whose address was taken.
    fn forget_exposed(&mut self) {
        let is_argument = |key: &SlotKey| key.0 == ENTRY && key.1 >= 0;
        let exposed = &self.exposed;
        let reachable = |key: &SlotKey| {
            let nearest = exposed.range(..=key).next_back();
            nearest.is_some_and(|start| start.0 == key.0 && is_argument(start) == is_argument(key))
        };
        if self.state.slots.keys().any(reachable) {
            Rc::make_mut(&mut self.state.slots).retain(|key, _| !reachable(key));
        }
    }

    fn call(&mut self) {
        let instruction = self.instruction();
        let (callee, mut used) = if instruction.op0_kind() == OpKind::NearBranch32 {
            (self.callees.at(self.image, Va(instruction.near_branch32())).clone(), Vec::new())
        } else {
            (Callee::unknown(), vec![self.read(0, 32)])
        };
        used.extend(callee.reads.iter().filter_map(|&register| self.state.get(register)));
        self.node(Op::Use, used);
        for register in volatile().filter(|register| !callee.spares.contains(register)) {
            let result = self.node(Op::Unknown, []);
            self.set(register, result);
        }
        self.state.flags = self.node(Op::Unknown, []);
        // The x87's stack is empty at a call, and afterwards holds at most a result.
        self.state.x87 = vec![self.node(Op::Unknown, [])];
        self.forget_exposed();
        match callee.pops {
            Some(bytes) => drop(self.move_stack(bytes)),
            None => self.point(Register::ESP, (self.at, 0)),
        }
    }

    /// Everything that the instruction reads is used, and everything that it writes becomes unknown.
    fn unmodelled(&mut self) {
        let instruction = self.instruction();
        let mut factory = InstructionInfoFactory::new();
        let info = factory.info(instruction);
        let read = info.used_registers().iter().filter(|used| is_read(used.access()));
        let mut inputs: Vec<Id> = read.map(|used| self.get(used.register())).collect();
        inputs.extend((instruction.rflags_read() != 0).then_some(self.state.flags));
        let outcome = self.node(Op::Use, inputs);
        if info.used_memory().iter().any(|used| is_write(used.access())) {
            if instruction.op_count() > 0 && instruction.op0_kind() == OpKind::Memory {
                let value = self.node(Op::Unknown, [outcome]);
                self.write(0, value);
            }
            self.forget_exposed();
        }
        for used in info.used_registers().iter().filter(|used| is_write(used.access())) {
            let value = self.node(Op::Unknown, [outcome]);
            self.set(used.register(), value);
        }
        if instruction.rflags_modified() != 0 {
            self.state.flags = self.node(Op::Unknown, [outcome]);
        }
        match instruction.fpu_stack_increment_info().increment() {
            ..0 => {
                let value = self.node(Op::Unknown, [outcome]);
                self.push_float(value);
            }
            popped => self.pop_floats(popped),
        }
    }
}

/// The `base` of the stack as the function finds it. Other bases are indices of instructions.
const ENTRY: usize = usize::MAX;

pub fn is_high_byte(register: Register) -> bool {
    matches!(register, Register::AH | Register::BH | Register::CH | Register::DH)
}

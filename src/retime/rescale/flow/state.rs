//! Which value each register and stack slot holds at one point in a function.

use std::collections::BTreeMap;
use std::rc::Rc;

use iced_x86::Register;

use super::{Holder, Id, Node, Op};

/// The registers that a [`State`] tracks, but for the x87's.
pub const REGISTERS: [Register; 16] = {
    use Register::*;
    [EAX, ECX, EDX, EBX, ESP, EBP, ESI, EDI, XMM0, XMM1, XMM2, XMM3, XMM4, XMM5, XMM6, XMM7]
};

/// A place on the stack: the fields of [`Op::Stack`].
pub type SlotKey = (usize, i32);

/// What was last written to a place on the stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    pub value: Id,
    pub bits: u32,
    /// The [`Op::Spill`] that wrote it, or the join.
    pub writer: Id,
}

/// The values at one point.
#[derive(Clone, Debug, Default)]
pub struct State {
    /// In the order of [`REGISTERS`].
    pub registers: [Id; 16],
    pub flags: Id,
    /// The known part of the x87 stack, top first.
    pub x87: Vec<Id>,
    pub slots: Rc<BTreeMap<SlotKey, Slot>>,
}

impl State {
    /// The index in `registers` of the register that contains `register`.
    pub fn index(register: Register) -> Option<usize> {
        let whole = if register.is_gpr() { register.full_register32() } else { register };
        REGISTERS.iter().position(|&known| known == whole)
    }

    /// What the whole of `register` holds, if that is tracked.
    pub fn get(&self, register: Register) -> Option<Id> {
        if register.is_st() {
            return self.x87.get(register.number()).copied();
        }
        State::index(register).map(|index| self.registers[index])
    }

    /// The place on the stack that `register` points to.
    pub fn points_to(&self, nodes: &[Node], register: Register) -> Option<SlotKey> {
        match nodes[self.get(register)?].op {
            Op::Stack { base, offset } => Some((base, offset)),
            _ => None,
        }
    }

    /// The integer registers, and then the slots of at least `bits` that can be addressed, with their values.
    pub fn holders(&self, nodes: &[Node], bits: u32) -> impl Iterator<Item = (Holder, Id)> {
        let registers = REGISTERS[..8].iter().zip(self.registers).map(|(&name, id)| (Holder::Register(name), id));
        let slots = self.slots.iter().filter(move |(_, slot)| slot.bits >= bits).filter_map(move |(key, slot)| {
            [Register::ESP, Register::EBP].into_iter().find_map(|pointer| {
                let (base, offset) = self.points_to(nodes, pointer)?;
                (base == key.0).then_some((Holder::Stack(pointer, key.1.wrapping_sub(offset)), slot.value))
            })
        });
        registers.filter(|(holder, _)| *holder != Holder::Register(Register::ESP)).chain(slots)
    }
}

//! Tells what memory an instruction writes.

use iced_x86::{FlowControl, Instruction, InstructionInfoFactory, Mnemonic, OpKind, Register};

use crate::x86::decode::is_write;

/// What has to be noted before an instruction runs, so that it can be undone.
pub enum Store {
    /// It writes no memory but its own stack's.
    None,
    /// It writes this many bytes at its memory operand.
    Operand(u32),
    /// It writes one element of this size at edi.
    Element(u32),
    /// It writes ecx elements of this size from edi.
    String(u32),
    /// It cannot be undone, or leaves the game's code.
    Irreversible,
}

impl Store {
    pub fn of(instruction: &Instruction, factory: &mut InstructionInfoFactory) -> Store {
        let is_far = instruction.is_call_far() || instruction.is_call_far_indirect() || instruction.is_jmp_far();
        let leaves = match instruction.flow_control() {
            FlowControl::Interrupt | FlowControl::Exception | FlowControl::XbeginXabortXend => true,
            FlowControl::Return => instruction.mnemonic() != Mnemonic::Ret,
            FlowControl::Call => !instruction.is_call_near(),
            _ => is_far || instruction.is_jmp_far_indirect(),
        };
        // A locked instruction talks to another thread.
        if leaves || instruction.is_privileged() || instruction.has_lock_prefix() {
            return Store::Irreversible;
        }
        let mut written = factory.info(instruction).used_memory().iter().filter(|memory| is_write(memory.access()));
        let Some(memory) = written.next() else { return Store::None };
        let size = instruction.memory_size().size() as u32;
        // A bit's number in a register may reach past the operand.
        let is_bit_string = matches!(instruction.mnemonic(), Mnemonic::Bts | Mnemonic::Btr | Mnemonic::Btc)
            && instruction.op1_kind() == OpKind::Register;
        match instruction.op0_kind() {
            _ if matches!(memory.segment(), Register::FS | Register::GS) || is_bit_string => Store::Irreversible,
            _ if (memory.base(), memory.index()) == (Register::ESP, Register::None) => Store::None,
            OpKind::MemoryESEDI if instruction.has_rep_prefix() || instruction.has_repne_prefix() => {
                Store::String(size)
            }
            OpKind::MemoryESEDI => Store::Element(size),
            _ if size > 0 && instruction.op_kinds().any(|kind| kind == OpKind::Memory) => Store::Operand(size),
            _ => Store::Irreversible,
        }
    }
}

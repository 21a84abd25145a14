//! Instructions, labels and data that have no address yet.

use std::sync::Arc;

use iced_x86::{Code as Opcode, Instruction, OpKind, Register};

use super::decode;
use crate::Va;
use crate::pe::Image;

/// A name for a place in new code or data.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Label {
    /// Known throughout the plan.
    Global(Arc<str>),
    /// Known only to the [`Code`] that numbered it.
    Local(u32),
}

/// What an operand refers to.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    /// An address in the game.
    Game(Va),
    /// So many bytes past a label.
    Label(Label, i32),
}

impl Target {
    /// The global label `name`.
    pub fn global(name: &str) -> Target {
        Target::Label(Label::Global(name.into()), 0)
    }

    /// The place `offset` bytes further on.
    #[must_use]
    pub fn plus(self, offset: i32) -> Target {
        match self {
            Target::Game(address) => Target::Game(address + offset.cast_unsigned()),
            Target::Label(label, past) => Target::Label(label, past.wrapping_add(offset)),
        }
    }
}

/// An instruction, and the addresses that linking will write into it.
#[derive(Clone, Debug)]
pub struct Operation {
    /// The instruction. The operands that are given below hold placeholders.
    pub instruction: Instruction,
    /// Where it branches to.
    pub branch: Option<Target>,
    /// Its memory operand's displacement.
    pub displacement: Option<Target>,
    /// Its 32-bit immediate.
    pub immediate: Option<Target>,
    /// Where the game has it, if it is the game's own and unaltered.
    pub moved_from: Option<Va>,
}

impl From<Instruction> for Operation {
    /// A direct branch is taken to aim at the game. All other operands are plain numbers.
    fn from(instruction: Instruction) -> Operation {
        let branch = decode::branch_target(&instruction).map(Target::Game);
        Operation { instruction, branch, displacement: None, immediate: None, moved_from: None }
    }
}

impl Operation {
    /// `jmp target`.
    pub fn jump(target: Target) -> Operation {
        Operation::branching(Opcode::Jmp_rel32_32, target)
    }

    /// `call target`.
    pub fn call(target: Target) -> Operation {
        Operation::branching(Opcode::Call_rel32_32, target)
    }

    fn branching(opcode: Opcode, target: Target) -> Operation {
        let instruction = Instruction::with_branch(opcode, 0).expect("the opcode is a near branch");
        Operation { branch: Some(target), ..instruction.into() }
    }

    fn push_address(address: Va) -> Operation {
        let push = Instruction::with1(Opcode::Pushd_imm32, 0).expect("push takes an immediate");
        Operation { immediate: Some(Target::Game(address)), ..push.into() }
    }

    /// For a call of the game's, a `push` and a `jmp` that give the callee the same return address wherever they lie.
    fn with_original_return(&self) -> Option<[Operation; 2]> {
        let (call, mut jump) = (&self.instruction, Operation { moved_from: None, ..self.clone() });
        let push = Operation { moved_from: Some(self.moved_from?), ..Operation::push_address(Va(call.next_ip32())) };
        match call.code() {
            Opcode::Call_rel32_32 => jump.instruction.set_code(Opcode::Jmp_rel32_32),
            Opcode::Call_rm32 if call.op0_register() != Register::ESP => jump.instruction.set_code(Opcode::Jmp_rm32),
            _ => return None,
        }
        if call.memory_base() == Register::ESP {
            // The push would overwrite an operand that lies below `esp`.
            let offset = u32::try_from(call.memory_displacement32().cast_signed()).ok()?;
            jump.instruction.set_memory_displacement32(offset + 4);
            jump.instruction.set_memory_displ_size(4);
        }
        Some([push, jump])
    }

    /// An instruction decoded from `image`, altered or not, that keeps its `ip`. Its addresses stay addresses.
    pub fn from_game(image: &Image, instruction: Instruction) -> Operation {
        let address = Va(instruction.ip32());
        let original = decode::at(image, address);
        let unaltered = original == Some(instruction);
        let relocations = decode::relocations_in(image, address..address + original.map_or(0, |it| it.len() as u32));
        let was_relocated =
            |value: &u32| relocations.iter().any(|&at| image.bytes_from(at).starts_with(&value.to_le_bytes()));
        let is_address = |value: &u32| was_relocated(value) || !unaltered && image.range().contains(&Va(*value));
        let has = |kind| instruction.op_kinds().any(|each| each == kind);
        let target = |value| Target::Game(Va(value));
        let moved_from = unaltered.then_some(address);
        if instruction.is_call_near() && instruction.near_branch32() == instruction.next_ip32() {
            // This call is made only to learn its own address, which moving it must not change.
            return Operation { moved_from, ..Operation::push_address(Va(instruction.next_ip32())) };
        }
        Operation {
            displacement: has(OpKind::Memory)
                .then(|| instruction.memory_displacement32())
                .filter(is_address)
                .map(target),
            immediate: has(OpKind::Immediate32).then(|| instruction.immediate32()).filter(was_relocated).map(target),
            moved_from,
            ..instruction.into()
        }
    }
}

/// One element of a [`Code`].
#[derive(Clone, Debug)]
pub enum Item {
    /// Names the place of the next item.
    Label(Label),
    /// An instruction.
    Operation(Operation),
    /// Plain data.
    Bytes(Vec<u8>),
    /// A dword that holds an address.
    Pointer(Target),
    /// Padding up to a multiple of this power of two.
    Align(u32),
}

impl<T: Into<Operation>> From<T> for Item {
    fn from(operation: T) -> Item {
        Item::Operation(operation.into())
    }
}

impl Item {
    /// All that it refers to.
    pub fn targets(&self) -> impl Iterator<Item = &Target> {
        let targets = match self {
            Item::Operation(it) => [it.branch.as_ref(), it.displacement.as_ref(), it.immediate.as_ref()],
            Item::Pointer(target) => [Some(target), None, None],
            _ => [None; 3],
        };
        targets.into_iter().flatten()
    }

    fn renumber(&mut self, first: u32) {
        let shift = |label: &mut Label| {
            if let Label::Local(number) = label {
                *number += first;
            }
        };
        let targets = match self {
            Item::Label(label) => return shift(label),
            Item::Operation(it) => [it.branch.as_mut(), it.displacement.as_mut(), it.immediate.as_mut()],
            Item::Pointer(target) => [Some(target), None, None],
            Item::Bytes(_) | Item::Align(_) => return,
        };
        for target in targets.into_iter().flatten() {
            if let Target::Label(label, _) = target {
                shift(label);
            }
        }
    }
}

/// Assembled instructions, labels and data that have no address yet.
#[derive(Clone, Debug, Default)]
pub struct Code {
    /// Its elements, in order.
    pub items: Vec<Item>,
    local_labels: u32,
}

impl Code {
    /// Code of one item: an [`Item`], an [`Operation`] or an `Instruction`.
    pub fn of(item: impl Into<Item>) -> Code {
        Code { items: vec![item.into()], local_labels: 0 }
    }

    /// Instructions decoded from `image`, each as [`Operation::from_game`] takes it.
    pub fn from_game(image: &Image, instructions: impl IntoIterator<Item = Instruction>) -> Code {
        let items = instructions.into_iter().map(|instruction| Operation::from_game(image, instruction).into());
        Code { items: items.collect(), local_labels: 0 }
    }

    /// Adds an [`Item`], an [`Operation`] or an `Instruction`.
    pub fn push(&mut self, item: impl Into<Item>) {
        self.items.push(item.into());
    }

    /// Adds `other`, whose local labels stay its own.
    pub fn append(&mut self, mut other: Code) {
        other.items.iter_mut().for_each(|item| item.renumber(self.local_labels));
        self.items.append(&mut other.items);
        self.local_labels += other.local_labels;
    }

    /// A local label that this code has not used. Place it with [`Item::Label`].
    pub fn new_label(&mut self) -> Label {
        self.local_labels += 1;
        Label::Local(self.local_labels - 1)
    }

    /// Its instructions.
    pub fn operations(&self) -> impl Iterator<Item = &Operation> {
        self.items.iter().filter_map(|item| if let Item::Operation(operation) = item { Some(operation) } else { None })
    }

    /// If it ends in a call that the game has just before `next`, a copy in which that call still returns there.
    pub(crate) fn returning_to_game(&self, next: Va) -> Option<Code> {
        let (Item::Operation(last), rest) = self.items.split_last()? else { return None };
        let ending = last.with_original_return().filter(|_| last.instruction.next_ip32() == next.0)?;
        let ending = ending.map(Item::Operation);
        Some(Code { items: [rest, &ending].concat(), local_labels: self.local_labels })
    }

    /// Whether execution may run off its end.
    pub fn falls_through(&self) -> bool {
        !matches!(self.items.last(), Some(Item::Operation(last)) if decode::ends_flow(&last.instruction))
    }
}

//! Steps a hook's references to the stack over what is saved between its own part and the game's.

use iced_x86::{Code as Opcode, Instruction, MemoryOperand, Mnemonic, OpKind, Register};

use super::flow::{Depth, Flow, Stack, as_move, is_aimed_anew};
use super::guard::Objection;
use crate::x86::{Code, Item, Operation};
use crate::{Error, Result};

/// Corrects every reference to the stack for `frame` bytes that lie between the hook's part and the game's.
pub fn step_over_frame(code: &mut Code, flow: &Flow, frame: u32, may_move_esp: bool) -> Result<(), Objection> {
    for (index, stack) in flow.stacks.iter().enumerate() {
        let Some(stack) = stack else { continue };
        let exits = flow.exits.contains(&index);
        let must_balance = exits && (frame > 0 || index == code.items.len() && !may_move_esp);
        let error = match stack.depth {
            Depth::Known(offset) if must_balance && offset != 0 => Some(unbalanced(offset)),
            Depth::Known(1..) | Depth::Foreign if frame > 0 => Some(leaves_own_stack()),
            Depth::Own | Depth::Uneven if exits && frame > 0 => Some(not_put_back()),
            _ => None,
        };
        if let Some(error) = error {
            return Err((if exits && index < code.items.len() { index } else { index.saturating_sub(1) }, error));
        }
        // An exit runs once the frame is gone.
        if let Some(Item::Operation(operation)) = code.items.get_mut(index).filter(|_| frame > 0 && !exits) {
            correct(operation, stack, frame.cast_signed()).map_err(|error| (index, error))?;
        }
    }
    Ok(())
}

fn correct(operation: &mut Operation, stack: &Stack, frame: i32) -> Result<()> {
    let instruction = &mut operation.instruction;
    let (to, is_move) = (instruction.op0_register(), as_move(instruction).is_some() && is_aimed_anew(instruction));
    let copies = is_move && instruction.mnemonic() == Mnemonic::Mov;
    let base = if copies { instruction.op1_register() } else { instruction.memory_base() };
    let displacement = instruction.memory_displacement32().cast_signed();
    let sets_esp = is_move && to == Register::ESP;
    let reads_esp = (0..instruction.op_count()).any(|index| {
        let is_source = index > 0 || instruction.mnemonic() == Mnemonic::Push;
        is_source && instruction.op_kind(index) == OpKind::Register && instruction.op_register(index) == Register::ESP
    });
    if (base == Register::ESP || reads_esp) && !sets_esp && matches!(stack.depth, Depth::Lost | Depth::Uneven) {
        return Err(Error::invalid("how much is on the stack here cannot be told, so esp cannot be used")
            .help("start the hook with `mov ebp, esp`, and use ebp instead"));
    }
    if reads_esp && !copies && stack.depth == Depth::Known(0) {
        return Err(Error::invalid("the game's esp cannot be read like this").help("copy it to a register with `mov`"));
    }
    let Some(pointer) = stack.pointer(base) else { return Ok(()) };
    let popped = if instruction.mnemonic() == Mnemonic::Pop && base == Register::ESP {
        instruction.stack_pointer_increment()
    } else {
        0
    };
    let wanted_below = sets_esp || pointer.offset.wrapping_add(displacement).wrapping_add(popped) < 0;
    let correction = frame * (i32::from(pointer.below) - i32::from(wanted_below));
    if correction == 0 {
        return Ok(());
    }
    if copies {
        *instruction =
            Instruction::with2(Opcode::Lea_r32_m, to, MemoryOperand::with_base(base)).expect("lea takes these");
    }
    match operation.displacement.take() {
        Some(target) => operation.displacement = Some(target.plus(correction)),
        None => {
            let corrected = displacement.wrapping_add(correction);
            instruction.set_memory_displacement32(corrected.cast_unsigned());
            instruction.set_memory_displ_size(if i8::try_from(corrected).is_ok() { 1 } else { 4 });
        }
    }
    Ok(())
}

fn unbalanced(offset: i32) -> Error {
    let how = if offset < 0 { "more" } else { "fewer" };
    Error::invalid(format!("the hook ends with {} bytes {how} on the stack than it found", offset.unsigned_abs()))
        .help("pop all that it pushes; to move the game's stack, list esp and all else that it writes in `changes`")
}

fn not_put_back() -> Error {
    Error::invalid("the hook can end without putting esp back")
        .help("pop as much as is pushed on every path, or start with `mov ebp, esp` and end with `mov esp, ebp`")
}

fn leaves_own_stack() -> Error {
    Error::invalid("this takes esp away from the registers that are saved for the hook")
        .help("reach the game's stack as `[esp + n]`, or list all that the hook writes in `changes`")
}

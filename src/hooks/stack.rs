//! Steps a hook's references to the stack over what is saved between its own part and the game's.

use std::collections::BTreeMap;

use iced_x86::{Code as Opcode, Instruction, MemoryOperand, Mnemonic, OpKind, Register};

use super::flow::{Flow, GuardError, as_move, is_aimed_anew};
use super::known::{Depth, Stack};
use super::routines;
use crate::x86::{Code, Item, Operation};
use crate::{Error, Result};

/// Corrects every reference to the stack for `frame` bytes that lie between the hook's part and the game's.
pub fn step_over_frame(code: &mut Code, flow: &Flow, frame: u32, may_move_esp: bool) -> Result<(), GuardError> {
    for (&index, stack) in &flow.stacks {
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
    }
    if frame == 0 {
        return Ok(());
    }
    let mut corrections = BTreeMap::new();
    for (index, stack) in flow.stacks.iter().map(|(&index, &stack)| (index, stack)).chain(routines::visits(code, flow)?)
    {
        // An exit runs once the frame is gone.
        let Some(Item::Operation(operation)) = code.items.get(index).filter(|_| !flow.exits.contains(&index)) else {
            continue;
        };
        let needed = correction(&operation.instruction, &stack, frame.cast_signed()).map_err(|error| (index, error))?;
        if *corrections.entry(index).or_insert(needed) != needed {
            let error = Error::invalid("this routine's calls leave it unclear where the game's stack is");
            return Err((
                index,
                error.help("push the value as an argument, or start the hook with `mov ebp, esp` and use ebp"),
            ));
        }
    }
    for (index, correction) in corrections.into_iter().filter(|(_, correction)| *correction != 0) {
        if let Item::Operation(operation) = &mut code.items[index] {
            correct(operation, correction);
        }
    }
    Ok(())
}

/// What must be added to the address that `instruction` uses or copies.
fn correction(instruction: &Instruction, stack: &Stack, frame: i32) -> Result<i32> {
    let (to, is_move) = (instruction.op0_register(), as_move(instruction).is_some() && is_aimed_anew(instruction));
    let copies = is_move && instruction.mnemonic() == Mnemonic::Mov;
    let (base, index) = match (instruction.memory_base(), instruction.memory_index()) {
        _ if copies => (instruction.op1_register(), Register::None),
        (base, index) if instruction.memory_index_scale() == 1 && stack.pointer(index).is_some() => (index, base),
        written => written,
    };
    let sets_esp = is_move && to == Register::ESP;
    let reads_esp = (0..instruction.op_count()).any(|index| {
        let is_source = index > 0 || instruction.mnemonic() == Mnemonic::Push;
        is_source && instruction.op_kind(index) == OpKind::Register && instruction.op_register(index) == Register::ESP
    });
    if (base == Register::ESP || reads_esp) && !sets_esp && matches!(stack.depth, Depth::Lost | Depth::Uneven) {
        return Err(Error::invalid("how much is on the stack here cannot be told, so esp cannot be used")
            .help("start the hook or the routine with `mov ebp, esp`, and use ebp instead"));
    }
    if reads_esp && !copies && stack.depth == Depth::Known(0) {
        return Err(Error::invalid("the game's esp cannot be read like this").help("copy it to a register with `mov`"));
    }
    let Some(pointer) = stack.pointer(base) else { return Ok(0) };
    let popped = if instruction.mnemonic() == Mnemonic::Pop && base == Register::ESP {
        instruction.stack_pointer_increment()
    } else {
        0
    };
    let steps = if index.is_gpr32() { stack.numbers[index.number()] } else { Some(0) };
    let indexed = steps.unwrap_or(0).wrapping_mul(instruction.memory_index_scale().cast_signed());
    let displacement = instruction.memory_displacement32().cast_signed();
    let offset = [displacement, popped, indexed].into_iter().fold(pointer.offset, i32::wrapping_add);
    if steps.is_none() && offset < 0 && stack.room_end.is_none_or(|end| offset >= end) {
        return Err(Error::invalid("this index starts in what the hook has pushed, and may reach the game's stack")
            .help("start past the pushes, as in `[esp + 4 + ecx*4]`, or make room for an array with `sub esp`"));
    }
    if !copies && instruction.mnemonic() != Mnemonic::Lea && stack.saved_esps.contains(&Some(offset)) {
        return Err(Error::invalid("the esp that `pushad` saves is not the game's")
            .help("take the address with `lea`, as in `lea eax, [esp + 32]`"));
    }
    Ok(frame * (i32::from(pointer.below) - i32::from(sets_esp || offset < 0)))
}

fn correct(operation: &mut Operation, correction: i32) {
    let instruction = &mut operation.instruction;
    if let (Mnemonic::Mov, Some((to, from, _))) = (instruction.mnemonic(), as_move(instruction)) {
        *instruction =
            Instruction::with2(Opcode::Lea_r32_m, to, MemoryOperand::with_base(from)).expect("lea takes these");
    }
    match operation.displacement.take() {
        Some(target) => operation.displacement = Some(target.plus(correction)),
        None => {
            let corrected = instruction.memory_displacement32().cast_signed().wrapping_add(correction);
            instruction.set_memory_displacement32(corrected.cast_unsigned());
            instruction.set_memory_displ_size(if i8::try_from(corrected).is_ok() { 1 } else { 4 });
        }
    }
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

//! Follows a hook's flow and its pointers into the stack, so that what is saved between its own part of the stack
//! and the game's can be stepped over.

use std::collections::{BTreeSet, HashMap};

use iced_x86::{
    Code as Opcode, FlowControl, Instruction, InstructionInfoFactory, MemoryOperand, Mnemonic, OpAccess, OpKind,
    Register,
};

use super::guard::Objection;
use crate::x86::{Code, Item, Label, Operation, Target, decode};
use crate::{Error, Result};

/// How many items past a call are searched for the end of the hook.
const LOOK_AHEAD: usize = 256;

/// A stack address, counted from the game's esp as if nothing were saved.
#[derive(Clone, Copy, PartialEq)]
struct Pointer {
    offset: i32,
    /// Whether its register really points below what is saved. That always holds for esp.
    below: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Depth {
    Known(i32),
    /// The hook has aligned esp or made room of a size that varies, so what it reaches from esp is its own.
    Own,
    /// A callee may have removed its arguments, or paths of different depths have met.
    Lost,
    /// esp was loaded with something else.
    Foreign,
}

/// What is known before an item runs.
#[derive(Clone, Copy, PartialEq)]
struct Stack {
    depth: Depth,
    /// By register number.
    pointers: [Option<Pointer>; 8],
}

/// What can run from a hook's start, not counting the routines that it calls.
pub struct Flow {
    /// For each item and for the end; `None` where execution never comes.
    stacks: Vec<Option<Stack>>,
    /// The indices of the jumps and returns that leave the hook, and of the end if execution reaches it.
    pub exits: BTreeSet<usize>,
    /// Whether bytes given as data are run.
    pub runs_data: bool,
}

struct Tracer<'a> {
    items: &'a [Item],
    labels: HashMap<&'a Label, usize>,
    /// The labels that the hook's tables hold, which an indirect jump is taken to go to.
    cases: Vec<usize>,
    factory: InstructionInfoFactory,
}

pub fn writes(access: OpAccess) -> bool {
    matches!(access, OpAccess::Write | OpAccess::CondWrite | OpAccess::ReadWrite | OpAccess::ReadCondWrite)
}

impl Flow {
    pub fn trace(code: &Code) -> Flow {
        let mut tracer = Tracer::new(&code.items);
        let mut flow = Flow { stacks: vec![None; code.items.len() + 1], exits: BTreeSet::new(), runs_data: false };
        let mut pending = vec![(0, Stack { depth: Depth::Known(0), pointers: [None; 8] })];
        while let Some((index, arriving)) = pending.pop() {
            let stack = flow.stacks[index].map_or(arriving, |known| known.meet(&arriving));
            if flow.stacks[index].replace(stack) == Some(stack) {
                continue;
            }
            match code.items.get(index) {
                Some(Item::Operation(operation)) => {
                    let after = tracer.step(index, &operation.instruction, stack);
                    let (inward, leaves) = tracer.branches(operation);
                    let next = (!decode::ends_flow(&operation.instruction)).then_some(index + 1);
                    pending.extend(inward.into_iter().chain(next).map(|next| (next, after)));
                    flow.exits.extend(leaves.then_some(index));
                }
                Some(item) => {
                    flow.runs_data |= matches!(item, Item::Bytes(_) | Item::Pointer(_));
                    pending.push((index + 1, stack));
                }
                None => flow.exits.extend([index]),
            }
        }
        flow
    }

    pub fn runs_off_end(&self) -> bool {
        self.exits.contains(&(self.stacks.len() - 1))
    }
}

impl Stack {
    fn meet(mut self, other: &Stack) -> Stack {
        self.depth = match (self.depth, other.depth) {
            (Depth::Foreign, _) | (_, Depth::Foreign) => Depth::Foreign,
            (a, b) if a == b => a,
            _ => Depth::Lost,
        };
        self.pointers
            .iter_mut()
            .zip(other.pointers)
            .for_each(|(own, other)| *own = own.filter(|it| Some(*it) == other));
        self
    }

    fn pointer(&self, register: Register) -> Option<Pointer> {
        match (register, self.depth) {
            (Register::ESP, Depth::Known(offset)) => Some(Pointer { offset, below: true }),
            _ => register.is_gpr32().then(|| self.pointers[register.number()]).flatten(),
        }
    }
}

impl Depth {
    fn plus(self, change: i32) -> Depth {
        if let Depth::Known(offset) = self { Depth::Known(offset.wrapping_add(change)) } else { self }
    }
}

/// The register that is set, the one that it is set from, and what is added: by `mov`, `lea`, `add` or `sub`.
fn as_move(instruction: &Instruction) -> Option<(Register, Register, i32)> {
    let to = Some(instruction.op0_register()).filter(|register| register.is_gpr32())?;
    let number = || instruction.try_immediate(1).ok().map(|number| number as i32);
    match instruction.mnemonic() {
        Mnemonic::Mov if instruction.op1_register().is_gpr32() => Some((to, instruction.op1_register(), 0)),
        Mnemonic::Lea if instruction.memory_index() == Register::None => {
            Some((to, instruction.memory_base(), instruction.memory_displacement32().cast_signed()))
        }
        Mnemonic::Add => Some((to, to, number()?)),
        Mnemonic::Sub => Some((to, to, number()?.wrapping_neg())),
        _ => None,
    }
}

impl<'a> Tracer<'a> {
    fn new(items: &'a [Item]) -> Tracer<'a> {
        let labels = items.iter().enumerate().filter_map(|(index, item)| match item {
            Item::Label(label) => Some((label, index)),
            _ => None,
        });
        let mut tracer =
            Tracer { items, labels: labels.collect(), cases: Vec::new(), factory: InstructionInfoFactory::new() };
        let pointers = items.iter().filter(|item| matches!(item, Item::Pointer(_))).flat_map(Item::targets);
        tracer.cases = pointers.filter_map(|target| tracer.index_of(target)).collect();
        tracer
    }

    fn index_of(&self, target: &Target) -> Option<usize> {
        if let Target::Label(label, _) = target { self.labels.get(label).copied() } else { None }
    }

    /// Where in the hook it can branch to, and whether it can leave.
    fn branches(&mut self, operation: &Operation) -> (Vec<usize>, bool) {
        match (operation.instruction.flow_control(), &operation.branch) {
            (FlowControl::UnconditionalBranch | FlowControl::ConditionalBranch, Some(target)) => {
                self.index_of(target).map_or((Vec::new(), true), |index| (vec![index], false))
            }
            (FlowControl::IndirectBranch, _) => {
                let through_other_memory =
                    operation.displacement.as_ref().is_some_and(|it| self.index_of(it).is_none());
                if through_other_memory || self.cases.is_empty() {
                    (Vec::new(), true)
                } else {
                    (self.cases.clone(), false)
                }
            }
            (flow, _) => (Vec::new(), flow == FlowControl::Return),
        }
    }

    /// What is known after the instruction at `index`.
    fn step(&mut self, index: usize, instruction: &Instruction, before: Stack) -> Stack {
        let mut after = before;
        if matches!(instruction.flow_control(), FlowControl::Call | FlowControl::IndirectCall) {
            after.pointers[..=Register::EDX.number()].fill(None);
            if let Depth::Known(offset) = before.depth {
                after.depth = self.depth_after_call(index, offset).map_or(Depth::Lost, Depth::Known);
            }
            return after;
        }
        for used in self.factory.info(instruction).used_registers() {
            if used.register().is_gpr() && writes(used.access()) {
                after.pointers[used.register().full_register32().number()] = None;
            }
        }
        let loaded = |from, added: i32| before.pointer(from).map(|it| it.offset.wrapping_add(added));
        after.depth = match (self.shift(instruction), as_move(instruction), instruction.mnemonic()) {
            (Some(change), ..) => before.depth.plus(change),
            (_, Some((_, from, added)), _) => loaded(from, added).map_or(Depth::Foreign, Depth::Known),
            (.., Mnemonic::Leave) => loaded(Register::EBP, 4).map_or(Depth::Foreign, Depth::Known),
            (.., Mnemonic::And | Mnemonic::Sub | Mnemonic::Add) => Depth::Own,
            _ => Depth::Foreign,
        };
        if let Some((to, from, added)) = as_move(instruction).filter(|(to, ..)| *to != Register::ESP) {
            after.pointers[to.number()] = before.pointer(from).map(|source| {
                let offset = source.offset.wrapping_add(added);
                Pointer { offset, below: if is_aimed_anew(instruction) { offset < 0 } else { source.below } }
            });
        }
        after
    }

    /// What it adds to esp, if that is all that it does to it.
    fn shift(&mut self, instruction: &Instruction) -> Option<i32> {
        let info = self.factory.info(instruction);
        let sets_operand = |index| instruction.op_register(index) == Register::ESP && writes(info.op_access(index));
        match as_move(instruction) {
            Some((Register::ESP, Register::ESP, added)) => Some(added),
            _ if (0..instruction.op_count()).any(sets_operand) => None,
            _ if matches!(instruction.mnemonic(), Mnemonic::Leave | Mnemonic::Enter) => None,
            _ => Some(instruction.stack_pointer_increment()),
        }
    }

    /// A callee may or may not remove its arguments. What follows the call tells which, if it empties the stack.
    fn depth_after_call(&mut self, call: usize, before: i32) -> Option<i32> {
        let (mut index, mut shifted) = (call + 1, 0_i32);
        for _ in 0..LOOK_AHEAD {
            if before.wrapping_add(shifted) == 0 {
                return Some(before);
            }
            let operation = match self.items.get(index) {
                Some(Item::Operation(operation)) => operation,
                Some(_) => {
                    index += 1;
                    continue;
                }
                None => return Some(shifted.wrapping_neg()).filter(|after| *after >= before),
            };
            index = match (operation.instruction.flow_control(), self.branches(operation)) {
                (_, (_, true)) => self.items.len(),
                (FlowControl::UnconditionalBranch, (inward, _)) => *inward.first()?,
                (FlowControl::Next | FlowControl::ConditionalBranch, _) => {
                    shifted = shifted.wrapping_add(self.shift(&operation.instruction)?);
                    index + 1
                }
                _ => return None,
            };
        }
        None
    }
}

/// Whether a move is corrected to point to the side of the frame that its result lies on.
fn is_aimed_anew(instruction: &Instruction) -> bool {
    matches!(instruction.mnemonic(), Mnemonic::Lea | Mnemonic::Mov)
}

/// Corrects every reference to the stack for `frame` bytes that lie between the hook's part and the game's.
pub fn step_over_frame(code: &mut Code, flow: &Flow, frame: u32, may_move_esp: bool) -> Result<(), Objection> {
    for (index, stack) in flow.stacks.iter().enumerate() {
        let Some(stack) = stack else { continue };
        let exits = flow.exits.contains(&index);
        let must_balance = exits && (frame > 0 || index == code.items.len() && !may_move_esp);
        let error = match stack.depth {
            Depth::Known(offset) if must_balance && offset != 0 => Some(unbalanced(offset)),
            Depth::Known(1..) | Depth::Foreign if frame > 0 => Some(leaves_own_stack()),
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
    if (base == Register::ESP || reads_esp) && !sets_esp && stack.depth == Depth::Lost {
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

fn leaves_own_stack() -> Error {
    Error::invalid("this takes esp away from the registers that are saved for the hook")
        .help("reach the game's stack as `[esp + n]`, or list all that the hook writes in `changes`")
}

//! Follows a hook's flow: where it leaves, how deep its stack is, and which registers point into that.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use iced_x86::{FlowControl, Instruction, InstructionInfoFactory, Mnemonic, Register};

use super::known::{Depth, Pointer, Stack};
use crate::x86::decode::is_write;
use crate::x86::{Code, Item, Label, Operation, Target, decode};

/// What is wrong with the item at an index.
pub type GuardError = (usize, crate::Error);

/// How many items beside a call are searched for what it does to the stack.
const LOOK_AHEAD: usize = 256;
/// Where `pushad` puts esp, counted from the esp that it finds.
const ESP_IN_PUSHAD: i32 = -20;

/// What can run from the start of a hook or of a routine in it, not counting the routines that it calls.
#[derive(Default)]
pub struct Flow {
    /// By index, for each item that execution comes to, and for the end.
    pub stacks: BTreeMap<usize, Stack>,
    /// The indices of the jumps and returns that leave the hook, and of the end if execution reaches it.
    pub exits: BTreeSet<usize>,
    /// Whether bytes given as data are run.
    pub runs_data: bool,
}

/// Where an instruction can go, besides on to the next.
enum Jump {
    None,
    /// To the item with this index.
    To(usize),
    /// To any label in the hook's tables.
    ToCase,
    Out,
}

pub struct Tracer<'a> {
    items: &'a [Item],
    labels: HashMap<&'a Label, usize>,
    /// The labels that the hook's tables hold, which an indirect jump is taken to go to.
    cases: Vec<usize>,
    factory: InstructionInfoFactory,
}

impl Flow {
    pub fn trace(code: &Code) -> Flow {
        Tracer::new(&code.items).trace(0, Stack::START)
    }

    /// The index of data that execution runs into, although the hook refers to it as data.
    pub fn stray_data(&self, code: &Code) -> Option<usize> {
        let operands = code.operations().flat_map(|it| it.displacement.iter().chain(&it.immediate));
        let named: HashSet<_> =
            operands.filter_map(|it| if let Target::Label(label, _) = it { Some(label) } else { None }).collect();
        (1..code.items.len()).find(|&index| {
            self.stacks.contains_key(&index)
                && matches!(&code.items[index - 1..], [Item::Label(label), Item::Bytes(_) | Item::Pointer(_), ..] if named.contains(label))
        })
    }
}

/// The register that is set, the one that it is set from, and what is added: by `mov`, `lea`, `add` or `sub`.
pub fn as_move(instruction: &Instruction) -> Option<(Register, Register, i32)> {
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
    pub fn new(items: &'a [Item]) -> Tracer<'a> {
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

    /// The flow from the item at `start`, which is entered with `stack`.
    pub fn trace(&mut self, start: usize, stack: Stack) -> Flow {
        let level = if let Depth::Known(offset) = stack.depth { offset } else { 0 };
        let (mut flow, mut pending) = (Flow::default(), vec![(start, stack)]);
        let mut at_cases = None;
        while let Some((index, arriving)) = pending.pop() {
            let stack = flow.stacks.get(&index).map_or(arriving, |known| known.meet(&arriving));
            if flow.stacks.insert(index, stack) == Some(stack) {
                continue;
            }
            match self.items.get(index) {
                Some(Item::Operation(operation)) => {
                    let after = self.step(index, &operation.instruction, stack, level);
                    if !decode::ends_flow(&operation.instruction) {
                        pending.push((index + 1, after));
                    }
                    match self.jump(operation) {
                        Jump::None => {}
                        Jump::To(target) => pending.push((target, after)),
                        Jump::Out => flow.exits.extend([index]),
                        Jump::ToCase => {
                            let met = at_cases.map_or(after, |known: Stack| known.meet(&after));
                            if at_cases.replace(met) != Some(met) {
                                pending.extend(self.cases.iter().map(|&case| (case, met)));
                            }
                        }
                    }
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

    /// The index of the hook's own routine that the item at `index` calls.
    pub fn callee(&self, index: usize) -> Option<usize> {
        let Item::Operation(operation) = self.items.get(index)? else { return None };
        self.index_of(operation.branch.as_ref().filter(|_| operation.instruction.is_call_near())?)
    }

    /// How many bytes the straight run of instructions before `index` is sure to have left on the stack.
    pub fn pushed_before(&mut self, index: usize) -> i32 {
        let run = self.items[..index].iter().rev().take(LOOK_AHEAD).map_while(|item| match item {
            Item::Operation(it) if !it.instruction.is_call_near() && !it.instruction.is_call_near_indirect() => {
                self.shift(&it.instruction)
            }
            _ => None,
        });
        run.fold((0_i32, 0), |(sum, most), shift| (sum.wrapping_sub(shift), sum.wrapping_sub(shift).max(most))).1
    }

    fn index_of(&self, target: &Target) -> Option<usize> {
        if let Target::Label(label, _) = target { self.labels.get(label).copied() } else { None }
    }

    fn jump(&self, operation: &Operation) -> Jump {
        let through_other_memory = || operation.displacement.as_ref().is_some_and(|it| self.index_of(it).is_none());
        match (operation.instruction.flow_control(), &operation.branch) {
            (FlowControl::UnconditionalBranch | FlowControl::ConditionalBranch, Some(target)) => {
                self.index_of(target).map_or(Jump::Out, Jump::To)
            }
            (FlowControl::IndirectBranch, _) if !self.cases.is_empty() && !through_other_memory() => Jump::ToCase,
            (FlowControl::IndirectBranch | FlowControl::Return, _) => Jump::Out,
            _ => Jump::None,
        }
    }

    /// What is known after the instruction at `index`, in code that was entered at the depth `level`.
    fn step(&mut self, index: usize, instruction: &Instruction, before: Stack, level: i32) -> Stack {
        let mut after = before;
        if matches!(instruction.flow_control(), FlowControl::Call | FlowControl::IndirectCall) {
            after.pointers[..=Register::EDX.number()].fill(None);
            after.numbers.fill(None);
            if let Depth::Known(offset) = before.depth {
                let left = self.depth_after_call(index, offset.wrapping_sub(level));
                after.set_depth(left.map_or(Depth::Lost, |left| Depth::Known(left.wrapping_add(level))));
            }
            return after;
        }
        for used in self.factory.info(instruction).used_registers() {
            if used.register().is_gpr() && is_write(used.access()) {
                let register = used.register().full_register32().number();
                (after.pointers[register], after.numbers[register]) = (None, None);
            }
        }
        let loaded = |from, added: i32| before.pointer(from).map(|it| it.offset.wrapping_add(added));
        after.set_depth(match (self.shift(instruction), as_move(instruction), instruction.mnemonic()) {
            (Some(change), ..) => before.depth.plus(change),
            (_, Some((_, from, added)), _) => loaded(from, added).map_or(Depth::Foreign, Depth::Known),
            (.., Mnemonic::Leave) => loaded(Register::EBP, 4).map_or(Depth::Foreign, Depth::Known),
            (.., Mnemonic::And | Mnemonic::Sub | Mnemonic::Add) => Depth::Own,
            _ => Depth::Foreign,
        });
        match (instruction.mnemonic(), as_move(instruction), before.depth) {
            (Mnemonic::Mov, ..) if instruction.op0_register().is_gpr32() => {
                let number = instruction.try_immediate(1).ok().map(|number| number as i32);
                after.numbers[instruction.op0_register().number()] = number;
            }
            (Mnemonic::Pushad, _, Depth::Known(top)) => {
                if let Some(free) = after.saved_esps.iter_mut().find(|slot| slot.is_none()) {
                    *free = Some(top.wrapping_add(ESP_IN_PUSHAD));
                }
            }
            (_, Some((Register::ESP, Register::ESP, ..0)), Depth::Known(top)) => {
                after.room_end = after.room_end.or(Some(top));
            }
            _ => {}
        }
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
        let sets_operand = |index| instruction.op_register(index) == Register::ESP && is_write(info.op_access(index));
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
            index = match (operation.instruction.flow_control(), self.jump(operation)) {
                (_, Jump::Out) => self.items.len(),
                (FlowControl::UnconditionalBranch, Jump::To(target)) => target,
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
pub fn is_aimed_anew(instruction: &Instruction) -> bool {
    matches!(instruction.mnemonic(), Mnemonic::Lea | Mnemonic::Mov)
}

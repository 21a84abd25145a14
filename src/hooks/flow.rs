//! Follows a hook's flow: where it leaves, how deep its stack is, and which registers point into that.

use std::collections::{BTreeSet, HashMap, HashSet};

use iced_x86::{FlowControl, Instruction, InstructionInfoFactory, Mnemonic, Register};

use crate::x86::decode::is_write;
use crate::x86::{Code, Item, Label, Operation, Target, decode};

/// How many items past a call are searched for the end of the hook.
const LOOK_AHEAD: usize = 256;

/// A stack address, counted from the game's esp as if nothing were saved.
#[derive(Clone, Copy, PartialEq)]
pub struct Pointer {
    pub offset: i32,
    /// Whether its register really points below what is saved. That always holds for esp.
    pub below: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    Known(i32),
    /// The hook has aligned esp or made room of a size that varies, so what it reaches from esp is its own.
    Own,
    /// A callee may have removed its arguments.
    Lost,
    /// Paths of different depths have met.
    Uneven,
    /// esp was loaded with something else.
    Foreign,
}

/// What is known before an item runs.
#[derive(Clone, Copy, PartialEq)]
pub struct Stack {
    pub depth: Depth,
    /// By register number.
    pointers: [Option<Pointer>; 8],
}

/// What can run from a hook's start, not counting the routines that it calls.
pub struct Flow {
    /// For each item and for the end; `None` where execution never comes.
    pub stacks: Vec<Option<Stack>>,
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

struct Tracer<'a> {
    items: &'a [Item],
    labels: HashMap<&'a Label, usize>,
    /// The labels that the hook's tables hold, which an indirect jump is taken to go to.
    cases: Vec<usize>,
    factory: InstructionInfoFactory,
}

impl Flow {
    pub fn trace(code: &Code) -> Flow {
        let mut tracer = Tracer::new(&code.items);
        let mut flow = Flow { stacks: vec![None; code.items.len() + 1], exits: BTreeSet::new(), runs_data: false };
        let mut pending = vec![(0, Stack { depth: Depth::Known(0), pointers: [None; 8] })];
        let mut at_cases = None;
        while let Some((index, arriving)) = pending.pop() {
            let stack = flow.stacks[index].map_or(arriving, |known| known.meet(&arriving));
            if flow.stacks[index].replace(stack) == Some(stack) {
                continue;
            }
            match code.items.get(index) {
                Some(Item::Operation(operation)) => {
                    let after = tracer.step(index, &operation.instruction, stack);
                    if !decode::ends_flow(&operation.instruction) {
                        pending.push((index + 1, after));
                    }
                    match tracer.jump(operation) {
                        Jump::None => {}
                        Jump::To(target) => pending.push((target, after)),
                        Jump::Out => flow.exits.extend([index]),
                        Jump::ToCase => {
                            let met = at_cases.map_or(after, |known: Stack| known.meet(&after));
                            if at_cases.replace(met) != Some(met) {
                                pending.extend(tracer.cases.iter().map(|&case| (case, met)));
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

    /// The index of data that execution runs into, although the hook refers to it as data.
    pub fn stray_data(&self, code: &Code) -> Option<usize> {
        let operands = code.operations().flat_map(|it| it.displacement.iter().chain(&it.immediate));
        let named: HashSet<_> =
            operands.filter_map(|it| if let Target::Label(label, _) = it { Some(label) } else { None }).collect();
        (1..code.items.len()).find(|&index| {
            self.stacks[index].is_some()
                && matches!(&code.items[index - 1..], [Item::Label(label), Item::Bytes(_) | Item::Pointer(_), ..] if named.contains(label))
        })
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
            (Depth::Known(_), Depth::Known(_)) | (Depth::Uneven, _) | (_, Depth::Uneven) => Depth::Uneven,
            _ => Depth::Lost,
        };
        self.pointers
            .iter_mut()
            .zip(other.pointers)
            .for_each(|(own, other)| *own = own.filter(|it| Some(*it) == other));
        self
    }

    pub fn pointer(&self, register: Register) -> Option<Pointer> {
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
            if used.register().is_gpr() && is_write(used.access()) {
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

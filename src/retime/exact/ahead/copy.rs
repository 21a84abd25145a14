//! Copies a function so that it can be undone, cannot run for ever, and names what it draws.
//!
//! A packet is named by its execution index, in two sums of hashes. Its **name** says how often each loop round it had
//! turned, so a face of a mesh or a slot of an array keeps it while others come and go. Its **path** says which calls
//! led to it. Each function that draws has a dword for each, and each of its loops one more for the name.
//! All that is added keeps the registers and the flags.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use iced_x86::{Code as Opcode, FlowControl, Instruction, InstructionInfoFactory, MemoryOperand, Register};

use super::lists::Place;
use super::loops::{Loop, Loops};
use super::reach::is_open;
use super::stores::Store;
use crate::Va;
use crate::pe::Image;
use crate::rules::exact::Passing;
use crate::x86::function::Function;
use crate::x86::{Code, Item, Label, Operation, Target, decode};

const ABANDON: &str = "qs_abandon";
/// What a caller hands to a function.
const NAME: &str = "qs_ahead_name";
const PATH: &str = "qs_ahead_path";
/// The dwords of the functions and loops.
pub const NAMES: &str = "qs_ahead_names";

/// The label of the copy of the function at `entry`.
pub fn label_of(entry: Va) -> String {
    format!("qs_ahead_{:X}", entry.0)
}

/// One of a function's dwords.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sum {
    Path,
    /// The name in the loop with this header, or else outside every loop.
    Name(Option<usize>),
}

/// What all the copies share.
pub struct Copier<'a> {
    pub image: &'a Image,
    /// The global that grows as things are drawn.
    pub position: Va,
    pub drawing: BTreeSet<Va>,
    /// The functions that call tasks, and how they pass them their node.
    pub runners: (Vec<Va>, Passing),
    /// The globals that point to the object that is being drawn.
    pub objects: Vec<Va>,
    /// Memory that is put back whole, so that stores to it need no note.
    pub restored: Vec<Range<Va>>,
    /// What a loop does on each turn so that it ends.
    pub burn_fuel: Code,
    /// For each size, what notes a store to the address in eax.
    pub notes: BTreeMap<u32, Code>,
    /// The number of each function's dwords in [`NAMES`].
    pub names: BTreeMap<(Va, Sum), usize>,
    /// The label for each place that a jump through a table may land on.
    pub cases: BTreeMap<Va, String>,
}

struct Copy<'a, 'c> {
    copier: &'c mut Copier<'a>,
    function: &'c Function,
    loops: Loops,
    draws: bool,
    code: Code,
    /// For each instruction, the label on the way in, and if it is a header the label for its back edges.
    labels: Vec<[Option<Label>; 2]>,
}

impl Copier<'_> {
    pub fn copy(&mut self, function: &Function) -> Code {
        let (loops, draws) = (Loops::of(function), self.drawing.contains(&function.entry));
        let mut code = Code::of(global(&label_of(function.entry)));
        let mut labels = vec![[None, None]; function.instructions.len()];
        for from in 0..labels.len() {
            for to in function.successors(from) {
                let is_back = loops.is_back_edge(from, to);
                if is_back || to != from + 1 || function.instructions[from].flow_control() != FlowControl::Next {
                    labels[to][usize::from(is_back)].get_or_insert_with(|| code.new_label());
                }
            }
        }
        Copy { copier: self, function, loops, draws, code, labels }.finish()
    }
}

impl Copy<'_, '_> {
    fn finish(mut self) -> Code {
        if self.draws {
            for (given, own) in [(NAME, Sum::Name(None)), (PATH, Sum::Path)] {
                let own = self.dword(own);
                self.derive(Target::global(given), own, None);
            }
        }
        if let Some(entry @ 1..) = self.function.index_of(self.function.entry) {
            let way_in = self.labels[entry][0].get_or_insert_with(|| self.code.new_label()).clone();
            self.code.push(Operation::jump(Target::Label(way_in, 0)));
        }
        let cases: BTreeSet<Va> = self.function.cases.values().flatten().copied().collect();
        let mut factory = InstructionInfoFactory::new();
        for (index, instruction) in self.function.instructions.iter().enumerate() {
            let address = Va(instruction.ip32());
            if cases.contains(&address) && !self.copier.cases.contains_key(&address) {
                let label = format!("qs_ahead_case_{:X}", address.0);
                self.code.push(global(&label));
                self.copier.cases.insert(address, label);
            }
            self.enter(index);
            match Store::of(instruction, &mut factory) {
                Store::Irreversible => self.code.push(Operation::jump(Target::global(ABANDON))),
                store => self.instruction(index, &store),
            }
        }
        self.code
    }

    /// Places an instruction's labels. A loop starts from the name of what lies round it, and adds to it on each turn.
    fn enter(&mut self, index: usize) {
        let [way_in, way_back] = self.labels[index].clone();
        self.code.items.extend(way_in.map(Item::Label));
        let Some(Loop { outer, depth, cursor }) = self.loops.headed_by(index) else { return };
        let sums = self.draws.then(|| [outer, Some(index)].map(|header| self.dword(Sum::Name(header))));
        if let Some([outer, own]) = sums.clone() {
            self.derive(outer, own, None);
        }
        self.code.items.extend(way_back.map(Item::Label));
        self.code.append(self.copier.burn_fuel.clone());
        match (sums, cursor) {
            (Some(_), Some(cursor)) => self.name_entry(index, cursor),
            // Loops at one depth count alike, since a compiler may make two of one.
            (Some([_, own]), None) => {
                self.derive(own.clone(), own, Some(add_to_eax(hash(hash(self.function.entry.0) ^ depth))));
            }
            (None, _) => {}
        }
    }

    /// The entries of a list change places as others come and go, so they are named by their addresses.
    fn name_entry(&mut self, header: usize, cursor: Place) {
        let outer = self.loops.headed_by(header).and_then(|it| it.outer);
        let [outer, own] = [outer, Some(header)].map(|header| self.dword(Sum::Name(header)));
        self.code.push(valid(Instruction::with1(Opcode::Push_r32, Register::ECX)));
        self.code.push(valid(match cursor.under(4) {
            Place::Register(register) => Instruction::with2(Opcode::Mov_r32_rm32, Register::ECX, register),
            Place::Local(base, offset) => Instruction::with2(
                Opcode::Mov_r32_rm32,
                Register::ECX,
                MemoryOperand::with_base_displ(base, offset.into()),
            ),
        }));
        self.derive(outer, own, Some(load_address(MemoryOperand::with_base_index(Register::EAX, Register::ECX))));
        self.code.push(valid(Instruction::with1(Opcode::Pop_r32, Register::ECX)));
    }

    fn instruction(&mut self, index: usize, store: &Store) {
        let instruction = self.function.instructions[index];
        let mut operation = Operation { moved_from: None, ..Operation::from_game(self.copier.image, instruction) };
        self.note(&operation, store);
        match (instruction.flow_control(), &operation.branch) {
            (FlowControl::IndirectCall | FlowControl::IndirectBranch, _) => self.through_pointer(index, operation),
            (flow, &Some(Target::Game(to))) => {
                operation.branch = Some(match self.function.index_of(to).filter(|_| flow != FlowControl::Call) {
                    Some(to) => self.edge(index, to),
                    None => {
                        if flow != FlowControl::Call {
                            self.code.append(self.copier.burn_fuel.clone());
                        }
                        if self.copier.drawing.contains(&to) {
                            self.hand_on_name(index);
                        }
                        Target::global(&label_of(to))
                    }
                });
                self.code.push(operation);
            }
            _ => self.code.push(operation),
        }
        if let Some((header, cursor)) = self.loops.cursor_changed_by(index).filter(|_| self.draws) {
            self.name_entry(header, cursor);
        }
        match decode::absolute_operand(&instruction).filter(|_| self.draws && matches!(store, Store::Operand(_))) {
            Some(global) if global == self.copier.position => {
                self.hand_on_name(index);
                self.call("qs_mark_drawn");
            }
            Some(global) if self.copier.objects.contains(&global) => {
                let own = self.dword(Sum::Name(self.loops.innermost(index)));
                self.derive(Target::Game(global), own, None);
            }
            _ => {}
        }
        if !decode::ends_flow(&instruction) {
            match self.function.index_of(Va(instruction.next_ip32())) {
                Some(next) if next == index + 1 && !self.loops.is_back_edge(index, next) => {}
                Some(next) => self.code.push(Operation::jump(self.edge(index, next))),
                None => self.code.push(Operation::jump(Target::global(ABANDON))),
            }
        }
    }

    fn edge(&self, from: usize, to: usize) -> Target {
        let label = self.labels[to][usize::from(self.loops.is_back_edge(from, to))].clone();
        Target::Label(label.expect("each edge has its label"), 0)
    }

    fn through_pointer(&mut self, index: usize, mut operation: Operation) {
        let original = operation.instruction;
        let (runners, passing) = &self.copier.runners;
        let calls_task = original.is_call_near_indirect() && runners.contains(&self.function.entry);
        let node = match passing {
            Passing::Arg0 => Instruction::with1(Opcode::Push_rm32, MemoryOperand::with_base(Register::ESP)),
            Passing::This => Instruction::with1(Opcode::Push_r32, Register::ECX),
        };
        operation.instruction.set_code(Opcode::Push_rm32);
        self.code.push(operation);
        self.pop_into("qs_ahead_target");
        if calls_task {
            self.code.push(valid(node));
            self.pop_into("qs_ahead_node");
            self.call("qs_name_task");
        } else if is_open(self.function, &original) {
            self.hand_on_name(index);
        }
        let branch = if original.is_call_near_indirect() { Operation::call } else { Operation::jump };
        self.code.push(branch(Target::global("qs_dispatch")));
        if calls_task {
            self.call("qs_task_returned");
        }
    }

    /// Notes in the journal what `operation` is about to overwrite.
    fn note(&mut self, operation: &Operation, store: &Store) {
        let instruction = &operation.instruction;
        let is_restored = |size: u32| {
            let holds = |at: Va| self.copier.restored.iter().any(|range| range.start <= at && at + size <= range.end);
            decode::absolute_operand(instruction).is_some_and(holds)
        };
        let (first, size, routine) = match *store {
            Store::Operand(size) if !is_restored(size) => {
                let (base, index) = (instruction.memory_base(), instruction.memory_index());
                let offset = instruction.memory_displacement32().wrapping_add(4 * u32::from(base == Register::ESP));
                let scale = instruction.memory_index_scale();
                let operand = MemoryOperand::new(base, index, scale, offset.into(), 4, false, Register::None);
                let displacement = operation.displacement.clone();
                (Operation { displacement, ..load_address(operand).into() }, size, None)
            }
            Store::Element(size) => (load_address(MemoryOperand::with_base(Register::EDI)).into(), size, None),
            Store::String(size) => (
                valid(Instruction::with2(Opcode::Mov_r32_imm32, Register::EAX, size)).into(),
                0,
                Some("qs_note_string"),
            ),
            _ => return,
        };
        self.keeping_eax(|copy| {
            copy.code.push(first);
            routine.into_iter().for_each(|routine| copy.call(routine));
            let mut left = size;
            while let Some(piece) = [4, 2, 1].into_iter().find(|&piece| piece <= left) {
                copy.code.append(copy.copier.notes[&piece].clone());
                left -= piece;
                copy.code.items.extend((left > 0).then(|| add_to_eax(piece).into()));
            }
        });
    }

    fn dword(&mut self, sum: Sum) -> Target {
        let next = self.copier.names.len();
        let number = *self.copier.names.entry((self.function.entry, sum)).or_insert(next);
        Target::global(NAMES).plus(4 * number as i32)
    }

    fn hand_on_name(&mut self, index: usize) {
        let (name, path) = (self.dword(Sum::Name(self.loops.innermost(index))), self.dword(Sum::Path));
        self.derive(name, Target::global(NAME), None);
        self.derive(path, Target::global(PATH), Some(add_to_eax(hash(self.function.instructions[index].ip32()))));
    }

    /// Copies a dword by way of eax, where `change` may work on it.
    fn derive(&mut self, from: Target, to: Target, change: Option<Instruction>) {
        self.keeping_eax(|copy| {
            copy.code.push(at(from, Instruction::with2(Opcode::Mov_r32_rm32, Register::EAX, absolute())));
            copy.code.items.extend(change.map(Item::from));
            copy.code.push(at(to, Instruction::with2(Opcode::Mov_rm32_r32, absolute(), Register::EAX)));
        });
    }

    fn keeping_eax(&mut self, body: impl FnOnce(&mut Self)) {
        self.code.push(valid(Instruction::with1(Opcode::Push_r32, Register::EAX)));
        body(self);
        self.code.push(valid(Instruction::with1(Opcode::Pop_r32, Register::EAX)));
    }

    fn pop_into(&mut self, variable: &str) {
        self.code.push(at(Target::global(variable), Instruction::with1(Opcode::Pop_rm32, absolute())));
    }

    fn call(&mut self, routine: &str) {
        self.code.push(Operation::call(Target::global(routine)));
    }
}

fn global(name: &str) -> Item {
    Item::Label(Label::Global(name.into()))
}

fn valid(instruction: Result<Instruction, iced_x86::IcedError>) -> Instruction {
    instruction.expect("the operands suit the opcode")
}

fn absolute() -> MemoryOperand {
    MemoryOperand::with_displ(0, 4)
}

/// `instruction`, with its [`absolute`] operand at `target`.
fn at(target: Target, instruction: Result<Instruction, iced_x86::IcedError>) -> Operation {
    Operation { displacement: Some(target), ..valid(instruction).into() }
}

fn load_address(operand: MemoryOperand) -> Instruction {
    valid(Instruction::with2(Opcode::Lea_r32_m, Register::EAX, operand))
}

fn add_to_eax(step: u32) -> Instruction {
    load_address(MemoryOperand::with_base_displ(Register::EAX, step.cast_signed().into()))
}

/// MurmurHash3's finaliser, which makes sums of near addresses unlikely to be equal.
fn hash(value: u32) -> u32 {
    let value = (value ^ value >> 16).wrapping_mul(0x85EB_CA6B);
    let value = (value ^ value >> 13).wrapping_mul(0xC2B2_AE35);
    value ^ value >> 16
}

//! What a call does to its caller's stack, and which registers it reads and spares.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use iced_x86::{FlowControl, InstructionInfoFactory, Mnemonic, OpAccess, Register};

use super::state::{REGISTERS, State};
use crate::Va;
use crate::pe::Image;
use crate::x86::decode::{SCRATCH, is_call, is_write};
use crate::x86::function::Function;

/// How many calls deep a callee is followed, to see which registers it spares.
const MAX_DEPTH: u32 = 4;

/// A function, as its callers see it.
#[derive(Clone, Debug)]
pub struct Callee {
    /// The bytes of arguments that it pops, if that can be told.
    pub pops: Option<i32>,
    /// The registers that it may read before it writes them.
    pub reads: Vec<Register>,
    /// The registers that it is free to change, and does not. A compiler that knows this keeps values in them.
    pub spares: Vec<Register>,
}

/// The registers that any callee is free to change.
pub fn volatile() -> impl Iterator<Item = Register> {
    SCRATCH.into_iter().chain(REGISTERS[8..].iter().copied())
}

impl Callee {
    /// One that cannot be read, such as a virtual method.
    pub fn unknown() -> Callee {
        Callee { pops: None, reads: vec![Register::ECX, Register::EDX], spares: Vec::new() }
    }
}

/// The functions that have been read so far.
#[derive(Default)]
pub struct Callees(HashMap<Va, Callee>);

impl Callees {
    pub fn at(&mut self, image: &Image, entry: Va) -> &Callee {
        self.within(image, entry, MAX_DEPTH)
    }

    fn within(&mut self, image: &Image, entry: Va, depth: u32) -> &Callee {
        if let Entry::Vacant(vacant) = self.0.entry(entry) {
            // This is what a recursive call finds.
            vacant.insert(Callee::unknown());
            if let Ok(function) = Function::at(image, entry) {
                let exit = function.instructions.iter().find(|instruction| instruction.mnemonic() == Mnemonic::Ret);
                let pops = exit.map(|exit| exit.stack_pointer_increment() - 4);
                let reads = SCRATCH.into_iter().filter(|&register| reads_first(&function, register)).collect();
                let spares = self.spared(image, &function, depth);
                self.0.insert(entry, Callee { pops, reads, spares });
            }
        }
        &self.0[&entry]
    }

    fn spared(&mut self, image: &Image, function: &Function, depth: u32) -> Vec<Register> {
        let mut factory = InstructionInfoFactory::new();
        let mut spared: Vec<Register> = volatile().collect();
        for instruction in &function.instructions {
            let leaves_unseen = instruction.flow_control() == FlowControl::IndirectBranch
                && !function.cases.contains_key(&Va(instruction.ip32()));
            if leaves_unseen || instruction.flow_control() == FlowControl::IndirectCall {
                return Vec::new();
            }
            let written = factory.info(instruction).used_registers().iter().filter(|used| is_write(used.access()));
            written.for_each(|used| spared.retain(|&it| State::index(it) != State::index(used.register())));
        }
        for (_, callee) in function.calls() {
            if depth == 0 || !spared.iter().any(|register| register.is_gpr()) {
                return Vec::new();
            }
            let inner = self.within(image, callee, depth - 1);
            spared.retain(|register| inner.spares.contains(register));
        }
        spared
    }
}

fn reads_first(function: &Function, register: Register) -> bool {
    let mut factory = InstructionInfoFactory::new();
    let mut seen = vec![false; function.instructions.len()];
    let mut pending: Vec<usize> = function.index_of(function.entry).into_iter().collect();
    while let Some(index) = pending.pop() {
        if std::mem::replace(&mut seen[index], true) {
            continue;
        }
        let instruction = &function.instructions[index];
        let uses = factory.info(instruction).used_registers();
        let has = |test: fn(OpAccess) -> bool| {
            uses.iter().any(|used| used.register().full_register32() == register && test(used.access()))
        };
        let successors = function.successors(index);
        let leaves = is_call(instruction) || successors.is_empty() && instruction.flow_control() != FlowControl::Return;
        // A method may pass `this` on untouched.
        if has(is_read) || leaves && register == Register::ECX {
            return true;
        }
        if !leaves && !has(is_write) {
            pending.extend(successors);
        }
    }
    false
}

pub fn is_read(access: OpAccess) -> bool {
    !matches!(access, OpAccess::None | OpAccess::Write | OpAccess::NoMemAccess)
}

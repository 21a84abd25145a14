//! Finds the instructions of a function by following its branches.

use std::collections::{BTreeMap, BTreeSet};

use iced_x86::{FlowControl, Instruction, Mnemonic, OpKind, Register};

use super::decode::{self, branch_target};
use crate::pe::Image;
use crate::{Error, Result, Va};

/// A branch that lands this far past the entry has left the function.
const MAX_SPAN: u32 = 0x2_0000;
const MAX_INSTRUCTIONS: usize = 20_000;
const MAX_CASES: usize = 1024;
/// A function that wants its return address fetches it within this many instructions.
const MAX_PROLOGUE: usize = 32;

/// The instructions that can be reached from an entry point without following calls.
#[derive(Clone, Debug)]
pub struct Function {
    /// Where it is entered.
    pub entry: Va,
    /// Its instructions, by address.
    pub instructions: Vec<Instruction>,
    /// For each jump through a table, where it can land.
    pub cases: BTreeMap<Va, Vec<Va>>,
}

impl Function {
    /// Decodes the function at `entry`, through its jump tables.
    ///
    /// A jump to another function is not followed, unless that function starts where this one ends.
    pub fn at(image: &Image, entry: Va) -> Result<Function> {
        let mut walk = Walk { image, entry, found: BTreeMap::new(), cases: BTreeMap::new(), doubtful: Vec::new() };
        walk.follow(entry, 0)?;
        while let Some(position) = walk.doubtful.iter().position(|&target| walk.owns(target)) {
            let target = walk.doubtful.swap_remove(position);
            walk.follow(target, 0)?;
        }
        Ok(Function { entry, instructions: walk.found.into_values().collect(), cases: walk.cases })
    }

    /// The index of the instruction that starts at `address`.
    pub fn index_of(&self, address: Va) -> Option<usize> {
        self.instructions.binary_search_by_key(&address.0, Instruction::ip32).ok()
    }

    /// The indices of the instructions that can run next after the one at `index`.
    pub fn successors(&self, index: usize) -> Vec<usize> {
        let instruction = &self.instructions[index];
        let next = falls_through(instruction).then(|| Va(instruction.next_ip32()));
        let branch = branch_target(instruction).filter(|_| instruction.flow_control() != FlowControl::Call);
        let cases = self.cases.get(&Va(instruction.ip32())).into_iter().flatten().copied();
        next.into_iter().chain(branch).chain(cases).filter_map(|address| self.index_of(address)).collect()
    }

    /// Each direct call and tail call, as its address and what it calls.
    pub fn calls(&self) -> impl Iterator<Item = (Va, Va)> {
        self.instructions.iter().filter_map(|instruction| {
            let callee = branch_target(instruction)?;
            let leaves = instruction.flow_control() == FlowControl::Call || self.index_of(callee).is_none();
            leaves.then(|| (Va(instruction.ip32()), callee))
        })
    }

    /// Every 32-bit immediate and displacement: among them, the addresses that it refers to.
    pub fn references(&self) -> impl Iterator<Item = Va> {
        self.instructions.iter().flat_map(references)
    }
}

/// Whether the function at `entry` starts by fetching its return address, to learn where its caller lies.
pub(crate) fn reads_return_address(image: &Image, entry: Va) -> bool {
    // How far `esp` and `ebp` lie below the return address.
    let (mut address, mut depth, mut frame) = (entry, 0, None);
    for _ in 0..MAX_PROLOGUE {
        let Some(instruction) = decode::at(image, address) else { return false };
        let below = match instruction.memory_base() {
            Register::ESP => Some(depth),
            Register::EBP => frame,
            _ => None,
        };
        if below == Some(instruction.memory_displacement32().cast_signed())
            || instruction.mnemonic() == Mnemonic::Pop && depth == 0
        {
            return true;
        }
        if (instruction.op0_register(), instruction.op1_register()) == (Register::EBP, Register::ESP) {
            frame = Some(depth);
        }
        depth = match instruction.mnemonic() {
            Mnemonic::Pop => depth.saturating_sub(4),
            _ => depth_after(&instruction, depth),
        };
        address = match (instruction.flow_control(), branch_target(&instruction)) {
            (FlowControl::UnconditionalBranch, Some(target)) => target,
            (FlowControl::Next | FlowControl::ConditionalBranch, _) => Va(instruction.next_ip32()),
            _ => return false,
        };
    }
    false
}

fn references(instruction: &Instruction) -> impl Iterator<Item = Va> {
    instruction.op_kinds().filter_map(|kind| match kind {
        OpKind::Immediate32 => Some(Va(instruction.immediate32())),
        OpKind::Memory if instruction.memory_displ_size() == 4 => Some(Va(instruction.memory_displacement32())),
        _ => None,
    })
}

fn falls_through(instruction: &Instruction) -> bool {
    !decode::ends_flow(instruction) && instruction.mnemonic() != Mnemonic::Int3
}

struct Walk<'a> {
    image: &'a Image,
    entry: Va,
    found: BTreeMap<Va, Instruction>,
    cases: BTreeMap<Va, Vec<Va>>,
    /// Targets of jumps made with nothing on the stack, which may be tail calls.
    doubtful: Vec<Va>,
}

impl Walk<'_> {
    fn follow(&mut self, start: Va, depth: i32) -> Result<()> {
        let mut pending = vec![(start, depth)];
        while let Some((mut address, mut depth)) = pending.pop() {
            while !self.found.contains_key(&address) {
                let Some(instruction) = self.decode(address) else {
                    // What follows a call that never returns need not be code.
                    if self.preceding(address).next().is_some_and(|last| last.mnemonic() == Mnemonic::Call) {
                        break;
                    }
                    return Err(Error::refused(format!("there is no code at {address}"))
                        .help(format!("check that {} is the start of a function in this exe", self.entry)));
                };
                if self.found.len() == MAX_INSTRUCTIONS {
                    let message = format!("the function at {} has over {MAX_INSTRUCTIONS} instructions", self.entry);
                    return Err(Error::refused(message).help("check that the address is the start of a function"));
                }
                self.found.insert(address, instruction);
                depth = depth_after(&instruction, depth);
                match (instruction.flow_control(), branch_target(&instruction).filter(|&to| self.is_near(to))) {
                    (FlowControl::UnconditionalBranch, Some(to)) if depth <= 0 => self.doubtful.push(to),
                    (FlowControl::UnconditionalBranch | FlowControl::ConditionalBranch, Some(to)) => {
                        pending.push((to, depth));
                    }
                    (FlowControl::IndirectBranch, _) => {
                        let cases = self.cases_of(&instruction).unwrap_or_default();
                        pending.extend(cases.iter().map(|&to| (to, depth)));
                        self.cases.extend((!cases.is_empty()).then_some((address, cases)));
                    }
                    _ => {}
                }
                if !falls_through(&instruction) {
                    break;
                }
                address = Va(instruction.next_ip32());
            }
        }
        Ok(())
    }

    /// Whether `target` lies among the code found so far, or is the test of a loop whose body does.
    fn owns(&self, target: Va) -> bool {
        let end = self.found.values().next_back().map_or(self.entry, |last| Va(last.next_ip32()));
        let ahead = std::iter::successors(self.decode(target), |last| {
            falls_through(last).then(|| self.decode(Va(last.next_ip32())))?
        });
        let loops_back = |instruction: Instruction| {
            instruction.flow_control() == FlowControl::ConditionalBranch
                && branch_target(&instruction).is_some_and(|to| self.entry < to && to < target && to - end.min(to) < 16)
        };
        target <= end || ahead.take(64).any(loops_back)
    }

    fn is_near(&self, address: Va) -> bool {
        address - self.entry < MAX_SPAN
    }

    fn decode(&self, address: Va) -> Option<Instruction> {
        decode::at(self.image, address).filter(|_| decode::is_code(self.image, address))
    }

    /// The instructions that run straight into `address`, last first.
    fn preceding(&self, mut address: Va) -> impl Iterator<Item = &Instruction> {
        self.found.range(..address).rev().map_while(move |(&start, instruction)| {
            (std::mem::replace(&mut address, start).0 == instruction.next_ip32()).then_some(instruction)
        })
    }

    /// The entries of the table that `jump` goes through, up to the first that is not this function's.
    fn cases_of(&self, jump: &Instruction) -> Option<Vec<Va>> {
        let before = || self.preceding(Va(jump.ip32())).take(8);
        let table = match jump.op0_kind() {
            OpKind::Memory if jump.memory_index_scale() == 4 => Va(jump.memory_displacement32()),
            OpKind::Register => before()
                .take(3)
                .filter(|load| load.memory_index_scale() == 4 || load.mnemonic() == Mnemonic::Add)
                .find(|load| load.op0_register() == jump.op0_register())
                .and_then(|load| references(load).next())?,
            _ => return None,
        };
        let highest = before()
            .skip_while(|guard| guard.mnemonic() != Mnemonic::Ja)
            .find(|test| test.rflags_modified() != 0)
            .filter(|test| test.mnemonic() == Mnemonic::Cmp)
            .and_then(|test| test.try_immediate(1).ok())
            .map(|highest| (highest as usize).min(MAX_CASES));
        // Visual C++ sends a sparse switch through a table of bytes first.
        let selectors = before()
            .take_while(|load| load.flow_control() == FlowControl::Next)
            .find(|load| load.op1_kind() == OpKind::Memory && load.memory_size().size() == 1)
            .and_then(|load| references(load).next())
            .map(|selectors| self.image.bytes_from(selectors))
            .filter(|selectors| !selectors.is_empty());
        let highest = match (highest, selectors) {
            (Some(highest), Some(selectors)) => selectors.iter().take(highest + 1).copied().max()?.into(),
            _ => highest.unwrap_or(MAX_CASES),
        };
        let entries = self.image.bytes_from(table).as_chunks().0.iter().map(|&entry| Va(u32::from_le_bytes(entry)));
        let cases: BTreeSet<_> =
            entries.take(highest + 1).take_while(|&to| self.is_near(to) && self.decode(to).is_some()).collect();
        Some(cases.into_iter().collect())
    }
}

/// Roughly how many bytes the function has on the stack. Callees may pop their arguments unseen, so
/// restoring a saved register counts as giving all of it up.
fn depth_after(instruction: &Instruction, depth: i32) -> i32 {
    match (instruction.mnemonic(), instruction.op0_register()) {
        (Mnemonic::Leave, _) | (Mnemonic::Pop, Register::EBX | Register::EBP | Register::ESI | Register::EDI) => 0,
        _ => depth.saturating_add(decode::bytes_pushed(instruction)),
    }
}

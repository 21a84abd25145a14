//! Tells a loop that follows a linked list from one that counts.

use std::collections::{BTreeMap, BTreeSet};

use iced_x86::{Code as Opcode, Instruction, InstructionInfoFactory, Mnemonic, OpKind, Register};

use crate::x86::decode::{SCRATCH, bytes_pushed, is_call, is_write};
use crate::x86::function::Function;

/// How many moves between scratch registers are traced.
const MAX_MOVES: u32 = 4;

/// Where a value lasts across a call.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Register(Register),
    /// A variable on the stack, by its distance from `esp` or `ebp`.
    Local(Register, i32),
}

impl Place {
    /// The same place, once so many more bytes have been pushed.
    pub fn under(self, pushed: i32) -> Place {
        match self {
            Place::Local(Register::ESP, offset) => Place::Local(Register::ESP, offset.wrapping_add(pushed)),
            other => other,
        }
    }
}

/// Where a place's new value comes from.
#[derive(Clone, Copy)]
struct Source {
    place: Place,
    /// Whether it is loaded from where that place points, and not a copy of it.
    is_link: bool,
}

/// One instruction of a loop. Its places are named as they are at the loop's header.
struct Step<'a> {
    index: usize,
    instruction: &'a Instruction,
    /// The bytes that have been pushed since the header.
    pushed: i32,
    /// Its memory operand, if that is on the stack.
    local: Option<Place>,
    reads: Vec<Place>,
    writes: Vec<Place>,
}

/// The place that holds the entry which a loop is drawing.
pub struct Cursor {
    /// As the header names it.
    pub place: Place,
    /// The instructions that change it, each with its own name for it.
    pub changes: Vec<(usize, Place)>,
}

/// The cursor of the loop with this header and body, if the loop follows a list.
///
/// A cursor is loaded through itself or a copy of itself, and nothing else is done to any of them.
pub fn cursor(function: &Function, header: usize, body: &BTreeSet<usize>) -> Option<Cursor> {
    let steps = steps(function, header, body);
    let changes = |place: Place| (0..steps.len()).filter(|&at| steps[at].writes.contains(&place)).collect::<Vec<_>>();
    let sources = |place: Place| -> Option<Vec<Source>> {
        let all: Option<Vec<_>> = changes(place).into_iter().map(|at| source(&steps, at, MAX_MOVES)).collect();
        all.filter(|it| !it.is_empty())
    };
    let leads_back = |cursor: Place, other: Place| {
        other == cursor || sources(other).is_some_and(|all| all.iter().all(|it| it.place == cursor))
    };
    let (loaded, copies) = steps.iter().flat_map(|step| &step.writes).find_map(|&place| {
        let all = sources(place)?;
        (all.iter().any(|it| it.is_link) && all.iter().all(|it| leads_back(place, it.place))).then_some((place, all))
    })?;
    // One of them may hold the next entry, or the last one's link. That one is only tested and handed on.
    let uses = |place: &Place| {
        let is_test = |step: &Step<'_>| matches!(step.instruction.mnemonic(), Mnemonic::Test | Mnemonic::Cmp);
        steps.iter().filter(|step| step.reads.contains(place) && !is_test(step)).count()
    };
    let place = copies.iter().map(|it| it.place).chain([loaded]).max_by_key(uses)?;
    let changes = changes(place).into_iter().map(|at| (steps[at].index, place.under(steps[at].pushed)));
    Some(Cursor { place, changes: changes.collect() })
}

fn steps<'a>(function: &'a Function, header: usize, body: &BTreeSet<usize>) -> Vec<Step<'a>> {
    let sets_frame = |it: &Instruction| {
        (it.mnemonic(), it.op0_register(), it.op1_register()) == (Mnemonic::Mov, Register::EBP, Register::ESP)
    };
    let (has_frame, depths) = (function.instructions.iter().any(sets_frame), stack_depths(function, header, body));
    let mut factory = InstructionInfoFactory::new();
    let step = |&index: &usize| {
        let (instruction, pushed) = (&function.instructions[index], depths.as_ref().and_then(|all| all.get(&index)));
        let offset = instruction.memory_displacement32().cast_signed();
        let local = match (instruction.memory_base(), instruction.memory_index()) {
            (Register::ESP, Register::None) => pushed.map(|it| Place::Local(Register::ESP, offset.wrapping_sub(*it))),
            (Register::EBP, Register::None) if has_frame => Some(Place::Local(Register::EBP, offset)),
            _ => None,
        };
        let info = factory.info(instruction);
        let registers = info.used_registers().iter();
        let mut used: Vec<_> =
            registers.map(|it| (Place::Register(it.register().full_register32()), it.access())).collect();
        let operand = (0..instruction.op_count()).find(|&operand| instruction.op_kind(operand) == OpKind::Memory);
        used.extend(local.zip(operand.map(|operand| info.op_access(operand))));
        let places = |written: bool| used.iter().filter(move |it| is_write(it.1) == written).map(|it| it.0);
        let clobbered = SCRATCH.into_iter().filter(|_| is_call(instruction));
        let writes = places(true).chain(clobbered.map(Place::Register)).collect();
        Step { index, instruction, pushed: pushed.copied().unwrap_or(0), local, reads: places(false).collect(), writes }
    };
    body.iter().map(step).collect()
}

/// The bytes pushed between the header and each instruction. They do not add up if a callee pops its arguments.
fn stack_depths(function: &Function, header: usize, body: &BTreeSet<usize>) -> Option<BTreeMap<usize, i32>> {
    let (mut depths, mut pending) = (BTreeMap::new(), vec![(header, 0_i32)]);
    while let Some((index, depth)) = pending.pop() {
        match depths.insert(index, depth) {
            Some(known) if known != depth => return None,
            Some(_) => {}
            None => {
                let after = depth.wrapping_add(bytes_pushed(&function.instructions[index]));
                pending.extend(
                    function.successors(index).into_iter().filter(|it| body.contains(it)).map(|it| (it, after)),
                );
            }
        }
    }
    Some(depths)
}

/// The place that a step takes its result from, if it only copies or loads.
fn source(steps: &[Step<'_>], at: usize, moves: u32) -> Option<Source> {
    let Step { instruction, local, .. } = steps[at];
    let is_move = matches!(instruction.code(), Opcode::Mov_r32_rm32 | Opcode::Mov_rm32_r32);
    let (register, is_link) = match (instruction.op1_kind(), local) {
        (OpKind::Register, _) if is_move => (instruction.op1_register(), false),
        (OpKind::Memory, Some(place)) => return is_move.then_some(Source { place, is_link: false }),
        (OpKind::Memory, _) if instruction.memory_index() != Register::None => return None,
        (OpKind::Memory, _) if is_move || instruction.code() == Opcode::Lea_r32_m => {
            (instruction.memory_base(), is_move)
        }
        _ => return None,
    };
    let place = Place::Register(register);
    // A scratch register only carries a value from one place to another.
    if !SCRATCH.contains(&register) {
        return (!matches!(register, Register::None | Register::ESP)).then_some(Source { place, is_link });
    }
    let last_change = (at..steps.len()).chain(0..at).rfind(|&earlier| steps[earlier].writes.contains(&place))?;
    let earlier = source(steps, last_change, moves.checked_sub(1)?)?;
    Some(Source { is_link: is_link || earlier.is_link, ..earlier })
}

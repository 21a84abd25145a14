//! Finds the functions that an effect reaches through pointers, which its code alone does not tell.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use iced_x86::{Instruction, OpKind, Register};

use crate::emulator::{Machine, REGISTERS};
use crate::pe::Image;
use crate::retime::exact::ahead::Sandbox;
use crate::retime::exact::ahead::reach::{Reach, is_open};
use crate::verify::Trial;
use crate::verify::lockstep::Course;
use crate::verify::session::Session;
use crate::verify::subject::Subject;
use crate::x86::decode::{self, FUNCTION_REACH};
use crate::x86::function::Function;
use crate::{Error, Result, Va};

/// The most entries that a table of functions is taken to have.
const MAX_HANDLERS: u32 = 256;

/// What one run of the stock effect showed.
#[derive(Default)]
pub struct Sighting {
    /// The functions that it reached through pointers.
    pub called: BTreeSet<Va>,
    /// Whether it drew any packet.
    pub draws: bool,
}

struct Watcher<'a> {
    reach: Reach<'a>,
    called: BTreeSet<Va>,
}

/// Plays a trial. An effect that faults or does not end is refused.
pub fn watch<'a>(sandbox: &Sandbox<'_>, subject: &'a Subject<'a>, image: &'a Image, trial: &Trial) -> Result<Sighting> {
    let mut session = Session::new(subject, trial, image, None)?;
    let watcher = Rc::new(RefCell::new(Watcher { reach: sandbox.reach(image), called: BTreeSet::new() }));
    watch_from(sandbox.tick(image)?, &watcher, &mut session.machine);
    let (mut course, mut finished, mut draws) = (Course::of(&session), false, false);
    while let Some((frame, cast)) = course.next(finished)? {
        let tick = cast.map_or(Ok(()), |cast| session.start(cast)).and_then(|()| session.tick(frame, 0));
        let tick = tick.map_err(|error| Error::refused(format!("in frame {frame}, {}", session.explain(&error))))?;
        (finished, draws) = (tick.finished, draws || !tick.packets.is_empty());
    }
    let called = std::mem::take(&mut watcher.borrow_mut().called);
    Ok(Sighting { called, draws })
}

/// Puts a probe on each call through a pointer in all the new code that `entry` leads to.
fn watch_from<'a>(entry: Va, watcher: &Rc<RefCell<Watcher<'a>>>, machine: &mut Machine<'a>) {
    let reach = &mut watcher.borrow_mut().reach;
    for entry in reach.add(entry) {
        let Some(function) = &reach.functions[&entry] else { continue };
        for &instruction in function.instructions.iter().filter(|it| is_open(function, it)) {
            let watcher = watcher.clone();
            machine.probe(Va(instruction.ip32()), move |machine| {
                let target = target_of(&instruction, machine).filter(|&it| decode::is_code(machine.unpatched, it));
                if let Some(target) = target.filter(|&target| watcher.borrow_mut().called.insert(target)) {
                    watch_from(target, &watcher, machine);
                }
                Ok(())
            });
        }
    }
}

fn target_of(instruction: &Instruction, machine: &Machine<'_>) -> Option<Va> {
    let value = |register: Register| match register {
        _ if register.is_segment_register() => Some(0),
        _ => REGISTERS.get(register.number()).map(|&(_, register)| machine.register(register)),
    };
    if instruction.op0_kind() == OpKind::Register {
        return value(instruction.op0_register()).map(Va);
    }
    let address = instruction.virtual_address(0, 0, |register, _, _| value(register).map(u64::from))?;
    machine.read_u32(Va(address as u32)).ok().map(Va)
}

/// The functions that no run called, but whose addresses lie in the code that `called` leads to, or in its tables.
///
/// A battle may take branches that no trial does. A number that only looks like an address costs a useless copy.
pub fn mentioned(sandbox: &Sandbox<'_>, image: &Image, called: &BTreeSet<Va>) -> BTreeSet<Va> {
    let (mut reach, mut found) = (sandbox.reach(image), BTreeSet::new());
    let mut pending: Vec<Va> = called.iter().flat_map(|&entry| reach.add(entry)).collect();
    while let Some(entry) = pending.pop() {
        let named: Vec<Va> =
            reach.functions[&entry].iter().flat_map(|function| addresses_in(image, function)).collect();
        for address in named {
            let is_inside = reach.functions.range(..address).next_back().and_then(|(_, it)| it.as_ref());
            let is_inside =
                is_inside.is_some_and(|it| it.instructions.iter().any(|it| decode::extent(it).contains(&address)));
            if !is_inside && !called.contains(&address) && Function::at(image, address).is_ok() && found.insert(address)
            {
                pending.extend(reach.add(address));
            }
        }
    }
    found
}

/// What may be the addresses of functions near `function`: its numbers, and the entries of the tables that it indexes.
fn addresses_in(image: &Image, function: &Function) -> Vec<Va> {
    let is_near = |at: &Va| at.0.abs_diff(function.entry.0) < FUNCTION_REACH && decode::is_code(image, *at);
    let mut addresses = Vec::new();
    for instruction in &function.instructions {
        if instruction.op_kinds().any(|kind| kind == OpKind::Immediate32) {
            addresses.extend(Some(Va(instruction.immediate32())).filter(is_near));
        }
        if instruction.memory_index_scale() == 4 && instruction.memory_base() == Register::None {
            let entry = |index: u32| decode::pointer_at(image, Va(instruction.memory_displacement32()) + 4 * index);
            addresses.extend((0..MAX_HANDLERS).map_while(entry).take_while(is_near));
        }
    }
    addresses
}

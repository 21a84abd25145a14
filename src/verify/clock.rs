//! A virtual clock behind the imports that tell the time, so that a pacer never really waits.

use std::cell::Cell;
use std::rc::Rc;

use crate::emulator::Machine;
use crate::{Result, Va};

const MICROSECONDS: u64 = 1_000_000;
/// What reading the clock costs, so that a loop that spins on it soon ends.
const QUERY: u64 = 250;

/// Gives the clock, in microseconds.
pub fn install(machine: &mut Machine<'_>) -> Rc<Cell<u64>> {
    let clock = Rc::new(Cell::new(MICROSECONDS));
    let now = clock.clone();
    let advance = move |by: u64| {
        now.set(now.get() + by);
        now.get()
    };
    let (counter, sleep) = (advance.clone(), advance.clone());
    machine.stub_import("QueryPerformanceFrequency", 4, |machine| answer(machine, MICROSECONDS));
    machine.stub_import("QueryPerformanceCounter", 4, move |machine| answer(machine, counter(QUERY)));
    machine.stub_import("Sleep", 4, move |machine| Ok(sleep(1000 * u64::from(machine.argument(0)?)) as u32));
    for name in ["timeGetTime", "GetTickCount"] {
        let advance = advance.clone();
        machine.stub_import(name, 0, move |_| Ok((advance(QUERY) / 1000) as u32));
    }
    for name in ["timeBeginPeriod", "timeEndPeriod"] {
        machine.stub_import(name, 4, |_| Ok(0));
    }
    // With no user32 there is no window, so the fast-forward key is never held.
    machine.stub_import("GetModuleHandleA", 4, |_| Ok(0));
    clock
}

fn answer(machine: &mut Machine<'_>, value: u64) -> Result<u32> {
    machine.write(Va(machine.argument(0)?), &value.to_le_bytes())?;
    Ok(1)
}

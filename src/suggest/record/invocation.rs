//! The calls that a task makes, with the arguments that it has built for them.

use std::ops::Range;

use super::key::{Key, Place};
use crate::emulator::{Machine, Register};
use crate::retime::exact::layout::ARGUMENT_COUNT;
use crate::{Result, Va};

/// How much is kept of what an argument points to.
pub const POINTEE: u32 = 0x100;

/// One call, as it is entered.
#[derive(Clone)]
pub struct Invocation {
    pub function: Va,
    /// Where it returns to, and how many calls from there came before it. That is the same in every frame.
    pub site: (Va, usize),
    /// The arguments and what they point to, each with its address.
    pub windows: Vec<(Place, Va, Vec<u8>)>,
    /// Its part of a trace.
    pub accesses: Range<usize>,
}

/// The calls of one call of a task.
#[derive(Clone, Default)]
pub struct Invocations {
    pub list: Vec<Invocation>,
    /// The functions that were called too often to keep.
    pub crowded: Vec<Va>,
}

impl Invocations {
    /// Adds the call that `machine` is entering, and gives its index. Pointers are followed into `workspace`.
    /// Only the first `most` calls of a function are kept.
    pub fn note(
        &mut self,
        machine: &Machine<'_>,
        function: Va,
        workspace: &[Range<Va>],
        most: usize,
    ) -> Result<Option<usize>> {
        if self.crowded.contains(&function) {
            return Ok(None);
        }
        if self.list.iter().filter(|known| known.function == function).count() == most {
            self.crowded.push(function);
            return Ok(None);
        }
        let (first, back) = (Va(machine.register(Register::ESP)) + 4, machine.return_address()?);
        let mut windows = vec![(Place::Arguments, first, machine.read(first, 4 * ARGUMENT_COUNT)?.to_vec())];
        for index in 0..ARGUMENT_COUNT {
            let pointer = Va(machine.argument(index)?);
            if workspace.iter().any(|range| range.contains(&pointer))
                && let Ok(bytes) = machine.read(pointer, POINTEE)
            {
                windows.push((Place::Pointee(index), pointer, bytes.to_vec()));
            }
        }
        let site = (back, self.list.iter().filter(|known| known.site.0 == back).count());
        self.list.push(Invocation { function, site, windows, accesses: 0..0 });
        Ok(Some(self.list.len() - 1))
    }

    /// The call that is to this call of the task what `like` is to another.
    pub fn find(&self, like: &Invocation) -> Option<&Invocation> {
        self.list.iter().find(|known| known.site == like.site && known.function == like.function)
    }
}

impl Invocation {
    /// The address of a place, and what it held.
    pub fn window(&self, place: Place) -> Option<(Va, &[u8])> {
        self.windows.iter().find(|window| window.0 == place).map(|(_, address, bytes)| (*address, &bytes[..]))
    }

    pub fn value(&self, key: Key) -> Option<i32> {
        Some(key.read(self.window(key.place)?.1))
    }
}

//! A call that is run a piece at a time, for a loop that has no function for one pass.

use super::{Cause, Fault, Machine, OWN_SIZE, REGISTERS, STACK, STACK_HEADROOM, TRAPS_SIZE};
use crate::{Error, Va};

/// Where such a call has got to.
pub(super) struct Suspended {
    next: Va,
    registers: [u32; 8],
}

impl Machine<'_> {
    /// Makes ready to call `function`, on a stack of its own so that other calls can be made meanwhile.
    pub fn enter(&mut self, function: Va, arguments: &[u32]) -> Result<(), Fault> {
        let end = self.own + (TRAPS_SIZE - 1);
        self.probe(end, |_| Err(Error::refused("the function that was entered has returned")));
        let words = [&[end.0], arguments].concat();
        let top = self.own + (OWN_SIZE + STACK.len() as u32 - STACK_HEADROOM);
        self.start_stack(top, function, &words)?;
        self.suspended = Some(self.state(function));
        Ok(())
    }

    /// Goes on with that call until it next calls the function at `until`.
    pub fn resume(&mut self, until: Va) -> Result<(), Fault> {
        let stop = |why: &str| Fault { address: until, cause: Cause::Other(why.to_owned()) };
        let Suspended { next, registers } = self.suspended.take().ok_or_else(|| stop("no call has been entered"))?;
        REGISTERS.iter().zip(registers).for_each(|(&(_, register), value)| self.set_register(register, value));
        self.engine.passes_first = next == until;
        self.run(next, until)?;
        self.suspended = Some(self.state(until));
        Ok(())
    }

    fn state(&self, next: Va) -> Suspended {
        Suspended { next, registers: REGISTERS.map(|(_, register)| self.register(register)) }
    }
}

//! Why emulated code could not go on.

use std::fmt;

use crate::Va;

/// Code that could not go on, and where.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// The instruction that failed. For a stub, an import or a wild jump, the place that led there.
    pub address: Va,
    /// What went wrong.
    pub cause: Cause,
}

/// What went wrong in a [`Fault`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cause {
    /// A read from memory that is not there.
    Read(Va),
    /// A write to memory that is not there, or is read-only.
    Write(Va),
    /// A jump to something that is not code.
    Execute(Va),
    /// A call to an import that has no stub.
    Import(String),
    /// The processor raised the exception with this number.
    Exception(u32),
    /// More instructions than this budget.
    Budget(u64),
    /// What a stub, a probe or the engine had to say.
    Other(String),
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the code at {} ", self.address)?;
        match &self.cause {
            Cause::Read(address) => write!(f, "reads the page at {address}, where there is no memory"),
            Cause::Write(address) => write!(f, "writes to the page at {address}, which is not writable memory"),
            Cause::Execute(address) => write!(f, "jumps into the page at {address}, which is not code"),
            Cause::Import(name) => write!(f, "calls the import {name}, which has no stub"),
            Cause::Exception(0) => f.write_str("divides by zero"),
            Cause::Exception(number) => write!(f, "raises processor exception {number}"),
            Cause::Budget(budget) => write!(f, "is still running after {budget} instructions"),
            Cause::Other(message) => write!(f, "stops: {message}"),
        }
    }
}

impl std::error::Error for Fault {}

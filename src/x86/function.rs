//! Finds the instructions of a function by following its branches.

use iced_x86::Instruction;

use crate::pe::Image;
use crate::{Result, Va};

/// The instructions that can be reached from an entry point without following calls.
#[derive(Clone, Debug)]
pub struct Function {
    /// Where it is entered.
    pub entry: Va,
    /// Its instructions, by address.
    pub instructions: Vec<Instruction>,
}

impl Function {
    /// Decodes the function at `entry`, through its jump tables.
    pub fn at(_image: &Image, _entry: Va) -> Result<Function> {
        todo!()
    }
}

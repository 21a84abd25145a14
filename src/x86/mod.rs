//! 32-bit x86: assembling, decoding, and moving instructions.

pub mod assemble;
mod code;
pub mod decode;
pub mod encode;
pub mod formula;
pub mod function;

pub use code::{Code, Item, Label, Operation, Target};

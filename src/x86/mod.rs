//! 32-bit x86: assembling, decoding, and moving instructions.

pub mod formula;
pub mod function;

/// Assembled instructions, labels and data that have no address yet.
#[derive(Clone, Debug, Default)]
pub struct Code {}

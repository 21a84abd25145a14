//! The last stage: names the fields, and writes the draft as a rule file.

pub mod lines;
pub mod names;
pub mod text;

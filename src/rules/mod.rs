//! The rule language: its keys, and how files become a set of rules.

pub mod exact;
mod file;
pub mod harness;
pub mod hooks;
mod names;
pub mod pacing;
pub mod profile;
pub mod rescale;
mod set;
mod values;
mod yaml;

pub use file::RuleFile;
pub use names::{Field, Names, Struct, StructRule};
pub use set::{Rule, RuleSet, Selection};
pub use values::{Count, Formula, Line, Named, Parsed};
pub use yaml::{Located, Origin, from_yaml};

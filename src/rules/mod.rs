//! The rule language: its keys, and how files become a set of rules.

mod catalogue;
pub mod checking;
mod choose;
mod complaint;
mod document;
mod events;
pub mod exact;
mod file;
pub mod harness;
pub mod hooks;
pub mod key;
mod limits;
pub mod map;
mod names;
pub mod pacing;
pub mod packets;
pub mod profile;
pub mod rescale;
mod rule;
mod set;
mod signature;
mod source;
mod values;
mod yaml;

pub use choose::LeftOut;
pub use file::RuleFile;
pub use names::{Field, Names, Struct, StructRule};
pub use rule::{DEFAULT_FPS, Rule};
pub use set::{RuleSet, Selection};
pub use signature::{Pops, Signature};
pub use source::Source;
pub use values::{Assembly, Count, Formula, Line, Named, OneOrMore, Parsed};
pub use yaml::{Located, Origin, from_yaml};

//! Turns YAML rules into a high frame rate patch for a 32-bit Windows game.
//!
//! [`planner::plan`] resolves a [`rules::RuleSet`] against a [`pe::Image`] into a [`plan::Plan`].
//! The diff, the patched copy, the verification and the packages all read that one plan.

pub mod address;
pub mod checks;
pub mod cli;
pub mod diff;
pub mod doctor;
pub mod emulator;
pub mod error;
pub mod expr;
pub mod fallback;
pub mod game;
pub mod hooks;
pub mod install;
pub mod intercept;
pub mod output;
pub mod package;
pub mod pe;
pub mod plan;
pub mod planner;
pub mod report;
pub mod retime;
pub mod rules;
pub mod suggest;
pub mod verify;
pub mod x86;

pub use address::Va;
pub use error::{Error, Result};

#[cfg(doctest)]
#[doc = include_str!("../docs/architecture.md")]
struct ArchitectureExample;

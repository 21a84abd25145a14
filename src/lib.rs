//! Turns YAML rules into a high frame rate patch for a 32-bit Windows game.
//!
//! [`planner::plan`] resolves a [`rules::RuleSet`] against a [`pe::Image`] into a [`plan::Plan`].
//! The diff, the patched copy, the verification and the packages all read that one plan.
//! [`fallback::Planned`] does the same as the commands do, leaving out rules that only improve the picture.

pub mod address;
pub mod emulator;
pub mod error;
pub mod fallback;
pub mod output;
pub mod pe;
pub mod plan;
pub mod planner;
pub mod report;
pub mod rules;
pub mod verify;

// These serve the command and its tests, and may change with any release.
#[doc(hidden)]
pub mod checks;
#[doc(hidden)]
pub mod cli;
#[doc(hidden)]
pub mod diff;
mod doctor;
#[doc(hidden)]
pub mod expr;
#[doc(hidden)]
pub mod game;
#[doc(hidden)]
pub mod hooks;
#[doc(hidden)]
pub mod install;
mod intercept;
#[doc(hidden)]
pub mod package;
#[doc(hidden)]
pub mod retime;
#[doc(hidden)]
pub mod suggest;
#[doc(hidden)]
pub mod x86;

pub use address::Va;
pub use error::{Error, Result};

#[cfg(doctest)]
#[doc = include_str!("../docs/architecture.md")]
struct ArchitectureExample;

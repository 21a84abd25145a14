//! Detours and hand-written hooks, judged by running the patched code.

mod after;
mod detours;
mod game;
mod keeping;
mod properties;
mod real_program;
mod rules;
#[path = "../support/mod.rs"]
mod support;

//! `scale` and `postprocess` rules, `inspect`, and the built-in rule that uses them.

mod blizzard;
mod carry;
mod generator;
mod inspect;
mod judge;
mod never_wrong;
mod postprocess;
mod program;
mod real_program;
mod refusals;
#[path = "../support/mod.rs"]
mod support;
mod sweeps;
mod typed_in;
mod visual_cpp;

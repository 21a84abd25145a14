//! Reading exes, writing changed copies of them, and writing files safely.

#[path = "../support/mod.rs"]
mod support;

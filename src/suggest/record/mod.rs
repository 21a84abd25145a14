//! The first stage: plays the stock effect and keeps what each task did.

pub mod history;
pub mod invocation;
pub mod key;
pub mod recorder;
pub mod stage;
pub mod trials;

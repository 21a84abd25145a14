//! The second stage: calls each task again with something changed, to see what its fields do.

pub mod address;
pub mod picture;
pub mod regions;
pub mod rerun;
pub mod samples;
pub mod sensitivity;
pub mod series;
pub mod slots;
pub mod study;

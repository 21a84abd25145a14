//! The third stage: finds the laws, and drafts a rule from them.

pub mod arguments;
pub mod choice;
pub mod conditions;
pub mod counter_resolution;
pub mod fitter;
pub mod hints;
pub mod learn;
pub mod model;
pub mod motion;
pub mod redraw;
pub mod rewind;
pub mod steps;

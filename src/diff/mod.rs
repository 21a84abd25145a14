//! Shows what a plan changes.

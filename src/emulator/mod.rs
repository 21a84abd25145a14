//! Runs an exe's code in Unicorn.

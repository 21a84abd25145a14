//! Plays each effect stock and patched, and compares.

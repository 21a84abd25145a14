//! The ways to make code that counts frames run at a higher rate.

pub mod clock;
pub mod exact;
pub mod pacing;
pub mod packets;
pub mod rescale;

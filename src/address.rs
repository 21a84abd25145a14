//! Virtual addresses, as a debugger shows them.

use std::fmt;
use std::ops::{Add, Sub};

use serde::{Serialize, Serializer};

/// An address in the game as loaded at its preferred base.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Va(pub u32);

impl Add<u32> for Va {
    type Output = Va;

    fn add(self, offset: u32) -> Va {
        Va(self.0.wrapping_add(offset))
    }
}

impl Sub for Va {
    type Output = u32;

    fn sub(self, origin: Va) -> u32 {
        self.0.wrapping_sub(origin.0)
    }
}

impl From<Va> for u64 {
    fn from(address: Va) -> u64 {
        address.0.into()
    }
}

impl fmt::Display for Va {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("0x{:X}", self.0))
    }
}

impl fmt::Debug for Va {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Serialize for Va {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

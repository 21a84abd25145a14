//! Virtual addresses, as a debugger shows them.

use std::fmt;
use std::ops::{Add, Range, Sub};

use serde::{Serialize, Serializer};

use crate::Error;

/// An address in the game as loaded at its preferred base.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Va(pub u32);

impl Va {
    /// The address in `exe` that has the digits of `decimal`, which may have been typed without its `0x`.
    pub fn meant_by(decimal: u32, exe: &Range<Va>) -> Option<Va> {
        u32::from_str_radix(&decimal.to_string(), 16).ok().map(Va).filter(|meant| exe.contains(meant))
    }

    /// The error for an address that is not in `exe`. It blames a missing `0x` if one of `decimals` may lack it.
    pub fn outside(self, exe: &Range<Va>, decimals: impl IntoIterator<Item = u32>, otherwise: &str) -> Error {
        let hint = |decimal| Some(format!("`{decimal}` is decimal; did you mean {}?", Va::meant_by(decimal, exe)?));
        Error::refused(format!("{self} is outside the exe, which is loaded at {exe:?}"))
            .help(decimals.into_iter().find_map(hint).as_deref().unwrap_or(otherwise))
    }
}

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

//! Says where a field lies, and reads it.

use crate::expr::{Scalar, Value};

/// What a field lies in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Place {
    Node,
    /// The entry of a table.
    Entry,
    /// The arguments of a call, on the stack.
    Arguments,
    /// What this argument of a call points to.
    Pointee(u32),
}

impl Place {
    /// Whether it lasts from frame to frame.
    pub fn is_state(self) -> bool {
        matches!(self, Place::Node | Place::Entry)
    }
}

/// A field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    pub place: Place,
    pub offset: u32,
    pub size: u32,
    pub signed: bool,
}

impl Key {
    /// A field of the usual type for its size: bytes are unsigned, and the rest are signed.
    pub fn new(place: Place, offset: u32, size: u32) -> Key {
        Key { place, offset, size, signed: size > 1 }
    }

    pub fn scalar(self) -> Scalar {
        match (self.size, self.signed) {
            (1, false) => Scalar::U8,
            (1, true) => Scalar::I8,
            (2, _) => Scalar::I16,
            _ => Scalar::I32,
        }
    }

    /// Its value in the bytes of its place.
    pub fn read(self, bytes: &[u8]) -> i32 {
        bytes.get(self.offset as usize..).and_then(|bytes| self.scalar().read(bytes)).map_or(0, Value::int)
    }

    pub fn bytes(self, value: i32) -> Vec<u8> {
        self.scalar().bytes(Value::Int(value))
    }

    /// The change from one of its values to another, the short way round.
    pub fn change(self, from: i32, to: i32) -> i32 {
        let unused = 32 - 8 * self.size;
        to.wrapping_sub(from) << unused >> unused
    }

    pub fn overlaps(self, other: Key) -> bool {
        self.place == other.place && self.offset < other.offset + other.size && other.offset < self.offset + self.size
    }
}

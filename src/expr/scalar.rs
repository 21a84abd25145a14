//! The types of the values that games keep in memory.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Value;

/// A little-endian number in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "each is its Rust namesake")]
pub enum Scalar {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    F32,
    F64,
}

impl Scalar {
    const ALL: [Scalar; 8] =
        [Scalar::I8, Scalar::U8, Scalar::I16, Scalar::U16, Scalar::I32, Scalar::U32, Scalar::F32, Scalar::F64];

    /// The type that rules call `name`.
    pub fn named(name: &str) -> Option<Scalar> {
        Scalar::ALL.into_iter().find(|scalar| scalar.to_string() == name)
    }

    /// Its size in bytes.
    pub fn size(self) -> u32 {
        match self {
            Scalar::I8 | Scalar::U8 => 1,
            Scalar::I16 | Scalar::U16 => 2,
            Scalar::I32 | Scalar::U32 | Scalar::F32 => 4,
            Scalar::F64 => 8,
        }
    }

    /// Whether it is `f32` or `f64`.
    pub fn is_float(self) -> bool {
        matches!(self, Scalar::F32 | Scalar::F64)
    }

    /// Whether it can be negative.
    pub fn is_signed(self) -> bool {
        !matches!(self, Scalar::U8 | Scalar::U16 | Scalar::U32)
    }

    /// The value at the start of `bytes`, if they are long enough.
    #[inline]
    pub fn read(self, bytes: &[u8]) -> Option<Value> {
        Some(match self {
            Scalar::I8 => Value::Int(i8::from_le_bytes(*bytes.first_chunk()?).into()),
            Scalar::U8 => Value::Int((*bytes.first()?).into()),
            Scalar::I16 => Value::Int(i16::from_le_bytes(*bytes.first_chunk()?).into()),
            Scalar::U16 => Value::Int(u16::from_le_bytes(*bytes.first_chunk()?).into()),
            Scalar::I32 | Scalar::U32 => Value::Int(i32::from_le_bytes(*bytes.first_chunk()?)),
            Scalar::F32 => Value::Float(f32::from_le_bytes(*bytes.first_chunk()?).into()),
            Scalar::F64 => Value::Float(f64::from_le_bytes(*bytes.first_chunk()?)),
        })
    }

    /// The bytes that storing `value` leaves. Integers wrap, as they do in the game.
    pub fn bytes(self, value: Value) -> Vec<u8> {
        match self {
            Scalar::F32 => (value.float() as f32).to_le_bytes().to_vec(),
            Scalar::F64 => value.float().to_le_bytes().to_vec(),
            _ => value.int().to_le_bytes()[..self.size() as usize].to_vec(),
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

//! The keys that say how a function is called.

use schemars::JsonSchema;
use serde::Deserialize;

use super::Count;

/// How a function returns, for every rule that intercepts it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Signature {
    /// The bytes of arguments that it pops.
    pub pops: Pops,
    /// Whether its result is a float, on the x87 stack, and not an integer in eax.
    pub float_result: bool,
}

/// The bytes of arguments that a function removes from the stack as it returns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(try_from = "Count")]
#[schemars(with = "Count", inline)]
pub struct Pops(pub u32);

impl TryFrom<Count> for Pops {
    type Error = String;

    fn try_from(Count(bytes): Count) -> Result<Pops, String> {
        match bytes.is_multiple_of(4) && bytes <= u16::MAX.into() {
            true => Ok(Pops(bytes)),
            false => {
                Err(format!("a function cannot pop {bytes} bytes: each argument takes 4, and `ret` counts to 65532"))
            }
        }
    }
}

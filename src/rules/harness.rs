//! The keys that say how to run a game in the emulator.

use schemars::JsonSchema;
use serde::Deserialize;

/// To be written.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct HarnessRule {}

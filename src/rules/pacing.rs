//! The keys that pace a game's loop.

use schemars::JsonSchema;
use serde::Deserialize;

/// To be written.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PacerRule {}

/// To be written.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PacingRule {}

//! The keys of exact rules.

use schemars::JsonSchema;
use serde::Deserialize;

/// To be written.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EngineRule {}

/// To be written.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TaskRule {}

//! The keys of rescale rules.

use schemars::JsonSchema;
use serde::Deserialize;

use super::Count;

/// To be written.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PostprocessRule {}

/// To be written.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ScaleRule {}

/// The largest error allowed in what is drawn, in the game's units. What is left out must be exact.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ToleranceRule {
    /// In each coordinate of a position.
    pub position: Option<Count>,
    /// In each angle.
    pub turn: Option<Count>,
    /// In each factor of a scale.
    pub scale: Option<Count>,
    /// In a fade or a brightness.
    pub fade: Option<Count>,
}

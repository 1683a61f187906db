//! `sets.toml`: named selections of metrics.

use serde::Deserialize;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SetsFile {
    pub set: Vec<SetDefinition>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SetDefinition {
    pub name: String,
    pub about: String,
    /// Ids. An architecture need not have them all.
    pub metrics: Vec<String>,
}

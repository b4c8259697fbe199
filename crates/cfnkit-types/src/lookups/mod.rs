//! Types that read the account and change nothing.

pub mod account;
pub mod instance_types;
pub mod resource;
pub mod zones;

use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Refresh {
    /// Any text. CloudFormation reads again only when a property changes, so change this to get a new answer.
    #[serde(rename = "Refresh")]
    _text: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct InstanceType(
    #[schemars(regex(pattern = r"^[a-z0-9-]+\.[a-z0-9-]+$"), length(max = 64))] pub String,
);

//! `Custom::InstanceTypes`

use cfnkit_template::Extension;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Refresh;
use crate::definition::ASSUME_ROLE_ACTION;
use crate::{Definition, Lifecycle};

/// Which of some instance types the region offers. It fails if it offers none of them.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub struct Properties {
    /// Names such as `m7g.large`, or patterns such as `m*.large`, best first. `*` stands for any text.
    #[schemars(length(min = 1, max = 200))]
    pub candidates: Vec<Pattern>,
    #[serde(flatten)]
    _refresh: Refresh,
}

#[derive(Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Pattern(#[schemars(regex(pattern = r"^[a-z0-9.*-]+$"), length(max = 64))] pub String);

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub struct Attributes {
    /// Those offered, in the order of `Candidates`. A pattern's are by family, then smallest first.
    pub available: Vec<String>,
    /// The first of `Available`.
    pub first: String,
}

impl Definition for Properties {
    const TYPE: &str = "Custom::InstanceTypes";
    const LIFECYCLE: Lifecycle = Lifecycle::Lookup;
    const ACTIONS: &[&str] = &[ASSUME_ROLE_ACTION, "ec2:DescribeInstanceTypeOfferings"];
    const EXTENSION: Extension = Extension::giving("Available");
    type Target = ();
    type Attributes = Attributes;
}

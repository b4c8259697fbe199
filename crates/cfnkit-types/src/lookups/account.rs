//! `Custom::Account`

use cfnkit_template::Extension;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Refresh;
use crate::definition::ASSUME_ROLE_ACTION;
use crate::{Definition, Lifecycle};

/// The account's EC2 settings in this region.
#[derive(Deserialize, JsonSchema)]
pub struct Properties {
    #[serde(flatten)]
    _refresh: Refresh,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub struct Attributes {
    /// The platforms that EC2 reports. AWS has retired the setting, so expect only `VPC`.
    pub platforms: Vec<String>,
    /// The default VPC, or empty if the region has none.
    pub default_vpc_id: String,
}

impl Definition for Properties {
    const TYPE: &str = "Custom::Account";
    const LIFECYCLE: Lifecycle = Lifecycle::Lookup;
    const ACTIONS: &[&str] = &[ASSUME_ROLE_ACTION, "ec2:DescribeAccountAttributes"];
    const EXTENSION: Extension = Extension::giving("Platforms");
    type Target = ();
    type Attributes = Attributes;
}

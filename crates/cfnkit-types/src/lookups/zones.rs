//! `Custom::AvailabilityZones`

use cfnkit_template::Extension;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{InstanceType, Refresh};
use crate::definition::ASSUME_ROLE_ACTION;
use crate::{Definition, Lifecycle};

/// The region's usable Availability Zones, at first in order of name. A zone that has been chosen keeps its
/// position. Local and Wavelength Zones are left out.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub struct Properties {
    /// How many zones to give. Fewer usable zones is a failure. The default is all of them.
    #[schemars(range(min = 1))]
    pub count: Option<usize>,
    /// Only zones that offer every one of these.
    #[serde(default)]
    #[schemars(length(max = 100))]
    pub instance_types: Vec<InstanceType>,
    #[serde(flatten)]
    _refresh: Refresh,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub struct Attributes {
    /// The zones' names, such as `us-east-1a`.
    pub names: Vec<String>,
    /// Their ids in the same order, such as `use1-az4`. An id means the same zone in every account.
    pub ids: Vec<String>,
    /// How many zones are in `Names`.
    pub count: usize,
}

impl Definition for Properties {
    const TYPE: &str = "Custom::AvailabilityZones";
    const LIFECYCLE: Lifecycle = Lifecycle::Lookup;
    const ACTIONS: &[&str] =
        &[ASSUME_ROLE_ACTION, "ec2:DescribeAvailabilityZones", "ec2:DescribeInstanceTypeOfferings"];
    const EXTENSION: Extension = Extension::giving("Names");
    type Target = ();
    type Attributes = Attributes;
}

//! `Custom::Lookup`

use std::collections::BTreeMap;

use cfnkit_schema::Problems;
use cfnkit_template::Extension;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Refresh;
use crate::definition::ASSUME_ROLE_ACTION;
use crate::select::{Attributes, RESULT, Select, UNSELECTED};
use crate::{Definition, Facts, Lifecycle};

/// Properties of a resource that already exists, of any type that Cloud Control can read.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub struct Properties {
    /// Such as `AWS::EC2::VPC`. Types other than the network ones need the provider stack's `LookupPolicyArns`.
    #[schemars(regex(pattern = "^[A-Za-z0-9]{2,64}::[A-Za-z0-9]{2,64}::[A-Za-z0-9]{2,64}$"))]
    pub type_name: String,
    /// The resource's primary identifier, usually what `Ref` gives. Join the parts of a compound one with `|`.
    #[schemars(length(min = 1, max = 1024))]
    pub identifier: String,
    /// For each attribute that you want, its name and a JMESPath expression, such as `Cidr: CidrBlock`.
    pub select: BTreeMap<String, String>,
    /// Where the resource is. The default is the provider's region.
    #[schemars(regex(pattern = "^[a-z]+(-[a-z]+)+-[0-9]+$"))]
    pub region: Option<String>,
    /// `true` lets `Select` see properties that look like secrets, and marks the reply `NoEcho`.
    #[serde(default)]
    pub reveal_secrets: bool,
    #[serde(flatten)]
    _refresh: Refresh,
}

impl Definition for Properties {
    const TYPE: &str = "Custom::Lookup";
    const LIFECYCLE: Lifecycle = Lifecycle::Lookup;
    /// Cloud Control's own action, then those with which it reads the network types.
    const ACTIONS: &[&str] = &[
        ASSUME_ROLE_ACTION,
        "cloudformation:GetResource",
        "ec2:DescribeInternetGateways",
        "ec2:DescribeManagedPrefixLists",
        "ec2:DescribeNatGateways",
        "ec2:DescribeNetworkAcls",
        "ec2:DescribeRouteTables",
        "ec2:DescribeSecurityGroups",
        "ec2:DescribeSubnets",
        "ec2:DescribeVpcAttribute",
        "ec2:DescribeVpcEncryptionControls",
        "ec2:DescribeVpcs",
        "ec2:GetManagedPrefixListEntries",
    ];
    const EXTENSION: Extension = Extension { rules: &[UNSELECTED], ..Extension::giving(RESULT) };
    type Target = ();
    type Attributes = Attributes;

    fn validate(&self, _: &Facts, problems: &mut Problems) {
        Select::required(&self.select, problems);
    }
}

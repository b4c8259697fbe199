//! `Custom::Preflight`

pub mod needs;
mod template;

use cfnkit_template::Extension;
use cfnkit_template::parameters::DeployTimeConstraint;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::definition::{ASSUME_ROLE_ACTION, ROLLBACK_ACTION};
use crate::lookups::{InstanceType, Refresh};
use crate::{Definition, Lifecycle};

/// Fails, with every problem at once, if the region or a quota would refuse the stack.
/// Name it in the `DependsOn` of the resources that should wait for it.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub struct Properties {
    /// Resource types that the region must have. Custom resources among them are ignored.
    #[serde(default)]
    #[schemars(length(max = 500))]
    pub resource_types: Vec<String>,
    /// Instance types that the region must offer, besides those in `Quotas.Instances`.
    #[serde(default)]
    #[schemars(length(max = 500))]
    pub instance_types: Vec<InstanceType>,
    /// Parameters' values, and constraints that CloudFormation cannot check. `cfnkit expand` writes these.
    #[serde(default)]
    #[schemars(length(max = 200))]
    pub parameters: Vec<DeployTimeConstraint>,
    /// How much the whole stack needs. What it holds already is not counted twice.
    #[serde(default)]
    pub quotas: Quotas,
    /// The stack whose resources `Quotas` includes. The default is the one that holds this resource.
    pub stack_name: Option<String>,
    /// `true` succeeds whatever is found, and leaves the problems in the attributes.
    #[serde(default)]
    pub report_only: bool,
    #[serde(flatten)]
    _refresh: Refresh,
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub struct Report {
    /// `true` if no problem was found.
    pub passed: bool,
    /// What would be refused, each with its fix.
    pub problems: Vec<String>,
    /// What could not be checked, and why. This never fails a stack.
    pub unchecked: Vec<String>,
    /// The resource types that the region lacks.
    pub missing_resource_types: Vec<String>,
    /// The instance types that the region does not offer.
    pub missing_instance_types: Vec<String>,
    /// The quotas that would be exceeded, each as `service/code`.
    pub exceeded_quotas: Vec<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub struct Quotas {
    /// How many VPCs.
    pub vpcs: Option<u32>,
    /// How many internet gateways.
    pub internet_gateways: Option<u32>,
    /// How many Elastic IPs.
    pub elastic_ips: Option<u32>,
    /// The on-demand instances. Those of the standard families are counted against the vCPU quota.
    #[serde(default)]
    #[schemars(length(max = 500))]
    pub instances: Vec<Instances>,
    /// Any other quotas. These are compared with the limit alone, as their current use is not known.
    #[serde(default)]
    #[schemars(length(max = 20))]
    pub other: Vec<Other>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub struct Instances {
    /// Such as `m7g.large`.
    pub instance_type: InstanceType,
    /// How many run at once.
    pub count: u32,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub struct Other {
    /// Such as `lambda`.
    pub service_code: String,
    /// Such as `L-B99A9384`.
    pub quota_code: String,
    /// The least that the quota must be.
    pub needed: u64,
}

impl Quotas {
    pub fn instance_types(&self) -> impl Iterator<Item = &String> {
        self.instances.iter().filter(|it| it.count > 0).map(|it| &it.instance_type.0)
    }
}

impl Report {
    pub fn skip(&mut self, what: &str, why: impl std::fmt::Display) {
        self.unchecked.push(format!("{what}: {why}"));
    }

    pub fn merge(mut self, other: Self) -> Self {
        self.problems.extend(other.problems);
        self.unchecked.extend(other.unchecked);
        self.missing_resource_types.extend(other.missing_resource_types);
        self.missing_instance_types.extend(other.missing_instance_types);
        self.exceeded_quotas.extend(other.exceeded_quotas);
        Self { passed: self.problems.is_empty(), ..self }
    }
}

impl Definition for Properties {
    const TYPE: &str = "Custom::Preflight";
    const LIFECYCLE: Lifecycle = Lifecycle::Query;
    const ACTIONS: &[&str] = &[
        ASSUME_ROLE_ACTION,
        ROLLBACK_ACTION,
        "cloudformation:DescribeType",
        "ec2:DescribeAddresses",
        "ec2:DescribeInstanceTypeOfferings",
        "ec2:DescribeInstanceTypes",
        "ec2:DescribeInstances",
        "ec2:DescribeInternetGateways",
        "ec2:DescribeVpcs",
        "servicequotas:GetAWSDefaultServiceQuota",
        "servicequotas:GetServiceQuota",
    ];
    const EXTENSION: Extension = template::EXTENSION;
    type Target = ();
    type Attributes = Report;
}

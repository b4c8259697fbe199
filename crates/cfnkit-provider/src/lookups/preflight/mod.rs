//! `Custom::Preflight`.

mod availability;
mod quotas;

use cfnkit::{Context, Error, Result};
use cfnkit_template::parameters::Leftover;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::quotas::Needs;
use super::ec2::Ec2;
use super::{InstanceType, Refresh, distinct};

pub(super) const ACTIONS: &[&str] = &[
    Context::ROLLBACK_ACTION,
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

/// What `Unchecked` may take of a stack's 4,096-byte reply.
const MOST_UNCHECKED_BYTES: usize = 2400;

/// Fails, with every problem at once, if the region or a quota would refuse the stack.
/// Name it in the `DependsOn` of the resources that should wait for it.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub(super) struct Properties {
    /// Resource types that the region must have. Custom resources among them are ignored.
    #[serde(default)]
    #[schemars(length(max = 500))]
    resource_types: Vec<String>,
    /// Instance types that the region must offer, besides those in `Quotas.Instances`.
    #[serde(default)]
    #[schemars(length(max = 500))]
    instance_types: Vec<InstanceType>,
    /// Parameters' values, and constraints that CloudFormation cannot check. `cfnkit expand` writes these.
    #[serde(default)]
    #[schemars(length(max = 200))]
    parameters: Vec<Leftover>,
    /// How much the whole stack needs. What it holds already is not counted twice.
    #[serde(default)]
    quotas: Needs,
    /// The stack whose resources `Quotas` includes. The default is the one that holds this resource.
    stack_name: Option<String>,
    /// `true` succeeds whatever is found, and leaves the problems in the attributes.
    #[serde(default)]
    report_only: bool,
    #[serde(flatten)]
    _refresh: Refresh,
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub(super) struct Report {
    /// `true` if no problem was found.
    passed: bool,
    /// What would be refused, each with its fix.
    problems: Vec<String>,
    /// What could not be checked, and why. This never fails a stack.
    unchecked: Vec<String>,
    /// The resource types that the region lacks.
    missing_resource_types: Vec<String>,
    /// The instance types that the region does not offer.
    missing_instance_types: Vec<String>,
    /// The quotas that would be exceeded, each as `service/code`.
    exceeded_quotas: Vec<String>,
}

impl Report {
    fn skip(&mut self, what: &str, why: impl std::fmt::Display) {
        self.unchecked.push(format!("{what}: {why}"));
    }

    fn merge(mut self, other: Self) -> Self {
        self.problems.extend(other.problems);
        self.unchecked.extend(other.unchecked);
        self.missing_resource_types.extend(other.missing_resource_types);
        self.missing_instance_types.extend(other.missing_instance_types);
        self.exceeded_quotas.extend(other.exceeded_quotas);
        Self { passed: self.problems.is_empty(), ..self }
    }

    /// Keeps a long account of what was not checked from failing a stack by its size alone.
    fn shorten(&mut self) {
        let share = MOST_UNCHECKED_BYTES / self.unchecked.len().max(1);
        for line in self.unchecked.iter_mut().filter(|line| line.len() > share) {
            line.truncate(line.floor_char_boundary(share));
            line.push('…');
        }
    }
}

fn parameters(all: &[Leftover], not_offered: &[String]) -> Report {
    let problem = |parameter: &Leftover| {
        let is_missing = parameter.instance_types().iter().any(|name| not_offered.contains(name));
        let missing = || format!("{} must be an instance type that the region offers.", parameter.name());
        parameter.check().err().or_else(|| is_missing.then(missing))
    };
    Report { problems: all.iter().filter_map(problem).collect(), ..Report::default() }
}

pub(super) async fn check(cx: &Context, wish: Properties) -> Result<Report> {
    let ec2 = Ec2::new(cx).await?;
    let resource_types = distinct(&wish.resource_types);
    let chosen: Vec<_> = wish.parameters.iter().flat_map(Leftover::instance_types).collect();
    let named = wish.instance_types.iter().map(|name| &name.0).chain(&chosen);
    let instance_types = distinct(named.chain(wish.quotas.instance_types()));
    let (resources, instances, quotas) = tokio::join!(
        availability::resource_types(cx, ec2.region(), &resource_types),
        availability::instance_types(&ec2, &instance_types),
        quotas::check(cx, &ec2, &wish.quotas, wish.stack_name.as_deref()),
    );
    let parameters = parameters(&wish.parameters, &instances.missing_instance_types);
    let mut report = parameters.merge(resources).merge(instances).merge(quotas);
    if cx.stack_id().is_some() {
        report.shorten();
    }
    if report.passed || wish.report_only {
        return Ok(report);
    }
    let unchecked = report.unchecked.iter().map(|line| format!("Not checked: {line}"));
    let failure = unchecked.fold(Error::new(report.problems.join(" ")), Error::advise);
    // A rollback that fails leaves the stack stuck, which is worse than anything found here.
    match cx.is_rollback().await {
        Ok(true) => Ok(report),
        Ok(false) => Err(failure),
        Err(unknown) => Err(failure.advise(unknown)),
    }
}

//! `Custom::Lookup`.

use std::collections::BTreeMap;

use aws_sdk_cloudcontrol::config::Region;
use aws_sdk_cloudcontrol::error::ProvideErrorMetadata;
use cfnkit::aws::{client, is_denial};
use cfnkit::{Context, Error, Problems, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::selection::Selection;
use super::{GRANT, Refresh, secrets};

/// Cloud Control's own action, then those with which it reads the network types.
pub(super) const ACTIONS: &[&str] = &[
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

const MOST_SELECTIONS: usize = 50;

/// Properties of a resource that already exists, of any type that Cloud Control can read.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub(super) struct Properties {
    /// Such as `AWS::EC2::VPC`. Types other than the network ones need the provider stack's `LookupPolicyArns`.
    #[schemars(regex(pattern = "^[A-Za-z0-9]{2,64}::[A-Za-z0-9]{2,64}::[A-Za-z0-9]{2,64}$"))]
    type_name: String,
    /// The resource's primary identifier, usually what `Ref` gives. Join the parts of a compound one with `|`.
    #[schemars(length(min = 1, max = 1024))]
    identifier: String,
    /// For each attribute that you want, its name and a JMESPath expression, such as `Cidr: CidrBlock`.
    select: BTreeMap<String, String>,
    /// Where the resource is. The default is the provider's region.
    #[schemars(regex(pattern = "^[a-z]+(-[a-z]+)+-[0-9]+$"))]
    region: Option<String>,
    /// `true` lets `Select` see properties that look like secrets, and marks the reply `NoEcho`.
    #[serde(default)]
    reveal_secrets: bool,
    #[serde(flatten)]
    _refresh: Refresh,
}

#[derive(Serialize, JsonSchema)]
#[serde(transparent)]
pub(super) struct Attributes(BTreeMap<String, Selected>);

/// Each name in `Select`: text or a list. A nested value becomes dotted names, such as `Tags.0.Key`.
#[derive(Serialize, JsonSchema)]
struct Selected(Value);

pub(super) async fn read(cx: &Context, wish: Properties) -> Result<Attributes> {
    let selections = selections(&wish.select)?;
    let mut properties = fetch(cx, &wish).await?;
    let withheld = secrets::withhold(&wish.type_name, &mut properties, wish.reveal_secrets);
    if wish.reveal_secrets {
        cx.no_echo();
    }

    let (mut found, mut failures) = (BTreeMap::new(), Vec::new());
    for (name, selection) in selections {
        match selection.apply(&properties) {
            Ok(value) => _ = found.insert(name.to_owned(), Selected(value)),
            Err(failure) => failures.push(format!("Select.{name} {failure}.")),
        }
    }
    if failures.is_empty() {
        return Ok(Attributes(found));
    }
    let mut names: Vec<_> = properties.as_object().into_iter().flatten().map(|it| it.0.as_str()).collect();
    names.sort_unstable();
    failures.push(format!("{} {} has the properties {}.", wish.type_name, wish.identifier, names.join(", ")));
    Err(Error::new([failures, withheld].concat().join(" ")))
}

fn selections(select: &BTreeMap<String, String>) -> Result<Vec<(&str, Selection)>> {
    if !(1..=MOST_SELECTIONS).contains(&select.len()) {
        return Err(Error::new(format!(
            "Select must have 1 to {MOST_SELECTIONS} names, such as Cidr: CidrBlock."
        )));
    }
    let (mut selections, mut problems) = (Vec::new(), Problems::default());
    for (name, expression) in select {
        let path = format!("Select.{name}");
        if name.is_empty() || !name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_') {
            problems.add(&path, "must be named with letters, digits and _ only");
        }
        match Selection::new(expression) {
            Ok(selection) => selections.push((name.as_str(), selection)),
            Err(fault) => problems.add(&path, fault),
        }
    }
    problems.into_result()?;
    Ok(selections)
}

async fn fetch(cx: &Context, wish: &Properties) -> Result<Value> {
    let Properties { type_name, identifier, .. } = wish;
    let aws = cx.aws().await;
    let region = wish.region.clone().map_or_else(|| crate::region(aws), Ok)?;
    let cloud_control = client!(aws_sdk_cloudcontrol, aws, region(Region::new(region.clone())));
    let request = cloud_control.get_resource().type_name(type_name).identifier(identifier);
    let reply = request.send().await.map_err(|error| {
        let message = error.message().unwrap_or_default();
        // A denial of the type's own calls comes wrapped in an error of Cloud Control's.
        if is_denial(&error) || ["AccessDenied", "not authorized"].iter().any(|sign| message.contains(sign)) {
            let detail = message.trim_end_matches('.');
            return Error::new(format!("The provider's role may not read {type_name}: {detail}."))
                .advise(GRANT);
        }
        match error.code() {
            Some("ResourceNotFoundException") => Error::new(format!(
                "This account has no {type_name} {identifier} in {region}. Check Identifier and Region."
            )),
            Some("TypeNotFoundException") => {
                Error::new(format!("{region} has no resource type {type_name}. Check TypeName and Region."))
            }
            Some("UnsupportedActionException") => Error::new(format!(
                "Cloud Control cannot read {type_name}. Pass the value to the stack as a parameter."
            )),
            _ => Error::aws("cloudformation:GetResource", format_args!("{type_name} {identifier}"), &error),
        }
    })?;
    let text = reply.resource_description().and_then(|it| it.properties()).unwrap_or("{}");
    Ok(serde_json::from_str(text)?)
}

//! `Custom::Lookup`

use std::collections::BTreeMap;

use cfnkit_schema::{Problem, Problems, nearest};
use cfnkit_template::check::{Attribute, Lint};
use cfnkit_template::model::{Resource, is_opaque};
use cfnkit_template::{Entry, Extension};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Refresh, Selection};
use crate::definition::ASSUME_ROLE_ACTION;
use crate::{Definition, Facts, Lifecycle};

const MAX_SELECTIONS: usize = 50;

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

#[derive(Serialize, JsonSchema)]
#[serde(transparent)]
pub struct Attributes(pub BTreeMap<String, Selected>);

/// Each name in `Select`: text or a list. A nested value becomes dotted names, such as `Tags.0.Key`.
#[derive(Serialize, JsonSchema)]
pub struct Selected(pub Value);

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
    const EXTENSION: Extension = Extension {
        rules: &[Lint::adding_to::<Attribute>("A name that a lookup does not `Select`.", |cx| {
            Attribute::of_type(cx, Self::TYPE, unselected)
        })],
        ..Extension::giving("NAME with a name in its Select")
    };
    type Target = ();
    type Attributes = Attributes;

    fn validate(&self, _: &Facts, problems: &mut Problems) {
        problems.extend(self.selections().err().into_iter().flatten());
    }
}

impl Properties {
    /// Each name in `Select`, with its compiled expression.
    pub fn selections(&self) -> Result<Vec<(&str, Selection)>, Problems> {
        if !(1..=MAX_SELECTIONS).contains(&self.select.len()) {
            let problem = format!("must have 1 to {MAX_SELECTIONS} names, such as Cidr: CidrBlock");
            return Err(Problem::new("Select", problem).into());
        }
        let (mut selections, mut problems) = (Vec::new(), Problems::default());
        for (name, expression) in &self.select {
            let path = format!("Select.{name}");
            if name.is_empty() || !name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_') {
                problems.add(&path, "must be named with letters, digits and _ only");
            }
            match Selection::new(expression) {
                Ok(selection) => selections.push((name.as_str(), selection)),
                Err(problem) => problems.add(&path, problem),
            }
        }
        problems.into_result().map(|()| selections)
    }
}

/// A lookup's attributes are the names in its `Select`, and whatever lies beneath them.
fn unselected(lookup: &Resource, attribute: &str) -> Option<String> {
    let select = lookup.node.at(&["Properties", "Select"]);
    let select = select.filter(|it| !is_opaque(it))?;
    let names = || select.entries().iter().map(Entry::key);
    let reads =
        |name| attribute.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
    (!names().any(reads)).then(|| {
        let advice = nearest(attribute, names())
            .map_or("add it there.".into(), |meant| format!("did you mean {meant}?"));
        format!("{} has no {attribute} in its Select; {advice}", lookup.id)
    })
}

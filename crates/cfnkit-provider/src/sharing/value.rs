//! `Custom::SharedValue`

use std::collections::BTreeSet;

use cfnkit::{Context, Done, Outcome, Problems, Resource, Result, SdkConfig};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::content::Content;
use super::publisher::{Publisher, Wish};
use super::value_path;
use crate::parameter::{self, Name, Region, locked};

/// A value for other stacks, kept as an ordinary SSM parameter. Unlike an export, it may change or go while it
/// is in use, and may be copied to other regions.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub(crate) struct Properties {
    #[serde(flatten)]
    place: Place,
    /// Text, or a list whose items have no commas. It must not be a secret.
    value: Content,
    /// The regions that get a copy, besides the provider's own. Removing one removes its copy.
    regions: Option<Vec<Region>>,
    /// `true` overwrites a parameter that already has this `Name`, such as a retained one.
    #[serde(default)]
    adopt: bool,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub(crate) struct Place {
    /// The parameter's name under `/cfnkit/shared/`, such as `network/vpc-id`.
    name: Name,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub(crate) struct Attributes {
    /// The parameter's full name, which is the same in every region.
    name: String,
    /// The parameter's ARN in the provider's region.
    arn: String,
    /// The parameter's version in the provider's region.
    version: i64,
}

pub(crate) struct SharedValues {
    region: String,
}

impl SharedValues {
    pub(crate) fn new(aws: &SdkConfig) -> Result<Self> {
        Ok(Self { region: crate::region(aws)? })
    }
}

impl Resource for SharedValues {
    const TYPE: &str = "Custom::SharedValue";
    const ACTIONS: &[&str] = &[parameter::GET, parameter::HISTORY, parameter::PUT, parameter::DELETE];
    type Target = Place;
    type Properties = Properties;
    type Attributes = Attributes;

    fn validate(&self, properties: &Properties, problems: &mut Problems) {
        properties.value.check(problems);
    }

    async fn create(&self, cx: &Context, properties: Properties) -> Outcome<Attributes> {
        let Properties { place: Place { name }, value, regions, adopt } = properties;
        let mut others: BTreeSet<_> = regions.into_iter().flatten().map(|region| region.0).collect();
        others.remove(&self.region);
        let (wish, path) =
            (Wish { content: value, home: self.region.clone(), others, adopt }, value_path(&name));
        let published = locked(cx, &name.0, async |lease, ledger| {
            Publisher { cx, path: &path, lease, ledger }.publish(&wish).await
        });
        let (version, arn) = published.await?;
        Ok(Done(Attributes { name: path, arn, version }))
    }

    async fn delete(&self, cx: &Context, Place { name }: Place) -> Outcome<()> {
        let path = &value_path(&name);
        locked(cx, &name.0, async |lease, ledger| Publisher { cx, path, lease, ledger }.withdraw().await)
            .await?;
        Ok(Done(()))
    }
}

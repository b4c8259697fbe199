//! `Custom::SharedValue`

use std::collections::BTreeSet;

use cfnkit::{ClaimKey, Context, Done, Outcome, Ownership, Problems, Resource, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::content::Content;
use super::publisher::Publisher;
use super::{SharedValueRecord, value_path};
use crate::parameter::{self, Name, Region};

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
    /// `true` overwrites a parameter that already has this `Name`, such as a retained one. A rollback restores its value.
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

pub(crate) struct SharedValues;

impl Resource for SharedValues {
    const TYPE: &str = "Custom::SharedValue";
    const ACTIONS: &[&str] =
        &[parameter::GET, parameter::HISTORY, parameter::PUT, parameter::DELETE, Context::ROLLBACK_ACTION];
    const OWNERSHIP: Ownership = Ownership::FixedName;
    type Target = Place;
    type Properties = Properties;
    type Attributes = Attributes;

    fn validate(&self, properties: &Properties, problems: &mut Problems) {
        properties.value.check(problems);
    }

    fn claim_key(&self, _: &Context, Place { name }: &Place) -> Option<ClaimKey> {
        Some(
            ClaimKey::new(format!("The parameter {}", value_path(name)))
                .in_record::<SharedValueRecord>(&name.0),
        )
    }

    async fn exists(&self, cx: &Context, Place { name }: Place) -> Result<bool> {
        Publisher::of(cx, &name)?.exists().await
    }

    async fn create(
        &self,
        cx: &Context,
        Properties { place, value, regions, adopt }: Properties,
    ) -> Outcome<Attributes> {
        let home = crate::region(cx.aws().await)?;
        let others: BTreeSet<_> =
            regions.into_iter().flatten().map(|it| it.0).filter(|it| *it != home).collect();
        let mut publisher = Publisher::of(cx, &place.name)?;
        let (version, arn) =
            publisher.publish(&value, &Vec::from_iter([home].into_iter().chain(others)), adopt).await?;
        Ok(Done(Attributes { name: publisher.path, arn, version }))
    }

    async fn delete(&self, cx: &Context, Place { name }: Place) -> Outcome<()> {
        Publisher::of(cx, &name)?.withdraw().await.map(Done)
    }

    async fn repair(&self, cx: &Context, Place { name }: Place) -> Result<()> {
        Publisher::of(cx, &name)?.repair().await
    }

    /// Even if the copy at home stays, this instance may be the last to want one in another region.
    async fn release(&self, cx: &Context, place: Place) -> Outcome<()> {
        self.delete(cx, place).await
    }
}

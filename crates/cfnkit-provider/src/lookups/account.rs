//! `Custom::Account`.

use cfnkit::{Context, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Refresh;
use super::ec2::Ec2;

pub(super) const ACTIONS: &[&str] = &["ec2:DescribeAccountAttributes"];

/// The account's EC2 settings in this region.
#[derive(Deserialize, JsonSchema)]
pub(super) struct Properties {
    #[serde(flatten)]
    _refresh: Refresh,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub(super) struct Attributes {
    /// The platforms that EC2 reports. AWS has retired the setting, so expect only `VPC`.
    platforms: Vec<String>,
    /// The default VPC, or empty if the region has none.
    default_vpc_id: String,
}

pub(super) async fn read(cx: &Context, _: Properties) -> Result<Attributes> {
    let mut found = Ec2::new(cx).await?.account_attributes().await?;
    let mut take = |name| found.remove(name).filter(|values| !values.is_empty());
    Ok(Attributes {
        platforms: take("supported-platforms").unwrap_or_else(|| vec!["VPC".into()]),
        default_vpc_id: take("default-vpc").into_iter().flatten().find(|id| id != "none").unwrap_or_default(),
    })
}

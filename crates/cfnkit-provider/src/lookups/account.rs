//! `Custom::Account`.

use cfnkit::{Context, Result};
use cfnkit_types::lookups::account::{Attributes, Properties};

use super::ec2::Ec2;

pub(crate) async fn read(cx: &Context, _: Properties) -> Result<Attributes> {
    let mut found = Ec2::new(cx).await?.account_attributes().await?;
    let mut take = |name| found.remove(name).filter(|values| !values.is_empty());
    Ok(Attributes {
        platforms: take("supported-platforms").unwrap_or_else(|| vec!["VPC".into()]),
        default_vpc_id: take("default-vpc").into_iter().flatten().find(|id| id != "none").unwrap_or_default(),
    })
}

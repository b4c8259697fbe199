//! Sends EC2's calls, and needs no API models. Its SDK would take longer to compile than all the others together.

use std::time::Duration;

use aws_sdk_cloudformation::config::endpoint::{DefaultResolver, Params, ResolveEndpoint};
use cfnkit::{Context, Error, Result, Role, SdkConfig};
use cfnkit_api::ec2;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::lookups::GRANT;
use crate::transport::{Transport, endpoint_override, explain, is_denial};

const TIMEOUT: Duration = Duration::from_secs(20);

pub(in crate::lookups) struct Ec2<'a> {
    cx: &'a Context,
    pub(in crate::lookups) role: Role,
    region: String,
    endpoint: String,
}

/// A call's parameters.
#[derive(Clone, Default)]
pub(super) struct Form {
    fields: Vec<(String, String)>,
    filters: usize,
}

impl Form {
    pub(super) fn with(mut self, name: impl Into<String>, value: impl ToString) -> Self {
        self.fields.push((name.into(), value.to_string()));
        self
    }

    pub(super) fn filter(mut self, name: &str, values: &[&str]) -> Self {
        self.filters += 1;
        let filter = format!("Filter.{}", self.filters);
        let named = self.with(format!("{filter}.Name"), name);
        values.iter().zip(1..).fold(named, |form, (value, n)| form.with(format!("{filter}.Value.{n}"), value))
    }
}

/// EC2's form of a list.
#[derive(Deserialize)]
pub(super) struct Set<T> {
    #[serde(default = "Vec::new", rename = "item")]
    pub(super) items: Vec<T>,
}

impl<T> Default for Set<T> {
    fn default() -> Self {
        Self { items: Vec::new() }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Page<T> {
    #[serde(default = "Set::default", alias = "accountAttributeSet", alias = "addressesSet")]
    #[serde(alias = "availabilityZoneInfo", alias = "instanceTypeOfferingSet", alias = "instanceTypeSet")]
    #[serde(alias = "internetGatewaySet", alias = "reservationSet", alias = "vpcSet")]
    set: Set<T>,
    #[serde(default)]
    next_token: String,
}

impl<'a> Ec2<'a> {
    pub(in crate::lookups) async fn new(cx: &'a Context) -> Result<Self> {
        let role = cx.lookup_role().await?;
        let region = crate::region(role.aws())?;
        Ok(Self { cx, endpoint: endpoint(role.aws(), &region).await?, role, region })
    }

    pub(in crate::lookups) fn region(&self) -> &str {
        &self.region
    }

    /// The items of every page.
    pub(super) async fn describe<T: DeserializeOwned>(&self, action: &str, form: Form) -> Result<Vec<T>> {
        let first = form;
        let (mut items, mut form) = (Vec::new(), first.clone());
        loop {
            let page: Page<T> = quick_xml::de::from_str(&self.call(action, &form).await?)
                .map_err(|error| Error::new(format!("The reply to ec2:{action} cannot be read: {error}.")))?;
            items.extend(page.set.items);
            if page.next_token.is_empty() {
                return Ok(items);
            }
            form = first.clone().with("NextToken", page.next_token);
        }
    }

    async fn call(&self, action: &str, form: &Form) -> Result<String> {
        let Self { cx, role, region, endpoint } = self;
        let transport = Transport { cx, role, timeout: TIMEOUT, is_repeatable: true };
        let reply = transport.call(
            |credentials, time| ec2::request(action, &form.fields, endpoint, region, credentials, time),
            |response| match ec2::error(response) {
                Some(error) => Err(cfnkit_api::Error::Service(error)),
                None => Ok(String::from_utf8_lossy(response.body()).into()),
            },
        );
        reply.await.map_err(|failure| {
            let error = explain(role, &format!("ec2:{action}"), region, &failure.error);
            if is_denial(&failure.error) { error.advise(GRANT) } else { error }
        })
    }
}

async fn endpoint(aws: &SdkConfig, region: &str) -> Result<String> {
    if let Some(url) = endpoint_override(aws, "EC2")? {
        return Ok(url);
    }
    // The two services name their hosts alike in every partition, with FIPS and dual stack too.
    let params = Params::builder().region(region).use_fips(aws.use_fips().unwrap_or_default());
    let params = params.use_dual_stack(aws.use_dual_stack().unwrap_or_default()).build()?;
    let found = DefaultResolver::new().resolve_endpoint(&params).await.map_err(Error::new)?;
    Ok(found.url().replacen("//cloudformation", "//ec2", 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn the_host_follows_the_partition_and_the_fips_setting() {
        for (region, fips, host) in [
            ("eu-west-1", false, "ec2.eu-west-1.amazonaws.com"),
            ("cn-north-1", false, "ec2.cn-north-1.amazonaws.com.cn"),
            ("us-east-1", true, "ec2-fips.us-east-1.amazonaws.com"),
            ("us-gov-west-1", true, "ec2.us-gov-west-1.amazonaws.com"),
        ] {
            let aws = SdkConfig::builder().use_fips(fips).build();
            assert_eq!(endpoint(&aws, region).await.unwrap(), format!("https://{host}"));
        }
    }
}

//! Sends EC2's calls, and needs no API models. Its SDK would take longer to compile than all the others together.

use aws_sdk_cloudformation::config::endpoint::{DefaultResolver, Params, ResolveEndpoint};
use aws_sdk_cloudformation::error::ErrorMetadata;
use aws_sdk_s3::config::ProvideCredentials;
use aws_types::service_config::ServiceConfigKey;
use backon::{ExponentialBuilder, Retryable};
use cfnkit::{Context, Error, Result, Role, SdkConfig};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::lookups::explain;

const TIMEOUT: std::time::Duration = std::time::Duration::from_secs(20);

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

struct Failure {
    error: Error,
    is_transient: bool,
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
        let mut pauses = ExponentialBuilder::new().with_jitter();
        if let Some(retries) = self.role.aws().retry_config() {
            let times = retries.max_attempts().saturating_sub(1) as usize;
            pauses = pauses.with_min_delay(retries.initial_backoff()).with_max_times(times);
        }
        let attempt = || self.attempt(action, form);
        attempt.retry(pauses).when(|failure| failure.is_transient).await.map_err(|failure| failure.error)
    }

    async fn attempt(&self, action: &str, form: &Form) -> Result<String, Failure> {
        let response = self.send(action, form).await;
        let action = format!("ec2:{action}");
        let response = response.map_err(|cause| Failure {
            error: Error::new(format!("{action} on {} failed: {cause}.", self.region)),
            is_transient: true,
        })?;
        let Some(error) = cfnkit_api::ec2::error(&response) else {
            return Ok(String::from_utf8_lossy(response.body()).into_owned());
        };
        let is_transient = error.is_transient();
        let message = Some(error.message).filter(|message| !message.is_empty());
        let error =
            message.into_iter().fold(ErrorMetadata::builder().code(error.code), |it, text| it.message(text));
        Err(Failure { error: explain(&self.role, &action, &self.region, &error.build()), is_transient })
    }

    async fn send(&self, action: &str, form: &Form) -> Result<http::Response<Vec<u8>>> {
        let source = self.role.aws().credentials_provider();
        let source = source.ok_or_else(|| Error::new("the provider has no credentials"))?;
        let credentials = source.provide_credentials().await?;
        let Self { endpoint, region, .. } = self;
        let request = cfnkit_api::ec2::request(action, &form.fields, endpoint, region, &credentials, self.cx.now())?;
        let (head, body) = self.role.send(request, TIMEOUT).await?.into_parts();
        Ok(http::Response::from_parts(head, body.collect().await?.to_vec()))
    }
}

async fn endpoint(aws: &SdkConfig, region: &str) -> Result<String> {
    let key = ServiceConfigKey::builder()
        .service_id("EC2")
        .env("AWS_ENDPOINT_URL")
        .profile("endpoint_url")
        .build()?;
    let own = aws.service_config().and_then(|settings| settings.load_config(key));
    if let Some(url) = own.as_deref().or(aws.endpoint_url()) {
        return Ok(url.to_owned());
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

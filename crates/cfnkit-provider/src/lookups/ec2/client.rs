//! Signs and sends EC2's calls. Its SDK would take longer to compile than all the others together.

use aws_sdk_cloudformation::config::endpoint::{DefaultResolver, Params, ResolveEndpoint};
use aws_sdk_cloudformation::error::ErrorMetadata;
use aws_sdk_s3::config::ProvideCredentials;
use aws_sigv4::http_request::{SignableBody, SignableRequest, SigningSettings, sign};
use aws_sigv4::sign::v4::SigningParams;
use aws_types::service_config::ServiceConfigKey;
use backon::{ExponentialBuilder, Retryable};
use cfnkit::{Context, Error, Result, Role, SdkConfig};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::lookups::explain;

const VERSION: &str = "2016-11-15";
const CONTENT_TYPE: (&str, &str) = ("content-type", "application/x-www-form-urlencoded");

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

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct ErrorResponse {
    errors: Errors,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Errors {
    error: ErrorDetail,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct ErrorDetail {
    code: String,
    message: Option<String>,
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
        let first = form.with("Action", action).with("Version", VERSION);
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
        let body = form_urlencoded::Serializer::new(String::new()).extend_pairs(&form.fields).finish();
        let mut pauses = ExponentialBuilder::new().with_jitter();
        if let Some(retries) = self.role.aws().retry_config() {
            let times = retries.max_attempts().saturating_sub(1) as usize;
            pauses = pauses.with_min_delay(retries.initial_backoff()).with_max_times(times);
        }
        let attempt = || self.attempt(action, &body);
        attempt.retry(pauses).when(|failure| failure.is_transient).await.map_err(|failure| failure.error)
    }

    async fn attempt(&self, action: &str, body: &str) -> Result<String, Failure> {
        let action = format!("ec2:{action}");
        let unanswered = |cause: Error| Failure {
            error: Error::new(format!("{action} on {} failed: {cause}.", self.region)),
            is_transient: true,
        };
        let response = async { self.cx.send(self.signed(body).await?).await }.await.map_err(unanswered)?;
        let (status, text) = (response.status(), String::from_utf8_lossy(response.body()));
        if status.is_success() {
            return Ok(text.into_owned());
        }

        let ErrorDetail { code, message } = match quick_xml::de::from_str::<ErrorResponse>(&text) {
            Ok(error) => error.errors.error,
            Err(_) => ErrorDetail { code: format!("status {status}"), message: None },
        };
        let is_transient = status.is_server_error() || status == 429;
        let error =
            message.into_iter().fold(ErrorMetadata::builder().code(code), |it, text| it.message(text));
        Err(Failure { error: explain(&self.role, &action, &self.region, &error.build()), is_transient })
    }

    async fn signed(&self, body: &str) -> Result<http::Request<String>> {
        let source = self.role.aws().credentials_provider();
        let source = source.ok_or_else(|| Error::new("the provider has no credentials"))?;
        let identity = source.provide_credentials().await?.into();
        let scope = SigningParams::builder().identity(&identity).region(&self.region).name("ec2");
        let scope = scope.time(self.cx.now()).settings(SigningSettings::default()).build()?;

        let url = format!("{}/", self.endpoint.trim_end_matches('/'));
        let content = SignableBody::Bytes(body.as_bytes());
        let signable = SignableRequest::new("POST", &url, [CONTENT_TYPE].into_iter(), content)?;
        let (signature, _) = sign(signable, &scope.into())?.into_parts();
        let request = http::Request::post(&url).header(CONTENT_TYPE.0, CONTENT_TYPE.1);
        let mut request = request.header("content-length", body.len()).body(body.to_owned())?;
        signature.apply_to_request_http1x(&mut request);
        Ok(request)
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

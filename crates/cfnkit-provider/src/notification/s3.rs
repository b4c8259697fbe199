//! The two S3 calls, in terms of entries.

use std::collections::BTreeMap;

use aws_sdk_s3::config::retry::RetryConfig;
use aws_sdk_s3::error::{BuildError, ProvideErrorMetadata, SdkError};
use aws_sdk_s3::types::{
    Event, EventBridgeConfiguration, FilterRule, FilterRuleName, LambdaFunctionConfiguration,
    NotificationConfiguration, NotificationConfigurationFilter, QueueConfiguration, S3KeyFilter,
    TopicConfiguration,
};
use cfnkit::aws::{is_denial, quick_calls};
use cfnkit::{Error, SdkConfig};
use cfnkit_types::notification::{GET, PUT};

use super::entry::{Destination, EVENT_BRIDGE_ID, Entry, Rule};

/// The SDK's retries are off: sending a document again later could erase what was written in between.
pub(super) fn client(config: &SdkConfig) -> aws_sdk_s3::Client {
    cfnkit::aws::client!(
        aws_sdk_s3,
        config,
        retry_config(RetryConfig::disabled()),
        timeout_config(quick_calls())
    )
}

/// Reads and writes one bucket's notification document.
pub(super) struct BucketClient<'a> {
    pub(super) s3: &'a aws_sdk_s3::Client,
    pub(super) bucket: &'a str,
    pub(super) expected_owner: Option<String>,
}

/// A call that failed.
pub(super) struct S3Error {
    pub(super) kind: Failure,
    pub(super) error: Error,
}

#[derive(Debug, PartialEq)]
pub(super) enum Failure {
    NoBucket,
    Denied,
    /// The call was throttled, or conflicted with another change to the bucket.
    Busy,
    /// S3 cannot send to these destinations: their ARNs, and its reason for each.
    Destinations(BTreeMap<String, String>),
    /// No clear answer came, so a write may have happened.
    Unknown,
    Rejected,
}

impl BucketClient<'_> {
    pub(super) async fn get(&self) -> Result<Vec<Entry>, S3Error> {
        let request = (self.s3.get_bucket_notification_configuration().bucket(self.bucket))
            .set_expected_bucket_owner(self.expected_owner.clone());
        let found = Box::pin(request.send()).await.map_err(|error| self.failed(GET, &error))?;

        macro_rules! entries {
            ($configurations:ident, $kind:ident, $arn:ident) => {
                found.$configurations().iter().map(|it| {
                    entry(it.id(), Destination::$kind(it.$arn().to_owned()), it.events(), it.filter())
                })
            };
        }
        let event_bridge = found
            .event_bridge_configuration()
            .map(|_| Entry { id: EVENT_BRIDGE_ID.into(), rule: Rule::EVENT_BRIDGE });
        Ok(entries!(lambda_function_configurations, Function, lambda_function_arn)
            .chain(entries!(queue_configurations, Queue, queue_arn))
            .chain(entries!(topic_configurations, Topic, topic_arn))
            .chain(event_bridge)
            .collect())
    }

    pub(super) async fn put(&self, document: &[Entry], validate: bool) -> Result<(), S3Error> {
        let configuration = configuration(document)
            .map_err(|error| S3Error { kind: Failure::Rejected, error: error.into() })?;
        let request = (self.s3.put_bucket_notification_configuration().bucket(self.bucket))
            .notification_configuration(configuration)
            .set_expected_bucket_owner(self.expected_owner.clone())
            .set_skip_destination_validation((!validate).then_some(true));
        Box::pin(request.send()).await.map(drop).map_err(|error| self.failed(PUT, &error))
    }

    fn failed<E>(&self, action: &str, failure: &SdkError<E>) -> S3Error
    where
        E: ProvideErrorMetadata + std::error::Error + 'static,
    {
        let bucket = self.bucket;
        let error = Error::aws(action, format_args!("bucket {bucket}"), failure);
        let response = failure.raw_response();
        let (kind, error) = match (failure.code(), response.map(|response| response.status().as_u16())) {
            (Some("NoSuchBucket"), _) => {
                (Failure::NoBucket, Error::new(format!("Bucket {bucket} does not exist. Check BucketName.")))
            }
            _ if is_denial(failure) => (Failure::Denied, error.advise(self.advice_on_denial())),
            (Some("OperationAborted" | "SlowDown" | "RequestTimeout"), _) => (Failure::Busy, error),
            (Some("PermanentRedirect" | "AuthorizationHeaderMalformed"), _) | (_, Some(301 | 307)) => {
                let reason =
                    format!("Bucket {bucket} is in another region. Use a provider in the bucket's region.");
                (Failure::Rejected, Error::new(reason))
            }
            _ if failure.message().is_some_and(|message| message.starts_with("Unable to validate")) => {
                let body = response.and_then(|response| response.body().bytes());
                (Failure::Destinations(invalid_destinations(body.unwrap_or_default())), error)
            }
            (_, Some(400..500)) => (Failure::Rejected, error),
            _ => (Failure::Unknown, error),
        };
        S3Error { kind, error }
    }

    fn advice_on_denial(&self) -> String {
        let owner = if self.expected_owner.is_some() { "ExpectedBucketOwner and " } else { "" };
        format!(
            "Check {owner}the bucket's policy. A bucket of another account must also be listed in the provider \
             stack's parameter OtherAccountBuckets."
        )
    }
}

/// S3 names the invalid destinations only in numbered fields that the API model does not have.
fn invalid_destinations(body: &[u8]) -> BTreeMap<String, String> {
    let fields: BTreeMap<String, String> = quick_xml::de::from_reader(body).unwrap_or_default();
    let named = fields.iter().filter_map(|(field, name)| {
        let number = field.strip_prefix("ArgumentName")?;
        // A function is named as "ARN, null".
        let arn = name.split(',').next()?;
        Some((arn.to_owned(), fields.get(&format!("ArgumentValue{number}")).cloned().unwrap_or_default()))
    });
    named.filter(|(arn, _)| arn.starts_with("arn:")).collect()
}

fn entry(
    id: Option<&str>,
    destination: Destination,
    events: &[Event],
    filter: Option<&NotificationConfigurationFilter>,
) -> Entry {
    let rules = filter.and_then(|filter| filter.key()).map(S3KeyFilter::filter_rules).unwrap_or_default();
    // S3 reads these back capitalised, though the model has them in lower case.
    let value = |name: &str| {
        let rule =
            rules.iter().find(|rule| rule.name().is_some_and(|it| it.as_str().eq_ignore_ascii_case(name)));
        rule.map(|rule| rule.value().unwrap_or_default().to_owned())
    };
    let events = events.iter().map(|event| event.as_str().to_owned()).collect();
    Entry {
        id: id.unwrap_or_default().to_owned(),
        rule: Rule { destination, events, prefix: value("prefix"), suffix: value("suffix") },
    }
}

fn configuration(document: &[Entry]) -> Result<NotificationConfiguration, BuildError> {
    let mut all = NotificationConfiguration::builder();
    for Entry { id, rule } in document {
        macro_rules! build {
            ($builder:expr) => {
                $builder
                    .set_id(Some(id.clone()).filter(|id| !id.is_empty()))
                    .set_events(Some(rule.events.iter().map(|event| event.as_str().into()).collect()))
                    .set_filter(filter(rule))
                    .build()?
            };
        }
        all = match &rule.destination {
            Destination::Function(arn) => all.lambda_function_configurations(build!(
                LambdaFunctionConfiguration::builder().lambda_function_arn(arn)
            )),
            Destination::Queue(arn) => {
                all.queue_configurations(build!(QueueConfiguration::builder().queue_arn(arn)))
            }
            Destination::Topic(arn) => {
                all.topic_configurations(build!(TopicConfiguration::builder().topic_arn(arn)))
            }
            Destination::EventBridge => {
                all.event_bridge_configuration(EventBridgeConfiguration::builder().build())
            }
        };
    }
    Ok(all.build())
}

fn filter(rule: &Rule) -> Option<NotificationConfigurationFilter> {
    let rules: Vec<_> = [(FilterRuleName::Prefix, &rule.prefix), (FilterRuleName::Suffix, &rule.suffix)]
        .into_iter()
        .filter_map(|(name, value)| Some(FilterRule::builder().name(name).value(value.as_ref()?).build()))
        .collect();
    let key = (!rules.is_empty()).then(|| S3KeyFilter::builder().set_filter_rules(Some(rules)).build())?;
    Some(NotificationConfigurationFilter::builder().key(key).build())
}

//! `Custom::BucketNotification`: one entry in a document that S3 can only replace whole.
//!
//! S3 has no conditional write for that document, and may give a stale copy of it. So writers take turns on
//! a [ledger](ledger) in the state bucket, and each [merges](merge) cfnkit's recent changes in again.

mod entry;
mod explain;
mod ledger;
mod merge;
mod s3;
mod writer;

use cfnkit::{Context, Done, Error, Outcome, Resource, Result, SdkConfig};
use cfnkit_types::notification::{Attributes, Bucket, Properties};
use cfnkit_types::{Facts, non_empty};

use self::entry::Rule;
pub(crate) use self::ledger::Ledger;
use self::merge::Wish;
use self::s3::Settings;
use self::writer::Writer;

pub(crate) struct Notifications {
    s3: aws_sdk_s3::Client,
    facts: Facts,
}

impl Notifications {
    pub(crate) fn new(aws: &SdkConfig) -> Result<Self> {
        Ok(Self { s3: s3::client(aws), facts: crate::facts(aws)? })
    }

    /// Makes the bucket hold the entry that `properties` describe or, without them, none of this instance's.
    async fn converge(&self, cx: &Context, bucket: &str, properties: Option<&Properties>) -> Result<String> {
        let expected_owner =
            properties.and_then(|it| non_empty(&it.expected_bucket_owner)).map(str::to_owned);
        let wish = Wish {
            token: cx.token().to_owned(),
            owner: cx.label(),
            rule: properties.map(Rule::of),
            adopt: properties.is_some_and(|it| it.adopt),
            expected_bucket_owner: expected_owner.clone(),
        };
        let settings = Settings { s3: &self.s3, bucket, expected_owner };
        let validate = properties.is_some_and(|it| !it.skip_destination_validation);
        Writer { cx, settings, wish, validate, stalled_since: None, locked_after_read: None }.run().await
    }
}

impl Resource for Notifications {
    defined_by!(Properties);

    async fn create(&self, cx: &Context, properties: Properties) -> Outcome<Attributes> {
        let bucket = &properties.bucket.bucket_name;
        if cx.state_bucket() == Some(bucket) {
            return Err(Error::refusal("BucketName is the provider's own state bucket. Name another."));
        }
        let id = self.converge(cx, bucket, Some(&properties)).await?;
        Ok(Done(Attributes { id, bucket_name: properties.bucket.bucket_name }))
    }

    async fn delete(&self, cx: &Context, bucket: Bucket) -> Outcome<()> {
        self.converge(cx, &bucket.bucket_name, None).await?;
        Ok(Done(()))
    }
}

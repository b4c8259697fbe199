//! `Custom::EmptyOnDelete`: [`stack`] decides whether the bucket is about to be deleted, and [`emptier`] empties it.

mod emptier;
mod policy;
mod stack;

use cfnkit::{Context, Done, Error, Outcome, Resource};
use cfnkit_types::Facts;
use cfnkit_types::empty_on_delete::{Bucket, Properties};

use self::emptier::{Emptier, has_begun};

pub(crate) struct EmptyOnDelete {
    pub(crate) facts: Facts,
}

impl Resource for EmptyOnDelete {
    defined_by!(Properties);

    async fn create(&self, cx: &Context, properties: Properties) -> Outcome<()> {
        if cx.stack_id().is_none() {
            return Err(Error::refusal(
                "Custom::EmptyOnDelete works only in a stack, whose deletion it can verify. In Terraform, set \
                 force_destroy on the bucket.",
            ));
        }
        if cx.state_bucket() == Some(&properties.bucket.bucket_name) {
            return Err(Error::refusal(
                "BucketName is the provider's own state bucket. Name another bucket.",
            ));
        }
        // The stack's deletion is too late to find out that the role is out of reach.
        cx.role().await?;
        Ok(Done(()))
    }

    async fn delete(&self, cx: &Context, Bucket { bucket_name }: Bucket) -> Outcome<()> {
        // Each continuation decides again. Only an emptying needs the role, which a cleanup may already have deleted.
        if let Some(reason) = stack::reason_to_keep(cx, &bucket_name, has_begun(cx)?).await? {
            tracing::info!(bucket = bucket_name, reason, "the bucket is not emptied");
            return Ok(Done(()));
        }
        let outcome = Box::pin(async { Emptier::new(cx, &bucket_name).await?.run().await }).await;
        let advice = if has_begun(cx)? {
            "Deleting the stack again resumes the emptying."
        } else {
            "A retried deletion does not begin to empty a bucket, so empty it yourself or retain it."
        };
        outcome.map_err(|error| error.advise(advice))
    }
}

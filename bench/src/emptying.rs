//! `Custom::EmptyOnDelete`, beside the handler behind CDK's `autoDeleteObjects`.

use std::time::Duration;

use anyhow::{Result, ensure};
use cfnkit_testing::{Operation, StackStatus};
use serde_json::json;

use crate::peer_s3::AutoDeleteSettings;
use crate::provider::Provider;
use crate::sample::{Metric, Sample};
use crate::stage::{Setup, Stage};

const ROLE: &str = "arn:aws:iam::123456789012:role/cfnkit/bench";
const STACK: &str = "app";
const BUCKET: &str = "logs";
const BUCKET_TYPE: &str = "AWS::S3::Bucket";
const VERSIONS: usize = 200_000;
const VERSIONS_PER_KEY: usize = 4;
/// S3 allows this many deletes a second under one prefix.
const S3_LIMIT: u32 = 3500;

/// cfnkit also empties a tenth as much, to show how its memory grows.
pub async fn unlimited(provider: Provider, setup: &Setup) -> Result<Sample> {
    let versions = setup.scaled(VERSIONS);
    let sample = empty(provider, setup, versions, None).await?;
    if provider != Provider::Cfnkit {
        return Ok(sample);
    }
    sample.with_growth_from(&empty(provider, setup, versions / 10, None).await?)
}

pub async fn at_the_limit(setup: &Setup) -> Result<Sample> {
    let versions = setup.scaled(VERSIONS);
    let sample = empty(Provider::Cfnkit, setup, versions, Some(S3_LIMIT)).await?;
    let per_second = versions as f64 / (sample.require(Metric::Time)? / 1000.0);
    Ok(sample.with(Metric::Shortfall, (1.0 - per_second / f64::from(S3_LIMIT)) * 100.0))
}

/// Times the Delete that the deletion of the bucket's stack sends.
async fn empty(provider: Provider, setup: &Setup, versions: usize, limit: Option<u32>) -> Result<Sample> {
    let stage = Stage::new(provider, setup).await?;
    let sandbox = &stage.sandbox;
    sandbox.create_role(ROLE, None);
    sandbox.create_bucket(BUCKET);
    sandbox.enable_versioning(BUCKET);
    sandbox.add_service(AutoDeleteSettings);
    sandbox.set_stack_template(STACK, &json!({"Resources": {"Bucket": {"Type": BUCKET_TYPE}}}).to_string());
    sandbox.set_stack_resource(STACK, "Bucket", BUCKET_TYPE, BUCKET, "CREATE_COMPLETE");

    let resource = sandbox.resource(STACK, "Emptier", "Custom::EmptyOnDelete");
    let properties = json!({"BucketName": BUCKET, "RoleArn": ROLE});
    let create = [resource.create(properties.clone())];
    stage.run(&create).await?;
    for number in 0..versions {
        sandbox.put_object(BUCKET, &format!("2027/{:06}.log", number / VERSIONS_PER_KEY), "x");
    }

    sandbox.set_latency(Duration::from_millis(20));
    sandbox.set_latency_of(Operation::ListObjectVersions, Duration::from_millis(100));
    sandbox.set_latency_of(Operation::DeleteObjects, Duration::from_millis(500));
    if let Some(limit) = limit {
        sandbox.limit_deletes(BUCKET, limit);
    }
    sandbox.set_stack_status(STACK, StackStatus::DeleteInProgress);
    let sample = stage.run(&[resource.delete(&create[0].reply()?.physical_id, properties)]).await?;
    ensure!(sandbox.is_empty(BUCKET), "the bucket is not empty");
    Ok(sample)
}

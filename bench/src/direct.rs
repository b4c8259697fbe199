//! Calls that wait for their result, as a script's and Terraform's do.

use anyhow::{Result, ensure};
use serde_json::json;

use crate::provider::Provider;
use crate::sample::Sample;
use crate::stage::Stage;
use crate::work::{BUCKET, DESTINATION, properties};

pub async fn function(stage: &Stage<'_>) -> Result<Sample> {
    let payload = json!({"ResourceType": "Custom::Upper", "ResourceProperties": {"Value": "hello"}});
    let (sample, result) = stage.call(&payload).await?;
    ensure!(result["Data"]["Value"] == "HELLO", "it returned {result}");
    Ok(sample)
}

pub async fn notification(stage: &Stage<'_>) -> Result<Sample> {
    stage.sandbox.create_bucket(BUCKET);
    stage.sandbox.allow_destination(DESTINATION);
    let payload = json!({
        "RequestType": "Update",
        "ResourceType": "Custom::BucketNotification",
        "Owner": "trigger",
        "ResourceProperties": properties(Provider::Cfnkit, "new-"),
    });
    let (sample, result) = stage.call(&payload).await?;
    let entries = stage.sandbox.notification(BUCKET).entries;
    let is_made = matches!(&entries[..], [only] if result["Data"]["Id"] == only.id);
    ensure!(is_made, "it returned {result}, and the bucket has {entries:?}");
    Ok(sample)
}

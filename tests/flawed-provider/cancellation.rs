//! How a Delete leaves word for a Create that it has overtaken.

use lambda_runtime::Error;
use serde_json::Value;

use crate::{FAILED_ID, aws, owner, quirk, state_path, text};

/// Whether the request's physical id is one that this provider gives to a resource that it made.
pub fn has_known_id(event: &Value) -> bool {
    text(&event["PhysicalResourceId"]).starts_with(text(&event["ResourceProperties"]["Bucket"]))
}

pub async fn record(delete: &Value) -> Result<(), Error> {
    if has_known_id(delete) || delete["PhysicalResourceId"] == FAILED_ID {
        return Ok(());
    }
    aws::put(&state_path(&owner(delete)), "").await
}

pub async fn check(event: &Value) -> Result<(), Error> {
    if !quirk("forgets-cancellation") && aws::get(&state_path(&owner(event))).await?.is_some() {
        return Err("the Create was cancelled".into());
    }
    Ok(())
}

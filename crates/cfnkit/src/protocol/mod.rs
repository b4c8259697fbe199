//! The forms in which a request arrives, and in which its answer leaves.

mod cloudformation;
mod continuation;
mod delivery;
mod reply;

use serde_json::Value;

pub(crate) use self::cloudformation::StackEvent;
use crate::error::Cause;
use crate::{Error, Result};

/// Finds the request in a payload: from CloudFormation itself, by way of SNS, or from Lambda after the
/// provider has died of it.
pub(crate) fn recognise(mut payload: Value, now: u64) -> Result<StackEvent> {
    let death = cause_of_death(&payload);
    if death.is_some() {
        payload = payload["requestPayload"].take();
    }
    if let Some(message) = payload.pointer("/Records/0/Sns/Message").and_then(Value::as_str) {
        payload = serde_json::from_str(message).unwrap_or_default();
    }
    let mut event = StackEvent::parse(payload, now).ok_or_else(|| {
        Error::refusal(
            "The payload is of no known protocol. Send a CloudFormation custom resource request, with its \
             ResponseURL, directly or as an SNS message.",
        )
    })?;
    event.fault = event.fault.or(death);
    Ok(event)
}

/// What Lambda tells an on-failure destination. Its error message is left out, as it could be anything.
fn cause_of_death(record: &Value) -> Option<Error> {
    record.get("requestPayload")?;
    let condition = record["requestContext"]["condition"].as_str()?;
    let kind =
        record["responsePayload"]["errorType"].as_str().map(|kind| format!(", {kind}")).unwrap_or_default();
    let reason = format!(
        "Lambda gave up on the provider's function before it answered ({condition}{kind}). Check its log, and its \
         memory and concurrency limits."
    );
    Some(Error::of(Cause::Death, reason))
}

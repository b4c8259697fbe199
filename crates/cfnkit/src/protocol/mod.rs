//! The forms in which a request arrives, and in which its answer leaves.

mod cloudformation;
mod continuation;
mod delivery;
mod reply;

use serde_json::Value;

pub(crate) use self::cloudformation::StackEvent;
use crate::{Error, Result};

/// Finds the request in a payload, from CloudFormation itself or by way of SNS.
pub(crate) fn recognise(mut payload: Value, now: u64) -> Result<StackEvent> {
    if let Some(message) = payload.pointer("/Records/0/Sns/Message").and_then(Value::as_str) {
        payload = serde_json::from_str(message).unwrap_or_default();
    }
    StackEvent::parse(payload, now).ok_or_else(|| {
        Error::refusal(
            "The payload is of no known protocol. Send a CloudFormation custom resource request, with its \
             ResponseURL, directly or as an SNS message.",
        )
    })
}

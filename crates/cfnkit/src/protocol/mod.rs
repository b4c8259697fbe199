//! The forms in which a request arrives, and in which its answer leaves.

mod cloudformation;
mod continuation;
mod delivery;
mod direct;
mod reply;

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::value::RawValue;
use serde_json::{Value, json};

use self::cloudformation::StackEvent;
use self::continuation::Continuation;
pub(crate) use self::direct::result as direct_result;
use crate::error::Cause;
use crate::request::Request;
use crate::{Error, Result};

const MAX_TIMEOUT_SECONDS: u64 = 3600;
/// This is added to the name of a field that is nested too deeply to be read.
const TOO_DEEP: &str = " (too deep)";

/// A request, and where its answer has to go.
pub(crate) struct Incoming {
    pub(crate) request: Request,
    /// What is wrong with the envelope, if anything.
    pub(crate) envelope_error: Option<Error>,
    pub(crate) continuation: Continuation,
    /// The stack's event. A direct caller has none, because it waits for the function's result.
    pub(crate) stack: Option<StackEvent>,
    timeout: Duration,
}

impl Incoming {
    /// How much longer the caller will wait.
    pub(crate) fn caller_time_left(&self, invocation_left: Duration, now: u64) -> Duration {
        let left =
            self.timeout.saturating_sub(Duration::from_millis(now.saturating_sub(self.continuation.began)));
        if self.stack.is_some() { left } else { left.min(invocation_left) }
    }
}

/// Finds the request in a payload. It may come from CloudFormation, from an SNS topic, from a direct caller, or
/// from Lambda as an on-failure record after the provider has crashed.
pub(crate) fn recognise(mut payload: Value, now: u64) -> Result<Incoming> {
    if !payload["ResponseURL"].is_string() && direct::is_direct(&payload) {
        let (request, envelope_error) = direct::parse(&payload);
        let envelope_error = too_deep(&payload, &request).or(envelope_error);
        let continuation = Continuation::of(&Value::Null, now);
        return Ok(Incoming {
            request,
            envelope_error,
            continuation,
            stack: None,
            timeout: service_timeout(&payload),
        });
    }
    let death = cause_of_death(&payload);
    if death.is_some() {
        payload = payload["requestPayload"].take();
    }
    if let Some(message) = payload.pointer("/Records/0/Sns/Message").and_then(Value::as_str) {
        payload = read(message);
    }
    let event = StackEvent::of(payload).ok_or_else(|| {
        Error::refusal(
            "The payload is of no known protocol. Send a CloudFormation custom resource request, directly or as an \
             SNS message, or an object with ResourceType and ResourceProperties.",
        )
    })?;
    let (request, envelope_error) = event.parse();
    let envelope_error = too_deep(&event.payload, &request).or(envelope_error);
    let timeout = service_timeout(&event.payload);
    // ServiceTimeout runs from the signing time, except for a sample event that was signed long ago.
    let began = request.signed.filter(|signed| u128::from(now.wrapping_sub(*signed)) < timeout.as_millis());
    let continuation = Continuation::of(&event.payload, began.unwrap_or(now));
    Ok(Incoming {
        request,
        envelope_error: envelope_error.or(death),
        continuation,
        stack: Some(event),
        timeout,
    })
}

/// Reads a payload. One that is nested too deeply still has to be answered, so only its deep fields are dropped.
pub(crate) fn read(text: &str) -> Value {
    fn envelope(text: &str, may_be_wrapped: bool) -> Option<Value> {
        let fields: BTreeMap<String, &RawValue> = serde_json::from_str(text).ok()?;
        let shallow = fields.into_iter().map(|(name, raw)| match serde_json::from_str(raw.get()) {
            _ if may_be_wrapped && name == "requestPayload" => {
                (name, envelope(raw.get(), false).unwrap_or_default())
            }
            Ok(value) => (name, value),
            Err(_) => (format!("{name}{TOO_DEEP}"), Value::Null),
        });
        Some(Value::Object(shallow.collect()))
    }
    serde_json::from_str(text).ok().or_else(|| envelope(text, true)).unwrap_or_default()
}

/// The error for properties that are nested too deeply. A Delete gets none, because it needs no properties.
fn too_deep(payload: &Value, request: &Request) -> Option<Error> {
    payload.get(format!("ResourceProperties{TOO_DEEP}")).filter(|_| !request.action.is_delete())?;
    Some(Error::refusal("The properties are nested over 127 levels deep. Pass the deep part as JSON text."))
}

/// The resource's own properties, without the two that CloudFormation reads.
fn properties(sent: &Value) -> Value {
    let mut properties = sent.clone();
    if let Value::Object(properties) = &mut properties {
        properties.retain(|name, _| name != "ServiceToken" && name != "ServiceTimeout");
    }
    if properties.is_null() { json!({}) } else { properties }
}

/// CloudFormation has been seen to send `ServiceTimeout` at the top level, among the properties, and in both.
fn service_timeout(payload: &Value) -> Duration {
    let seconds = [&payload["ServiceTimeout"], &payload["ResourceProperties"]["ServiceTimeout"]]
        .into_iter()
        .find_map(|value| value.as_u64().or_else(|| value.as_str()?.parse().ok()));
    Duration::from_secs(seconds.unwrap_or(MAX_TIMEOUT_SECONDS).clamp(1, MAX_TIMEOUT_SECONDS))
}

/// Reads Lambda's on-failure record. The record's error message is left out, because it could hold a secret.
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

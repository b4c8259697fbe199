//! CloudFormation's request. Anything that has a `ResponseURL` can be answered, so nothing else in it is
//! allowed to fail the parse.

use std::sync::OnceLock;
use std::time::Duration;

use serde_json::{Value, json};
use time::PrimitiveDateTime;
use time::macros::format_description;

use super::continuation::Continuation;
use super::reply::Reply;
use crate::Error;
use crate::digest::digest;
use crate::request::{Action, Owner, Request};

const LONGEST_TIMEOUT_SECONDS: u64 = 3600;
/// A SigV2 URL says only when it expires.
const URL_LIFETIME_SECONDS: u64 = 7200;

pub(crate) struct StackEvent {
    pub(crate) request: Request,
    /// What is wrong with the envelope, if anything.
    pub(crate) fault: Option<Error>,
    pub(crate) continuation: Continuation,
    pub(super) response_url: String,
    pub(super) payload: Value,
    timeout: Duration,
    /// Decided once: two threads may deliver it, and both must send the same bytes.
    pub(super) reply: OnceLock<Reply>,
}

impl StackEvent {
    pub(super) fn parse(payload: Value, now: u64) -> Option<Self> {
        let response_url = payload["ResponseURL"].as_str()?.to_owned();
        let text = |name: &str| payload[name].as_str().unwrap_or_default().to_owned();

        let mut properties = payload.get("ResourceProperties").filter(|it| !it.is_null()).cloned();
        if let Some(Value::Object(properties)) = &mut properties {
            properties.retain(|name, _| name != "ServiceToken" && name != "ServiceTimeout");
        }
        let properties = properties.unwrap_or_else(|| json!({}));

        let id = text("PhysicalResourceId");
        let (action, fault) = match text("RequestType").as_str() {
            "Create" => (Action::Create, None),
            "Update" | "Delete" if id.is_empty() => {
                (Action::Create, Some("An Update or Delete needs a PhysicalResourceId."))
            }
            "Update" => (Action::Update { id }, None),
            "Delete" => (Action::Delete { id }, None),
            _ => (Action::Create, Some("RequestType must be Create, Update or Delete.")),
        };
        let absent =
            ["StackId", "LogicalResourceId", "RequestId"].into_iter().find(|name| text(name).is_empty());
        let fault =
            fault.map(Error::refusal).or(absent.map(|name| Error::refusal(format!("{name} is missing."))));

        let owner = Owner { stack: text("StackId"), name: text("LogicalResourceId") };
        // CloudFormation may use a RequestId again when a failed deployment is retried with other properties.
        let key = digest(json!([owner.key(), text("RequestId"), action.name(), action.id(), properties]));
        let signed = signing_time(&response_url);
        let timeout = service_timeout(&payload);
        // A sample or replayed event was signed long ago, and still deserves its time.
        let began =
            signed.filter(|signed| (0..timeout.as_millis() as u64).contains(&now.wrapping_sub(*signed)));
        let continuation = Continuation::of(&payload, began.unwrap_or(now));

        let request = Request { resource_type: text("ResourceType"), owner, action, properties, key, signed };
        Some(Self { request, fault, continuation, response_url, payload, timeout, reply: OnceLock::new() })
    }

    /// How much longer CloudFormation will wait.
    pub(crate) fn time_left(&self, now: u64) -> Duration {
        self.timeout.saturating_sub(Duration::from_millis(now.saturating_sub(self.continuation.began)))
    }
}

/// It has been seen at the top level, among the properties, and in both.
fn service_timeout(payload: &Value) -> Duration {
    let seconds = [&payload["ServiceTimeout"], &payload["ResourceProperties"]["ServiceTimeout"]]
        .into_iter()
        .find_map(|value| value.as_u64().or_else(|| value.as_str()?.parse().ok()));
    Duration::from_secs(seconds.unwrap_or(LONGEST_TIMEOUT_SECONDS).clamp(1, LONGEST_TIMEOUT_SECONDS))
}

fn signing_time(url: &str) -> Option<u64> {
    let (_, query) = url.split_once('?')?;
    let seconds = form_urlencoded::parse(query.as_bytes()).find_map(|(name, value)| match &*name {
        "X-Amz-Date" => {
            let format = format_description!("[year][month][day]T[hour][minute][second]Z");
            PrimitiveDateTime::parse(&value, format).ok()?.assume_utc().unix_timestamp().try_into().ok()
        }
        "Expires" => value.parse::<u64>().ok()?.checked_sub(URL_LIFETIME_SECONDS),
        _ => None,
    });
    seconds?.checked_mul(1000)
}

//! One request from CloudFormation, and the replies that it got.

use serde_json::{Value, json};

use super::{Delivery, Reply, Signing, Violation, field};
use crate::{ACCOUNT, REGION, Sandbox, ids};

/// A request whose `ResponseURL` leads to the sandbox. To deliver it twice, send its payload twice.
#[derive(Clone, Debug)]
pub struct Event {
    sandbox: Sandbox,
    request: Value,
    target: String,
}

impl Sandbox {
    /// Gives a request that was written elsewhere, which must be a JSON object, a new `ResponseURL`.
    pub fn sign(&self, mut request: Value, signing: Signing) -> Event {
        let endpoint = &mut self.state().endpoint;
        let url = endpoint.presign(&request, signing, self.now());
        let target = url[endpoint.origin().len()..].to_owned();
        request["ResponseURL"] = url.into();
        Event { sandbox: self.clone(), request, target }
    }

    /// Accepts replies at the `ResponseURL` that `request` already has, however long ago it was signed.
    ///
    /// `None` if that URL is not the sandbox's [address](crate::Server::url) followed by `/arn%3A`.
    pub fn admit(&self, request: Value) -> Option<Event> {
        let endpoint = &mut self.state().endpoint;
        let target = field(&request, "ResponseURL").strip_prefix(endpoint.origin())?.to_owned();
        target.starts_with("/arn%3A").then(|| {
            endpoint.admit(&target, &request, None);
            Event { sandbox: self.clone(), request, target }
        })
    }

    /// Every attempt to send a reply, to any URL, in order of arrival.
    pub fn deliveries(&self) -> Vec<Delivery> {
        self.state().endpoint.deliveries.clone()
    }
}

impl Event {
    /// What the function is invoked with.
    pub fn payload(&self) -> &Value {
        &self.request
    }

    /// What the function is invoked with when the `ServiceToken` is an SNS topic.
    pub fn sns_payload(&self) -> Value {
        let topic = format!("arn:aws:sns:{REGION}:{ACCOUNT}:custom-resources");
        json!({"Records": [{
            "EventSource": "aws:sns",
            "EventVersion": "1.0",
            "EventSubscriptionArn": format!("{topic}:{}", ids::uuid(&topic)),
            "Sns": {
                "Type": "Notification",
                "MessageId": ids::uuid(&self.target),
                "TopicArn": topic,
                "Subject": "AWS CloudFormation custom resource request",
                "Message": self.request.to_string(),
                "MessageAttributes": {},
            },
        }]})
    }

    /// The same request, `RequestId` included, with a newly signed URL, as when a deployment is retried.
    pub fn retried(&self) -> Self {
        let signing = if self.target.contains("X-Amz-Date=") { Signing::V4 } else { Signing::V2 };
        self.sandbox.sign(self.request.clone(), signing)
    }

    /// The `ResponseURL`.
    pub fn response_url(&self) -> &str {
        field(&self.request, "ResponseURL")
    }

    /// The URL's signature, up to its first escape. It must never appear in a log.
    pub fn signature(&self) -> &str {
        let (_, rest) = self.target.rsplit_once("Signature=").unwrap_or_default();
        rest.split(['%', '&']).next().unwrap_or_default()
    }

    /// Every attempt to send a reply to this event's exact URL.
    pub fn deliveries(&self) -> Vec<Delivery> {
        let state = self.sandbox.state();
        state.endpoint.deliveries.iter().filter(|delivery| delivery.target == self.target).cloned().collect()
    }

    /// Every reply that was stored, oldest first, each checked against the protocol.
    pub fn replies(&self) -> Vec<Result<Reply, Violation>> {
        let stored = self.deliveries().into_iter().filter(|delivery| delivery.stored);
        stored.map(|delivery| Reply::check(&delivery.body, &self.request)).collect()
    }

    /// The latest reply, or [`Violation::NoReply`] if none has come.
    pub fn reply(&self) -> Result<Reply, Violation> {
        self.replies().pop().unwrap_or(Err(Violation::NoReply))
    }

    /// Waits, without limit, for a reply: the first for `index` 0, the second for 1, and so on.
    pub async fn wait_for_reply(&self, index: usize) -> Result<Reply, Violation> {
        let mut stored = self.sandbox.state().endpoint.stored.subscribe();
        loop {
            if let Some(reply) = self.replies().into_iter().nth(index) {
                return reply;
            }
            stored.changed().await.expect("the sandbox holds the sender");
        }
    }
}

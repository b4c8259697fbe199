use std::time::Duration;

use cfnkit::aws::Aws;
use cfnkit::{Invocation, Provider};
use cfnkit_testing::{Event, PROVIDER_ARN, Reply, STATE_BUCKET, Sandbox};
use serde_json::{Value, json};

/// A provider and a sandbox, joined in memory.
pub struct World {
    /// The AWS that the provider sees.
    pub sandbox: Sandbox,
    /// How long each invocation may run.
    pub timeout: Duration,
    provider: Provider,
}

impl World {
    /// `provider` with a state bucket, in a new sandbox.
    pub fn new(provider: Provider) -> Self {
        Self::within(&Sandbox::new(), provider, Some(STATE_BUCKET))
    }

    /// `provider` in a sandbox that others may share.
    pub fn within(sandbox: &Sandbox, provider: Provider, state_bucket: Option<&str>) -> Self {
        let (clock, aws) = (sandbox.clone(), sandbox.clone());
        let handle = move |request| {
            let aws = aws.clone();
            async move { aws.handle(request).await }
        };
        let provider = provider.within(Aws::in_memory(state_bucket, move || clock.now(), handle));
        Self { sandbox: sandbox.clone(), timeout: Duration::from_secs(900), provider }
    }

    /// One invocation, and what the function returned.
    pub async fn invoke(&self, payload: &Value) -> cfnkit::Result<Value> {
        let invocation = Invocation {
            payload: payload.clone(),
            time_left: self.timeout,
            function_arn: PROVIDER_ARN.into(),
        };
        Box::pin(self.provider.handle(invocation)).await
    }

    /// Delivers `event`, and whatever the provider then sends itself. Returns the reply, which must be valid.
    pub async fn send(&self, event: &Event) -> Reply {
        let mut payload = event.payload().clone();
        while self.invoke(&payload).await.expect("the invocation succeeds").is_null() {
            payload = self.sandbox.next_invocation().await;
        }
        event.reply().expect("the reply keeps to the protocol")
    }

    /// Delivers `event`, which must succeed, and returns the physical id.
    pub async fn ok(&self, event: Event) -> String {
        succeeded(self.send(&event).await).physical_id
    }

    /// Everything in the state bucket, as text.
    pub fn state(&self) -> String {
        let objects = self.sandbox.objects(STATE_BUCKET);
        objects.values().map(|object| String::from_utf8_lossy(&object.body)).collect()
    }
}

/// Asserts that `reply` is a success.
#[track_caller]
pub fn succeeded(reply: Reply) -> Reply {
    assert!(reply.is_success(), "failed: {}", reply.reason);
    reply
}

/// Asserts that `reply` is a failure whose reason has each of `phrases`.
#[track_caller]
pub fn failed(reply: Reply, phrases: &[&str]) -> Reply {
    assert!(!reply.is_success(), "succeeded: {reply:?}");
    for phrase in phrases {
        assert!(reply.reason.contains(phrase), "no {phrase:?} in: {}", reply.reason);
    }
    reply
}

/// What Lambda sends to the on-failure destination once it has given up on `payload`.
pub fn failure_record(payload: &Value) -> Value {
    json!({
        "version": "1.0",
        "requestContext": {"functionArn": PROVIDER_ARN, "condition": "RetriesExhausted", "approximateInvokeCount": 2},
        "requestPayload": payload,
        "responseContext": {"statusCode": 200, "executedVersion": "$LATEST", "functionError": "Unhandled"},
        "responsePayload": {"errorType": "Runtime.OutOfMemory", "errorMessage": "signal: killed"},
    })
}

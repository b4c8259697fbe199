//! Work that outlasts an invocation: the function sends itself the same event, with a [`Continuation`].

use aws_sdk_lambda::types::InvocationType;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::StackEvent;
use crate::aws::{Aws, client, quick_calls};
use crate::lifecycle::Progress;
use crate::{Error, Result};

const CONTINUATION_KEY: &str = "CfnkitContinuation";
/// Lambda stops a chain of about 16 invocations as a runaway loop.
const MAX_HOPS: u32 = 12;

/// What one invocation tells the next.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Continuation {
    /// When CloudFormation began to wait, in milliseconds since the epoch.
    pub(crate) began: u64,
    /// When the handler is next to run.
    pub(crate) due: u64,
    pub(crate) progress: Option<Progress>,
    hops: u32,
}

impl Continuation {
    pub(super) fn of(payload: &Value, began: u64) -> Self {
        Self::deserialize(&payload[CONTINUATION_KEY]).unwrap_or(Self { began, ..Self::default() })
    }
}

impl StackEvent {
    /// Passes the request on to a new invocation of `function`.
    pub(crate) async fn hand_over(
        &self,
        aws: &Aws,
        function: &str,
        mut continuation: Continuation,
    ) -> Result<()> {
        continuation.hops += 1;
        if continuation.hops > MAX_HOPS {
            return Err(Error::new(format!(
                "The work has outlasted {MAX_HOPS} invocations, and Lambda would stop more as a loop. \
                 Raise the provider function's timeout."
            )));
        }
        let mut payload = self.payload.clone();
        payload[CONTINUATION_KEY] = serde_json::to_value(continuation)?;
        let lambda = client!(aws_sdk_lambda, aws.config().await, timeout_config(quick_calls()));
        let invoke = (lambda.invoke())
            .function_name(function)
            .invocation_type(InvocationType::Event)
            .payload(payload.to_string().into_bytes().into());
        Box::pin(invoke.send()).await.map(drop).map_err(|error| {
            Error::aws("lambda:InvokeFunction", function, &error)
                .advise("The provider invokes itself when work outlasts its timeout.")
        })
    }
}

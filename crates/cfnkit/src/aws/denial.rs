use aws_sdk_s3::error::ProvideErrorMetadata;
use aws_smithy_runtime_api::client::interceptors::context::InterceptorContext;
use aws_smithy_runtime_api::client::retries::classifiers::{ClassifyRetry, RetryAction};

/// Whether IAM refused the call.
pub fn is_denial(error: &impl ProvideErrorMetadata) -> bool {
    matches!(error.code(), Some("AccessDenied" | "AccessDeniedException" | "UnauthorizedOperation"))
}

/// Retries a 403 for a few seconds, because a new permission takes that long to spread through IAM.
/// [`client!`](super::client) sets this.
#[derive(Clone, Copy, Debug)]
pub struct RetryDenials;

impl ClassifyRetry for RetryDenials {
    fn classify_retry(&self, context: &InterceptorContext) -> RetryAction {
        match context.response().map(|response| response.status().as_u16()) {
            Some(403) => RetryAction::server_error(),
            _ => RetryAction::NoActionIndicated,
        }
    }

    fn name(&self) -> &'static str {
        "denials"
    }
}

//! Lambda's error replies.

use bytes::Bytes;
use http::Response;
use serde_json::json;

use super::{function_arn, guard};
use crate::{Call, ServiceError};

/// Why Lambda refused a call.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{code}: {message}")]
#[non_exhaustive]
pub struct LambdaError {
    /// The HTTP status.
    pub status: u16,
    /// Such as `ResourceConflictException`.
    pub code: String,
    /// Lambda's explanation.
    pub message: String,
}

impl LambdaError {
    pub(super) fn new(status: u16, code: &str, message: impl Into<String>) -> Self {
        Self { status, code: code.into(), message: message.into() }
    }

    pub(super) fn invalid(message: impl Into<String>) -> Self {
        Self::new(400, "InvalidParameterValueException", message)
    }

    pub(super) fn constraint(field: &str, rule: &str) -> Self {
        let message = format!(
            "1 validation error detected: Value at '{field}' failed to satisfy constraint: Member must {rule}"
        );
        Self::new(400, "ValidationException", message)
    }

    pub(super) fn conflict(message: impl Into<String>) -> Self {
        Self::new(409, "ResourceConflictException", message)
    }

    pub(super) fn not_found(message: impl Into<String>) -> Self {
        Self::new(404, "ResourceNotFoundException", message)
    }

    pub(super) fn no_function(arn: &str) -> Self {
        Self::not_found(format!("Function not found: {arn}"))
    }

    pub(super) fn throttled() -> Self {
        Self::new(429, "TooManyRequestsException", "Rate exceeded")
    }

    pub(super) fn denied(action: &str, resource: &str) -> Self {
        let message = format!(
            "User: {} is not authorized to perform: {action} on resource: {resource} \
             because no identity-based policy allows the {action} action",
            guard::caller(),
        );
        Self::new(403, "AccessDeniedException", message)
    }

    pub(super) fn call_denied(call: &Call) -> Self {
        Self::denied(&guard::action(call.operation), &function_arn(&call.resource))
    }

    /// An injected error, as Lambda would put it.
    pub(crate) fn injected(error: &ServiceError, call: &Call) -> Self {
        match error.code.as_str() {
            "AccessDenied" => Self::call_denied(call),
            "SlowDown" => Self::throttled(),
            "InternalError" => Self::new(500, "ServiceException", &error.message),
            code => Self::new(error.status, code, &error.message),
        }
    }

    pub(crate) fn into_response(self) -> Response<Bytes> {
        let blame = if self.status < 500 { "User" } else { "Service" };
        Response::builder()
            .status(self.status)
            .header("content-type", "application/json")
            .header("x-amzn-errortype", self.code)
            .body(json!({"Type": blame, "message": self.message}).to_string().into())
            .expect("an error's code is a valid header")
    }
}

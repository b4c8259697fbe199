//! Lambda's errors.

use http::Response;
use serde_json::json;

use super::function_arn;
use crate::wire::HttpResponse;
use crate::{ACCOUNT, Call, Operation, ServiceError};

pub(super) fn invalid(message: impl Into<String>) -> ServiceError {
    ServiceError::new(400, "InvalidParameterValueException", message)
}

pub(super) fn constraint(field: &str, rule: &str) -> ServiceError {
    let message = format!(
        "1 validation error detected: Value at '{field}' failed to satisfy constraint: Member must {rule}"
    );
    ServiceError::new(400, "ValidationException", message)
}

pub(super) fn conflict(message: impl Into<String>) -> ServiceError {
    ServiceError::new(409, "ResourceConflictException", message)
}

pub(super) fn not_found(message: impl Into<String>) -> ServiceError {
    ServiceError::new(404, "ResourceNotFoundException", message)
}

pub(super) fn no_function(arn: &str) -> ServiceError {
    not_found(format!("Function not found: {arn}"))
}

pub(super) fn denied(action: &str, resource: &str) -> ServiceError {
    let message = format!(
        "User: arn:aws:sts::{ACCOUNT}:assumed-role/cfnkit-provider/cfnkit-provider is not authorized to \
         perform: {action} on resource: {resource} because no identity-based policy allows the {action} action"
    );
    ServiceError::new(403, "AccessDeniedException", message)
}

/// The error in Lambda's format, and in Lambda's words if it has one of S3's codes.
pub(super) fn format(error: ServiceError, call: &Call) -> HttpResponse {
    let error = match (error.code.as_str(), call.operation) {
        ("AccessDenied", Operation::Invoke) => denied("lambda:InvokeFunction", &function_arn(&call.resource)),
        ("AccessDenied", action) => denied(&format!("lambda:{action:?}"), &function_arn(&call.resource)),
        ("SlowDown", _) => ServiceError::new(429, "TooManyRequestsException", "Rate exceeded"),
        ("InternalError", _) => ServiceError::new(500, "ServiceException", error.message),
        _ => error,
    };
    let blame = if error.status < 500 { "User" } else { "Service" };
    Response::builder()
        .status(error.status)
        .header("content-type", "application/json")
        .header("x-amzn-errortype", error.code)
        .body(json!({"Type": blame, "message": error.message}).to_string().into())
        .expect("an error's code is a valid header")
}

//! A service's error, and its format in each protocol.

use serde_json::json;

use crate::wire::{
    HttpRequest, HttpResponse, XML_DECLARATION, element, json_response, response, xml_response,
};

const RATE_EXCEEDED: &str = "Rate exceeded";

/// A service's response to a call, or its error.
pub type Answer = Result<HttpResponse, ServiceError>;

/// An error from a service. An injected error has S3's code, which the other formats translate.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{code}: {message}")]
pub struct ServiceError {
    /// The HTTP status.
    pub status: u16,
    /// The code that clients match on, such as `NoSuchBucket`.
    pub code: String,
    /// The explanation.
    pub message: String,
    /// The further elements that S3 adds, as XML.
    details: String,
}

impl ServiceError {
    /// An error with this status, code and message.
    pub fn new(status: u16, code: &str, message: impl Into<String>) -> Self {
        Self { status, code: code.into(), message: message.into(), details: String::new() }
    }

    pub(crate) fn access_denied() -> Self {
        Self::new(403, "AccessDenied", "Access Denied")
    }

    pub(crate) fn throttled() -> Self {
        Self::new(503, "SlowDown", "Please reduce your request rate.")
    }

    pub(crate) fn internal() -> Self {
        Self::new(500, "InternalError", "We encountered an internal error. Please try again.")
    }

    pub(crate) fn expired() -> Self {
        Self::new(403, "AccessDenied", "Request has expired")
    }

    pub(crate) fn unsupported(what: &str) -> Self {
        Self::new(501, "NotImplemented", format!("The cfnkit sandbox does not serve this call: {what}"))
    }

    pub(crate) fn invalid_argument(message: impl Into<String>) -> Self {
        Self::new(400, "InvalidArgument", message)
    }

    pub(crate) fn argument(self, name: &str, value: &str) -> Self {
        self.with("ArgumentName", name).with("ArgumentValue", value)
    }

    pub(crate) fn with(mut self, name: &str, value: &str) -> Self {
        self.details += &element(name, value);
        self
    }

    /// The error in S3's format.
    pub fn into_s3(self) -> HttpResponse {
        let fields = [element("Code", &self.code), element("Message", &self.message), self.details].concat();
        response(self.status, "application/xml", format!("{XML_DECLARATION}<Error>{fields}</Error>"))
    }

    pub(super) fn into_json_or_query(self, request: &HttpRequest) -> HttpResponse {
        if request.headers().contains_key("x-amz-target") { self.into_json() } else { self.into_query() }
    }

    /// For CloudFormation, and the other services that take a form.
    fn into_query(self) -> HttpResponse {
        let error = if self.code == "SlowDown" { Self::new(400, "Throttling", RATE_EXCEEDED) } else { self };
        let content = json!({"Error": {"Code": error.code, "Message": error.message}});
        xml_response(error.status, "ErrorResponse", &content)
    }

    /// For SSM, and the other services that take an `X-Amz-Target`.
    fn into_json(self) -> HttpResponse {
        let (status, code) = match self.code.as_str() {
            "AccessDenied" => (400, "AccessDeniedException"),
            "SlowDown" => return Self::new(400, "ThrottlingException", RATE_EXCEEDED).into_json(),
            "InternalError" => (500, "InternalServerError"),
            code => (self.status, code),
        };
        json_response(status, &json!({"__type": code, "message": self.message}))
    }
}

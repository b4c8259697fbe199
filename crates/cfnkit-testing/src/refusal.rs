//! An error, and how each service words it. Injected errors start out with S3's codes.

use bytes::Bytes;
use http::Response;
use serde_json::{Value, json};

use crate::wire::{XML_DECLARATION, element, json_response, response, xml_response};

const RATE_EXCEEDED: &str = "Rate exceeded";

/// What a service makes of a request.
pub(crate) type Answer = Result<Response<Bytes>, Refusal>;

#[derive(Clone, Debug)]
pub(crate) struct Refusal {
    pub(crate) status: u16,
    pub(crate) code: String,
    pub(crate) message: String,
    /// The further elements that S3 adds, as XML.
    details: String,
}

impl Refusal {
    pub(crate) fn new(status: u16, code: &str, message: &str) -> Self {
        Self { status, code: code.into(), message: message.into(), details: String::new() }
    }

    pub(crate) fn access_denied() -> Self {
        Self::new(403, "AccessDenied", "Access Denied")
    }

    pub(crate) fn throttled() -> Self {
        Self::new(503, "SlowDown", "Please reduce your request rate.")
    }

    pub(crate) fn expired() -> Self {
        Self::new(403, "AccessDenied", "Request has expired")
    }

    pub(crate) fn unsupported(what: &str) -> Self {
        Self::new(501, "NotImplemented", &format!("The cfnkit sandbox does not serve this call: {what}"))
    }

    pub(crate) fn invalid_argument(message: &str) -> Self {
        Self::new(400, "InvalidArgument", message)
    }

    pub(crate) fn argument(self, name: &str, value: &str) -> Self {
        self.with("ArgumentName", name).with("ArgumentValue", value)
    }

    pub(crate) fn with(mut self, name: &str, value: &str) -> Self {
        self.details += &element(name, value);
        self
    }

    pub(crate) fn into_s3(self) -> Response<Bytes> {
        let fields = [element("Code", &self.code), element("Message", &self.message), self.details].concat();
        response(self.status, "application/xml", format!("{XML_DECLARATION}<Error>{fields}</Error>"))
    }

    pub(crate) fn into_ec2(self) -> Response<Bytes> {
        let code = match self.code.as_str() {
            "AccessDenied" => "UnauthorizedOperation",
            "SlowDown" => "RequestLimitExceeded",
            code => code,
        };
        xml_response(self.status, "Response", &json!({"Errors": self.error(code)}))
    }

    /// For CloudFormation, and the other services that take a form.
    pub(crate) fn into_query(self) -> Response<Bytes> {
        match self.code.as_str() {
            "SlowDown" => Self::new(400, "Throttling", RATE_EXCEEDED).into_query(),
            code => xml_response(self.status, "ErrorResponse", &self.error(code)),
        }
    }

    /// For SSM, and the other services that take an `X-Amz-Target`.
    pub(crate) fn into_json(self) -> Response<Bytes> {
        let (status, code) = match self.code.as_str() {
            "AccessDenied" => (400, "AccessDeniedException"),
            "SlowDown" => return Self::new(400, "ThrottlingException", RATE_EXCEEDED).into_json(),
            "InternalError" => (500, "InternalServerError"),
            code => (self.status, code),
        };
        json_response(status, &json!({"__type": code, "message": self.message}))
    }

    fn error(&self, code: &str) -> Value {
        json!({"Error": {"Code": code, "Message": self.message}})
    }
}

//! S3's error replies.

use bytes::Bytes;
use http::{Response, StatusCode};

use super::xml::{DECLARATION, element};

#[derive(Clone, Debug)]
pub(crate) struct Refusal {
    pub(crate) status: StatusCode,
    pub(crate) code: String,
    pub(crate) message: String,
    fields: String,
}

impl Refusal {
    pub(crate) fn new(status: u16, code: &str, message: &str) -> Self {
        let status = StatusCode::from_u16(status).expect("an HTTP status has three digits");
        Self { status, code: code.into(), message: message.into(), fields: String::new() }
            .with("Code", code)
            .with("Message", message)
    }

    pub(crate) fn access_denied() -> Self {
        Self::new(403, "AccessDenied", "Access Denied")
    }

    pub(crate) fn expired() -> Self {
        Self::new(403, "AccessDenied", "Request has expired")
    }

    pub(crate) fn unsupported(what: &str) -> Self {
        Self::new(501, "NotImplemented", &format!("The cfnkit sandbox does not serve this call: {what}"))
    }

    pub(super) fn invalid(message: &str) -> Self {
        Self::new(400, "InvalidArgument", message)
    }

    pub(super) fn argument(self, name: &str, value: &str) -> Self {
        self.with("ArgumentName", name).with("ArgumentValue", value)
    }

    pub(super) fn with(mut self, name: &str, value: &str) -> Self {
        self.fields += &element(name, value);
        self
    }

    pub(crate) fn into_response(self) -> Response<Bytes> {
        Response::builder()
            .status(self.status)
            .header("content-type", "application/xml")
            .body(format!("{DECLARATION}<Error>{}</Error>", self.fields).into())
            .expect("the header is valid")
    }
}

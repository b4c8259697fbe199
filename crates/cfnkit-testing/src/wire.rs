//! Reads requests and writes responses in the AWS protocols, for a [`Service`](crate::Service).

use std::collections::BTreeMap;
use std::time::SystemTime;

use bytes::Bytes;
use http::{Request, Response};
use quick_xml::escape::escape;
use serde_json::Value;
use time::OffsetDateTime;
use time::macros::format_description;

pub(crate) const XML_DECLARATION: &str = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n";

/// A request with its whole body.
pub type HttpRequest = Request<Bytes>;
/// A response with its whole body.
pub type HttpResponse = Response<Bytes>;
/// The parameters of a call in the query protocol, which EC2 and CloudFormation use.
pub type Form = BTreeMap<String, String>;

pub(crate) fn query(request: &HttpRequest, name: &str) -> Option<String> {
    let mut parameters = form_urlencoded::parse(request.uri().query()?.as_bytes());
    parameters.find(|(other, _)| other == name).map(|(_, value)| value.into_owned())
}

pub(crate) fn header<'a>(request: &'a HttpRequest, name: &str) -> Option<&'a str> {
    request.headers().get(name)?.to_str().ok()
}

/// The body as a form.
pub fn form(request: &HttpRequest) -> Form {
    form_urlencoded::parse(request.body()).into_owned().collect()
}

/// The body as JSON, or null if it is not JSON.
pub fn json_body(request: &HttpRequest) -> Value {
    serde_json::from_slice(request.body()).unwrap_or_default()
}

/// The operation's name, in the protocols that put it in a header or a form rather than in the path.
pub fn action(request: &HttpRequest) -> Option<String> {
    match header(request, "x-amz-target") {
        Some(target) => target.rsplit('.').next().map(Into::into),
        None if request.method() == "POST" => form(request).remove("Action"),
        None => None,
    }
}

/// What a person would call the request: `dynamodb:PutItem`, or else its method and path.
pub(crate) fn call_name(request: &HttpRequest) -> String {
    match signed_service(request).zip(action(request)) {
        Some((service, action)) => format!("{service}:{action}"),
        None => format!("{} {}", request.method(), request.uri().path()),
    }
}

/// The region that the request was signed for, or empty.
pub fn signed_region(request: &HttpRequest) -> &str {
    scope(request, 2).unwrap_or_default()
}

pub(crate) fn signed_service(request: &HttpRequest) -> Option<&str> {
    scope(request, 3)
}

/// One part of the signature's scope, `Credential=key/date/region/service/aws4_request`.
fn scope(request: &HttpRequest, index: usize) -> Option<&str> {
    header(request, "authorization")?.split('/').nth(index)
}

pub(crate) fn response(status: u16, content_type: &str, body: impl Into<Bytes>) -> HttpResponse {
    let head = Response::builder().status(status).header("content-type", content_type);
    head.body(body.into()).expect("an HTTP status has three digits")
}

/// A response in the JSON protocol.
pub fn json_response(status: u16, body: &Value) -> HttpResponse {
    response(status, "application/x-amz-json-1.1", body.to_string())
}

/// A response in the query protocol. A list's elements are named `item`, and a null is left out.
pub fn xml_response(status: u16, root: &str, content: &Value) -> HttpResponse {
    response(status, "text/xml", xml(root, content, "item"))
}

/// The result of `action` from a service that, unlike EC2, names a list's elements `member`.
pub(crate) fn query_response(action: &str, result: Value) -> HttpResponse {
    let content = Value::from_iter([(format!("{action}Result"), result)]);
    response(200, "text/xml", xml(&format!("{action}Response"), &content, "member"))
}

fn xml(name: &str, value: &Value, item_name: &str) -> String {
    let content: String = match value {
        Value::Null => return String::new(),
        Value::String(text) => return element(name, text),
        Value::Object(fields) => fields.iter().map(|(name, field)| xml(name, field, item_name)).collect(),
        Value::Array(items) => items.iter().map(|item| xml(item_name, item, item_name)).collect(),
        other => other.to_string(),
    };
    format!("<{name}>{content}</{name}>")
}

/// A time as the XML protocols write it.
pub(crate) fn timestamp(time: SystemTime) -> String {
    let format = format_description!("[year]-[month]-[day]T[hour]:[minute]:[second].[subsecond digits:3]Z");
    OffsetDateTime::from(time).format(format).expect("the sandbox's year has four digits")
}

pub(crate) fn element(name: &str, text: &str) -> String {
    format!("<{name}>{}</{name}>", escape(text))
}

//! Objects, and the conditions under which they are read and written.

use std::collections::BTreeMap;

use bytes::Bytes;
use http::{Request, Response};

use super::Refusal;
use crate::call::header;
use crate::ids;

/// An object in a bucket.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Object {
    /// Its content.
    pub body: Bytes,
    /// Its ETag, with the quotes. As in S3, equal content has an equal ETag.
    pub etag: String,
    /// The tags that it was written with.
    pub tags: BTreeMap<String, String>,
}

impl Object {
    pub(super) fn new(body: Bytes) -> Self {
        Self { etag: format!("\"{}\"", &ids::hex_digest(&body)[..32]), body, tags: BTreeMap::new() }
    }

    fn matches(&self, condition: &str) -> bool {
        condition == "*" || condition.trim_matches('"') == self.etag.trim_matches('"')
    }

    fn respond(&self, status: u16, body: Bytes) -> Response<Bytes> {
        Response::builder()
            .status(status)
            .header("etag", &self.etag)
            .body(body)
            .expect("an ETag is a valid header")
    }
}

/// Copies, ranges and streamed uploads look like plain calls, and would be quietly misread as them.
pub(super) fn needs_more_than_is_served(request: &Request<Bytes>) -> bool {
    ["x-amz-copy-source", "range", "x-amz-decoded-content-length"]
        .iter()
        .any(|&name| request.headers().contains_key(name))
}

pub(super) fn get(
    objects: &BTreeMap<String, Object>,
    key: &str,
    request: &Request<Bytes>,
) -> Result<Response<Bytes>, Refusal> {
    let object = matching(objects, key, header(request, "if-match").unwrap_or("*"))?;
    Ok(match header(request, "if-none-match") {
        Some(condition) if object.matches(condition) => object.respond(304, Bytes::new()),
        _ => object.respond(200, object.body.clone()),
    })
}

pub(super) fn put(
    objects: &mut BTreeMap<String, Object>,
    key: &str,
    request: &Request<Bytes>,
) -> Result<Response<Bytes>, Refusal> {
    if let Some(condition) = header(request, "if-match") {
        matching(objects, key, condition)?;
    }
    match header(request, "if-none-match") {
        Some("*") if objects.contains_key(key) => return Err(precondition_failed("If-None-Match")),
        Some("*") | None => {}
        Some(_) => return Err(Refusal::unsupported("a PUT whose If-None-Match is not *")),
    }
    let tags = form_urlencoded::parse(header(request, "x-amz-tagging").unwrap_or_default().as_bytes());
    let object = Object { tags: tags.into_owned().collect(), ..Object::new(request.body().clone()) };
    let response = object.respond(200, Bytes::new());
    objects.insert(key.into(), object);
    Ok(response)
}

fn matching<'a>(
    objects: &'a BTreeMap<String, Object>,
    key: &str,
    if_match: &str,
) -> Result<&'a Object, Refusal> {
    match objects.get(key) {
        Some(object) if object.matches(if_match) => Ok(object),
        Some(_) => Err(precondition_failed("If-Match")),
        None => Err(Refusal::new(404, "NoSuchKey", "The specified key does not exist.").with("Key", key)),
    }
}

fn precondition_failed(condition: &str) -> Refusal {
    Refusal::new(412, "PreconditionFailed", "At least one of the pre-conditions you specified did not hold")
        .with("Condition", condition)
}

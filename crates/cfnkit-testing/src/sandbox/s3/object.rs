//! Objects, and the conditions under which they are read and written.

use std::collections::BTreeMap;

use bytes::Bytes;
use http::Response;
use http::response::Builder;

use super::history::Objects;
use crate::wire::{HttpRequest, header, query};
use crate::{Answer, ServiceError, ids};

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

    fn respond(&self, status: u16, version: Option<&str>, body: Bytes) -> Response<Bytes> {
        head(status, version).header("etag", &self.etag).body(body).expect("an ETag is a valid header")
    }
}

fn head(status: u16, version: Option<&str>) -> Builder {
    version.iter().fold(Response::builder().status(status), |head, &id| head.header("x-amz-version-id", id))
}

/// Copies and streamed uploads look like plain calls, and would be quietly misread as them.
pub(super) fn needs_more_than_is_served(request: &HttpRequest) -> bool {
    ["x-amz-copy-source", "x-amz-decoded-content-length"]
        .iter()
        .any(|&name| request.headers().contains_key(name))
}

pub(super) fn get(objects: &Objects, key: &str, request: &HttpRequest) -> Answer {
    let (version, object) = objects.get(key, query(request, "versionId").as_deref())?;
    if header(request, "if-match").is_some_and(|condition| !object.matches(condition)) {
        return Err(precondition_failed("If-Match"));
    }
    Ok(match header(request, "if-none-match") {
        Some(condition) if object.matches(condition) => object.respond(304, version, Bytes::new()),
        _ => match header(request, "range") {
            Some(range) => object.respond(206, version, part(&object.body, range)?),
            None => object.respond(200, version, object.body.clone()),
        },
    })
}

fn part(body: &Bytes, range: &str) -> Result<Bytes, ServiceError> {
    let bounds = range.strip_prefix("bytes=").and_then(|bounds| bounds.split_once('-'));
    match bounds.map(|(first, last)| (first.parse::<usize>(), last.parse::<usize>())) {
        Some((Ok(first), _)) if first >= body.len() => {
            Err(ServiceError::new(416, "InvalidRange", "The requested range is not satisfiable"))
        }
        Some((Ok(first), Ok(last))) if first <= last => Ok(body.slice(first..=last.min(body.len() - 1))),
        _ => Err(ServiceError::unsupported("a Range other than bytes=FIRST-LAST")),
    }
}

pub(super) fn put(objects: &mut Objects, key: &str, request: &HttpRequest) -> Answer {
    check_if_match(objects, key, request)?;
    match header(request, "if-none-match") {
        Some("*") if objects.get(key, None).is_ok() => return Err(precondition_failed("If-None-Match")),
        Some("*") | None => {}
        Some(_) => return Err(ServiceError::unsupported("a PUT whose If-None-Match is not *")),
    }
    if header(request, "x-amz-checksum-sha256").is_some_and(|sum| sum != ids::base64_digest(request.body())) {
        let message = "The SHA256 you specified did not match the calculated checksum.";
        return Err(ServiceError::new(400, "BadDigest", message));
    }
    let tags = form_urlencoded::parse(header(request, "x-amz-tagging").unwrap_or_default().as_bytes());
    let object = Object { tags: tags.into_owned().collect(), ..Object::new(request.body().clone()) };
    let version = objects.write(key, Some(object.clone()));
    Ok(object.respond(200, version.as_deref(), Bytes::new()))
}

/// In a versioned bucket, only a delete that names a version removes anything.
pub(super) fn delete(objects: &mut Objects, key: &str, request: &HttpRequest) -> Answer {
    check_if_match(objects, key, request)?;
    let named = query(request, "versionId").inspect(|id| objects.remove_version(key, id));
    let version = named.or_else(|| objects.write(key, None));
    head(204, version.as_deref())
        .body(Bytes::new())
        .map_err(|_| ServiceError::invalid_argument("Invalid version id specified"))
}

fn check_if_match(objects: &Objects, key: &str, request: &HttpRequest) -> Result<(), ServiceError> {
    match header(request, "if-match") {
        Some(condition) if !objects.get(key, None)?.1.matches(condition) => {
            Err(precondition_failed("If-Match"))
        }
        _ => Ok(()),
    }
}

fn precondition_failed(condition: &str) -> ServiceError {
    let message = "At least one of the pre-conditions you specified did not hold";
    ServiceError::new(412, "PreconditionFailed", message).with("Condition", condition)
}

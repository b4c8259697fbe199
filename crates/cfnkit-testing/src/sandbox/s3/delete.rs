//! Deleting objects, singly and in batches, and the errors that strike single keys.

use std::time::SystemTime;

use bytes::Bytes;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::xml::{document, malformed};
use super::{Bucket, object};
use crate::wire::{HttpRequest, element, header, query};
use crate::{Answer, ServiceError};

const MAX_BATCH: usize = 1000;

pub(super) struct KeyFault {
    pub(super) error: ServiceError,
    pub(super) prefix: String,
    pub(super) times: usize,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "PascalCase")]
struct Batch {
    #[serde(default, rename = "@xmlns")]
    _namespace: IgnoredAny,
    object: Vec<Identifier>,
    #[serde(default)]
    quiet: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "PascalCase")]
struct Identifier {
    key: String,
    version_id: Option<String>,
    e_tag: Option<String>,
}

pub(super) fn one(bucket: &mut Bucket, key: &str, request: &HttpRequest, now: SystemTime) -> Answer {
    let (version_id, e_tag) = (query(request, "versionId"), header(request, "if-match").map(Into::into));
    let target = Identifier { key: key.into(), version_id, e_tag };
    admit(bucket)?;
    let marker = delete(bucket, &target, now)?;
    object::head(204, target.version_id.or(marker).as_deref())
        .body(Bytes::new())
        .map_err(|_| ServiceError::invalid_argument("Invalid version id specified"))
}

/// Unless the bucket's rate limit admits no key at all, the call succeeds and its body lists the keys that failed.
pub(super) fn batch(bucket: &mut Bucket, request: &HttpRequest, now: SystemTime) -> Answer {
    let mut names = request.headers().keys().map(|name| name.as_str());
    if !names.any(|name| name == "content-md5" || name.starts_with("x-amz-checksum-")) {
        let message = "Missing required header for this request: Content-MD5";
        return Err(ServiceError::new(400, "InvalidRequest", message));
    }
    object::check_checksum(request)?;
    let batch: Batch = quick_xml::de::from_reader(&request.body()[..]).map_err(|_| malformed())?;
    if batch.object.len() > MAX_BATCH {
        return Err(malformed());
    }
    admit(bucket)?;
    let mut xml = String::new();
    for (index, target) in batch.object.iter().enumerate() {
        let admitted = if index == 0 { Ok(()) } else { admit(bucket) };
        let (kind, outcome) = match admitted.and_then(|()| delete(bucket, target, now)) {
            Ok(_) if batch.quiet => continue,
            Ok(None) => ("Deleted", String::new()),
            Ok(Some(id)) => {
                ("Deleted", element("DeleteMarker", "true") + &element("DeleteMarkerVersionId", &id))
            }
            Err(error) => ("Error", element("Code", &error.code) + &element("Message", &error.message)),
        };
        let id = target.version_id.as_ref().map(|id| element("VersionId", id)).unwrap_or_default();
        xml += &format!("<{kind}>{}{id}{outcome}</{kind}>", element("Key", &target.key));
    }
    Ok(document("DeleteResult", &xml))
}

fn admit(bucket: &mut Bucket) -> Result<(), ServiceError> {
    let is_admitted = bucket.delete_limit.as_mut().is_none_or(|limit| limit.admit(""));
    if is_admitted { Ok(()) } else { Err(ServiceError::throttled()) }
}

/// In a versioned bucket, only a delete that names a version removes anything. Gives the id of the delete
/// marker that was added or removed.
fn delete(bucket: &mut Bucket, target: &Identifier, now: SystemTime) -> Result<Option<String>, ServiceError> {
    let Identifier { key, version_id, e_tag } = target;
    if let Some(fault) = bucket.key_faults.iter_mut().find(|it| it.times > 0 && key.starts_with(&it.prefix)) {
        fault.times -= 1;
        return Err(fault.error.clone());
    }
    // S3 evaluates a condition against the current version only.
    object::check_if_match(&bucket.objects, key, e_tag.as_deref())?;
    Ok(match version_id {
        Some(id) => {
            bucket.objects.remove_version(key, id).filter(|it| it.object.is_none()).map(|_| id.clone())
        }
        None => bucket.objects.write(key, None, now),
    })
}

pub(super) fn abort_upload(bucket: &mut Bucket, key: &str, request: &HttpRequest) -> Answer {
    let id = query(request, "uploadId").unwrap_or_default();
    let missing = || ServiceError::new(404, "NoSuchUpload", "The specified upload does not exist.");
    bucket.uploads.remove(&(key.into(), id)).ok_or_else(missing)?;
    Ok(object::head(204, None).body(Bytes::new()).expect("the response has no headers"))
}

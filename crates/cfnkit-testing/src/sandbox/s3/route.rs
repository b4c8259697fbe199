//! Which S3 call a request makes.

use percent_encoding::percent_decode_str;

use crate::wire::HttpRequest;
use crate::{Call, Operation};

/// Query parameters that narrow a listing. The SDKs add `x-id` to tell operations apart in their own logs.
const NOT_SUBRESOURCES: &str = "x-id prefix delimiter encoding-type max-keys max-uploads start-after \
                                continuation-token key-marker version-id-marker upload-id-marker";

pub(super) fn identify(request: &HttpRequest) -> Option<Call> {
    // A streamed upload looks like a plain one, and would be quietly misread as one.
    if request.headers().contains_key("x-amz-decoded-content-length") {
        return None;
    }
    let path = request.uri().path().trim_start_matches('/');
    let (bucket, key) = path.split_once('/').unwrap_or((path, ""));
    let subresources: Vec<_> = form_urlencoded::parse(request.uri().query().unwrap_or_default().as_bytes())
        .map(|(name, _)| name)
        .filter(|name| !NOT_SUBRESOURCES.split(' ').any(|other| other == name))
        .collect();
    let is_copy = request.headers().contains_key("x-amz-copy-source");

    let operation = match (request.method().as_str(), !key.is_empty(), subresources.join("&").as_str()) {
        ("GET", false, "notification") => Operation::GetNotification,
        ("PUT", false, "notification") => Operation::PutNotification,
        ("GET", false, "list-type") => Operation::ListObjects,
        ("GET", false, "versions") => Operation::ListObjectVersions,
        ("GET", false, "uploads") => Operation::ListMultipartUploads,
        ("POST", false, "delete") => Operation::DeleteObjects,
        ("GET", true, "" | "versionId") => Operation::GetObject,
        ("HEAD", true, "" | "versionId") => Operation::HeadObject,
        ("PUT", true, "") if is_copy => Operation::CopyObject,
        ("PUT", true, "") => Operation::PutObject,
        ("DELETE", true, "" | "versionId") => Operation::DeleteObject,
        ("DELETE", true, "uploadId") => Operation::AbortMultipartUpload,
        _ => return None,
    };
    Some(Call {
        key: percent_decode_str(key).decode_utf8_lossy().into_owned(),
        ..Call::new(operation, bucket)
    })
}

//! The services, operations and parameters that are refused by name.

use serde_json::{Map, Value};

use crate::models::Service;
use crate::models::definitions::OperationDefinition;

/// How the names of S3's directory buckets, their access points and Outposts aliases end.
const SPECIAL_BUCKET_ENDINGS: [&str; 3] = ["--x-s3", "--xa-s3", "--op-s3"];

/// What the operation needs and this crate lacks, apart from a protocol or an event stream.
pub(crate) fn need(service: &Service, name: &str, operation: &OperationDefinition) -> Option<&'static str> {
    Some(match (service.name.as_str(), name) {
        _ if service.metadata.signature_version == "bearer" => "a bearer token",
        _ if service.metadata.signature_version == "v2" => "Signature Version 2",
        _ if operation.endpointdiscovery.required => "a host that is discovered at run time",
        ("cloudfront-keyvaluestore", _) => "Signature Version 4A",
        ("glacier", "UploadArchive" | "UploadMultipartPart") => "a tree hash",
        ("machinelearning", "Predict") | ("s3", "WriteGetObjectResponse") => "a host that a parameter names",
        ("s3", "CreateSession") => "a directory bucket",
        _ => return None,
    })
}

/// What is wrong with a parameter whose text is known, as the rest of a sentence.
pub(crate) fn parameter(
    service: &str,
    name: &str,
    text: &str,
    all: &Map<String, Value>,
) -> Option<&'static str> {
    let is_bucket_character = |it: char| it.is_ascii_alphanumeric() || matches!(it, '.' | '-' | '_');
    Some(match (service, name) {
        ("s3", "Bucket") | ("s3control", "Bucket" | "Name") if text.starts_with("arn:") => {
            "must be a name: the ARNs of buckets, access points and Outposts are not supported"
        }
        ("s3", "Bucket") if SPECIAL_BUCKET_ENDINGS.iter().any(|ending| text.ends_with(ending)) => {
            "names a directory bucket or an Outpost, which are not supported"
        }
        ("s3", "Bucket") if !(3..=255).contains(&text.len()) || !text.chars().all(is_bucket_character) => {
            "must be a bucket's name: 3 to 255 letters, digits, dots, hyphens and underscores"
        }
        ("s3", "SSECustomerKey" | "CopySourceSSECustomerKey") if !all.contains_key(&format!("{name}MD5")) => {
            "must be in base64, and come with its MD5 in the parameter whose name adds MD5"
        }
        ("docdb" | "neptune" | "rds", "SourceRegion") => {
            "is botocore's own, and is not supported; name the source by its ARN"
        }
        ("events" | "sesv2", "EndpointId") => "needs Signature Version 4A, which is not supported",
        _ => return None,
    })
}

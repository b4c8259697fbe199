//! The IAM action of an operation, which is usually its signing name and its own name.

use crate::Operation;

pub(super) fn iam_action(operation: &Operation) -> String {
    let prefix = match operation.service.metadata.signing_name() {
        "cloudcontrolapi" => "cloudformation",
        "iotdata" => "iot",
        "monitoring" => "cloudwatch",
        "tagging" => "tag",
        other => other,
    };
    let action = match (operation.service(), operation.name()) {
        ("apigateway" | "apigatewayv2", _) => &operation.definition.http.method,
        ("lambda", "Invoke") => "InvokeFunction",
        ("s3", name) => s3_action(name),
        ("s3control", "GetPublicAccessBlock") => "GetAccountPublicAccessBlock",
        ("s3control", "PutPublicAccessBlock" | "DeletePublicAccessBlock") => "PutAccountPublicAccessBlock",
        (_, name) => name,
    };
    format!("{}:{action}", prefix.to_ascii_lowercase())
}

fn s3_action(operation: &str) -> &str {
    match operation {
        "CompleteMultipartUpload" | "CopyObject" | "CreateMultipartUpload" | "UploadPart" => "PutObject",
        "DeleteObjects" => "DeleteObject",
        "HeadObject" => "GetObject",
        "HeadBucket" | "ListObjects" | "ListObjectsV2" => "ListBucket",
        "ListBuckets" => "ListAllMyBuckets",
        "ListMultipartUploads" => "ListBucketMultipartUploads",
        "ListObjectVersions" => "ListBucketVersions",
        "GetBucketEncryption" => "GetEncryptionConfiguration",
        "PutBucketEncryption" | "DeleteBucketEncryption" => "PutEncryptionConfiguration",
        "GetBucketLifecycleConfiguration" => "GetLifecycleConfiguration",
        "PutBucketLifecycleConfiguration" | "DeleteBucketLifecycle" => "PutLifecycleConfiguration",
        "GetBucketNotificationConfiguration" => "GetBucketNotification",
        "PutBucketNotificationConfiguration" => "PutBucketNotification",
        "GetBucketReplication" => "GetReplicationConfiguration",
        "PutBucketReplication" | "DeleteBucketReplication" => "PutReplicationConfiguration",
        "GetPublicAccessBlock" => "GetBucketPublicAccessBlock",
        "PutPublicAccessBlock" | "DeletePublicAccessBlock" => "PutBucketPublicAccessBlock",
        other => other,
    }
}

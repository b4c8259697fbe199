//! The parts of S3 that CDK's handlers use and cfnkit does not, so that the sandbox lacks them.

use cfnkit_testing::wire::HttpRequest;
use cfnkit_testing::{Answer, Call, CallContext, Operation, Service};
use http::{Response, StatusCode};

const GET_TAGS: Operation = Operation::Custom("s3:GetBucketTagging");
const GET_POLICY: Operation = Operation::Custom("s3:GetBucketPolicy");
const PUT_POLICY: Operation = Operation::Custom("s3:PutBucketPolicy");

/// The tag and the policy that CDK gives a bucket with `autoDeleteObjects`. A new policy is accepted and not kept.
pub struct AutoDeleteSettings;

impl Service for AutoDeleteSettings {
    fn signing_name(&self) -> &'static str {
        "s3"
    }

    fn identify(&self, request: &HttpRequest) -> Option<Call> {
        let operation = match (request.method().as_str(), request.uri().query()?.trim_end_matches('=')) {
            ("GET", "tagging") => GET_TAGS,
            ("GET", "policy") => GET_POLICY,
            ("PUT", "policy") => PUT_POLICY,
            _ => return None,
        };
        Some(Call::new(operation, request.uri().path().trim_matches('/')))
    }

    fn answer(&mut self, call: &Call, _: &HttpRequest, _: &CallContext) -> Answer {
        let (status, body) = match call.operation {
            GET_TAGS => (
                StatusCode::OK,
                "<Tagging><TagSet><Tag><Key>aws-cdk:auto-delete-objects</Key><Value>true</Value></Tag>\
                 </TagSet></Tagging>",
            ),
            GET_POLICY => (StatusCode::OK, r#"{"Version": "2012-10-17", "Statement": []}"#),
            _ => (StatusCode::NO_CONTENT, ""),
        };
        Ok(Response::builder().status(status).body(body.into()).expect("the response has no headers"))
    }
}

/// Turns an `aws-chunked` upload, which the AWS CLI sends over HTTPS, into a plain one. A malformed upload is left
/// as it is, and the sandbox refuses it.
pub fn decode_upload(mut request: HttpRequest) -> HttpRequest {
    const LENGTH: &str = "x-amz-decoded-content-length";
    if request.headers().contains_key(LENGTH)
        && let Some(body) = join_chunks(request.body())
    {
        *request.body_mut() = body.into();
        request.headers_mut().remove(LENGTH);
        request.headers_mut().remove("content-encoding");
    }
    request
}

fn join_chunks(mut rest: &[u8]) -> Option<Vec<u8>> {
    let mut body = Vec::new();
    loop {
        let (size, after) = rest.split_at(rest.iter().position(|&byte| byte == b'\r')?);
        let size = usize::from_str_radix(str::from_utf8(size).ok()?, 16).ok()?;
        if size == 0 {
            return Some(body);
        }
        let (chunk, after) = after.strip_prefix(b"\r\n")?.split_at_checked(size)?;
        body.extend_from_slice(chunk);
        rest = after.strip_prefix(b"\r\n")?;
    }
}

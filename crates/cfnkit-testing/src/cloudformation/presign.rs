//! Presigned URLs in the shapes that CloudFormation issues.

use std::time::{Duration, SystemTime};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;
use time::OffsetDateTime;
use time::macros::format_description;

use super::field;
use crate::{REGION, ids};

pub(super) const LIFETIME: Duration = Duration::from_secs(7200);

const ENCODED_IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'_').remove(b'.');

/// The style of a `ResponseURL`'s signature. CloudFormation uses both.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Signing {
    /// `X-Amz-Date`, `X-Amz-Expires` and `X-Amz-Signature`.
    #[default]
    V4,
    /// `Expires` and `Signature`.
    V2,
}

/// The path and query at which `request` is to be answered.
pub(super) fn target(request: &Value, signing: Signing, at: SystemTime) -> String {
    let key = ["StackId", "LogicalResourceId", "RequestId"].map(|name| field(request, name)).join("|");
    let path = utf8_percent_encode(&key, ENCODED_IN_PATH);
    let at = OffsetDateTime::from(at);
    let signature = ids::hex_digest(format!("{key}{}", at.unix_timestamp()));
    match signing {
        Signing::V4 => {
            let time = at
                .format(format_description!("[year][month][day]T[hour][minute][second]Z"))
                .expect("a date and time has all these parts");
            format!(
                "/{path}?X-Amz-Algorithm=AWS4-HMAC-SHA256&X-Amz-Date={time}&X-Amz-SignedHeaders=host\
                 &X-Amz-Expires={}&X-Amz-Credential=SANDBOX%2F{}%2F{REGION}%2Fs3%2Faws4_request\
                 &X-Amz-Signature={signature}",
                LIFETIME.as_secs(),
                &time[..8],
            )
        }
        // The real signature is base64, so it has escapes that a client could mangle.
        Signing::V2 => format!(
            "/{path}?AWSAccessKeyId=SANDBOX&Expires={}&Signature={}%2B%2F%3D",
            (at + LIFETIME).unix_timestamp(),
            &signature[..25],
        ),
    }
}

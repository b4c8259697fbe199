//! EC2's protocol for a caller that has no models, and so names the form's fields itself.

use std::time::SystemTime;

use crate::protocol::{errors, query};
use crate::sign::{Payload, Signer};
use crate::{Credentials, Error, ServiceError};

const VERSION: &str = "2016-11-15";

/// A signed request for `action`, with fields such as `Filter.1.Name`.
pub fn request(
    action: &str,
    fields: &[(String, String)],
    endpoint_url: &str,
    region: &str,
    credentials: &Credentials,
    time: SystemTime,
) -> Result<http::Request<Vec<u8>>, Error> {
    let signer = Signer { credentials, time, name: "ec2", region, is_s3: false, payload: Payload::Signed };
    query::message(action, VERSION, fields).into_request(endpoint_url, Some(&signer))
}

/// The error that `response` reports, unless the call succeeded.
pub fn error(response: &http::Response<Vec<u8>>) -> Option<ServiceError> {
    (!response.status().is_success()).then(|| errors::from_xml(response))
}

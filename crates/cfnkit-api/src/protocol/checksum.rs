//! The checksum of a body, where the operation requires one or a parameter asks for one.

use aws_smithy_checksums::ChecksumAlgorithm;
use aws_smithy_types::base64;
use cfnkit_schema::Problem;
use serde_json::Value;

use super::Message;
use crate::{Error, Operation};

const HEADER_PREFIX: &str = "x-amz-checksum-";
const DEFAULT: &str = "CRC32";
const ALGORITHMS: [&str; 5] = [DEFAULT, "CRC32C", "CRC64NVME", "SHA1", "SHA256"];

pub(super) fn add(operation: &Operation, parameters: &Value, message: &mut Message) -> Result<(), Error> {
    let checksum = &operation.definition.http_checksum;
    let is_required = checksum.request_checksum_required || operation.definition.http_checksum_required;
    let member = &checksum.request_algorithm_member;
    let chosen = parameters[member].as_str();
    let is_given =
        message.headers.iter().any(|(name, _)| name.to_ascii_lowercase().starts_with(HEADER_PREFIX));
    if is_given || (chosen.is_none() && !is_required) {
        return Ok(());
    }

    let name = chosen.unwrap_or(DEFAULT);
    let known = ALGORITHMS.iter().find(|known| known.eq_ignore_ascii_case(name));
    let algorithm: ChecksumAlgorithm = known.and_then(|known| known.parse().ok()).ok_or_else(|| {
        let advice = format!("must be one of {}, unless the checksum is given too", ALGORITHMS.join(", "));
        Error::Parameters(Problem::new(member, advice).into())
    })?;
    let mut digest = algorithm.into_impl();
    digest.update(&message.body);
    message.default_header(
        &format!("{HEADER_PREFIX}{}", algorithm.as_str()),
        &base64::encode(digest.finalize()),
    );
    if let Some(member) = operation.input().member(member) {
        message.default_header(member.wire_name(), name);
    }
    Ok(())
}

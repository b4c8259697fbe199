//! Single values, which every protocol writes and reads alike.

use aws_smithy_types::base64;
use cfnkit_schema::scalar;
use percent_encoding::percent_decode_str;
use serde_json::Value;

use crate::models::definitions::Encoding;
use crate::timestamp::{Timestamp, WireFormat};
use crate::{Kind, Shape, blob};

/// A coerced value as JSON carries it. `format` applies to a timestamp whose shape names none.
pub(super) fn to_json(shape: Shape, value: &Value, format: WireFormat) -> Value {
    let converted = match shape.definition.kind {
        Kind::Blob => blob::to_bytes(value).map(|bytes| base64::encode(bytes).into()),
        Kind::Timestamp => {
            Timestamp::parse(value).map(|it| it.to_wire(shape.usage.timestamp_format.unwrap_or(format)))
        }
        _ => None,
    };
    converted.unwrap_or_else(|| value.clone())
}

pub(super) fn to_text(shape: Shape, value: &Value, format: WireFormat) -> String {
    match to_json(shape, value, format) {
        Value::String(text) => text,
        other => other.to_string(),
    }
}

/// A value that does not fit its shape is kept as it came. The call has had its effect, and most likely no expression
/// reads this value.
pub(super) fn read(shape: Shape, value: Value) -> Value {
    let decoded = || base64::decode(value.as_str()?).ok();
    let converted = match shape.definition.kind {
        Kind::Integer => scalar("integer", &value),
        Kind::Number => scalar("number", &value),
        Kind::Boolean => scalar("boolean", &value),
        Kind::Timestamp => Timestamp::parse(&value).map(Timestamp::to_json),
        Kind::Blob => decoded().map(|bytes| blob::from_bytes(&bytes)),
        Kind::Text if shape.is_json_header() => decoded().and_then(|json| serde_json::from_slice(&json).ok()),
        Kind::Text if shape.usage.encoding == Some(Encoding::IamPolicy) => value
            .as_str()
            .and_then(|text| serde_json::from_slice(&Vec::from_iter(percent_decode_str(text))).ok()),
        _ => None,
    };
    converted.unwrap_or(value)
}

/// The members that a coerced structure has, in its own order.
pub(super) fn members<'s, 'v>(
    shape: Shape<'s>,
    value: &'v Value,
) -> impl Iterator<Item = (Shape<'s>, &'v Value)> {
    entries(value).filter_map(move |(name, value)| Some((shape.member(name)?, value)))
}

pub(super) fn entries(map: &Value) -> impl Iterator<Item = (&String, &Value)> {
    map.as_object().into_iter().flatten()
}

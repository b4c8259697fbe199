//! Bytes in JSON: text where they are UTF-8, and `{"$base64": "..."}` otherwise.

use aws_smithy_types::base64;
use serde_json::{Value, json};

pub(crate) const BASE64_KEY: &str = "$base64";

/// The bytes that a parameter stands for. Any other structure stands for its JSON text.
pub(crate) fn to_bytes(value: &Value) -> Option<Vec<u8>> {
    match value {
        Value::Null => None,
        Value::String(text) => Some(text.clone().into_bytes()),
        Value::Object(fields) if fields.len() == 1 && fields.contains_key(BASE64_KEY) => {
            base64::decode(fields[BASE64_KEY].as_str()?).ok()
        }
        _ => Some(value.to_string().into_bytes()),
    }
}

pub(crate) fn from_bytes(bytes: &[u8]) -> Value {
    str::from_utf8(bytes).map_or_else(|_| json!({BASE64_KEY: base64::encode(bytes)}), Value::from)
}

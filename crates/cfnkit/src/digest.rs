use serde_json::Value;
use sha2::{Digest as _, Sha256};

pub(crate) const DIGEST_CHARS: usize = 24;

/// A short name for `value` that ignores key order and null fields.
///
/// It lets a record recognise a value without holding it. Physical ids and state keys are made of these,
/// so the recipe can never change.
pub fn digest(mut value: Value) -> String {
    drop_null_fields(&mut value);
    value.sort_all_objects();
    hex::encode(&Sha256::digest(value.to_string())[..DIGEST_CHARS / 2])
}

/// So that a later release can add an optional field without replacing every resource.
fn drop_null_fields(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(drop_null_fields);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_null_fields),
        _ => {}
    }
}

//! JSON's kinds of value: which can be read as which, and what a message calls them.

use serde_json::{Number, Value};

use crate::keywords::types;

/// `value` as JSON Schema's scalar type `type_name`, if it can be read as one.
pub fn scalar(type_name: &str, value: &Value) -> Option<Value> {
    let number = || match value {
        Value::Number(number) => Some(number.clone()),
        Value::String(text) => parse_number(text.trim()),
        _ => None,
    };
    match (type_name, value) {
        ("null", Value::Null) | ("string", Value::String(_)) | ("boolean", Value::Bool(_)) => {
            Some(value.clone())
        }
        ("string", Value::Number(_) | Value::Bool(_)) => Some(value.to_string().into()),
        ("boolean", Value::String(text)) => text.trim().to_lowercase().parse().ok().map(Value::Bool),
        ("number", _) => number().map(Value::Number),
        ("integer", _) => number().and_then(whole).map(Value::Number),
        _ => None,
    }
}

fn parse_number(text: &str) -> Option<Number> {
    let integer = text.parse().ok().and_then(Number::from_i128);
    integer.or_else(|| Number::from_f64(text.parse().ok()?))
}

/// `128.0` counts as whole, up to where a float stops being exact.
fn whole(number: Number) -> Option<Number> {
    if !number.is_f64() {
        return Some(number);
    }
    let float = number.as_f64()?;
    (float.fract() == 0.0 && float.abs() < 2f64.powi(53)).then(|| (float as i64).into())
}

/// Whether `value` is the right kind of thing for `schema`, whatever is wrong inside it.
pub(crate) fn holds_kind(schema: &Value, value: &Value) -> bool {
    schema.get("type").is_none()
        || types(schema).any(|name| match value {
            Value::Object(_) => name == "object",
            Value::Array(_) => name == "array",
            _ => scalar(name, value).is_some(),
        })
}

/// The problem with a `value` that is of no kind that `schemas` take.
pub(crate) fn wrong_kind<'s>(schemas: impl IntoIterator<Item = &'s Value>, value: &Value) -> String {
    let mut kinds: Vec<_> = (schemas.into_iter().flat_map(types))
        .filter_map(|name| match name {
            "string" => Some("text"),
            "integer" => Some("a whole number"),
            "number" => Some("a number"),
            "boolean" => Some("true or false"),
            "array" => Some("a list"),
            "object" => Some("a map"),
            _ => None,
        })
        .collect();
    kinds.dedup();
    format!("must be {}, not {}", kinds.join(" or "), kind_of(value))
}

/// What a message calls `value`, without quoting it.
pub fn kind_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "true or false",
        Value::Number(_) => "this number",
        Value::String(text) if text.is_empty() => "empty text",
        Value::String(_) => "this text",
        Value::Array(_) => "a list",
        Value::Object(_) => "a map",
    }
}

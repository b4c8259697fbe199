//! The parts of a template's value that CloudFormation works out at deployment.

use serde_json::Value;

/// Whether a map with this one key is a call of an intrinsic function.
pub fn is_function(key: &str) -> bool {
    key == "Ref" || key.starts_with("Fn::") || key.starts_with("Kit::")
}

/// Whether a map with this key gains other keys from a macro.
pub fn adds_fields(key: &str) -> bool {
    key == "Fn::Transform" || key.starts_with("Fn::ForEach::")
}

/// Whether `value` is an intrinsic function, or text with a dynamic reference.
pub fn is_unknown(value: &Value) -> bool {
    match value {
        Value::Object(fields) => fields.len() == 1 && fields.keys().all(|key| is_function(key)),
        Value::String(text) => text.contains("{{resolve:"),
        _ => false,
    }
}

fn is_no_value(value: &Value) -> bool {
    value["Ref"] == "AWS::NoValue"
}

/// The branches of an `Fn::If`, each with its place among the arguments.
pub fn branches(value: &Value) -> impl Iterator<Item = (usize, &Value)> {
    value["Fn::If"].as_array().into_iter().flatten().enumerate().skip(1)
}

/// Whether `value` is a list with an item that may turn out to be `AWS::NoValue`.
pub fn has_unknown_length(value: &Value) -> bool {
    value.as_array().is_some_and(|items| items.iter().any(may_vanish))
}

/// Whether a map has a value, or gains a field, that only deployment settles.
pub(crate) fn has_unknown_fields(value: &Value) -> bool {
    value.as_object().into_iter().flatten().any(|(name, field)| adds_fields(name) || is_unknown(field))
}

/// Whether a field with this value counts as given.
pub fn is_present(value: &Value, in_template: bool) -> bool {
    !(value.is_null() || in_template && is_no_value(value))
}

pub(crate) fn may_vanish(item: &Value) -> bool {
    is_no_value(item) || branches(item).any(|(_, branch)| may_vanish(branch))
}

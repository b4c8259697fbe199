//! Reads the keywords that give a schema its structure.

use serde_json::Value;

/// What `schema` refers to within `root`, or `schema` itself.
pub(crate) fn resolve<'s>(root: &'s Value, schema: &'s Value) -> &'s Value {
    let pointer = schema["$ref"].as_str().and_then(|reference| reference.strip_prefix('#'));
    pointer.and_then(|pointer| root.pointer(pointer)).unwrap_or(schema)
}

pub(crate) fn alternatives(schema: &Value) -> impl Iterator<Item = &Value> {
    ["oneOf", "anyOf"].into_iter().filter_map(|keyword| schema[keyword].as_array()).flatten()
}

/// `schema` and each of its alternatives.
pub(crate) fn forms(schema: &Value) -> impl Iterator<Item = &Value> {
    std::iter::once(schema).chain(alternatives(schema))
}

pub(crate) fn types(schema: &Value) -> impl Iterator<Item = &str> {
    let types = &schema["type"];
    types.as_array().map_or(std::slice::from_ref(types), Vec::as_slice).iter().filter_map(Value::as_str)
}

/// An object's fields. A flattened enum puts its variants' fields beside the struct's own.
pub(crate) fn fields_of(schema: &Value) -> impl Iterator<Item = (&String, &Value)> {
    forms(schema).filter_map(|form| form["properties"].as_object()).flatten()
}

/// The schema of the fields that an object does not name, if it may have any.
pub(crate) fn other_fields(schema: &Value) -> Option<&Value> {
    schema.get("additionalProperties").filter(|others| **others != Value::Bool(false))
}

pub(crate) fn required(schema: &Value) -> impl Iterator<Item = &str> {
    schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str)
}

//! Attributes in the only forms that `Fn::GetAtt` is known to read: strings and lists of strings.

use serde_json::{Map, Value};

pub(super) fn flatten(attributes: Value) -> Map<String, Value> {
    let mut data = Map::new();
    match attributes {
        Value::Null => {}
        Value::Object(fields) => fields.into_iter().for_each(|(key, value)| insert(&mut data, key, value)),
        value => insert(&mut data, "Value".to_owned(), value),
    }
    data
}

fn insert(data: &mut Map<String, Value>, key: String, value: Value) {
    let is_nested = |item: &Value| item.is_object() || item.is_array();
    match value {
        Value::Object(fields) => {
            fields.into_iter().for_each(|(name, field)| insert(data, format!("{key}.{name}"), field));
        }
        Value::Array(items) if items.iter().any(is_nested) => {
            items
                .into_iter()
                .enumerate()
                .for_each(|(index, item)| insert(data, format!("{key}.{index}"), item));
        }
        Value::Array(items) => _ = data.insert(key, items.into_iter().map(text).collect()),
        scalar => _ = data.insert(key, text(scalar)),
    }
}

fn text(scalar: Value) -> Value {
    match scalar {
        Value::Null => "".into(),
        Value::String(_) => scalar,
        other => other.to_string().into(),
    }
}

//! An author's mistakes in a type of properties: rules that would not be enforced, and values that would be dropped.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use crate::Shape;
use crate::constraints::choices;
use crate::keywords::{alternatives, fields_of, other_fields, required, types};

/// The JSON Schema keywords that limit a value and that coercion does not check.
const UNENFORCED: [&str; 9] = [
    "contains",
    "dependentRequired",
    "dependentSchemas",
    "exclusiveMaximum",
    "exclusiveMinimum",
    "if",
    "maxProperties",
    "minProperties",
    "not",
];

impl Shape {
    /// What is wrong with `T`, whose shape this is, as sentences for its author.
    pub fn mistakes<T: DeserializeOwned>(&self) -> Vec<String> {
        let mut mistakes = Vec::new();
        unenforced_keywords(&self.0, "Properties", &mut mistakes);
        let dropped = self.droppable_fields::<T>();
        if !dropped.is_empty() {
            mistakes.push(format!(
                "{} would be dropped in silence if only some were given, because serde reads an incomplete flattened \
                 Option as None. Remove #[serde(flatten)], or make each field an Option of its own.",
                dropped.join(", ")
            ));
        }
        mistakes
    }

    /// A flattened `Option` leaves no trace in the schema. It shows only by accepting a value of the wrong type.
    fn droppable_fields<T: DeserializeOwned>(&self) -> Vec<String> {
        let smallest = sample(&self.0);
        // An untagged enum also accepts such a value, by falling back on another variant.
        if !self.is_object() || alternatives(&self.0).next().is_some() || T::deserialize(&smallest).is_err() {
            return Vec::new();
        }
        let mut optional = Vec::new();
        optional_fields(&self.0, "", &mut optional);
        optional.retain(|(pointer, field)| {
            let (parent, name) = pointer.rsplit_once('/').unwrap_or_default();
            let wrong = if types(field).any(|it| it == "boolean") { json!([[]]) } else { json!(true) };
            let mut probe = smallest.clone();
            fill_path(&self.0, &mut probe, parent).insert(name.to_owned(), wrong);
            T::deserialize(&probe).is_ok()
        });
        // The struct can be half given only if it has a field that it needs, and another.
        let is_needed =
            |field: &Value| field.get("default").is_none() && !types(field).any(|it| it == "null");
        if optional.len() < 2 || !optional.iter().any(|(_, field)| is_needed(field)) {
            return Vec::new();
        }
        optional.into_iter().map(|(pointer, _)| pointer[1..].replace('/', ".")).collect()
    }
}

fn unenforced_keywords(schema: &Value, path: &str, mistakes: &mut Vec<String>) {
    // This is how schemars describes Rust's non-zero numbers, and serde enforces it.
    let is_non_zero = |keyword: &str| keyword == "not" && schema["not"] == json!({"const": 0});
    for keyword in
        UNENFORCED.into_iter().filter(|keyword| schema.get(keyword).is_some() && !is_non_zero(keyword))
    {
        mistakes.push(format!(
            "{path} has the rule {keyword}, which cfnkit does not enforce. Check it in `validate`."
        ));
    }
    for (name, field) in schema["properties"].as_object().into_iter().flatten() {
        unenforced_keywords(field, name, mistakes);
    }
    for inner in alternatives(schema).chain(schema.get("items")).chain(other_fields(schema)) {
        unenforced_keywords(inner, path, mistakes);
    }
}

/// Each optional field of `object` and of the structs within it, by its JSON pointer.
fn optional_fields<'s>(object: &'s Value, pointer: &str, found: &mut Vec<(String, &'s Value)>) {
    for (name, field) in fields_of(object).filter(|(_, field)| field.get("type").is_some()) {
        let pointer = format!("{pointer}/{name}");
        if !required(object).any(|required| required == name) {
            found.push((pointer.clone(), field));
        }
        optional_fields(field, &pointer, found);
    }
}

/// The object at `pointer`, which is added as a [`sample`] if it is not there.
fn fill_path<'v>(mut schema: &Value, mut value: &'v mut Value, pointer: &str) -> &'v mut Map<String, Value> {
    for name in pointer.split('/').skip(1) {
        schema = &schema["properties"][name];
        value = &mut value[name];
        *value = sample(schema);
    }
    value.as_object_mut().expect("only an object has fields")
}

/// The smallest value of the right type.
fn sample(schema: &Value) -> Value {
    if let Some(choice) = choices(schema).next() {
        return choice.clone();
    }
    match (types(schema).find(|name| *name != "null"), alternatives(schema).next()) {
        (Some("object"), _) => {
            required(schema).map(|name| (name, sample(&schema["properties"][name]))).collect()
        }
        (Some("array"), _) => json!([]),
        (Some("boolean"), _) => json!(false),
        (Some("integer" | "number"), _) => json!(1),
        (None, Some(variant)) => sample(variant),
        _ => json!("x"),
    }
}

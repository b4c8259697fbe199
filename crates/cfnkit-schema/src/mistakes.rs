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
        optional.retain(|(pointer, wrong)| {
            let (parent, name) = pointer.rsplit_once('/').unwrap_or_default();
            let mut probe = smallest.clone();
            fill_path(&self.0, &mut probe, parent).insert(name.to_owned(), wrong.clone());
            T::deserialize(&probe).is_ok()
        });
        optional.into_iter().map(|(pointer, _)| pointer[1..].replace('/', ".")).collect()
    }
}

fn unenforced_keywords(schema: &Value, path: &str, mistakes: &mut Vec<String>) {
    for keyword in UNENFORCED.into_iter().filter(|keyword| schema.get(keyword).is_some()) {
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

/// Each optional field of `object` and of the structs within it, with a value that its type cannot take.
fn optional_fields(object: &Value, pointer: &str, found: &mut Vec<(String, Value)>) {
    for (name, field) in fields_of(object).filter(|(_, field)| field.get("type").is_some()) {
        let pointer = format!("{pointer}/{name}");
        if !required(object).any(|required| required == name) {
            let wrong = if types(field).any(|it| it == "boolean") { json!([[]]) } else { json!(true) };
            found.push((pointer.clone(), wrong));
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

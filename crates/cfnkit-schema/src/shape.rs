use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::coerce::Walk;
use crate::keywords::{field_names, field_schema, forms, item_schema, resolve};
use crate::simplify::simplify;
use crate::variants::Variants;
use crate::{Problem, Problems};

/// The JSON Schema of a set of properties or attributes.
///
/// It differs from plain JSON Schema in two ways: scalars are converted to the type that the schema asks
/// for, and an object refuses unknown keys unless it has `additionalProperties`. The keyword `x-advice`
/// is a sentence for whoever gives a value of the wrong type, or text that does not match `pattern`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Shape(pub(crate) Value);

impl Shape {
    /// The shape that `T` deserialises from.
    pub fn of<T: JsonSchema>() -> Self {
        let settings = SchemaSettings::draft2020_12().with(|settings| {
            settings.inline_subschemas = true;
            settings.meta_schema = None;
        });
        let mut schema = settings.into_generator().into_root_schema_for::<T>();
        simplify(&mut schema);
        Self(schema.to_value())
    }

    /// The schema itself.
    pub fn as_json(&self) -> &Value {
        &self.0
    }

    /// The type's doc comment.
    pub fn description(&self) -> &str {
        self.0["description"].as_str().unwrap_or_default()
    }

    /// The names of the top-level fields, in the order declared.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        field_names(&self.0)
    }

    /// Whether the value is an object, in every form that it may take.
    pub fn is_object(&self) -> bool {
        forms(&self.0).filter(|form| form.get("anyOf").is_none()).all(|form| form["type"] == "object")
    }

    /// Whether the value may have a top-level field called `name`.
    pub fn has_field(&self, name: &str) -> bool {
        let takes_anything = |form: &Value| form.get("type").is_none() && form.get("anyOf").is_none();
        forms(&self.0).any(|form| takes_anything(form) || field_schema(form, name).is_some())
    }

    /// `value` as it is stored: with each scalar in the type that the schema asks for, and without null fields.
    pub fn coerce(&self, value: &Value) -> Result<Value, Problems> {
        self.coerce_by(Walk::for_storage(&self.0), value)
    }

    fn coerce_by(&self, mut walk: Walk, value: &Value) -> Result<Value, Problems> {
        let coerced = walk.value(&self.0, value, "");
        walk.problems.into_result().map(|()| coerced)
    }

    /// What is wrong with `value` as a template has it.
    ///
    /// An intrinsic function or a dynamic reference passes. Both branches of an `Fn::If` are checked, under
    /// paths such as `Timeout.Fn::If[2]`.
    pub fn check_template(&self, value: &Value) -> Problems {
        let mut walk = Walk::of_template(&self.0);
        walk.value(&self.0, value, "");
        walk.problems
    }

    /// Coerces `value` and reads it as a `T`. A blank list parameter, which arrives as `[""]`, is an empty list.
    pub fn parse<T: DeserializeOwned>(&self, value: &Value) -> Result<T, Problems> {
        Self::deserialize_coerced(self.coerce_by(Walk::new(&self.0), value)?)
    }

    fn deserialize_coerced<T: DeserializeOwned>(coerced: Value) -> Result<T, Problems> {
        serde_path_to_error::deserialize(coerced).map_err(|error| {
            // serde's own message would quote the value.
            let path = error.path().iter().next().map(|_| error.path().to_string());
            let path = path.unwrap_or_else(|| "A property".into());
            match path.strip_suffix(".?") {
                Some(map) => Problem::new(map, "has a key that this type does not accept").into(),
                None => Problem::new(path, "is not in a form that this type accepts").into(),
            }
        })
    }

    /// Reads a `T` for storage from the fields of `value` that this shape names, whatever state the others are in.
    pub fn parse_part<T: DeserializeOwned>(&self, value: &Value) -> Result<T, Problems> {
        let part = self.names().filter_map(|name| Some((name.to_owned(), value.get(name)?.clone())));
        Self::deserialize_coerced(self.coerce(&Value::Object(part.collect()))?)
    }

    /// Puts the items of each set in `value` in order. A `HashSet` serialises differently every time.
    pub fn sort_sets(&self, value: &mut Value) {
        self.sort_sets_within(&self.0, value);
    }

    fn sort_sets_within(&self, schema: &Value, value: &mut Value) {
        let schema = resolve(&self.0, schema);
        let variant = Variants::new(&self.0, schema, value, false).fitting().first().map(|it| (*it).clone());
        let schema = variant.as_ref().unwrap_or(schema);
        for (name, field) in value.as_object_mut().into_iter().flatten() {
            if let Some(declared) = field_schema(schema, name) {
                self.sort_sets_within(declared, field);
            }
        }
        let Value::Array(items) = value else { return };
        for (index, item) in items.iter_mut().enumerate() {
            self.sort_sets_within(item_schema(schema, index), item);
        }
        if schema["uniqueItems"] == true {
            items.sort_by_cached_key(Value::to_string);
        }
    }
}

//! One walk over a value and its schema that converts and checks.

use serde_json::{Map, Number, Value};

use crate::keywords::{alternatives, fields_of, other_fields, required, resolve, types};
use crate::{Problems, constraints, deferred, nearest};

pub(crate) struct Walk<'s> {
    root: &'s Value,
    /// Whether the value is a template's, with parts that are unknown until deployment.
    in_template: bool,
    pub(crate) problems: Problems,
}

impl<'s> Walk<'s> {
    pub(crate) fn new(root: &'s Value) -> Self {
        Self { root, in_template: false, problems: Problems::default() }
    }

    pub(crate) fn of_template(root: &'s Value) -> Self {
        Self { in_template: true, ..Self::new(root) }
    }

    /// The coerced value. It means nothing once a problem has been found.
    pub(crate) fn value(&mut self, schema: &'s Value, value: &Value, path: &str) -> Value {
        if self.in_template && deferred::is_unknown(value) {
            for (index, branch) in deferred::branches(value) {
                self.value(schema, branch, &join(path, &format!("Fn::If[{index}]")));
            }
            return value.clone();
        }
        let schema = resolve(self.root, schema);
        if schema.get("type").is_none() && alternatives(schema).next().is_some() {
            return self.one_of(schema, value, path);
        }
        let Some(mut converted) = self.convert(schema, value, path) else {
            let subject = if path.is_empty() { "Properties" } else { path };
            let advice = constraints::advice(schema);
            self.problems
                .add(subject, format!("must be {}, not {}{advice}", describe([schema]), kind_of(value)));
            return Value::Null;
        };
        if let Some(broken) = constraints::broken(schema, &converted)
            && !(self.in_template && deferred::has_unknown_length(value))
        {
            self.problems.add(path, broken);
            converted = Value::Null;
        }
        converted
    }

    fn convert(&mut self, schema: &'s Value, value: &Value, path: &str) -> Option<Value> {
        if schema.get("type").is_none() {
            return Some(value.clone());
        }
        types(schema).find_map(|name| match (name, value) {
            ("object", Value::Object(fields)) => Some(self.object(schema, fields, path)),
            ("array", Value::Array(items)) => Some(self.array(schema, items, path)),
            _ => scalar(name, value),
        })
    }

    fn array(&mut self, schema: &'s Value, items: &[Value], path: &str) -> Value {
        let each = items.iter().enumerate().map(|(index, item)| {
            let item_schema = schema["prefixItems"].get(index).unwrap_or(&schema["items"]);
            self.value(item_schema, item, &format!("{path}[{index}]"))
        });
        Value::Array(each.collect())
    }

    fn object(&mut self, schema: &'s Value, fields: &Map<String, Value>, path: &str) -> Value {
        let path_of = |name: &str| join(path, name);
        let in_template = self.in_template;
        let is_present = |value: &Value| !(value.is_null() || in_template && deferred::is_no_value(value));
        let is_given = |name: &str| fields.get(name).is_some_and(is_present);
        let declared: Vec<_> = fields_of(schema).collect();
        let others = other_fields(schema);

        let mut coerced = Map::new();
        let mut misspelt = Vec::new();
        let mut is_complete = true;
        for (name, value) in fields.iter().filter(|(_, value)| is_present(value)) {
            if in_template && deferred::adds_fields(name) {
                is_complete = false;
                continue;
            }
            let own = declared.iter().find(|(declared, _)| *declared == name).map(|(_, schema)| *schema);
            if let Some(field_schema) = own.or(others) {
                coerced.insert(name.clone(), self.value(field_schema, value, &path_of(name)));
                continue;
            }
            let names = || declared.iter().map(|(name, _)| name.as_str());
            let meant = nearest(name, names().filter(|name| !is_given(name)));
            misspelt.extend(meant);
            let advice = match meant {
                Some(meant) => format!("did you mean {meant}?"),
                None if declared.is_empty() => "remove it".to_owned(),
                None => format!("the properties here are {}", names().collect::<Vec<_>>().join(", ")),
            };
            self.problems.add(path_of(name), format!("is not a known property; {advice}"));
        }
        for name in required(schema) {
            if is_complete && !is_given(name) && !misspelt.contains(&name) {
                self.problems.add(path_of(name), "is required");
            }
        }
        Value::Object(coerced)
    }

    /// Takes the first alternative that fits, and otherwise reports on the closest.
    fn one_of(&mut self, schema: &'s Value, value: &Value, path: &str) -> Value {
        let options: Vec<_> = alternatives(schema).map(|option| resolve(self.root, option)).collect();
        let mut closest: Option<Problems> = None;
        for option in &options {
            let mut attempt = Walk { problems: Problems::default(), ..*self };
            let coerced = attempt.value(option, value, path);
            let found = attempt.problems.as_slice().len();
            if found == 0 {
                return coerced;
            }
            let is_closer = closest.as_ref().is_none_or(|best| found < best.as_slice().len());
            if is_closer && holds_kind(option, value) {
                closest = Some(attempt.problems);
            }
        }
        let choices: Vec<_> = options.iter().flat_map(|option| constraints::choices(option)).collect();
        match closest {
            _ if value.is_string() && !choices.is_empty() => {
                self.problems.add(path, constraints::not_among(&choices, value));
            }
            Some(problems) => self.problems.extend(problems),
            None => self.problems.add(path, format!("must be {}, not {}", describe(options), kind_of(value))),
        }
        Value::Null
    }
}

fn join(path: &str, name: &str) -> String {
    if path.is_empty() { name.to_owned() } else { format!("{path}.{name}") }
}

fn scalar(type_name: &str, value: &Value) -> Option<Value> {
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
fn holds_kind(schema: &Value, value: &Value) -> bool {
    schema.get("type").is_none()
        || types(schema).any(|name| match value {
            Value::Object(_) => name == "object",
            Value::Array(_) => name == "array",
            _ => scalar(name, value).is_some(),
        })
}

fn describe<'s>(schemas: impl IntoIterator<Item = &'s Value>) -> String {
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
    kinds.join(" or ")
}

fn kind_of(value: &Value) -> &'static str {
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

//! Expands a template from its source. The tests of the types' rewrites use this too.

use cfnkit_template::evaluate::Inputs;
use cfnkit_template::{Node, read, to_json};
use cfnkit_types::LANGUAGE;
use serde_json::Value;

pub fn inputs(values: &[(&str, &str)]) -> Inputs {
    let values = values.iter().map(|(name, value)| (name.to_string(), value.to_string()));
    Inputs { values: values.collect(), ..Inputs::default() }
}

pub fn json(node: &Node) -> Value {
    serde_json::from_str(&to_json(node)).unwrap()
}

/// The expanded template, or its errors, one to a line.
pub fn try_expand(source: &str, values: &[(&str, &str)]) -> Result<Value, String> {
    let template = read(source).map_err(|error| error.to_string())?;
    let expansion = LANGUAGE.expand(template, &inputs(values));
    let expansion =
        expansion.map_err(|errors| errors.iter().map(|it| format!("{it}\n")).collect::<String>())?;
    Ok(json(&expansion.template))
}

#[track_caller]
pub fn plain(source: &str) -> Value {
    try_expand(source, &[]).unwrap()
}

#[track_caller]
pub fn assert_refused(source: &str, expected: &str) {
    let errors = try_expand(source, &[]).unwrap_err();
    assert!(errors.contains(expected), "{errors}");
}

/// An expected value, written in YAML.
pub fn yaml(value: &str) -> Value {
    json(read(&format!("Value: {value}")).unwrap().get("Value").unwrap())
}

/// The resources that expansion added.
pub fn generated(template: &Value) -> Vec<(&String, &Value)> {
    template["Resources"].as_object().into_iter().flatten().filter(|(id, _)| id.starts_with("Kit")).collect()
}

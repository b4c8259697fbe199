//! The template language, from source to plain template.

mod calls;
mod cycles;
mod deployments;
mod lists;
mod passwords;
mod pins;
mod placement;
mod reading;
mod resources;
mod transform;
mod variables;

use cfnkit_template::evaluate::Inputs;
use cfnkit_template::{Node, expand, read, to_json};
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;

fn inputs(values: &[(&str, &str)]) -> Inputs {
    let values = values.iter().map(|(name, value)| (name.to_string(), value.to_string()));
    Inputs { values: values.collect(), ..Inputs::default() }
}

fn json(node: &Node) -> Value {
    serde_json::from_str(&to_json(node)).unwrap()
}

/// The expanded template, or its errors, one to a line.
fn try_expand(source: &str, values: &[(&str, &str)]) -> Result<Value, String> {
    let template = read(source).map_err(|error| error.to_string())?;
    let expansion = expand(template, &inputs(values));
    let expansion =
        expansion.map_err(|errors| errors.iter().map(|it| format!("{it}\n")).collect::<String>())?;
    Ok(json(&expansion.template))
}

#[track_caller]
fn plain(source: &str) -> Value {
    try_expand(source, &[]).unwrap()
}

#[track_caller]
fn assert_refused(source: &str, expected: &str) {
    let errors = try_expand(source, &[]).unwrap_err();
    assert!(errors.contains(expected), "{errors}");
}

/// An expected value, written in YAML.
fn yaml(value: &str) -> Value {
    json(read(&format!("Value: {value}")).unwrap().get("Value").unwrap())
}

/// The resources that expansion added.
fn generated(template: &Value) -> Vec<(&String, &Value)> {
    template["Resources"].as_object().into_iter().flatten().filter(|(id, _)| id.starts_with("Kit")).collect()
}

fn seeded(cases: u32) -> Config {
    Config { rng_seed: RngSeed::Fixed(1), cases, failure_persistence: None, ..Config::default() }
}

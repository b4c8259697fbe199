//! Interprets a service's endpoint rules. Each error is the rest of a sentence, and quotes no value.

use serde_json::{Map, Value};

use super::Partitions;
use super::functions::{attribute, call, is_true};

pub(super) struct Interpreter<'r> {
    /// The parameters, and then what the conditions of the enclosing rules have assigned.
    pub(super) scope: Vec<(&'r str, Value)>,
    pub(super) partitions: &'r Partitions,
    /// Whether the host that the rules give will be used.
    pub(super) checks_host: bool,
}

pub(super) struct Found {
    pub(super) url: String,
    pub(super) headers: Vec<(String, String)>,
    pub(super) properties: Value,
}

impl<'r> Interpreter<'r> {
    /// The outcome of the first rule whose conditions hold.
    pub(super) fn endpoint(&mut self, rules: &'r Value) -> Result<Found, String> {
        let outer = self.scope.len();
        for rule in items(rules) {
            self.scope.truncate(outer);
            if !self.holds(&rule["conditions"])? {
                continue;
            }
            return match rule["type"].as_str() {
                Some("tree") => self.endpoint(&rule["rules"]),
                Some("endpoint") => self.found(&rule["endpoint"]),
                // The message keeps its placeholders, because a parameter's value may be a secret.
                _ => Err(rule["error"].as_str().unwrap_or("its rules refuse the call").to_owned()),
            };
        }
        Err("none of its rules applies".into())
    }

    fn holds(&mut self, conditions: &'r Value) -> Result<bool, String> {
        for condition in items(conditions) {
            let result = self.evaluate(condition)?;
            if !is_true(&result) {
                return Ok(false);
            }
            if let Some(name) = condition["assign"].as_str() {
                self.scope.push((name, result));
            }
        }
        Ok(true)
    }

    fn found(&self, endpoint: &Value) -> Result<Found, String> {
        let url = match &endpoint["url"] {
            Value::String(template) => self.fill(template, self.checks_host)?,
            other => self.evaluate(other)?.as_str().unwrap_or_default().to_owned(),
        };
        let mut headers = Vec::new();
        for (name, values) in endpoint["headers"].as_object().into_iter().flatten() {
            headers.extend(self.evaluate(&values[0])?.as_str().map(|value| (name.clone(), value.to_owned())));
        }
        Ok(Found { url, headers, properties: self.evaluate(&endpoint["properties"])? })
    }

    fn evaluate(&self, expression: &Value) -> Result<Value, String> {
        let each = |list| items(list).map(|item| self.evaluate(item)).collect::<Result<Vec<_>, _>>();
        if let Some(name) = expression["ref"].as_str() {
            return Ok(self.variable(name).clone());
        }
        if let Some(name) = expression["fn"].as_str() {
            return call(name, &each(&expression["argv"])?, self.partitions);
        }
        match expression {
            Value::String(template) => self.fill(template, false).map(Value::from),
            Value::Array(_) => each(expression).map(Value::from),
            Value::Object(fields) => {
                let fields = fields.iter().map(|(name, field)| Ok((name.clone(), self.evaluate(field)?)));
                fields.collect::<Result<Map<_, _>, _>>().map(Value::from)
            }
            _ => Ok(expression.clone()),
        }
    }

    fn variable(&self, name: &str) -> &Value {
        self.scope.iter().rfind(|(known, _)| *known == name).map_or(&Value::Null, |(_, value)| value)
    }

    /// Fills in a template such as `https://{Bucket}.s3.{partition#dnsSuffix}`.
    fn fill(&self, template: &str, checks_host: bool) -> Result<String, String> {
        let (mut filled, mut rest) = (String::new(), template);
        while let Some((literal, after)) = rest.split_once('{')
            && let Some((placeholder, after)) = after.split_once('}')
        {
            filled.push_str(literal);
            let (name, path) = placeholder.split_once('#').unwrap_or((placeholder, ""));
            let value = attribute(self.variable(name), path).as_str().unwrap_or_default();
            // Any other character could end the host early, and leave the service's domain in the path.
            let fits_host = value.bytes().all(|it| it.is_ascii_alphanumeric() || matches!(it, b'-' | b'.'));
            let is_in_host = filled.matches('/').count() <= 2;
            if checks_host && is_in_host && !fits_host {
                return Err(format!("{name} cannot be part of a host's name"));
            }
            filled.push_str(value);
            rest = after;
        }
        Ok(filled + rest)
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

//! Reads YAML, and so JSON, with each scalar as the text that was written: `007` and `1.10` stay as they are.

use granit_parser::{Event, Parser, ScalarStyle};
use serde_json::{Map, Value};

const MAX_DEPTH: usize = 32;

/// A list or map whose end has not come. A map may hold a key that waits for its value.
enum Open {
    List(Vec<Value>),
    Map(Map<String, Value>, Option<String>),
}

pub(super) fn parse(text: &str) -> Result<Value, String> {
    let mut tree = Tree::default();
    for item in Parser::new_from_str(text) {
        let (event, span) = item.map_err(|error| format!("it is not valid YAML or JSON: {error}"))?;
        tree.take(&event).map_err(|problem| format!("line {}: {problem}", span.start.line()))?;
    }
    Ok(tree.root.unwrap_or_default())
}

#[derive(Default)]
struct Tree {
    open: Vec<Open>,
    root: Option<Value>,
}

impl Tree {
    fn take(&mut self, event: &Event) -> Result<(), String> {
        if let Some(tag) = event.tag().filter(|tag| !tag.is_yaml_core_schema_tag("str")) {
            return Err(format!("{} is not resolved here; write the value itself", tag.original()));
        }
        match event {
            Event::Alias { .. } => return Err("aliases are not supported; write the value itself".into()),
            Event::Scalar { value, style: ScalarStyle::Plain { .. }, .. }
                if ["", "~", "null", "Null", "NULL"].contains(&value.as_ref()) =>
            {
                if !self.open.is_empty() {
                    return Err("CloudFormation allows no null; give a value, or \"\" for empty text".into());
                }
            }
            Event::Scalar { value, .. } => self.add(value.as_ref().into())?,
            Event::SequenceStart { .. } => self.open.push(Open::List(Vec::new())),
            Event::MappingStart { .. } => self.open.push(Open::Map(Map::new(), None)),
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => match self.open.pop() {
                Some(Open::List(items)) => self.add(items.into())?,
                Some(Open::Map(fields, _)) => self.add(fields.into())?,
                None => {}
            },
            _ => {}
        }
        if self.open.len() > MAX_DEPTH {
            return Err(format!("it is nested more than {MAX_DEPTH} deep"));
        }
        Ok(())
    }

    fn add(&mut self, value: Value) -> Result<(), String> {
        match self.open.last_mut() {
            Some(Open::List(items)) => items.push(value),
            Some(Open::Map(fields, waiting)) => match (waiting.take(), value) {
                (Some(key), value) => drop(fields.insert(key, value)),
                (None, Value::String(key)) if fields.contains_key(&key) => {
                    return Err(format!("{key:?} is given twice"));
                }
                (None, Value::String(key)) => *waiting = Some(key),
                (None, _) => return Err("a key must be text".into()),
            },
            None if self.root.is_some() => return Err("a second document begins; keep to one".into()),
            None => self.root = Some(value),
        }
        Ok(())
    }
}

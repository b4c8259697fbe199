//! Reads YAML or JSON with each scalar as the text that was written: `007` and `1.10` stay as they are.

use cfnkit_template::{Kind, Node, Span, Value as Written};
use serde_json::Value;

const MAX_DEPTH: usize = 32;

pub(super) fn parse(text: &str) -> Result<Value, String> {
    let value = match cfnkit_template::read_any(text) {
        Ok(root) => {
            root.filter(|root| root.as_map().is_some()).map_or(Ok(Value::Null), |it| spelt_out(&it, 0))
        }
        Err(diagnostic) => Err((diagnostic.span, diagnostic.to_string())),
    };
    value.map_err(|(span, problem)| {
        let line = text.bytes().take(span.range().start).filter(|&byte| byte == b'\n').count() + 1;
        format!("line {line}: {problem}")
    })
}

fn spelt_out(node: &Node, depth: usize) -> Result<Value, (Span, String)> {
    let refuse = |problem: String| Err((node.span, problem));
    if depth > MAX_DEPTH {
        return refuse(format!("this value is nested more than {MAX_DEPTH} deep"));
    }
    let is_intrinsic = |key: &str| key == "Ref" || key.starts_with("Fn::");
    if let Some(call) = node.as_call().filter(|call| call.short || is_intrinsic(call.key())) {
        return refuse(format!("{} is not resolved here; write the value itself", call.key()));
    }
    match &node.value {
        Written::Scalar(scalar) if scalar.kind == Kind::Null => {
            refuse("CloudFormation allows no null; give a value, or \"\" for empty text".into())
        }
        Written::Scalar(scalar) => Ok(scalar.raw.as_ref().into()),
        Written::List(items) => items.iter().map(|item| spelt_out(item, depth + 1)).collect(),
        Written::Map(entries) => {
            entries.iter().map(|entry| Ok((entry.key(), spelt_out(&entry.value, depth + 1)?))).collect()
        }
    }
}

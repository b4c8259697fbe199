//! The JMESPath expressions that models contain.

use serde_json::Value;

use crate::Error;

/// What `expression` finds in `value`. An expression that fails on this value, as `length(Missing)` does, finds null.
pub(crate) fn search(expression: &str, value: &Value) -> Result<Value, Error> {
    // The library copies the whole value first, which a plain path does not need.
    if let Some(pointer) = pointer(expression) {
        return Ok(value.pointer(&pointer).cloned().unwrap_or_default());
    }
    let found = jmespath::compile(expression).map_err(Error::bad_models)?.search(value);
    Ok(found.ok().and_then(|found| serde_json::to_value(&*found).ok()).unwrap_or_default())
}

/// The JSON pointer for an expression that is only names and dots.
pub(crate) fn pointer(expression: &str) -> Option<String> {
    let is_plain = expression.chars().all(|it| it.is_ascii_alphanumeric() || matches!(it, '_' | '.'));
    is_plain.then(|| format!("/{}", expression.replace('.', "/")))
}

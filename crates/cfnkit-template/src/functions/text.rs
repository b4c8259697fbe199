//! Functions from text to text.

use cfnkit_schema::{Problem, Problems};
use schemars::JsonSchema;
use serde::Deserialize;

/// The size of the largest template. Nested replacements would otherwise grow exponentially.
const MAX_REPLACED_BYTES: usize = 1 << 20;

/// Converts text to lower case, by Unicode's rules.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub(super) struct Lower {
    /// The text to convert.
    value: String,
}

pub(super) fn lower(Lower { value }: Lower) -> Result<String, Problems> {
    Ok(value.to_lowercase())
}

/// Converts text to upper case, by Unicode's rules: `ß` becomes `SS`.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub(super) struct Upper {
    /// The text to convert.
    value: String,
}

pub(super) fn upper(Upper { value }: Upper) -> Result<String, Problems> {
    Ok(value.to_uppercase())
}

/// Removes white space, line breaks included, from both ends of text.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub(super) struct Trim {
    /// The text to trim.
    value: String,
}

pub(super) fn trim(Trim { value }: Trim) -> Result<String, Problems> {
    Ok(value.trim().to_owned())
}

/// Replaces every occurrence of one text by another, from left to right. The result may be up to 1 MiB.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub(super) struct Replace {
    /// The text to search.
    value: String,
    /// The text to find, exactly as written: it is not a pattern, and it cannot be empty.
    #[schemars(length(min = 1))]
    old: String,
    /// The text to put in its place. `""` removes it.
    new: String,
}

pub(super) fn replace(Replace { value, old, new }: Replace) -> Result<String, Problems> {
    let matches = value.matches(&old).count();
    let bytes = (value.len() - matches * old.len()).saturating_add(matches.saturating_mul(new.len()));
    if bytes > MAX_REPLACED_BYTES {
        let message = format!(
            "would become {bytes} bytes, and the limit is {MAX_REPLACED_BYTES}: shorten Value or New"
        );
        return Err(Problem::new("Value", message).into());
    }
    Ok(value.replace(&old, &new))
}

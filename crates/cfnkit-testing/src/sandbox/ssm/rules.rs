//! What `PutParameter` accepts, in the standard tier.

use serde_json::Value;

use super::{Parameter, error};
use crate::ServiceError;

/// 1,011, less the start of the ARN.
const MAX_NAME_BYTES: usize = 966;
const MAX_LEVELS: usize = 15;
const MAX_VALUE_BYTES: usize = 4096;
const MAX_DESCRIPTION_CHARS: usize = 1024;

pub(super) fn invalid(message: &str) -> ServiceError {
    error("ValidationException", message)
}

pub(super) fn name(name: &str) -> Result<(), ServiceError> {
    let levels: Vec<_> = name.strip_prefix('/').unwrap_or(name).split('/').collect();
    let is_level = |level: &&str| {
        !level.is_empty() && level.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c))
    };
    let is_reserved = ["aws", "ssm"].iter().any(|prefix| levels[0].to_lowercase().starts_with(prefix));
    let is_unrooted = levels.len() > 1 && !name.starts_with('/');
    if !levels.iter().all(is_level) || is_reserved || is_unrooted || name.len() > MAX_NAME_BYTES {
        return Err(invalid("The parameter name isn't valid."));
    }
    if levels.len() > MAX_LEVELS {
        return Err(error("HierarchyLevelLimitExceededException", "A hierarchy has at most 15 levels."));
    }
    Ok(())
}

/// The version that `input` adds after `latest`.
pub(super) fn next_version(
    path: &str,
    input: &Value,
    latest: Option<&Parameter>,
) -> Result<Parameter, ServiceError> {
    name(path)?;
    let value = input["Value"].as_str().unwrap_or_default();
    if !(1..=MAX_VALUE_BYTES).contains(&value.len()) {
        return Err(invalid("A standard parameter's value has 1 to 4096 bytes."));
    }
    if value.split_once("{{").is_some_and(|(_, rest)| rest.contains("}}")) {
        return Err(invalid("Parameter value can't nest another parameter."));
    }
    let description = input["Description"].as_str().or(latest.map(|it| &*it.description)).unwrap_or_default();
    if description.chars().count() > MAX_DESCRIPTION_CHARS {
        return Err(invalid("A description has at most 1024 characters."));
    }
    let kind = (input["Type"].as_str().or(latest.map(|it| &*it.kind)))
        .filter(|kind| ["String", "StringList", "SecureString"].contains(kind))
        .ok_or_else(|| invalid("A parameter type is required when you create a parameter."))?;
    let key_id = input["KeyId"].as_str();
    if key_id.is_some() && kind != "SecureString" {
        return Err(invalid("KeyId is for SecureString parameters only."));
    }
    match latest {
        Some(_) if input["Overwrite"] != true => {
            Err(error("ParameterAlreadyExists", "The parameter already exists."))
        }
        Some(latest) if latest.kind != kind => {
            Err(error("HierarchyTypeMismatchException", "A parameter's type can't change."))
        }
        _ => Ok(Parameter {
            version: latest.map_or(1, |it| it.version + 1),
            kind: kind.into(),
            value: value.into(),
            description: description.into(),
            key_id: (kind == "SecureString").then(|| key_id.unwrap_or("alias/aws/ssm").into()),
        }),
    }
}

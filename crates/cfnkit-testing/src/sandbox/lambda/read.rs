//! A function in the shapes that reads return, which are not those that writes take.

use std::iter::once;
use std::time::SystemTime;

use bytes::Bytes;
use http::Request;
use serde_json::{Value, json};

use super::code::Code;
use super::function::{Content, Hosted};
use super::route::{Target, page, qualified};
use super::settings::{self, fields, is_blank};
use super::versions::State;
use super::{LATEST, Result, links};
use crate::Operation;

/// The answer to a call that only reads one function.
pub(super) fn output(
    operation: Operation,
    function: &Hosted,
    target: &Target,
    request: &Request<Bytes>,
    origin: &str,
    now: SystemTime,
) -> Result<Value> {
    match operation {
        Operation::GetFunction => get_function(function, target.qualifier(), origin, now),
        Operation::ListVersionsByFunction => Ok(list_versions(function, request, now)),
        Operation::GetPolicy => links::policy(function, target),
        Operation::ListAliases => Ok(links::list_aliases(function, request)),
        Operation::GetFunctionConcurrency => Ok(json!({})),
        other => unreachable!("{other:?} does not read a function"),
    }
}

pub(super) fn get_function(
    function: &Hosted,
    qualifier: Option<&str>,
    origin: &str,
    now: SystemTime,
) -> Result<Value> {
    let version = function.resolve(qualifier)?;
    let Content { package, settings } = content(function, version);
    let mut code = match &package.code {
        Code::Zip(_) => match &package.reference {
            Some(object) => json!({"RepositoryType": "S3", "ResolvedS3Object": object}),
            None => {
                json!({"RepositoryType": "S3", "Location": package.location(&function.name, origin, now)})
            }
        },
        Code::Image(uri) => {
            json!({"RepositoryType": "ECR", "ImageUri": uri, "ResolvedImageUri": package.resolved_image})
        }
    };
    if let Some(key) = settings.get("SourceKMSKeyArn") {
        code["SourceKMSKeyArn"] = key.clone();
    }
    let mut output = json!({"Configuration": configuration(function, version, now), "Code": code});
    output["Configuration"]["FunctionArn"] = qualified(&function.name, qualifier).into();
    if now < function.tags_hidden_until {
        output["TagsError"] = json!({"ErrorCode": "TooManyRequestsException", "Message": "Rate exceeded"});
    } else if version.is_none() && !function.tags.is_empty() {
        output["Tags"] = json!(function.tags);
    }
    Ok(output)
}

/// `ListVersionsByFunction`, which starts with `$LATEST` and tells no states.
fn list_versions(function: &Hosted, request: &Request<Bytes>, now: SystemTime) -> Value {
    let all = once(None).chain(function.versions.all.keys().copied().map(Some));
    page(request, "Versions", all, |version| {
        let mut shown = configuration(function, version, now);
        fields(&mut shown).retain(|field, _| !field.starts_with("State") && !field.starts_with("LastUpdate"));
        shown["FunctionArn"] = qualified(&function.name, shown["Version"].as_str()).into();
        shown
    })
}

/// A `FunctionConfiguration`, of a version or of `$LATEST`.
pub(super) fn configuration(function: &Hosted, version: Option<u64>, now: SystemTime) -> Value {
    let Content { package, settings } = content(function, version);
    let number = version.map(|number| number.to_string());
    let mut shown = reshape(settings.clone());
    shown["FunctionName"] = function.name.as_str().into();
    shown["FunctionArn"] = qualified(&function.name, number.as_deref()).into();
    shown["Version"] = number.as_deref().unwrap_or(LATEST).into();
    shown["RevisionId"] = function.revision_id(version).into();
    shown["CodeSha256"] = package.sha256.as_str().into();
    shown["CodeSize"] = package.zip().map_or(0, Bytes::len).into();
    shown["PackageType"] = if package.zip().is_some() { "Zip" } else { "Image" }.into();
    if function.environment_hidden && settings.get("Environment").is_some() {
        let message =
            "Lambda was unable to decrypt your environment variables because KMS access was denied.";
        shown["Environment"] = json!({"Error": {"ErrorCode": "AccessDeniedException", "Message": message}});
    }
    let mut state = match version {
        Some(number) => version_state(function.versions.all[&number].state(now)),
        None => latest_state(function),
    };
    let optimized = version.is_some() && state["State"] == "Active" && settings::snap_start(settings);
    shown["SnapStart"]["OptimizationStatus"] = if optimized { "On" } else { "Off" }.into();
    fields(&mut shown).append(fields(&mut state));
    shown
}

fn content(function: &Hosted, version: Option<u64>) -> &Content {
    version.map_or(function.latest(), |number| &function.versions.all[&number].content)
}

fn reshape(mut settings: Value) -> Value {
    fields(&mut settings).shift_remove("SourceKMSKeyArn");
    if let Some(image) = fields(&mut settings).shift_remove("ImageConfig") {
        settings["ImageConfigResponse"] = json!({"ImageConfig": image});
    }
    for layer in settings.get_mut("Layers").and_then(Value::as_array_mut).into_iter().flatten() {
        *layer = json!({"Arn": layer.take(), "CodeSize": 1024});
    }
    if let Some(vpc) = settings.get_mut("VpcConfig") {
        vpc["VpcId"] = if is_blank(&vpc["SubnetIds"]) { "" } else { "vpc-0123456789abcdef0" }.into();
    }
    settings
}

fn latest_state(function: &Hosted) -> Value {
    match (&function.update, &function.failure) {
        (Some(update), _) if update.pending => version_state(State::Pending),
        (Some(_), _) => json!({
            "State": "Active",
            "LastUpdateStatus": "InProgress",
            "LastUpdateStatusReason": "The function is being created.",
            "LastUpdateStatusReasonCode": "Creating",
        }),
        (None, Some(reason)) => json!({
            "State": "Active",
            "LastUpdateStatus": "Failed",
            "LastUpdateStatusReason": reason,
            "LastUpdateStatusReasonCode": "InternalError",
        }),
        (None, None) => version_state(State::Active),
    }
}

fn version_state(state: State) -> Value {
    match state {
        State::Pending => json!({
            "State": "Pending",
            "StateReason": "The function is being created.",
            "StateReasonCode": "Creating",
        }),
        State::Active => json!({"State": "Active", "LastUpdateStatus": "Successful"}),
        State::Failed(reason) => {
            json!({"State": "Failed", "StateReason": reason, "StateReasonCode": "FunctionError"})
        }
    }
}

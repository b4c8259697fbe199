//! A function in the shapes that reads return, which are not those that writes take.

use std::iter::once;
use std::time::SystemTime;

use bytes::Bytes;
use serde_json::{Value, json};

use super::function::{Hosted, Snapshot};
use super::route::{page, qualified};
use super::settings::{self, fields, is_blank};
use super::versions::Version;
use super::{LATEST, Result};
use crate::wire::HttpRequest;

pub(super) fn get_function(
    function: &Hosted,
    qualifier: Option<&str>,
    origin: &str,
    now: SystemTime,
) -> Result<Value> {
    let version = function.resolve(qualifier)?;
    let content = content(function, version);
    let mut code = match (&content.image_uri, &content.reference) {
        (Some(uri), _) => {
            json!({"RepositoryType": "ECR", "ImageUri": uri, "ResolvedImageUri": content.image})
        }
        (None, Some(object)) => json!({"RepositoryType": "S3", "ResolvedS3Object": object}),
        (None, None) => {
            json!({"RepositoryType": "S3", "Location": content.location(&function.name, origin, now)})
        }
    };
    if let Some(key) = content.settings.get("SourceKMSKeyArn") {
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
pub(super) fn list_versions(function: &Hosted, request: &HttpRequest, now: SystemTime) -> Value {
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
    let Snapshot { code_sha256, zip, settings, .. } = content(function, version);
    let number = version.map(|number| number.to_string());
    let mut shown = reshape(settings.clone());
    shown["FunctionName"] = function.name.as_str().into();
    shown["FunctionArn"] = qualified(&function.name, number.as_deref()).into();
    shown["Version"] = number.as_deref().unwrap_or(LATEST).into();
    shown["RevisionId"] = function.revision_id(version).into();
    shown["CodeSha256"] = code_sha256.as_str().into();
    shown["CodeSize"] = zip.as_ref().map_or(0, Bytes::len).into();
    shown["PackageType"] = if zip.is_some() { "Zip" } else { "Image" }.into();
    if function.environment_hidden && settings.get("Environment").is_some() {
        let message =
            "Lambda was unable to decrypt your environment variables because KMS access was denied.";
        shown["Environment"] = json!({"Error": {"ErrorCode": "AccessDeniedException", "Message": message}});
    }
    let mut state = state(function, version, now);
    let optimized = version.is_some() && state["State"] == "Active" && settings::snap_start(settings);
    shown["SnapStart"]["OptimizationStatus"] = if optimized { "On" } else { "Off" }.into();
    fields(&mut shown).append(fields(&mut state));
    shown
}

fn content(function: &Hosted, version: Option<u64>) -> &Snapshot {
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

/// The fields that tell the state of a version, or of `$LATEST` and its last update.
fn state(function: &Hosted, version: Option<u64>, now: SystemTime) -> Value {
    let version = version.map(|number| &function.versions.all[&number]);
    let is_pending = match version {
        Some(version) => version.is_pending(now),
        None => function.update.as_ref().is_some_and(|update| update.pending),
    };
    match (version, &function.update, &function.failure) {
        _ if is_pending => json!({
            "State": "Pending",
            "StateReason": "The function is being created.",
            "StateReasonCode": "Creating",
        }),
        (Some(Version { failure: Some(reason), .. }), ..) => {
            json!({"State": "Failed", "StateReason": reason, "StateReasonCode": "FunctionError"})
        }
        (None, Some(_), _) => json!({
            "State": "Active",
            "LastUpdateStatus": "InProgress",
            "LastUpdateStatusReason": "The function is being created.",
            "LastUpdateStatusReasonCode": "Creating",
        }),
        (None, None, Some(reason)) => json!({
            "State": "Active",
            "LastUpdateStatus": "Failed",
            "LastUpdateStatusReason": reason,
            "LastUpdateStatusReasonCode": "InternalError",
        }),
        _ => json!({"State": "Active", "LastUpdateStatus": "Successful"}),
    }
}

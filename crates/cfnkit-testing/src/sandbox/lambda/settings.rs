//! What an update does to a function's settings, and which updates Lambda refuses.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use super::{Code, Result, Snapshot, constraint, invalid};
use crate::ACCOUNT;

const MAX_ENVIRONMENT_BYTES: usize = 4096;
const MAX_LAYERS: usize = 5;
const LOG_LEVELS: [&str; 2] = ["ApplicationLogLevel", "SystemLogLevel"];

const RANGES: [(&str, i64, i64); 3] =
    [("/Timeout", 1, 1800), ("/MemorySize", 128, 32_768), ("/EphemeralStorage/Size", 512, 10_240)];

const LENGTHS: [(&str, usize); 5] = [
    ("/Description", 256),
    ("/Handler", 128),
    ("/FileSystemConfigs", 1),
    ("/VpcConfig/SubnetIds", 16),
    ("/VpcConfig/SecurityGroupIds", 5),
];

const RESERVED_VARIABLES: [&str; 8] = [
    "_HANDLER",
    "AWS_ACCESS_KEY_ID",
    "AWS_DEFAULT_REGION",
    "AWS_LAMBDA_FUNCTION_NAME",
    "AWS_REGION",
    "AWS_SECRET_ACCESS_KEY",
    "AWS_SESSION_TOKEN",
    "LAMBDA_TASK_ROOT",
];

/// The settings of a new function, before those that it is `given` are applied.
pub(super) fn defaults(name: &str, code: &Code, given: &Value) -> Value {
    let mut settings = json!({
        "Role": format!("arn:aws:iam::{ACCOUNT}:role/{name}"),
        "Description": "",
        "Timeout": 3,
        "MemorySize": 128,
        "Architectures": ["x86_64"],
        "TracingConfig": {"Mode": "PassThrough"},
        "EphemeralStorage": {"Size": 512},
        "SnapStart": {"ApplyOn": "None"},
        "LoggingConfig": {"LogFormat": "Text", "LogGroup": format!("/aws/lambda/{name}")},
    });
    if matches!(code, Code::Zip(_)) {
        settings["Runtime"] = "python3.13".into();
        settings["Handler"] = "index.handler".into();
    }
    if let Some(durable) = given.get("DurableConfig") {
        settings["DurableConfig"] = durable.clone();
    }
    settings
}

/// `UpdateFunctionConfiguration`: an omitted field keeps its value, and an unknown one is stored as given.
pub(super) fn update(content: &mut Snapshot, input: &Value, layers: &BTreeSet<String>) -> Result<()> {
    check_limits(input)?;
    let is_zip = content.zip.is_some();
    let settings = fields(&mut content.settings);
    for (field, given) in input.as_object().into_iter().flatten() {
        let value = match field.as_str() {
            "RevisionId" => continue,
            "Runtime" | "Handler" | "Layers" if !is_zip && !is_blank(given) => {
                return Err(invalid(
                    "Please don't provide Handler or Runtime or Layer when the intended function \
                     PackageType is Image.",
                ));
            }
            "ImageConfig" if is_zip && !is_blank(given) => {
                return Err(invalid(
                    "Please don't provide ImageConfig when the intended function PackageType is Zip.",
                ));
            }
            "Role" | "Handler" | "Runtime" if is_blank(given) => {
                return Err(constraint(field, "not be empty"));
            }
            "DurableConfig" if !settings.contains_key(field) => {
                return Err(invalid("DurableConfig cannot be added after a function is created."));
            }
            "Environment" => match given["Variables"].as_object() {
                Some(variables) => check_variables(variables).map(|()| given.clone())?,
                None => continue,
            },
            "Layers" => check_layers(given, layers).map(|()| given.clone())?,
            "LoggingConfig" => logging(&settings[field], given)?,
            "VpcConfig" => vpc(given)?,
            "TracingConfig" | "SnapStart" | "EphemeralStorage" if is_blank(given) => continue,
            _ => given.clone(),
        };
        // These two read back even when they have been reset.
        if is_blank(&value) && !["Description", "VpcConfig"].contains(&field.as_str()) {
            settings.shift_remove(field);
        } else {
            settings.insert(field.clone(), value);
        }
    }
    check_snap_start(&content.settings)
}

/// The two settings that belong to `UpdateFunctionCode`. Only the architecture survives being omitted.
pub(super) fn update_with_code(content: &mut Snapshot, input: &Value) -> Result<()> {
    if let Some(architectures) = input.get("Architectures") {
        if *architectures != json!(["x86_64"]) && *architectures != json!(["arm64"]) {
            return Err(constraint("architectures", "be one of [x86_64], [arm64]"));
        }
        content.settings["Architectures"] = architectures.clone();
    }
    match &input["SourceKMSKeyArn"] {
        key if is_blank(key) => drop(fields(&mut content.settings).shift_remove("SourceKMSKeyArn")),
        key => content.settings["SourceKMSKeyArn"] = key.clone(),
    }
    Ok(())
}

pub(super) fn snap_start(settings: &Value) -> bool {
    settings["SnapStart"]["ApplyOn"] == "PublishedVersions"
}

pub(super) fn fields(settings: &mut Value) -> &mut Map<String, Value> {
    settings.as_object_mut().expect("settings are an object")
}

/// Whether a value is some field's way to say "none".
pub(super) fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(false) => true,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        // A variable whose value is empty is still a variable.
        Value::Object(members) => members.iter().all(|(name, member)| match name.as_str() {
            "Variables" => *member == json!({}),
            _ => is_blank(member),
        }),
        _ => false,
    }
}

pub(super) fn check_limits(input: &Value) -> Result<()> {
    for (path, least, most) in RANGES {
        let within = |value: &Value| value.as_i64().is_some_and(|number| (least..=most).contains(&number));
        if !input.pointer(path).is_none_or(within) {
            return Err(constraint(&path[1..], &format!("have value between {least} and {most}")));
        }
    }
    for (path, most) in LENGTHS {
        let length = match input.pointer(path) {
            Some(Value::String(text)) => text.chars().count(),
            Some(Value::Array(items)) => items.len(),
            _ => 0,
        };
        if length > most {
            let rule = format!("have length less than or equal to {most}");
            return Err(constraint(&path[1..], &rule));
        }
    }
    Ok(())
}

fn check_variables(variables: &Map<String, Value>) -> Result<()> {
    let refuse = |cause: String| {
        Err(invalid(format!(
            "Lambda was unable to configure your environment variables because the environment variables \
             you have provided {cause}"
        )))
    };
    for name in variables.keys() {
        if RESERVED_VARIABLES.contains(&name.as_str()) {
            return refuse(format!(
                "contains reserved keys that are currently not supported for modification. \
                 Reserved keys used in this request: {name}"
            ));
        }
        let valid = name.len() > 1
            && name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if !valid {
            let rule = "satisfy regular expression pattern: [a-zA-Z]([a-zA-Z0-9_])+";
            return Err(constraint("environment.variables", rule));
        }
    }
    let measured = json!(variables).to_string();
    if measured.len() > MAX_ENVIRONMENT_BYTES {
        return refuse(format!("exceeded the 4KB limit. String measured: {measured}"));
    }
    Ok(())
}

fn check_layers(given: &Value, layers: &BTreeSet<String>) -> Result<()> {
    let arns: Vec<_> = given.as_array().into_iter().flatten().filter_map(Value::as_str).collect();
    if arns.len() > MAX_LAYERS {
        return Err(invalid(format!("Cannot reference more than {MAX_LAYERS} layers.")));
    }
    match arns.into_iter().find(|&arn| !layers.contains(arn)) {
        Some(arn) => Err(invalid(format!("Layer version {arn} does not exist."))),
        None => Ok(()),
    }
}

/// The format and the group are kept unless given. Levels exist only for JSON, and default to `INFO`.
fn logging(old: &Value, given: &Value) -> Result<Value> {
    let kept = |field| given.get(field).unwrap_or(&old[field]);
    let mut logging = json!({"LogFormat": kept("LogFormat"), "LogGroup": kept("LogGroup")});
    for level in LOG_LEVELS {
        if logging["LogFormat"] == "JSON" {
            logging[level] = given[level].as_str().unwrap_or("INFO").into();
        } else if given.get(level).is_some() {
            return Err(invalid("LogLevel is not supported when LogFormat is set to 'Text'."));
        }
    }
    Ok(logging)
}

fn vpc(given: &Value) -> Result<Value> {
    let [subnets, groups] =
        ["SubnetIds", "SecurityGroupIds"].map(|list| given[list].as_array().cloned().unwrap_or_default());
    if subnets.is_empty() != groups.is_empty() {
        return Err(invalid("SubnetIds and SecurityIds must coexist or be both empty list."));
    }
    let ipv6 = given["Ipv6AllowedForDualStack"] == true;
    Ok(json!({"SubnetIds": subnets, "SecurityGroupIds": groups, "Ipv6AllowedForDualStack": ipv6}))
}

fn check_snap_start(settings: &Value) -> Result<()> {
    let storage = settings["EphemeralStorage"]["Size"] != 512 || settings.get("FileSystemConfigs").is_some();
    if snap_start(settings) && storage {
        return Err(invalid(
            "SnapStart is not supported with file systems or with ephemeral storage above 512 MB.",
        ));
    }
    Ok(())
}

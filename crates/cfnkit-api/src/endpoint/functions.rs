//! The functions of Smithy's endpoint rules. A function that has no result gives null.

use std::net::IpAddr;

use http::Uri;
use serde_json::{Value, json};

use super::{Destination, Partitions, is_host_label};
use crate::protocol::percent_encode;

pub(super) fn call(name: &str, arguments: &[Value], partitions: &Partitions) -> Result<Value, String> {
    let argument = |index: usize| arguments.get(index).unwrap_or(&Value::Null);
    let text = argument(0).as_str().unwrap_or_default();
    let is_host =
        || if *argument(1) == true { text.split('.').all(is_host_label) } else { is_host_label(text) };
    Ok(match name {
        "isSet" => (!argument(0).is_null()).into(),
        "not" => (!is_true(argument(0))).into(),
        "booleanEquals" | "stringEquals" => (argument(0) == argument(1)).into(),
        "getAttr" => attribute(argument(0), argument(1).as_str().unwrap_or_default()).clone(),
        "isValidHostLabel" => is_host().into(),
        "parseURL" => parse_url(text),
        "substring" => substring(text, argument(1), argument(2), *argument(3) == true).into(),
        "uriEncode" => percent_encode(text).into(),
        "aws.isVirtualHostableS3Bucket" => {
            let is_lower_case = !text.contains(char::is_uppercase);
            (text.len() >= 3 && is_lower_case && text.parse::<IpAddr>().is_err() && is_host()).into()
        }
        "aws.parseArn" => parse_arn(text),
        "aws.partition" => partitions.of(text),
        _ => return Err(format!("its rules use the function {name}, which this release does not know")),
    })
}

pub(super) fn is_true(value: &Value) -> bool {
    !matches!(value, Value::Null | Value::Bool(false))
}

/// Follows a path such as `resourceId[1]`.
pub(super) fn attribute<'v>(value: &'v Value, path: &str) -> &'v Value {
    let steps = path.split(['.', '[', ']']).filter(|step| !step.is_empty());
    steps.fold(value, |value, step| step.parse::<usize>().map_or(&value[step], |index| &value[index]))
}

fn substring<'t>(text: &'t str, start: &Value, stop: &Value, from_end: bool) -> Option<&'t str> {
    let (start, stop) = (start.as_u64()? as usize, stop.as_u64()? as usize);
    if start >= stop || stop > text.len() || !text.is_ascii() {
        return None;
    }
    text.get(if from_end { text.len() - stop..text.len() - start } else { start..stop })
}

pub(super) fn parse_url(text: &str) -> Value {
    let Ok(url) = text.parse::<Uri>() else { return Value::Null };
    let (Some(scheme @ ("http" | "https")), Some(authority), None) =
        (url.scheme_str(), url.authority(), url.query())
    else {
        return Value::Null;
    };
    let path = url.path().trim_end_matches('/');
    json!({
        "scheme": scheme,
        "authority": authority.as_str(),
        "path": path,
        "normalizedPath": format!("{path}/"),
        "isIp": authority.host().trim_matches(['[', ']']).parse::<IpAddr>().is_ok(),
    })
}

/// Stricter than Smithy's, because the rules put an ARN's region and account into a host.
fn parse_arn(text: &str) -> Value {
    let parts: Vec<_> = text.splitn(6, ':').collect();
    let ["arn", partition, service, region, account, resource] = parts[..] else { return Value::Null };
    let is_account = account.len() == 12 && account.bytes().all(|it| it.is_ascii_digit());
    if [partition, service, resource].contains(&"")
        || !(region.is_empty() || Destination::is_region(region))
        || !(account.is_empty() || is_account)
    {
        return Value::Null;
    }
    let resource: Vec<_> = resource.split([':', '/']).collect();
    json!({"partition": partition, "service": service, "region": region, "accountId": account, "resourceId": resource})
}

//! Parameter Store, with separate parameters in each region.

mod contents;
mod inspect;
mod rules;

use std::collections::BTreeMap;
use std::time::SystemTime;

use serde_json::{Value, json};

pub use self::inspect::{Parameter, Parameters};
use crate::wire::{HttpRequest, action, json_body, json_response, signed_region};
use crate::{ACCOUNT, Answer, Call, CallContext, Contents, Operation, Service, ServiceError};

const MAX_VERSIONS: usize = 100;
const HISTORY_PAGE: usize = 50;
const PATH_PAGE: usize = 10;

/// A region and a name.
type Place = (String, String);

/// Each parameter's versions, oldest first.
#[derive(Default)]
pub(crate) struct Ssm {
    now: BTreeMap<Place, Vec<Parameter>>,
    /// As they were before the latest write, for a stale read.
    before: BTreeMap<Place, Vec<Parameter>>,
}

impl Service for Ssm {
    fn signing_name(&self) -> &'static str {
        "ssm"
    }

    fn identify(&self, request: &HttpRequest) -> Option<Call> {
        let operation = match action(request)?.as_str() {
            "GetParameter" => Operation::GetParameter,
            "GetParameterHistory" => Operation::GetParameterHistory,
            "GetParametersByPath" => Operation::GetParametersByPath,
            "PutParameter" => Operation::PutParameter,
            "DeleteParameter" => Operation::DeleteParameter,
            _ => return None,
        };
        let input = json_body(request);
        let name = input["Name"].as_str().or(input["Path"].as_str()).unwrap_or_default();
        Some(Call { key: signed_region(request).into(), ..Call::new(operation, name) })
    }

    fn answer(&mut self, call: &Call, request: &HttpRequest, cx: &CallContext) -> Answer {
        let (input, place) = (json_body(request), (call.key.clone(), call.resource.clone()));
        let output = match call.operation {
            Operation::PutParameter => json!({"Version": self.put(place, &input)?, "Tier": "Standard"}),
            Operation::DeleteParameter => self.delete(place).map(|()| json!({}))?,
            Operation::GetParameter => json!({"Parameter": self.get(place, &input, cx.stale)?}),
            Operation::GetParameterHistory => {
                let versions = self.versions(&place, cx.stale)?.iter().map(|it| {
                    let mut entry = describe(&place, it, &input);
                    entry["Description"] = it.description.clone().into();
                    entry["KeyId"] = it.key_id.clone().into();
                    entry
                });
                page(versions.collect(), &input, HISTORY_PAGE)?
            }
            _ => page(self.under(&place, &input), &input, PATH_PAGE)?,
        };
        Ok(json_response(200, &output))
    }

    fn contents(&mut self, _: SystemTime) -> Contents {
        contents::of(self.latest())
    }
}

impl Ssm {
    fn latest(&self) -> Parameters {
        self.now.iter().filter_map(|(place, all)| Some((place.clone(), all.last()?.clone()))).collect()
    }

    fn versions(&self, place: &Place, stale: bool) -> Result<&[Parameter], ServiceError> {
        let versions = if stale { &self.before } else { &self.now }.get(place);
        versions.filter(|it| !it.is_empty()).map(Vec::as_slice).ok_or_else(|| error("ParameterNotFound", ""))
    }

    fn get(&self, (region, selector): Place, input: &Value, stale: bool) -> Result<Value, ServiceError> {
        let (name, version) =
            selector.split_once(':').map_or((&*selector, None), |(name, it)| (name, Some(it)));
        rules::name(name)?;
        let place = (region, name.to_owned());
        let found = (self.versions(&place, stale)?.iter())
            .rfind(|it| version.is_none_or(|version| it.version.to_string() == version))
            .ok_or_else(|| {
                error("ParameterVersionNotFound", "Systems Manager could not find that version.")
            })?;
        Ok(describe(&place, found, input))
    }

    fn under(&self, (region, path): &Place, input: &Value) -> Vec<Value> {
        let folder = format!("{}/", path.trim_end_matches('/'));
        let is_listed = |name: &str| {
            name.strip_prefix(&folder).is_some_and(|rest| input["Recursive"] == true || !rest.contains('/'))
        };
        let found = self.now.iter().filter(|(place, _)| place.0 == *region && is_listed(&place.1));
        found.filter_map(|(place, versions)| Some(describe(place, versions.last()?, input))).collect()
    }

    fn put(&mut self, place: Place, input: &Value) -> Result<i64, ServiceError> {
        let mut versions = self.now.get(&place).cloned().unwrap_or_default();
        let added = rules::next_version(&place.1, input, versions.last())?;
        let number = added.version;
        self.before.insert(place.clone(), versions.clone());
        versions.push(added);
        versions.drain(..versions.len().saturating_sub(MAX_VERSIONS));
        self.now.insert(place, versions);
        Ok(number)
    }

    fn delete(&mut self, place: Place) -> Result<(), ServiceError> {
        let versions = self.now.remove(&place).ok_or_else(|| error("ParameterNotFound", ""))?;
        self.before.insert(place, versions);
        Ok(())
    }
}

fn describe((region, name): &Place, parameter: &Parameter, input: &Value) -> Value {
    let is_hidden = parameter.kind == "SecureString" && input["WithDecryption"] != true;
    json!({
        "Name": name,
        "ARN": format!("arn:aws:ssm:{region}:{ACCOUNT}:parameter/{}", name.trim_start_matches('/')),
        "Type": parameter.kind,
        "Value": if is_hidden { "AQICAHg=" } else { &parameter.value },
        "Version": parameter.version,
    })
}

fn page(items: Vec<Value>, input: &Value, max_size: usize) -> Result<Value, ServiceError> {
    let size = input["MaxResults"].as_u64().map_or(max_size, |size| size as usize);
    if !(1..=max_size).contains(&size) {
        return Err(rules::invalid(&format!("MaxResults must be from 1 to {max_size}.")));
    }
    let start = input["NextToken"].as_str().map_or(Ok(0), str::parse::<usize>);
    let start = start.map_err(|_| error("InvalidNextToken", "The specified token isn't valid."))?;
    let next = (start.saturating_add(size) < items.len()).then(|| (start + size).to_string());
    Ok(json!({"Parameters": items.into_iter().skip(start).take(size).collect::<Vec<_>>(), "NextToken": next}))
}

fn error(code: &str, message: &str) -> ServiceError {
    ServiceError::new(400, code, message)
}

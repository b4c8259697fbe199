//! Types that read the account and change nothing. Each builds its clients when it is asked.

mod account;
mod ec2;
mod instance_types;
mod preflight;
mod resource;
mod secrets;
mod selection;
mod zones;

use aws_sdk_cloudcontrol::error::ProvideErrorMetadata;
use cfnkit::aws::is_denial;
use cfnkit::{Error, Query};
use schemars::JsonSchema;
use serde::Deserialize;

const GRANT: &str = "Allow it in a managed policy, and name that in the provider stack's LookupPolicyArns.";

pub(crate) fn queries() -> [Query; 5] {
    [
        Query::new("Custom::Lookup", resource::read).actions(resource::ACTIONS).keep_answers(),
        Query::new("Custom::AvailabilityZones", zones::read).actions(zones::ACTIONS).keep_answers(),
        Query::new("Custom::InstanceTypes", instance_types::read)
            .actions(instance_types::ACTIONS)
            .keep_answers(),
        Query::new("Custom::Account", account::read).actions(account::ACTIONS).keep_answers(),
        Query::new("Custom::Preflight", preflight::check).actions(preflight::ACTIONS),
    ]
}

#[derive(Deserialize, JsonSchema)]
struct Refresh {
    /// Any text. CloudFormation reads again only when a property changes, so change this to get a new answer.
    #[serde(rename = "Refresh")]
    _text: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(transparent)]
struct InstanceType(#[schemars(regex(pattern = r"^[a-z0-9-]+\.[a-z0-9-]+$"), length(max = 64))] String);

/// The names in the order given, each once.
fn distinct<'a>(names: impl IntoIterator<Item = &'a String>) -> Vec<&'a str> {
    let mut seen = std::collections::BTreeSet::new();
    names.into_iter().map(String::as_str).filter(|name| seen.insert(*name)).collect()
}

/// A failed call. A denial says how to grant it.
fn explain(action: &str, on: &str, error: &(impl ProvideErrorMetadata + std::error::Error)) -> Error {
    let failure = Error::aws(action, on, error);
    if is_denial(error) { failure.advise(GRANT) } else { failure }
}

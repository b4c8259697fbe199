//! A weighted alias whose two deployments are the same, so that no weight holds a release back.

use std::collections::HashMap;

use serde_json::Value;

use super::aliases::weighted_versions;
use super::resource::{Case, Resource};
use super::stack::Stack;
use super::{DEPLOYMENT, Finding, Rule};

/// These properties have no effect on what a version runs. An alias has only one function, however it is named.
const INCIDENTAL: [&str; 5] =
    ["AllowLatestTraffic", "Description", "FunctionName", "ServiceTimeout", "ServiceToken"];

/// `is_plain` leaves out the deployments that SAM builds, whose code is not known until they are packaged.
pub(super) fn check<'t>(stack: &Stack<'t>, is_plain: impl Fn(&Resource) -> bool) -> Vec<Finding> {
    let plain = stack.all(DEPLOYMENT).filter(|it| !it.is_partial() && is_plain(it));
    let contents: HashMap<_, _> = plain.map(|it| (it.id, content(it))).collect();
    let deployment = |case: &Case| stack.source(&case.text()).filter(|it| contents.contains_key(it.id));
    let finding = |alias: &Resource<'t>| {
        let (mains, others) = (alias.cases(&["FunctionVersion"]), weighted_versions(alias));
        let mut pairs = mains.iter().flat_map(|main| others.iter().map(move |other| (main, other)));
        let (blue, green) = pairs.find_map(|(main, other)| {
            let (blue, green) = (deployment(main)?, deployment(other)?);
            let is_same = contents[blue.id] == contents[green.id];
            (is_same && stack.conditions.may_hold(&[&main.when, &other.when, &blue.when, &green.when]))
                .then_some((blue.id, green.id))
        })?;
        let message = if blue == green {
            format!("{blue} is both versions of this alias, which Lambda refuses. Name the other deployment.")
        } else {
            format!(
                "{blue} and {green} have the same code and settings, so the weight holds nothing back. Give each \
                 release its own Code. If the same Code stands for different builds, give each its own CodeSha256 \
                 or Refresh."
            )
        };
        Some(alias.finding_at(Rule::SameDeployment, "RoutingConfig", message))
    };
    stack.all("AWS::Lambda::Alias").filter_map(finding).collect()
}

/// A JSON object, as those are equal whatever the order of their keys.
fn content(deployment: &Resource) -> Value {
    let properties =
        deployment.node.entries_of("Properties").iter().filter(|it| !INCIDENTAL.contains(&it.key()));
    properties.map(|entry| (entry.key(), entry.value.to_properties())).collect()
}

//! What points at a function: aliases, grants and event source mappings.

use serde_json::{Value, json};

use super::function::Hosted;
use super::route::{Target, page, qualified};
use super::{LATEST, Result, constraint, invalid, not_found};
use crate::wire::{HttpRequest, query};

pub(super) struct Alias {
    pub(super) version: String,
    pub(super) weighted: Option<(u64, f64)>,
}

impl Alias {
    pub(super) fn refers_to(&self, number: u64) -> bool {
        self.version.parse() == Ok(number) || self.weighted.is_some_and(|(other, _)| other == number)
    }

    pub(super) fn check(&self, function: &Hosted) -> Result<()> {
        let primary = function.resolve(Some(&self.version))?;
        let Some((other, weight)) = self.weighted else { return Ok(()) };
        function.resolve(Some(&other.to_string()))?;
        let shared = |number| {
            ["Role", "DeadLetterConfig"].map(|field| &function.versions.all[&number].content.settings[field])
        };
        Err(match primary {
            _ if !(0.0..=1.0).contains(&weight) => {
                constraint("routingConfig.additionalVersionWeights", "be between 0 and 1")
            }
            None => {
                invalid(format!("{LATEST} is not supported for an alias pointing to more than 1 version"))
            }
            Some(primary) if primary == other => invalid(format!(
                "Invalid function version {other}. \
                 Function version {other} is already included in routing configuration."
            )),
            Some(primary) if shared(primary) != shared(other) => invalid(
                "Specified versions must be associated with the same execution role and dead-letter queue",
            ),
            Some(_) => return Ok(()),
        })
    }
}

/// `ListAliases`. Its `FunctionVersion` filter does not look at weights.
pub(super) fn list_aliases(function: &Hosted, request: &HttpRequest) -> Value {
    let wanted = query(request, "FunctionVersion");
    let aliases = function.aliases.iter().filter(|(_, alias)| wanted.iter().all(|it| *it == alias.version));
    page(request, "Aliases", aliases, |(name, alias)| {
        let arn = qualified(&function.name, Some(name));
        let mut shown = json!({"Name": name, "AliasArn": arn, "FunctionVersion": alias.version});
        if let Some((other, weight)) = alias.weighted {
            shown["RoutingConfig"] = json!({"AdditionalVersionWeights": {other.to_string(): weight}});
        }
        shown
    })
}

/// `GetPolicy`. Each qualifier has a policy of its own, and one with no grants does not exist.
pub(super) fn policy(function: &Hosted, target: &Target) -> Result<Value> {
    function.resolve(target.qualifier())?;
    let statements: Vec<_> = function.grants.iter().filter(|it| it["Resource"] == target.arn()).collect();
    if statements.is_empty() {
        return Err(not_found("The resource you requested does not exist."));
    }
    let policy = json!({"Version": "2012-10-17", "Id": "default", "Statement": statements});
    Ok(json!({"Policy": policy.to_string(), "RevisionId": function.revision_id(None)}))
}

/// `ListEventSourceMappings`, for exactly the ARN that was named, if any was.
pub(super) fn list_mappings(mappings: &[Value], target: &Target, request: &HttpRequest) -> Value {
    let wanted = mappings.iter().filter(|it| target.name.is_empty() || it["FunctionArn"] == target.arn());
    page(request, "EventSourceMappings", wanted, Value::clone)
}

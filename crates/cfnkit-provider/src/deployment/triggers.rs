//! Finds the triggers that send live traffic to `$LATEST`, which has a deployment's code for some seconds.

use cfnkit::{Error, Result};
use serde_json::Value;

use super::lambda::{Lambda, is_missing};

/// Fails if `$LATEST` has any triggers, and names them all.
pub(super) async fn require_none(lambda: &Lambda<'_>) -> Result<()> {
    let qualified = format!("{}:$LATEST", lambda.function);
    let found = tokio::try_join!(
        grants(lambda),
        mappings(lambda, lambda.function),
        mappings(lambda, &qualified),
        aliases(lambda)
    )?;
    let mut triggers = <[_; 4]>::from(found).concat();
    // The two listings of mappings may overlap.
    triggers.sort();
    triggers.dedup();
    if triggers.is_empty() {
        return Ok(());
    }
    Err(Error::new(format!(
        "$LATEST of function {} holds a deployment for some seconds, and would be run by {}. Point each trigger at an \
         alias of a version, or set AllowLatestTraffic: true.",
        lambda.function,
        triggers.join(" and ")
    )))
}

async fn grants(lambda: &Lambda<'_>) -> Result<Vec<String>> {
    let policy: Value = match Box::pin(lambda.client.get_policy().function_name(lambda.function).send()).await
    {
        Ok(output) => serde_json::from_str(output.policy().unwrap_or("{}"))?,
        Err(error) if is_missing(&error) => return Ok(Vec::new()),
        Err(error) => return Err(lambda.error("GetPolicy", &error)),
    };
    let reaches_latest = |statement: &&Value| {
        statement["Effect"] == "Allow"
            && each(&statement["Resource"]).filter_map(Value::as_str).any(is_latest)
            && (each(&statement["Action"]).filter_map(Value::as_str))
                .any(|action| action.starts_with("lambda:Invoke") || action.ends_with('*'))
    };
    let describe = |statement: &Value| {
        let principal = &statement["Principal"];
        let who = principal.as_object().and_then(|kinds| kinds.values().next()).unwrap_or(principal);
        format!("the permission {} for {who}", statement["Sid"])
    };
    Ok(each(&policy["Statement"]).filter(reaches_latest).map(describe).collect())
}

async fn mappings(lambda: &Lambda<'_>, target: &str) -> Result<Vec<String>> {
    let pages = lambda.client.list_event_source_mappings().function_name(target).into_paginator();
    let all = Box::pin(pages.items().send().try_collect()).await;
    let live = (all.map_err(|error| lambda.error("ListEventSourceMappings", &error))?.into_iter()).filter(
        |mapping| mapping.state() != Some("Disabled") && mapping.function_arn().is_some_and(is_latest),
    );
    let describe =
        |source: Option<String>| format!("the event source mapping for {}", source.unwrap_or_default());
    Ok(live.map(|mapping| describe(mapping.event_source_arn.or(mapping.uuid))).collect())
}

async fn aliases(lambda: &Lambda<'_>) -> Result<Vec<String>> {
    let pages = lambda.client.list_aliases().function_name(lambda.function).into_paginator();
    let all = Box::pin(pages.items().send().try_collect()).await;
    let live = (all.map_err(|error| lambda.error("ListAliases", &error))?.into_iter())
        .filter(|alias| alias.function_version() == Some("$LATEST"));
    Ok(live.map(|alias| format!("the alias {}", alias.name.unwrap_or_default())).collect())
}

fn is_latest(arn: &str) -> bool {
    let qualifier = arn.split(':').nth(7);
    matches!(qualifier, None | Some("$LATEST" | "*"))
}

/// A policy writes a list of one as the item alone.
fn each(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter()
}

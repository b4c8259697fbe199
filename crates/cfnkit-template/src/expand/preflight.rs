//! Makes every resource wait for a `Custom::Preflight`, so that a launch fails before it has made anything.

use std::collections::{HashMap, HashSet};

use super::Result;
use super::names::{has_family, prefixes};
use super::resources::{depends_on, resources_mut};
use crate::limits::Growth;
use crate::{Entry, Node, Span, intrinsic};

pub(super) fn go_first(template: &mut Node, is_opted_in: bool, growth: &mut Growth) -> Result {
    let Some(section) = template.get("Resources") else { return Ok(()) };
    // With a token of its own, in a template that does not use the language, it may be anyone's type.
    let is_ours = |resource: &Node| is_opted_in || resource.at(&["Properties", "ServiceToken"]).is_none();
    let checks = section
        .entries()
        .iter()
        .filter(|it| it.value.type_name() == "Custom::Preflight" && is_ours(&it.value));
    let checks: Vec<_> = checks.cloned().collect();
    wait_for_all(template, &checks, growth)
}

pub(crate) fn wait_for_all<'a>(template: &mut Node<'a>, checks: &[Entry<'a>], growth: &mut Growth) -> Result {
    let Some(section) = template.get("Resources").filter(|_| !checks.is_empty()) else { return Ok(()) };
    let exempt = needed_by(checks, section, template.at(&["Metadata", "Cfnkit", "ServiceToken"]));
    for resource in resources_mut(template).into_iter().filter(|resource| !exempt.contains(resource.key())) {
        for check in checks {
            let earlier = resource.value.get("DependsOn").map_or(0, |names| names.items().len());
            growth.add(check.key().len() + earlier, resource.span)?;
            wait_for(check, &mut resource.value, resource.span);
        }
    }
    Ok(())
}

/// The checks and all that they read, which would otherwise wait for each other.
fn needed_by(checks: &[Entry], section: &Node, token: Option<&Node>) -> HashSet<String> {
    let resources: HashMap<_, _> =
        section.entries().iter().map(|entry| (entry.key(), &entry.value)).collect();
    let mut pending: Vec<&str> = checks.iter().map(Entry::key).collect();
    token.into_iter().for_each(|token| intrinsic::references(token, &mut |name| pending.push(name)));
    let mut needed = HashSet::new();
    while let Some(name) = pending.pop() {
        if !needed.insert(name.to_owned()) {
            continue;
        }
        if let Some(resource) = resources.get(name) {
            intrinsic::references(resource, &mut |name| pending.push(name));
            pending.extend(depends_on(resource).iter().filter_map(Node::as_str));
        } else {
            pending.extend(
                prefixes(name).filter(|prefix| resources.get(prefix).is_some_and(|it| has_family(it))),
            );
        }
    }
    needed
}

fn wait_for<'a>(check: &Entry<'a>, resource: &mut Node<'a>, span: Span) {
    let id = Node::text(check.key.raw.clone(), span);
    match check.value.get("Condition") {
        // DependsOn cannot name a resource that may not exist, but a Ref inside Fn::If can.
        Some(condition) if resource.get("Condition") != Some(condition) => {
            let arguments = vec![condition.clone(), Node::call("Ref", id), Node::text("", span)];
            let entry =
                Entry::new(format!("WaitsFor{}", check.key()), Node::call_with("Fn::If", arguments, span));
            if let Some(metadata) = resource.get_or_add("Metadata") {
                metadata.remove(entry.key());
                metadata.extend([entry]);
            }
        }
        _ if depends_on(resource).contains(&id) => {}
        _ => resource.set("DependsOn", Node::list([depends_on(resource), &[id]].concat(), span)),
    }
}

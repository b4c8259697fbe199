//! Makes every resource wait for a `Custom::Preflight`, so that a launch fails before it has made anything.

use std::collections::{HashMap, HashSet};

use super::names::{has_family, prefixes};
use super::resources::{depends_on, is_ours, resources_mut};
use super::{Result, loops};
use crate::evaluate::{Evaluator, Inputs};
use crate::limits::Growth;
use crate::{Entry, Node, Span, intrinsic};

pub(super) fn go_first(
    template: &mut Node,
    is_opted_in: bool,
    evaluator: &Evaluator,
    growth: &mut Growth,
) -> Result {
    let Some(section) = template.get("Resources") else { return Ok(()) };
    let checks = section
        .entries()
        .iter()
        .filter(|it| it.value.type_name() == "Custom::Preflight" && is_ours(&it.value, is_opted_in));
    let checks: Vec<_> = checks.cloned().collect();
    add_waits(template, &checks, evaluator, growth)
}

/// Makes the resources wait for `checks`, where the parameters have no values but their defaults.
pub(crate) fn wait_for_all<'a>(template: &mut Node<'a>, checks: &[Entry<'a>], growth: &mut Growth) -> Result {
    let evaluator = Evaluator::new(template, &Inputs::default());
    add_waits(template, checks, &evaluator, growth)
}

fn add_waits<'a>(
    template: &mut Node<'a>,
    checks: &[Entry<'a>],
    evaluator: &Evaluator,
    growth: &mut Growth,
) -> Result {
    if checks.is_empty() {
        return Ok(());
    }
    let exempt = needed_by(checks, template, evaluator);
    for resource in resources_mut(template).into_iter().filter(|resource| !exempt.contains(resource.key())) {
        for check in checks {
            let earlier = resource.value.get("DependsOn").map_or(0, |names| names.items().len());
            growth.add(check.key().len() + earlier, resource.span)?;
            wait_for(check, &mut resource.value, resource.span);
        }
    }
    Ok(())
}

/// The keys of the checks and of all that they read, which would otherwise wait for each other.
fn needed_by(checks: &[Entry], template: &Node, evaluator: &Evaluator) -> HashSet<String> {
    let resources = loops::resources(template, evaluator);
    let resources: HashMap<_, _> = resources.iter().map(|it| (&*it.id, it)).collect();
    let mut unread_globals: HashMap<_, _> =
        template.entries_of("Globals").iter().map(|it| (it.key(), &it.value)).collect();

    let mut pending: Vec<&str> = checks.iter().map(Entry::key).collect();
    if let Some(token) = template.at(&["Metadata", "Cfnkit", "ServiceToken"]) {
        intrinsic::references(token, &mut |name| pending.push(name));
    }
    let mut needed = HashSet::new();
    while let Some(name) = pending.pop() {
        if !needed.insert(name) {
            continue;
        }
        let Some(resource) = resources.get(name).map(|it| &*it.node) else {
            // SAM or a module may make it, from a resource whose id it starts with.
            let is_parent = |id: &&str| resources.get(id).is_some_and(|it| has_family(&it.node));
            pending.extend(prefixes(name).filter(is_parent));
            continue;
        };
        let sam_type = resource.type_name().strip_prefix("AWS::Serverless::");
        for part in sam_type.and_then(|kind| unread_globals.remove(kind)).into_iter().chain([resource]) {
            intrinsic::references(part, &mut |name| pending.push(name));
        }
        pending.extend(depends_on(resource).iter().filter_map(Node::as_str));
    }
    needed.into_iter().map(|id| resources.get(id).map_or(id, |it| it.written_id).to_owned()).collect()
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

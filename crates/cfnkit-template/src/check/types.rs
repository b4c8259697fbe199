//! Holds each `Custom::` resource, and each use of its attributes, against the catalog.

use std::collections::HashMap;

use cfnkit_schema::{Attribute, Catalog, Problem, ResourceType, Shape, nearest};

use super::references::{self, Reference, Wanted};
use super::resource::{Resource, is_opaque};
use super::stack::Stack;
use super::{DEPLOYMENT, Finding, Rule};
use crate::{Diagnostic, Entry, Node};

pub(super) struct Types<'c>(Vec<Known<'c>>);

pub(super) struct Known<'c> {
    listed: &'c ResourceType,
    properties: Shape,
    attributes: Vec<Attribute<'c>>,
    pub is_ready_made: bool,
}

impl<'c> Types<'c> {
    pub fn new(ready: &'c Catalog, others: &'c Catalog) -> Self {
        let all =
            others.types.iter().rev().map(|it| (it, false)).chain(ready.types.iter().map(|it| (it, true)));
        let known = all.map(|(listed, is_ready_made)| Known {
            listed,
            properties: listed.template_properties(),
            attributes: listed.readable(),
            is_ready_made,
        });
        Self(known.collect())
    }

    /// The type of `resource`, unless it is unknown or only shares a name with a known one.
    pub fn of(&self, stack: &Stack, resource: &Resource) -> Option<&Known<'c>> {
        let known = self.0.iter().find(|it| it.listed.name == resource.kind)?;
        (!(known.is_ready_made && has_own_handler(stack, resource))).then_some(known)
    }

    pub fn applies_to(&self, stack: &Stack, resource: &Resource) -> bool {
        self.of(stack, resource).is_some()
    }

    /// What is wrong with the type or the properties of `resource`.
    pub fn check(&self, stack: &Stack, resource: &Resource) -> Vec<Finding> {
        match self.of(stack, resource) {
            Some(known) => known.check(resource),
            None => self.misspelt(stack, resource).into_iter().collect(),
        }
    }

    /// A name may be near one of ours by chance, so the token or the properties have to point the same way.
    fn misspelt(&self, stack: &Stack, resource: &Resource) -> Option<Finding> {
        let name = resource.kind.strip_prefix("Custom::").filter(|_| !has_own_handler(stack, resource))?;
        let meant = nearest(name, self.0.iter().map(|it| it.listed.short_name()))?;
        let known = self.0.iter().find(|it| it.listed.short_name() == meant)?;
        let is_ours = resource.text("ServiceToken").is_none_or(|token| {
            let parameter =
                token.reference().and_then(|(id, _)| stack.template.at(&["Parameters", id, "Default"]));
            let token = parameter.and_then(Node::as_str).unwrap_or(token.as_str());
            token.contains("cfnkit-service-token") || token.contains("/cfnkit/service-token")
        });
        let given = resource.node.entries_of("Properties");
        let fits =
            || given.iter().any(|it| !it.key().starts_with("Service")) && known.check(resource).is_empty();
        if !(is_ours || name.len().abs_diff(meant.len()) <= 1 && fits()) {
            return None;
        }
        let message = format!("{} is not a known type; did you mean Custom::{meant}?", resource.kind);
        let path = format!("Resources.{}.Type", resource.id);
        let diagnostic = Diagnostic::new(path, resource.node.get("Type")?.span, message);
        Some(Finding { rule: Rule::Type, diagnostic })
    }

    pub fn check_attributes(&self, stack: &Stack, findings: &mut Vec<Finding>) {
        let known: HashMap<_, _> =
            stack.resources.iter().filter_map(|it| Some((it.id, self.of(stack, it)?))).collect();
        if known.is_empty() {
            return;
        }
        for section in stack.template.entries() {
            for entry in section.value.entries() {
                let output = entry.value.get("Value").filter(|_| section.key() == "Outputs");
                let mut visit = |reference: Reference| {
                    let Some((id, attribute)) = reference.name.split_once('.') else { return };
                    let Some(fault) = known.get(id).and_then(|it| {
                        it.fault_in(id, attribute, reference.wanted)
                            .or_else(|| unselected(stack.get(id)?, attribute))
                    }) else {
                        return;
                    };
                    let path = format!("{}.{}", section.key(), entry.key());
                    findings.push(Finding {
                        rule: Rule::Attribute,
                        diagnostic: Diagnostic::new(path, reference.span, fault),
                    });
                };
                references::each(&entry.value, Wanted::Any, &mut visit);
                output.inspect(|value| references::each(value, Wanted::Text, &mut visit));
            }
        }
    }
}

impl Known<'_> {
    fn check(&self, resource: &Resource) -> Vec<Finding> {
        let given = resource.node.get("Properties").map(Node::to_properties).filter(|it| !it.is_null());
        if given.is_none() && resource.is_partial() {
            return Vec::new();
        }
        let problems = self.properties.check_template(&given.unwrap_or_else(|| serde_json::json!({})));
        // In a loop, a key may be a pattern.
        let is_real = |problem: &Problem| !problem.path.contains("${") && !problem.path.contains("&{");
        let has_path_as_code =
            resource.kind == DEPLOYMENT && resource.given("Code").any(|(_, it)| it.as_str().is_some());
        let finding = |problem: Problem| {
            let is_code = has_path_as_code && without_branches(&problem.path) == "Code";
            property_finding(resource, if is_code { Rule::LocalCode } else { Rule::Property }, &problem)
        };
        problems.into_iter().filter(is_real).map(finding).collect()
    }

    fn fault_in(&self, id: &str, attribute: &str, wanted: Wanted) -> Option<String> {
        let Some(found) = self.attributes.iter().find(|it| it.answers_to(attribute)) else {
            let names = || self.attributes.iter().map(|it| it.name.as_str());
            let advice = match nearest(attribute, names()) {
                Some(meant) => format!("did you mean {meant}?"),
                None if self.attributes.is_empty() => "it has none.".to_owned(),
                None => format!("it has {}.", names().collect::<Vec<_>>().join(", ")),
            };
            return Some(format!("{id}, a {}, has no attribute {attribute}; {advice}", self.listed.name));
        };
        match wanted {
            Wanted::Text if found.is_list() => Some(format!(
                "{id}.{attribute} is a list, and text is needed here. Use Fn::Join or Fn::Select."
            )),
            Wanted::List if found.is_text() => Some(format!(
                "{id}.{attribute} is text, and a list is needed here. Use Fn::Split, or put it in a list."
            )),
            _ => None,
        }
    }
}

/// A lookup's attributes are the names in its `Select`, and whatever lies beneath them.
fn unselected(lookup: &Resource, attribute: &str) -> Option<String> {
    let select = lookup
        .node
        .at(&["Properties", "Select"])
        .filter(|it| lookup.kind == "Custom::Lookup" && !is_opaque(it))?;
    let names = || select.entries().iter().map(Entry::key);
    let reads =
        |name| attribute.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
    (!names().any(reads)).then(|| {
        let advice = nearest(attribute, names())
            .map_or("add it there.".into(), |meant| format!("did you mean {meant}?"));
        format!("{} has no {attribute} in its Select; {advice}", lookup.id)
    })
}

pub(super) fn property_finding(resource: &Resource, rule: Rule, problem: &Problem) -> Finding {
    let sentence = Problem::new(without_branches(&problem.path), &problem.message);
    resource.finding_at(rule, &problem.path, sentence.to_string())
}

fn without_branches(path: &str) -> String {
    path.split('.').filter(|step| !step.starts_with("Fn::If[")).collect::<Vec<_>>().join(".")
}

/// Whether a function of the template's, in another language than cfnkit's, answers for `resource`.
fn has_own_handler(stack: &Stack, resource: &Resource) -> bool {
    let function =
        resource.text("ServiceToken").and_then(|token| stack.source(&stack.lambda(token).function));
    function
        .and_then(|it| it.text("Runtime"))
        .is_some_and(|runtime| !runtime.as_str().starts_with("provided"))
}

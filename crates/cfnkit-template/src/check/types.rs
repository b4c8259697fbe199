//! Holds each `Custom::` resource's type and properties against the catalog.

use cfnkit_schema::{Attribute, Catalog, Problem, ResourceType, Shape, nearest};

use super::resource::Resource;
use super::stack::Stack;
use super::{DEPLOYMENT, Finding, Rule};
use crate::expand::is_custom;
use crate::{Diagnostic, Node, intrinsic};

pub(super) struct Types<'c>(Vec<Known<'c>>);

pub(super) struct Known<'c> {
    pub listed: &'c ResourceType,
    properties: Shape,
    pub attributes: Vec<Attribute<'c>>,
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

    /// Whether the ready provider serves `resource`.
    pub fn is_ready_made(&self, stack: &Stack, resource: &Resource) -> bool {
        self.of(stack, resource).is_some_and(|known| known.is_ready_made)
    }

    /// What is wrong with the type or the properties of `resource`.
    pub fn check(&self, stack: &Stack, resource: &Resource) -> Vec<Finding> {
        match self.of(stack, resource) {
            Some(known) => known.check(resource),
            None => self.unknown(stack, resource).into_iter().collect(),
        }
    }

    /// A type in no catalog is wrong if it is a misspelling, or if it is sent to cfnkit's provider.
    fn unknown(&self, stack: &Stack, resource: &Resource) -> Option<Finding> {
        let kind = resource.kind;
        if !is_custom(resource.node) || kind.contains('{') || has_own_handler(stack, resource) {
            return None;
        }
        let message = match self.meant(stack, resource) {
            Some(meant) => format!("{kind} is not a known type; did you mean Custom::{meant}?"),
            None if has_cfnkits_token(stack, resource) => format!(
                "cfnkit's provider does not serve {kind}. Correct Type or ServiceToken, or pass --catalog if you \
                 added the type to the provider."
            ),
            None => return None,
        };
        let path = format!("Resources.{}.Type", resource.id);
        let diagnostic = Diagnostic::new(path, resource.node.get("Type")?.span, message);
        Some(Finding { rule: Rule::Type, diagnostic })
    }

    /// A name may be near one of ours by chance, so the token or the properties have to point the same way.
    fn meant(&self, stack: &Stack, resource: &Resource) -> Option<&str> {
        let name = resource.kind.strip_prefix("Custom::")?;
        let meant = nearest(name, self.0.iter().map(|it| it.listed.short_name()))?;
        let known = self.0.iter().find(|it| it.listed.short_name() == meant)?;
        let is_ours = resource.text("ServiceToken").is_none() || has_cfnkits_token(stack, resource);
        let given = resource.node.entries_of("Properties");
        let fits =
            || given.iter().any(|it| !it.key().starts_with("Service")) && known.check(resource).is_empty();
        (is_ours || name.len().abs_diff(meant.len()) <= 1 && fits()).then_some(meant)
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

/// Whether the token is the provider stack's export, its SSM parameter or its function.
fn has_cfnkits_token(stack: &Stack, resource: &Resource) -> bool {
    resource.given("ServiceToken").any(|(_, token)| {
        let parameter = intrinsic::argument(token, "Ref").and_then(Node::as_str);
        let default = parameter.and_then(|name| stack.template.at(&["Parameters", name, "Default"]));
        default.unwrap_or(token).any_text(&|text| {
            let ssm_name = text.strip_prefix("{{resolve:ssm:").and_then(|it| it.split([':', '}']).next());
            text == "cfnkit-service-token"
                || ssm_name.unwrap_or(text) == "/cfnkit/service-token"
                || text.ends_with(":function:cfnkit-provider")
        })
    })
}

//! What expansion would hide: short tags, the order of macros, and tokens that nothing is going to supply.

use super::stack::Stack;
use super::types::Types;
use super::{Finding, Rule};
use crate::expand::function_name;
use crate::{Diagnostic, Entry, Node, expand, intrinsic};

pub(super) fn check(stack: &Stack, types: &Types, findings: &mut Vec<Finding>) {
    let template = stack.template;
    findings.extend(
        short_tags(template).into_iter().map(|diagnostic| Finding { rule: Rule::ShortTag, diagnostic }),
    );

    findings.extend(sam_goes_first(stack));
    let is_expanded = std::cell::LazyCell::new(|| {
        stack.has_own_macro() || template.get("Variables").is_some() || uses_language(template)
    });
    for resource in stack.resources.iter().chain(&stack.looped) {
        let lacks_token =
            resource.kind.starts_with("Custom::") && resource.given("ServiceToken").next().is_none();
        if !lacks_token || resource.is_partial() || stack.has_other_macros() {
            continue;
        }
        let advice = match types.of(stack, resource).map(|known| known.is_ready_made) {
            Some(true) if !*is_expanded => {
                "Add `ServiceToken: !ImportValue cfnkit-service-token`, or `Transform: Cfnkit`"
            }
            Some(false) => "Give the provider's ARN",
            _ => continue,
        };
        findings.push(resource.finding_at(
            Rule::Property,
            "ServiceToken",
            format!("ServiceToken is required. {advice}."),
        ));
    }
}

/// Other templates may well survive the wrong order. One with a marked deployment cannot.
fn sam_goes_first(stack: &Stack) -> Option<Finding> {
    let transforms = stack.template.get("Transform")?.items();
    let own = transforms.iter().position(expand::has_own)?;
    let is_sam =
        |it: &Node| intrinsic::macro_name(it).is_some_and(|name| name.starts_with("AWS::Serverless-"));
    let sam = transforms[..own].iter().find(|it| is_sam(it))?;
    let id = stack.resources.iter().find(|it| expand::is_marked(it.node))?.id;
    let message = format!(
        "SAM would make {id} a function of its own before Cfnkit sees its mark. List Cfnkit before this."
    );
    Some(Finding { rule: Rule::TransformOrder, diagnostic: Diagnostic::new("Transform", sam.span, message) })
}

fn uses_language(node: &Node) -> bool {
    let is_ours = |entry: &Entry| entry.key() == "Cfnkit" || function_name(entry.key()).is_some();
    node.entries().iter().any(is_ours) || node.children().any(uses_language)
}

fn short_tags(node: &Node) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for (index, item) in node.items().iter().enumerate() {
        found.extend(short_tags(item).into_iter().map(|it| it.in_item(index)));
    }
    for entry in node.entries() {
        let long_form = || match entry.key() {
            "Fn::Variable" => Some("Variable".to_owned()),
            _ => function_name(entry.key()).map(|name| format!("Kit::{name}")),
        };
        if let Some(key) = entry.short.then(long_form).flatten() {
            let tag = entry.key().trim_start_matches("Fn::");
            let message = format!(
                "CloudFormation refuses the tag !{tag} before any macro runs. Write `{key}:` as a map's key."
            );
            found.push(Diagnostic::at(entry.span, message));
        }
        found.extend(short_tags(&entry.value).into_iter().map(|it| it.under(entry.key())));
    }
    found
}

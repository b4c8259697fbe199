//! A template that uses the language, and does not ask for the macro.

use super::stack::Stack;
use super::{Finding, Rule};
use crate::expand::{MACRO, function_name, has_own, is_marked};
use crate::{Diagnostic, Node};

/// Reports only the first use, as one line fixes them all.
pub(super) fn check(stack: &Stack) -> Option<Finding> {
    if stack.has_own_macro() || stack.has_other_macros() {
        return None;
    }
    let variables = || {
        let section = stack.template.entry("Variables")?;
        Some(Diagnostic::new("Variables", section.span, "CloudFormation has no Variables section"))
    };
    let mark = || {
        let marked = stack.resources.iter().chain(&stack.looped).find(|it| is_marked(it.node))?;
        let span = marked.node.get("Metadata")?.entry(MACRO)?.span;
        let effect = format!("SAM would make {} a function of its own", marked.id);
        Some(Diagnostic::new(format!("Resources.{}.Metadata.{MACRO}", marked.id), span, effect))
    };
    let mut diagnostic = variables().or_else(mark).or_else(|| first_call(stack.template))?;
    diagnostic.message += &format!(
        ", and this template does not name the macro. Add {MACRO} to its Transform, before any of AWS's. \
         `cfnkit expand` removes it again."
    );
    Some(Finding { rule: Rule::MissingTransform, diagnostic })
}

fn first_call(node: &Node) -> Option<Diagnostic> {
    // The macro expands the siblings of an `Fn::Transform` that names it.
    if node.get("Fn::Transform").is_some_and(has_own) {
        return None;
    }
    // A short tag has a finding of its own.
    if let Some(call) = node.as_call().filter(|it| !it.short && function_name(it.key()).is_some()) {
        return Some(Diagnostic::at(call.span, format!("CloudFormation has no function {}", call.key())));
    }
    let in_items = node.items().iter().enumerate().find_map(|(at, it)| Some(first_call(it)?.in_item(at)));
    in_items.or_else(|| node.entries().iter().find_map(|it| Some(first_call(&it.value)?.under(it.key()))))
}

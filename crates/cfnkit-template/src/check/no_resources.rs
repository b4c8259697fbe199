//! A file without resources. Every other rule would pass it, though it is no template or has lost a section.

use cfnkit_schema::nearest;

use super::resource::is_opaque;
use super::stack::Stack;
use super::{Finding, Rule};
use crate::{Diagnostic, Span};

pub(super) fn check(stack: &Stack) -> Option<Finding> {
    let template = stack.template;
    if !template.entries_of("Resources").is_empty() || is_opaque(template) || stack.has_other_macros() {
        return None;
    }
    let misspelt = || template.entries().iter().find(|it| nearest(it.key(), ["Resources"]).is_some());
    let diagnostic = match (template.entry("Resources"), misspelt()) {
        (Some(section), _) => {
            let message =
                "Resources must be a map with at least one resource. Check the indentation under it.";
            Diagnostic::new("Resources", section.span, message)
        }
        (None, Some(section)) => {
            let message = format!("{} is not a section; did you mean Resources?", section.key());
            Diagnostic::new(section.key(), section.span, message)
        }
        (None, None) => Diagnostic::at(
            Span::default(),
            "This file has no Resources section, so CloudFormation would refuse it. Check that it is a template.",
        ),
    };
    Some(Finding { rule: Rule::NoResources, diagnostic })
}

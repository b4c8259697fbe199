//! A template that is too large to go into the macro, or to come out of it.

use super::packaging::is_sent_as_written;
use super::stack::Stack;
use super::{Finding, Rule};
use crate::write::to_compact_json;
use crate::{Diagnostic, Node, Span};

/// CloudFormation's limit for a template in S3. It applies both before and after a macro has run.
const MAX_TEMPLATE_BYTES: usize = 1_000_000;

pub(super) fn check_source(stack: &Stack, source: &str) -> Option<Finding> {
    let is_too_large = source.len() > MAX_TEMPLATE_BYTES && stack.has_own_macro();
    (is_too_large && is_sent_as_written(stack)).then(|| finding("This file has", source.len()))
}

/// Measures compact JSON, which is how the macro answers.
pub(super) fn check_expanded(plain: &Node) -> Option<Finding> {
    let bytes = to_compact_json(plain).len();
    (bytes > MAX_TEMPLATE_BYTES).then(|| finding("The macro's result would have about", bytes))
}

fn finding(subject: &str, bytes: usize) -> Finding {
    let message = format!(
        "{subject} {bytes} bytes, and CloudFormation takes at most {MAX_TEMPLATE_BYTES}. Split the template into \
         nested stacks."
    );
    Finding { rule: Rule::MacroSize, diagnostic: Diagnostic::at(Span::default(), message) }
}

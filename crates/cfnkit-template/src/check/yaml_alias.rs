//! YAML aliases and merge keys, which CloudFormation refuses before any macro runs.

use super::packaging::is_sent_as_written;
use super::stack::Stack;
use super::{Finding, Rule};
use crate::{Diagnostic, Document};

pub(super) fn check(stack: &Stack, document: &Document) -> Option<Finding> {
    let first = document.aliases.iter().chain(&document.merge_keys).min()?;
    let message = "CloudFormation refuses YAML aliases and merge keys before any macro runs. Put the shared value \
                   in Variables, or deploy the output of `cfnkit expand`.";
    (stack.has_own_macro() && is_sent_as_written(stack))
        .then(|| Finding { rule: Rule::YamlAlias, diagnostic: Diagnostic::at(*first, message) })
}

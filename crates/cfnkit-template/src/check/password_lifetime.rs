//! A `Custom::GenPasswd` that is deleted while a resource or a snapshot still needs it.
//!
//! Expansion fills in the missing policies, so this finds only the passwords of a plain template.

use super::resource::Resource;
use super::stack::Stack;
use super::{Finding, Rule};
use crate::expand::passwords_to_retain;

const POLICIES: [(&str, &str); 2] =
    [("DeletionPolicy", "RetainExceptOnCreate"), ("UpdateReplacePolicy", "Retain")];

/// A policy that is written is the author's choice, even if it is `Delete`.
pub(super) fn check(stack: &Stack, passwords: &[&Resource]) -> Vec<Finding> {
    let needed = passwords_to_retain(stack.template);
    let finding = |password: &&Resource| {
        let missing = POLICIES.iter().filter(|(name, _)| password.node.get(name).is_none());
        let missing: Vec<_> = missing.map(|(name, value)| format!("`{name}: {value}`")).collect();
        (needed.contains(password.id) && !missing.is_empty()).then(|| {
            let message = format!(
                "{} could be deleted while something that uses it remains, such as a retained database or its \
                 snapshot. Add {} to it.",
                password.id,
                missing.join(" and ")
            );
            password.finding(Rule::PasswordLifetime, message)
        })
    };
    passwords.iter().filter_map(finding).collect()
}

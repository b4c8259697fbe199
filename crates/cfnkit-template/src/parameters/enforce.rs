//! The values that a template is expanded with, checked against its parameters' constraints.

use super::compile::{is_uncompiled, sections};
use super::declaration::is_misspelt;
use crate::evaluate::Inputs;
use crate::{Diagnostic, Language, Node};

/// Whether there is anything for this module to look at, so that other templates pay nothing.
pub(crate) fn are_used(template: &Node) -> bool {
    let mut keys = template.get("Parameters").into_iter().flat_map(Node::children).flat_map(Node::entries);
    is_uncompiled(template)
        || keys.any(|it| is_misspelt(it.key()))
        || sections(template).next().is_some()
        || template.at(&["Metadata", "Cfnkit", "Parameters"]).is_some()
}

/// Checks the values that were given. A macro's have already met the native constraints.
pub(crate) fn enforce(
    language: Language,
    template: &Node,
    inputs: &Inputs,
    is_macro: bool,
) -> Result<(), Vec<Diagnostic>> {
    if (is_macro || inputs.values.is_empty()) && !are_used(template) {
        return Ok(());
    }
    if is_uncompiled(template) {
        let message = "A macro cannot change Parameters. Deploy what cfnkit expand --parameters-only prints.";
        return Err(vec![Diagnostic::new("Parameters", template.span, message)]);
    }
    let parameters = language.parameters(template)?;
    let mut known = inputs.clone();
    // A macro may be sent a secret as asterisks.
    for secret in parameters.iter().filter(|it| it.no_echo && is_macro) {
        known.values.remove(&secret.name);
        known.ignore_defaults = true;
    }
    let errors = parameters.iter().filter(|it| it.is_extended || !is_macro).filter_map(|parameter| {
        let message = parameters.check(parameter, known.values.get(&parameter.name)?, &known).err()?;
        Some(Diagnostic::new(format!("Parameters.{}", parameter.name), parameter.span, message))
    });
    let errors: Vec<_> = errors.collect();
    if errors.is_empty() { Ok(()) } else { Err(errors) }
}

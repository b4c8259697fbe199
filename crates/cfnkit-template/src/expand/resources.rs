//! Which resources are cfnkit's, and the `ServiceToken` that they may leave out.

use super::Result;
use crate::limits::Growth;
use crate::{Entry, Node, Value, intrinsic};

/// The names in the provider's catalog, one to a line, as `make generated` writes them.
const TYPES: &str = include_str!("types.txt");

/// The provider stack's export.
const TOKEN_EXPORT: &str = "cfnkit-service-token";

/// Whether cfnkit's provider serves the type, such as `Custom::Lower`, so that it gets a `ServiceToken`.
pub fn is_cfnkit_type(name: &str) -> bool {
    name.starts_with("Custom::") && TYPES.lines().any(|served| served == name)
}

/// With a token of its own, in a template that does not use the language, a resource may be of anyone's type.
pub(super) fn is_ours(resource: &Node, is_opted_in: bool) -> bool {
    is_opted_in || resource.at(&["Properties", "ServiceToken"]).is_none()
}

pub(crate) fn is_custom(resource: &Node) -> bool {
    resource.type_name().starts_with("Custom::")
        || resource.type_name() == "AWS::CloudFormation::CustomResource"
}

pub(crate) fn depends_on<'n, 'a>(resource: &'n Node<'a>) -> &'n [Node<'a>] {
    resource.get("DependsOn").map_or(&[], Node::one_or_many)
}

/// The resources or outputs of a section, each `Fn::ForEach`, and those inside it.
pub(super) fn members<'n, 'a>(section: &'n Node<'a>) -> Vec<&'n Entry<'a>> {
    let inside = |entry: &'n Entry<'a>| match intrinsic::loop_name(entry.key(), &entry.value) {
        Some(_) => [vec![entry], entry.value.items().last().map(members).unwrap_or_default()].concat(),
        None => vec![entry],
    };
    section.entries().iter().flat_map(inside).collect()
}

/// The template's resources, to change, those inside `Fn::ForEach` included.
pub(super) fn resources_mut<'n, 'a>(template: &'n mut Node<'a>) -> Vec<&'n mut Entry<'a>> {
    let mut sections: Vec<_> = template.get_mut("Resources").into_iter().collect();
    let mut resources = Vec::new();
    while let Some(section) = sections.pop() {
        for entry in section.entries_mut() {
            if !entry.key().starts_with("Fn::") {
                resources.push(entry);
            } else if let Value::List(arguments) = &mut entry.value.value {
                sections.extend(arguments.get_mut(2));
            }
        }
    }
    resources
}

/// The template's own choice of provider, or the export.
pub(crate) fn service_token<'a>(template: &Node<'a>) -> Node<'a> {
    let own = template.at(&["Metadata", "Cfnkit", "ServiceToken"]).cloned();
    own.unwrap_or_else(|| Node::call("Fn::ImportValue", Node::text(TOKEN_EXPORT, template.span)))
}

pub(super) fn add_service_tokens(template: &mut Node, growth: &mut Growth) -> Result {
    let token = service_token(template);
    for resource in resources_mut(template) {
        if is_cfnkit_type(resource.value.type_name())
            && let Some(properties) = resource.value.get_or_add("Properties")
            && properties.get("ServiceToken").is_none()
            && !intrinsic::is_call(properties)
        {
            let token = growth.copy(&token, 0, resource.span)?;
            if let Value::Map(entries) = &mut properties.value {
                entries.insert(0, Entry::new("ServiceToken", token));
            }
        }
    }
    Ok(())
}

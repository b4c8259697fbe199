//! Reads of the tree for code that changes a template, and so cannot hold a [`Model`](super::Model) of it.

use crate::{Entry, Node, Value, intrinsic};

/// Whether `resource` is a custom resource, of any provider.
pub fn is_custom(resource: &Node) -> bool {
    resource.type_name().starts_with("Custom::")
        || resource.type_name() == "AWS::CloudFormation::CustomResource"
}

/// The items of a resource's `DependsOn`.
pub fn depends_on<'n, 'a>(resource: &'n Node<'a>) -> &'n [Node<'a>] {
    resource.get("DependsOn").map_or(&[], Node::one_or_many)
}

/// The resources or outputs of a section, each `Fn::ForEach`, and those inside it.
pub fn members<'n, 'a>(section: &'n Node<'a>) -> Vec<&'n Entry<'a>> {
    let inside = |entry: &'n Entry<'a>| match intrinsic::loop_name(entry.key(), &entry.value) {
        Some(_) => [vec![entry], entry.value.items().last().map(members).unwrap_or_default()].concat(),
        None => vec![entry],
    };
    section.entries().iter().flat_map(inside).collect()
}

/// The template's resources, to change, those inside `Fn::ForEach` included.
pub fn resources_mut<'n, 'a>(template: &'n mut Node<'a>) -> Vec<&'n mut Entry<'a>> {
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

/// Whether `resource` has `Metadata.Cfnkit`, which asks expansion to convert it to one of cfnkit's types.
pub fn is_marked(resource: &Node) -> bool {
    resource.at(&["Metadata", intrinsic::MACRO]).is_some()
}

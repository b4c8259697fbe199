//! The order, labels and sections that `AWS::CloudFormation::Interface` gives.

use super::Parameter;
use crate::{Diagnostic, Node};

pub(super) const INTERFACE: &str = "AWS::CloudFormation::Interface";

/// Parameters that are shown together.
#[derive(Clone, Debug)]
pub struct Group {
    /// Its heading.
    pub label: Option<String>,
    /// Its `Section`.
    pub(super) section: Option<String>,
    /// In the order that the group lists them. Never empty.
    pub parameters: Vec<Parameter>,
}

impl Group {
    /// Whether it is in the section `Advanced`, which a form skips unless asked.
    pub fn is_advanced(&self) -> bool {
        self.section.as_ref().is_some_and(|section| section.eq_ignore_ascii_case("Advanced"))
    }
}

pub(super) fn arrange(template: &Node, mut rest: Vec<Parameter>, errors: &mut Vec<Diagnostic>) -> Vec<Group> {
    let interface = |key| template.at(&["Metadata", INTERFACE, key]);
    let label = |node: &Node| node.get("default").unwrap_or(node).as_str().map(str::to_owned);
    for parameter in &mut rest {
        parameter.label =
            interface("ParameterLabels").and_then(|all| all.get(&parameter.name)).and_then(label);
    }
    let carried = template.at(&["Metadata", "Cfnkit", "Sections"]).map_or(&[][..], Node::entries);
    let mut groups = Vec::new();
    for (index, group) in interface("ParameterGroups").map_or(&[][..], Node::items).iter().enumerate() {
        let take =
            |name: &Node| Some(rest.remove(rest.iter().position(|it| name.as_str() == Some(&it.name))?));
        let parameters: Vec<_> = group.items_of("Parameters").iter().filter_map(take).collect();
        if let Some(section) = group.entry("Section").filter(|it| it.value.as_str().is_none()) {
            let path = format!("Metadata.{INTERFACE}.ParameterGroups[{index}].Section");
            errors.push(Diagnostic::new(path, section.span, "Section must be a name, such as Advanced."));
        }
        let Some(first) = parameters.first() else { continue };
        let holder =
            carried.iter().find(|it| it.value.children().any(|name| name.as_str() == Some(&first.name)));
        let section = group.get("Section").and_then(Node::as_str).or(holder.map(|it| it.key()));
        let section = section.map(str::to_owned);
        groups.push(Group { label: group.get("Label").and_then(label), section, parameters });
    }
    groups.extend((!rest.is_empty()).then_some(Group { label: None, section: None, parameters: rest }));
    groups
}

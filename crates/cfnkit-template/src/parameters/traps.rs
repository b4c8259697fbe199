//! Uses of a parameter that its extensions would quietly break.

use super::{Parameter, Widget};
use crate::{Diagnostic, Node, intrinsic};

pub(super) fn check(template: &Node, all: &[Parameter], errors: &mut Vec<Diagnostic>) {
    for section in ["Conditions", "Rules"] {
        for entry in template.entries_of(section) {
            let found = find(&entry.value, all);
            errors.extend(found.map(|error| error.under(entry.key()).under(section)));
        }
    }
}

fn find(node: &Node, all: &[Parameter]) -> Option<Diagnostic> {
    let named = |name: &Node| all.iter().find(|it| name.as_str() == Some(&it.name));
    let compared = intrinsic::argument(node, "Fn::Equals").map_or(&[][..], Node::items);
    let mut read = compared.iter().filter_map(|it| named(intrinsic::argument(it, "Ref")?));
    if let Some(other) = compared.iter().find(|it| is_other_yes_or_no(it))
        && let Some(Parameter { name, .. }) = read.find(|it| it.widget == Some(Widget::Checkbox))
    {
        let message = format!(
            "{name} is a checkbox, and never equals this value. Write 'yes' or 'no', in quotes: YAML reads a bare yes as true."
        );
        return Some(Diagnostic::at(other.span, message));
    }
    let subject = intrinsic::argument(node, "Fn::ValueOf").and_then(|it| named(it.items().first()?));
    if let Some(Parameter { name, .. }) = subject.filter(|it| it.is_retyped()) {
        let message = format!("{name} becomes plain text, which Fn::ValueOf cannot read. Remove this rule.");
        return Some(Diagnostic::at(node.span, message));
    }
    node.children().find_map(|child| find(child, all))
}

/// Whether `node` says yes or no in another way than a checkbox does.
fn is_other_yes_or_no(node: &Node) -> bool {
    node.canonical().is_some_and(|text| {
        !matches!(&*text, "yes" | "no")
            && matches!(&*text.to_ascii_lowercase(), "yes" | "no" | "true" | "false")
    })
}

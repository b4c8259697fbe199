//! Uses of a parameter that its extensions would quietly break.

use super::{Parameter, Widget};
use crate::{Diagnostic, Kind, Node, intrinsic};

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
    if let Some(boolean) = compared.iter().find(|it| it.as_scalar().is_some_and(|it| it.kind == Kind::Bool))
        && let Some(Parameter { name, .. }) = read.find(|it| it.widget == Some(Widget::Checkbox))
    {
        let message =
            format!("This is read as true or false, which {name} never is. Write 'yes' or 'no', in quotes.");
        return Some(Diagnostic::at(boolean.span, message));
    }
    let subject = intrinsic::argument(node, "Fn::ValueOf").and_then(|it| named(it.items().first()?));
    if let Some(Parameter { name, .. }) = subject.filter(|it| it.is_retyped()) {
        let message = format!("{name} becomes plain text, which Fn::ValueOf cannot read. Remove this rule.");
        return Some(Diagnostic::at(node.span, message));
    }
    node.children().find_map(|child| find(child, all))
}

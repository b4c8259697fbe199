//! Makes one resource wait for another.

use cfnkit_template::model::depends_on;
use cfnkit_template::{Entry, Node, Span};

/// Makes `resource` wait for `first`, in every stack that has both.
pub(crate) fn wait_for<'a>(first: &Entry<'a>, resource: &mut Node<'a>, span: Span) {
    let id = Node::text(first.key.raw.clone(), span);
    match first.value.get("Condition") {
        // DependsOn cannot name a resource that may not exist, but a Ref inside Fn::If can.
        Some(condition) if resource.get("Condition") != Some(condition) => {
            let arguments = vec![condition.clone(), Node::call("Ref", id), Node::text("", span)];
            let entry =
                Entry::new(format!("WaitsFor{}", first.key()), Node::call_with("Fn::If", arguments, span));
            if let Some(metadata) = resource.get_or_add("Metadata") {
                metadata.remove(entry.key());
                metadata.extend([entry]);
            }
        }
        _ if depends_on(resource).contains(&id) => {}
        _ => resource.set("DependsOn", Node::list([depends_on(resource), &[id]].concat(), span)),
    }
}

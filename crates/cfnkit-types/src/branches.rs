//! The values that a node may come to through its `Fn::If`s.

use cfnkit_template::model::Case;
use cfnkit_template::{Node, intrinsic};

/// `node` with `change` applied to each value that its `Fn::If`s may give.
pub(crate) fn in_each_branch<'a>(
    node: &Node<'a>,
    change: &mut impl FnMut(&Node<'a>) -> Node<'a>,
) -> Node<'a> {
    let Some([condition, yes, no]) = intrinsic::argument(node, "Fn::If").map(Node::items) else {
        return change(node);
    };
    let arguments = vec![condition.clone(), in_each_branch(yes, change), in_each_branch(no, change)];
    Node::call_with("Fn::If", arguments, node.span)
}

pub(crate) fn cases<'t>(node: &'t Node) -> Vec<Case<'t>> {
    Case { when: Vec::new(), value: Some(node) }.at(&[])
}

pub(crate) fn is_absent(node: &Node) -> bool {
    cases(node).iter().all(|it| it.value.is_none())
}

pub(crate) fn may_be_absent(node: &Node) -> bool {
    cases(node).iter().any(|it| it.value.is_none())
}

//! Every `Ref`, `Fn::GetAtt` and `${…}` in a part of a template.

use super::text::referent;
use crate::intrinsic::{Piece, pieces, sub_parts};
use crate::{Entry, Node, Span};

/// The kind of value that a place takes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Wanted {
    Any,
    Text,
    List,
}

pub(super) struct Reference<'r> {
    /// As `Fn::Sub` would write it: `Queue` or `Queue.Arn`.
    pub name: &'r str,
    pub span: Span,
    pub wanted: Wanted,
}

pub(super) fn each(node: &Node, wanted: Wanted, visit: &mut impl FnMut(Reference)) {
    match node.as_call() {
        Some(call) => in_call(call, node.span, wanted, visit),
        None => node.children().for_each(|child| each(child, Wanted::Any, visit)),
    }
}

fn in_call(call: &Entry, span: Span, wanted: Wanted, visit: &mut impl FnMut(Reference)) {
    match (call.key(), call.value.items()) {
        ("Ref" | "Fn::GetAtt", parts) => {
            // An attribute that is computed leaves the resource's name alone.
            if let Some(name) = referent(&call.value).or_else(|| referent(parts.first()?)) {
                visit(Reference { name: &name, span, wanted });
            }
            parts.iter().for_each(|part| each(part, Wanted::Any, visit));
        }
        ("Fn::Sub", _) => {
            let (pattern, locals) = sub_parts(&call.value).unwrap_or_default();
            for piece in pieces(pattern) {
                if let Piece::Name(name) = piece
                    && locals.is_none_or(|locals| locals.get(name).is_none())
                {
                    visit(Reference { name, span, wanted: Wanted::Text });
                }
            }
            locals.into_iter().flat_map(Node::children).for_each(|local| each(local, Wanted::Text, visit));
        }
        ("Fn::Join" | "Fn::Select", [first, list]) => {
            each(first, Wanted::Text, visit);
            each(list, Wanted::List, visit);
        }
        ("Fn::Split", parts) => parts.iter().for_each(|part| each(part, Wanted::Text, visit)),
        ("Fn::If", parts) => parts.iter().for_each(|part| each(part, wanted, visit)),
        _ => each(&call.value, Wanted::Any, visit),
    }
}

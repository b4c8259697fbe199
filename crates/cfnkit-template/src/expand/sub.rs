//! Variables in `Fn::Sub`.

use std::collections::HashSet;

use super::{Expander, Result};
use crate::intrinsic::{self, Piece};
use crate::{Entry, Node, Value};

impl<'a> Expander<'a> {
    /// Writes each variable into the text, or else adds it to the map of local names.
    pub(super) fn substitute(&mut self, node: &mut Node<'a>) -> Result {
        if !self.checks_references() && self.place.locals.is_empty() {
            return Ok(());
        }
        let span = node.span;
        let Some((text, locals)) = intrinsic::sub_parts(&node.entries()[0].value) else { return Ok(()) };
        // The names in a map that another function makes are not known here.
        if locals.is_some_and(|locals| locals.as_map().is_none() || intrinsic::is_call(locals)) {
            return Ok(());
        }
        let mut bound: HashSet<_> = locals.into_iter().flat_map(Node::entries).map(Entry::key).collect();
        let (mut rewritten, mut added, mut is_changed) = (String::new(), Vec::new(), false);
        for piece in intrinsic::pieces(text) {
            let name = match piece {
                Piece::Text(text) => {
                    rewritten.push_str(text);
                    continue;
                }
                Piece::Escaped(name) => {
                    rewritten.extend(["${!", name, "}"]);
                    continue;
                }
                Piece::Name(name) => name,
            };
            if !bound.contains(name) {
                let value = self.variable(name, span)?;
                is_changed |= value.is_some();
                match value {
                    None => self.check_reference(name, span)?,
                    Some(value) => match value.as_scalar().map(|scalar| scalar.canonical()) {
                        Some(text) if is_inert(&rewritten, &text) => {
                            rewritten.push_str(&text);
                            continue;
                        }
                        None if matches!(value.value, Value::Scalar(_)) => {
                            let message =
                                format!("The variable {name} has no value. For empty text, write ''.");
                            return Err(self.error(span, message));
                        }
                        None if !intrinsic::is_call(&value) => {
                            let message =
                                format!("The variable {name} is not text. Join it, or select from it.");
                            return Err(self.error(span, message));
                        }
                        text => {
                            let text = text.map(|text| Node::text(text.into_owned(), value.span));
                            bound.insert(name);
                            added.push(Entry::new(name.to_owned(), text.unwrap_or(value)));
                        }
                    },
                }
            }
            rewritten.extend(["${", name, "}"]);
        }
        if is_changed {
            let locals = locals.into_iter().flat_map(Node::entries).cloned().chain(added).collect();
            *node = rebuilt(Node::text(rewritten, span), locals);
        }
        Ok(())
    }
}

/// Whether `text`, written after `before`, can be no part of a `${`.
fn is_inert(before: &str, text: &str) -> bool {
    !before.ends_with('$') && !text.contains('$')
}

fn rebuilt<'a>(text: Node<'a>, locals: Vec<Entry<'a>>) -> Node<'a> {
    let span = text.span;
    if !text.as_str().is_some_and(|text| text.contains("${")) {
        text
    } else if locals.is_empty() {
        Node::call("Fn::Sub", text)
    } else {
        Node::call_with("Fn::Sub", vec![text, Node::map(locals, span)], span)
    }
}

//! SAM's `Globals`, merged by SAM's rules.

use std::collections::HashMap;

use super::code::SOURCES;
use crate::{Entry, Node, Value, intrinsic};

/// The resource's properties over the globals that it does not ignore.
pub(super) fn apply<'a>(globals: Option<Node<'a>>, resource: &Node<'a>) -> Node<'a> {
    let own = resource.get("Properties").filter(|own| own.as_map().is_some());
    let own = own.cloned().unwrap_or_else(|| Node::map(Vec::new(), resource.span));
    let ignored = resource.get("IgnoreGlobals");
    let Some(mut globals) = globals.filter(|_| ignored.and_then(Node::as_str) != Some("*")) else {
        return own;
    };

    let ignored = ignored.into_iter().flat_map(Node::items).filter_map(Node::as_str);
    let has_code = SOURCES.iter().any(|source| own.get(source).is_some());
    // A version has one source of code and one instruction set, so these do not add up.
    let replaced = [("CodeUri", has_code), ("Architectures", own.get("Architectures").is_some())];
    for name in ignored.chain(replaced.into_iter().filter_map(|(name, is_own)| is_own.then_some(name))) {
        globals.remove(name);
    }
    merge(&mut globals, own);
    globals
}

/// Maps are merged and lists joined. For anything else the resource's own value wins.
fn merge<'a>(global: &mut Node<'a>, own: Node<'a>) {
    let is_computed = intrinsic::is_call(global) || intrinsic::is_call(&own);
    global.span = own.span;
    match (&mut global.value, own.value) {
        (Value::List(items), Value::List(more)) => items.extend(more),
        (Value::Map(entries), Value::Map(more)) if !is_computed => {
            let indexes: HashMap<_, _> = entries.iter().map(|entry| entry.key.raw.clone()).zip(0..).collect();
            for entry in more {
                if let Some(&index) = indexes.get(entry.key()) {
                    let Entry { span, value, .. }: &mut Entry = &mut entries[index];
                    *span = entry.span;
                    merge(value, entry.value);
                } else {
                    entries.push(entry);
                }
            }
        }
        (global, own) => *global = own,
    }
}

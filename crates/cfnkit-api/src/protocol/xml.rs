//! XML bodies.

use quick_xml::escape::partial_escape;
use serde_json::Value;

use super::element::{Element, local};
use super::scalars;
use crate::models::definitions::Namespace;
use crate::timestamp::WireFormat;
use crate::{Kind, Shape};

/// `value` as the element `name`, or as one such element for each item if it is flattened.
pub(super) fn write(shape: Shape, value: &Value, name: &str) -> String {
    let mut attributes = match &shape.usage.xml_namespace {
        Some(Namespace::Prefixed { prefix: Some(prefix), uri }) => attribute(&format!("xmlns:{prefix}"), uri),
        Some(Namespace::Prefixed { uri, .. } | Namespace::Uri(uri)) => attribute("xmlns", uri),
        None => String::new(),
    };
    let is_flattened = shape.usage.flattened;
    let mut content = String::new();
    match (shape.definition.kind, shape.item(), value) {
        (Kind::Structure, ..) => {
            for (member, value) in scalars::members(shape, value) {
                if member.usage.xml_attribute {
                    attributes +=
                        &attribute(member.wire_name(), &scalars::to_text(member, value, WireFormat::Iso8601));
                } else {
                    content += &write(member, value, member.wire_name());
                }
            }
        }
        (_, Some(item), Value::Array(items)) => {
            let item_name = if is_flattened { name } else { item.wire_name_or("member") };
            content.extend(items.iter().map(|value| write(item, value, item_name)));
        }
        (_, Some(item), Value::Object(map)) => {
            let (key_name, value_name) = shape.entry_names();
            for (key, value) in map {
                let entry = element(key_name, "", &escape(key)) + &write(item, value, value_name);
                content += &element(if is_flattened { name } else { "entry" }, "", &entry);
            }
        }
        _ => content = escape(&scalars::to_text(shape, value, WireFormat::Iso8601)),
    }
    if is_flattened && shape.item().is_some() { content } else { element(name, &attributes, &content) }
}

fn element(name: &str, attributes: &str, content: &str) -> String {
    match content {
        "" => format!("<{name}{attributes} />"),
        _ => format!("<{name}{attributes}>{content}</{name}>"),
    }
}

fn attribute(name: &str, value: &str) -> String {
    format!(" {name}=\"{}\"", escape(value).replace('"', "&quot;").replace('\t', "&#x9;"))
}

/// A parser turns every kind of line ending into a line feed, unless it is escaped. S3 would then delete another key.
fn escape(text: &str) -> String {
    // The library escapes a carriage return itself.
    let endings = [('\n', "&#xA;"), ('\u{85}', "&#x85;"), ('\u{2028}', "&#x2028;")];
    endings
        .iter()
        .fold(partial_escape(text).into_owned(), |text, (ending, escaped)| text.replace(*ending, escaped))
}

pub(super) fn read(shape: Shape, element: &Element) -> Value {
    match shape.definition.kind {
        Kind::Structure => {
            shape.members().filter_map(|it| Some((it.name(), read_member(it, element)?))).collect()
        }
        Kind::List | Kind::Map => read_items(shape, element.children.iter()),
        _ => scalars::read(shape, element.text.as_str().into()),
    }
}

fn read_member(member: Shape, parent: &Element) -> Option<Value> {
    if member.usage.xml_attribute {
        let (_, value) = parent.attributes.iter().find(|(name, _)| name == local(member.wire_name()))?;
        return Some(scalars::read(member, value.as_str().into()));
    }
    let Some(item) = member.item().filter(|_| member.usage.flattened) else {
        return parent.child(member.wire_name()).map(|child| read(member, child));
    };
    let name =
        if member.kind() == Kind::List { item.wire_name_or(member.wire_name()) } else { member.wire_name() };
    parent.child(name).map(|_| read_items(member, parent.children.iter().filter(|child| child.name == name)))
}

fn read_items<'e>(shape: Shape, elements: impl Iterator<Item = &'e Element>) -> Value {
    let Some(item) = shape.item() else { return Value::Null };
    if shape.kind() == Kind::List {
        return elements.map(|element| read(item, element)).collect();
    }
    let (key, value) = shape.entry_names();
    elements
        .filter_map(|entry| Some((entry.child(key)?.text.as_str(), read(item, entry.child(value)?))))
        .collect()
}

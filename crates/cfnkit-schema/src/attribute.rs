//! The names that `Fn::GetAtt` can read. A reply's nested values become dotted keys.

use serde_json::Value;

use crate::keywords::{fields_of, forms, other_fields, types};
use crate::{ResourceType, join_path};

/// One name that `Fn::GetAtt` can read, or a family of them.
#[derive(Clone, Debug, PartialEq)]
pub struct Attribute<'s> {
    /// Such as `Version` or `Items.<index>.Title`. `<name>` stands for any name.
    pub name: String,
    /// One for each variant that has it.
    pub(crate) schemas: Vec<&'s Value>,
}

impl ResourceType {
    /// Everything that `Fn::GetAtt` can read.
    pub fn readable(&self) -> Vec<Attribute<'_>> {
        let mut found = Vec::new();
        collect(self.attributes.as_json(), "", &mut found);
        found
    }
}

impl Attribute<'_> {
    /// Whether `Fn::GetAtt` of `name` reads this.
    pub fn answers_to(&self, name: &str) -> bool {
        let mut given = name.split('.');
        for part in self.name.split('.') {
            let Some(given) = given.next() else { return false };
            match part {
                "<name>" => return true,
                "<index>" if given.parse::<usize>().is_ok() => {}
                _ if part == given => {}
                _ => return false,
            }
        }
        // A value that the schema does not spell out may have anything beneath it.
        given.next().is_none() || self.schemas.iter().any(|schema| is_untyped(schema))
    }

    /// Whether it is always a list.
    pub fn is_list(&self) -> bool {
        self.kinds().next().is_some() && self.kinds().all(|kind| kind == "array")
    }

    /// Whether it is always text.
    pub fn is_text(&self) -> bool {
        self.kinds().next().is_some() && self.kinds().all(|kind| kind != "array")
    }

    fn kinds(&self) -> impl Iterator<Item = &str> {
        self.schemas.iter().flat_map(|schema| forms(schema)).flat_map(types).filter(|kind| *kind != "null")
    }
}

fn collect<'s>(schema: &'s Value, path: &str, found: &mut Vec<Attribute<'s>>) {
    let under = |name: &str| join_path(path, name);
    let items =
        forms(schema).filter_map(|form| form.get("items")).find(|items| holds(items, &["object", "array"]));
    if holds(schema, &["object"]) {
        fields_of(schema).for_each(|(name, field)| collect(field, &under(name), found));
        if let Some(others) = forms(schema).find_map(other_fields) {
            collect(others, &under("<name>"), found);
        }
    }
    if let Some(items) = items {
        collect(items, &under("<index>"), found);
    }
    // An enum may be a map in one reply and text in the next, and a map that is `None` is empty text.
    let is_nested = items.is_some() || holds(schema, &["object"]);
    if is_nested && !holds(schema, &["string", "integer", "number", "boolean", "null"]) {
        return;
    }
    let name = match path {
        "" if schema["type"] == "null" => return,
        "" if is_untyped(schema) => "<name>",
        "" => "Value",
        path => path,
    };
    match found.iter_mut().find(|other| other.name == name) {
        Some(same) => same.schemas.push(schema),
        None => found.push(Attribute { name: name.into(), schemas: vec![schema] }),
    }
}

fn holds(schema: &Value, kinds: &[&str]) -> bool {
    forms(schema).flat_map(types).any(|kind| kinds.contains(&kind))
}

fn is_untyped(schema: &Value) -> bool {
    forms(schema).flat_map(types).next().is_none()
}

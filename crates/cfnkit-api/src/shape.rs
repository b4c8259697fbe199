//! The form of an operation's parameters and of its reply.

use std::collections::HashMap;

use serde::Deserialize;

use crate::models::definitions::{Encoding, Location, Member, ShapeDefinition};

/// What a value is, and how it looks in JSON.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// An object with [named members](Shape::members).
    #[default]
    Structure,
    /// An array of [items](Shape::item).
    List,
    /// An object with any keys, whose values are [items](Shape::item).
    Map,
    /// A string.
    #[serde(rename = "string")]
    Text,
    /// A whole number.
    #[serde(alias = "long")]
    Integer,
    /// A number, or one of the strings `NaN`, `Infinity` and `-Infinity`.
    #[serde(rename = "double", alias = "float")]
    Number,
    /// `true` or `false`.
    Boolean,
    /// A string such as `2027-01-31T09:30:00.000Z`.
    Timestamp,
    /// Bytes: a string if they are UTF-8, and `{"$base64": "..."}` otherwise.
    Blob,
    /// Any JSON.
    Document,
}

/// One place in an operation's parameters or reply. A shape may contain itself, so a walk of shapes alone has to
/// remember each [`id`](Self::id) that it has seen.
#[derive(Clone, Copy)]
pub struct Shape<'a> {
    all: &'a HashMap<usize, ShapeDefinition>,
    pub(crate) definition: &'a ShapeDefinition,
    pub(crate) usage: &'a Member,
}

impl<'a> Shape<'a> {
    /// `all` holds every shape that `usage` leads to.
    pub(crate) fn new(all: &'a HashMap<usize, ShapeDefinition>, usage: &'a Member) -> Self {
        Self { all, definition: &all[&usage.shape], usage }
    }

    /// What the value here is.
    pub fn kind(self) -> Kind {
        let is_json = self.usage.encoding == Some(Encoding::IamPolicy) || self.is_json_header();
        if is_json { Kind::Document } else { self.definition.kind }
    }

    /// The name of this member of a structure. It is empty anywhere else.
    pub fn name(self) -> &'a str {
        &self.usage.name
    }

    /// A number that is the same for every use of this shape in one service.
    pub fn id(self) -> usize {
        self.usage.shape
    }

    /// A structure's members, in the model's order.
    pub fn members(self) -> impl Iterator<Item = Shape<'a>> {
        self.definition.members.iter().map(move |member| Self::new(self.all, member))
    }

    /// The structure's member of this name.
    pub fn member(self, name: &str) -> Option<Shape<'a>> {
        let member = self.definition.members.iter().find(|member| member.name == name)?;
        Some(Self::new(self.all, member))
    }

    /// The shape of a list's items, or of a map's values.
    pub fn item(self) -> Option<Shape<'a>> {
        self.definition.item.as_ref().map(|item| Self::new(self.all, item))
    }

    /// Whether the model marks the value here, with all that it contains, as sensitive. A map with sensitive keys
    /// counts. A value that is not sensitive may still contain one that is.
    pub fn is_sensitive(self) -> bool {
        self.definition.sensitive || self.key().is_some_and(Self::is_sensitive)
    }

    pub(crate) fn key(self) -> Option<Shape<'a>> {
        self.definition.key.as_ref().map(|key| Self::new(self.all, key))
    }

    pub(crate) fn payload(self) -> Option<Shape<'a>> {
        self.member(self.definition.payload.as_ref()?)
    }

    /// The member's name on the wire.
    pub(crate) fn wire_name(self) -> &'a str {
        self.wire_name_or(self.name())
    }

    pub(crate) fn wire_name_or(self, default: &'a str) -> &'a str {
        self.usage.location_name.as_deref().unwrap_or(default)
    }

    /// The element names of a map's keys and of its values.
    pub(crate) fn entry_names(self) -> (&'a str, &'a str) {
        let name = |shape: Option<Self>, default| shape.map_or(default, |shape| shape.wire_name_or(default));
        (name(self.key(), "key"), name(self.item(), "value"))
    }

    /// Whether the value is JSON that travels in a header, in base64.
    pub(crate) fn is_json_header(self) -> bool {
        self.usage.jsonvalue && self.usage.location == Location::Header
    }
}

//! A template as a tree that remembers how it was written: spans, the order of keys, and raw scalars.

mod scalar;

use std::borrow::Cow;

use cfnkit_schema::nearest;
pub use scalar::{Kind, Scalar};

use crate::Span;

/// A value and its place in the source, from which it borrows its text.
///
/// Two nodes are equal if they hold the same, wherever and however they were written.
#[derive(Clone, Debug)]
pub struct Node<'a> {
    /// What it holds.
    pub value: Value<'a>,
    /// Where it was written. What expansion makes has the span of what it was made from.
    pub span: Span,
}

/// What a node holds.
#[derive(Clone, Debug)]
pub enum Value<'a> {
    /// Text, a number, a boolean or null.
    Scalar(Scalar<'a>),
    /// A list.
    List(Vec<Node<'a>>),
    /// A map, in the order written, with no key twice.
    Map(Vec<Entry<'a>>),
}

/// One key of a map and its value.
#[derive(Clone, Debug)]
pub struct Entry<'a> {
    /// The key.
    pub key: Scalar<'a>,
    /// Where the key, or the tag, was written.
    pub span: Span,
    /// Whether it was written as a YAML tag: `!Sub x` is read as `{"Fn::Sub": "x"}`.
    pub short: bool,
    /// The value.
    pub value: Node<'a>,
}

impl<'a> Entry<'a> {
    /// An entry whose key has the span of its value.
    pub fn new(key: impl Into<Cow<'a, str>>, value: Node<'a>) -> Self {
        Self { key: Scalar::text(key), span: value.span, short: false, value }
    }

    /// Whether this key of a parameter is `NoEcho`, or a slip for it such as `noEcho` or `NoEcho:true`.
    pub(crate) fn means_no_echo(key: &str) -> bool {
        key.get(..6).is_some_and(|it| it.eq_ignore_ascii_case("NoEcho"))
            || key.starts_with(['N', 'n']) && nearest(key, ["NoEcho"]).is_some()
    }

    /// The key as written.
    pub fn key(&self) -> &str {
        &self.key.raw
    }
}

impl<'a> Node<'a> {
    /// A node of text.
    pub fn text(text: impl Into<Cow<'a, str>>, span: Span) -> Self {
        Self { value: Value::Scalar(Scalar::text(text)), span }
    }

    /// What YAML makes of `raw` without quotes, such as a number.
    pub fn unquoted(raw: String, span: Span) -> Self {
        Self { value: Value::Scalar(Scalar::unquoted(raw.into())), span }
    }

    /// A list.
    pub fn list(items: Vec<Self>, span: Span) -> Self {
        Self { value: Value::List(items), span }
    }

    /// A map.
    pub fn map(entries: Vec<Entry<'a>>, span: Span) -> Self {
        Self { value: Value::Map(entries), span }
    }

    /// A map of one key, such as `{"Ref": argument}`.
    pub fn call(name: impl Into<Cow<'a, str>>, argument: Self) -> Self {
        let span = argument.span;
        Self::map(vec![Entry::new(name, argument)], span)
    }

    /// The scalar, unless this is null, a map or a list.
    pub fn as_scalar(&self) -> Option<&Scalar<'a>> {
        match &self.value {
            Value::Scalar(scalar) if scalar.kind != Kind::Null => Some(scalar),
            _ => None,
        }
    }

    /// Text, a number or a boolean, as written.
    pub fn as_str(&self) -> Option<&str> {
        self.as_scalar().map(|scalar| &*scalar.raw)
    }

    /// Text, a number or a boolean, in its [canonical](Scalar::canonical) spelling.
    pub fn canonical(&self) -> Option<Cow<'_, str>> {
        self.as_scalar().map(Scalar::canonical)
    }

    /// Whether this is null.
    pub fn is_null(&self) -> bool {
        matches!(self.value, Value::Scalar(Scalar { kind: Kind::Null, .. }))
    }

    /// Whether this is a true boolean, or the text `true`.
    pub fn is_true(&self) -> bool {
        self.canonical().is_some_and(|it| it.eq_ignore_ascii_case("true"))
    }

    /// The items, if this is a list.
    pub fn as_list(&self) -> Option<&[Self]> {
        if let Value::List(items) = &self.value { Some(items) } else { None }
    }

    /// The entries, if this is a map.
    pub fn as_map(&self) -> Option<&[Entry<'a>]> {
        if let Value::Map(entries) = &self.value { Some(entries) } else { None }
    }

    /// The only entry of a map that has one, as every intrinsic function does.
    pub fn as_call(&self) -> Option<&Entry<'a>> {
        if let [entry] = self.entries() { Some(entry) } else { None }
    }

    /// The items of a list; none for anything else.
    pub fn items(&self) -> &[Self] {
        self.as_list().unwrap_or_default()
    }

    /// The entries of a map; none for anything else.
    pub fn entries(&self) -> &[Entry<'a>] {
        self.as_map().unwrap_or_default()
    }

    /// The entries of the map at `key`, such as a section of a template.
    pub fn entries_of(&self, key: &str) -> &[Entry<'a>] {
        self.get(key).map_or(&[], Self::entries)
    }

    /// The items of the list at `key`.
    pub fn items_of(&self, key: &str) -> &[Self] {
        self.get(key).map_or(&[], Self::items)
    }

    /// The items of a list, or else this alone, as `DependsOn` and `Transform` are read.
    pub fn one_or_many(&self) -> &[Self] {
        self.as_list().unwrap_or(std::slice::from_ref(self))
    }

    /// The `Type` of a resource or a parameter. Empty if it has none.
    pub fn type_name(&self) -> &str {
        self.get("Type").and_then(Self::as_str).unwrap_or_default()
    }

    /// Whether this parameter is meant to be secret. A `NoEcho` that is misspelt, or anything but `false`, counts.
    pub fn is_secret(&self) -> bool {
        let is_false = |it: &Self| it.canonical().is_some_and(|it| it.eq_ignore_ascii_case("false"));
        self.entries().iter().any(|it| Entry::means_no_echo(it.key()) && !is_false(&it.value))
    }

    /// The items of a list, or the values of a map.
    pub fn children(&self) -> impl Iterator<Item = &Self> {
        self.items().iter().chain(self.entries().iter().map(|entry| &entry.value))
    }

    /// Calls `found` with this node, and then with each one at any depth inside it.
    pub fn visit<'n>(&'n self, found: &mut impl FnMut(&'n Self)) {
        found(self);
        self.children().for_each(|child| child.visit(found));
    }

    /// Whether `test` holds for this node, or for one at any depth inside it.
    pub fn any<'n>(&'n self, test: &impl Fn(&'n Self) -> bool) -> bool {
        test(self) || self.children().any(|child| child.any(test))
    }

    /// Whether `test` holds for a scalar at any depth. Keys do not count.
    pub fn any_text(&self, test: &impl Fn(&str) -> bool) -> bool {
        self.any(&|it| it.as_str().is_some_and(test))
    }

    /// The entry for `key`. This is a linear search: index a large map that you ask often.
    pub fn entry(&self, key: &str) -> Option<&Entry<'a>> {
        self.entries().iter().find(|entry| entry.key() == key)
    }

    /// The value for `key`, by [`entry`](Self::entry).
    pub fn get(&self, key: &str) -> Option<&Self> {
        self.entry(key).map(|entry| &entry.value)
    }

    /// The value at the end of a path of keys.
    pub fn at(&self, keys: &[&str]) -> Option<&Self> {
        keys.iter().try_fold(self, |node, key| node.get(key))
    }

    /// The value for `key`, to change.
    pub fn get_mut(&mut self, key: &str) -> Option<&mut Self> {
        self.entries_mut().iter_mut().find(|entry| entry.key() == key).map(|entry| &mut entry.value)
    }

    /// The entries of a map, to change; none for anything else.
    pub fn entries_mut(&mut self) -> &mut [Entry<'a>] {
        if let Value::Map(entries) = &mut self.value { entries } else { &mut [] }
    }

    /// Takes `key` out of a map.
    pub fn remove(&mut self, key: &str) -> Option<Entry<'a>> {
        let Value::Map(entries) = &mut self.value else { return None };
        Some(entries.remove(entries.iter().position(|entry| entry.key() == key)?))
    }

    /// The value for `key`, which is added as an empty map if it is missing or null. `None` if this is no map.
    pub fn get_or_add(&mut self, key: &'static str) -> Option<&mut Self> {
        if self.get(key).is_none_or(Self::is_null) {
            self.set(key, Self::map(Vec::new(), self.span));
        }
        self.get_mut(key)
    }

    /// Replaces the value for `key` in a map, or adds it at the end.
    pub fn set(&mut self, key: &'static str, value: Self) {
        if let Some(old) = self.get_mut(key) {
            *old = value;
        } else {
            self.extend([Entry::new(key, value)]);
        }
    }

    /// Adds entries, whose keys are known to be new, to a map.
    pub fn extend(&mut self, more: impl IntoIterator<Item = Entry<'a>>) {
        if let Value::Map(entries) = &mut self.value {
            entries.extend(more);
        }
    }

    /// A call of `name` with a list of arguments.
    pub fn call_with(name: &'static str, arguments: Vec<Self>, span: Span) -> Self {
        Self::call(name, Self::list(arguments, span))
    }

    /// As CloudFormation sends it to a custom resource: with every number and boolean as text.
    pub fn to_properties(&self) -> serde_json::Value {
        match &self.value {
            Value::Scalar(_) => self.canonical().into(),
            Value::List(items) => items.iter().map(Self::to_properties).collect(),
            Value::Map(entries) => {
                entries.iter().map(|entry| (entry.key.canonical(), entry.value.to_properties())).collect()
            }
        }
    }
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        let class = |scalar: &Scalar| if scalar.kind == Kind::Bare { Kind::Text } else { scalar.kind };
        match (&self.value, &other.value) {
            (Value::Scalar(a), Value::Scalar(b)) => class(a) == class(b) && a.canonical() == b.canonical(),
            (Value::List(a), Value::List(b)) => a == b,
            (Value::Map(a), Value::Map(b)) => {
                let same =
                    |(a, b): (&Entry, &Entry)| a.key.canonical() == b.key.canonical() && a.value == b.value;
                a.len() == b.len() && a.iter().zip(b).all(same)
            }
            _ => false,
        }
    }
}

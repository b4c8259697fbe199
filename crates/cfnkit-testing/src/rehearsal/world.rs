//! What exists at one moment, and how two moments differ.

use std::collections::BTreeMap;

use crate::Sandbox;

/// Each thing's content by its name.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct World(BTreeMap<String, String>);

impl World {
    pub(super) fn new(things: impl IntoIterator<Item = (impl ToString, impl ToString)>) -> Self {
        Self(things.into_iter().map(|(name, content)| (name.to_string(), content.to_string())).collect())
    }

    pub(super) fn of(sandbox: &Sandbox) -> Self {
        Self(sandbox.contents().into_iter().flat_map(|(_, contents)| contents.items).collect())
    }

    /// The things here that `other` does not have.
    pub(super) fn missing_from(&self, other: &Self) -> Vec<String> {
        self.0.keys().filter(|name| !other.0.contains_key(*name)).cloned().collect()
    }

    /// The things here that `other` does not have, or has with other content.
    pub(super) fn unlike(&self, other: &Self) -> Vec<String> {
        let unlike = self.0.iter().filter(|(name, content)| other.0.get(*name) != Some(content));
        unlike.map(|(name, _)| name.clone()).collect()
    }

    /// The things that were made, changed or removed since `earlier`.
    pub(super) fn changes_since(&self, earlier: &Self) -> Vec<String> {
        [self.unlike(earlier), earlier.missing_from(self)].concat()
    }
}

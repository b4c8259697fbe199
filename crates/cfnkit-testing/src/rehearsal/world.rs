//! What exists at one moment, and how two moments differ.

use std::collections::BTreeMap;

use crate::{Rehearsal, Sandbox};

/// Each thing's content by its name.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct World(BTreeMap<String, String>);

impl World {
    pub(super) fn new(things: impl IntoIterator<Item = (impl ToString, impl ToString)>) -> Self {
        Self(things.into_iter().map(|(name, content)| (name.to_string(), content.to_string())).collect())
    }

    /// An unobserved world is empty, so that no check finds anything in it.
    pub(super) async fn observe(rehearsal: &Rehearsal<'_>, sandbox: &Sandbox) -> Self {
        match (&rehearsal.observe, &rehearsal.endpoint) {
            (Some(observe), _) => observe.call(sandbox).await,
            (None, None) => Self(sandbox.contents().into_iter().flat_map(|(_, it)| it.items).collect()),
            (None, Some(_)) => Self::default(),
        }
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

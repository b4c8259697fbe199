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

    pub(super) fn of(sandbox: &Sandbox, state_bucket: &str) -> Self {
        let mut things = BTreeMap::new();
        for bucket in sandbox.buckets().into_iter().filter(|bucket| bucket != state_bucket) {
            for (key, object) in sandbox.objects(&bucket) {
                things.insert(format!("s3://{bucket}/{key}"), format!("{} {:?}", object.etag, object.tags));
            }
            let notification = sandbox.notification(&bucket);
            if notification.event_bridge {
                things.insert(format!("EventBridge delivery of bucket {bucket}"), String::new());
            }
            for mut entry in notification.entries {
                entry.events.sort();
                things.insert(format!("notification {} of bucket {bucket}", entry.id), format!("{entry:?}"));
            }
        }
        for function in sandbox.functions() {
            things.insert(format!("function {function}"), format!("{:?}", sandbox.latest(&function)));
            for (number, version) in sandbox.versions(&function) {
                things.insert(format!("version {number} of function {function}"), format!("{version:?}"));
            }
        }
        for ((region, name), parameter) in sandbox.parameters() {
            things.insert(format!("parameter {name} in {region}"), parameter.value);
        }
        Self(things)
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

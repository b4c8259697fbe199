//! What an event did to the sandbox.

use std::collections::BTreeMap;

use cfnkit_testing::{Entry, Notification, Sandbox};
use serde::Serialize;

#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
pub struct Effects {
    pub aws_calls: usize,
    pub changes: Vec<Change>,
}

/// How one bucket's notification changed. An edited entry is both removed and added.
#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
pub struct Change {
    pub bucket: String,
    pub removed: Vec<Entry>,
    pub added: Vec<Entry>,
    /// The switch's new position, if it moved.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub event_bridge: Option<bool>,
}

pub struct Watcher {
    sandbox: Sandbox,
    seen: BTreeMap<String, Notification>,
}

impl Watcher {
    /// Watches a sandbox in which no bucket has a notification yet.
    pub fn new(sandbox: &Sandbox) -> Self {
        Self { sandbox: sandbox.clone(), seen: BTreeMap::new() }
    }

    /// What has happened since this was last asked.
    pub fn effects(&mut self) -> Effects {
        let aws_calls = self.sandbox.calls().len();
        self.sandbox.clear_calls();
        let changes = self.sandbox.buckets().into_iter().filter_map(|bucket| self.change(bucket)).collect();
        Effects { aws_calls, changes }
    }

    fn change(&mut self, bucket: String) -> Option<Change> {
        let after = self.sandbox.notification(&bucket);
        let before = self.seen.insert(bucket.clone(), after.clone()).unwrap_or_default();
        (before != after).then(|| Change {
            bucket,
            removed: only_in(&before, &after),
            added: only_in(&after, &before),
            event_bridge: (before.event_bridge != after.event_bridge).then_some(after.event_bridge),
        })
    }
}

fn only_in(this: &Notification, other: &Notification) -> Vec<Entry> {
    this.entries.iter().filter(|entry| !other.entries.contains(entry)).cloned().collect()
}

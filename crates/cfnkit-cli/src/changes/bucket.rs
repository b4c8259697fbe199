//! How a bucket's notification changed.

use std::fmt::{self, Display, Formatter};

use cfnkit_testing::{Entry, Notification};
use serde::Serialize;

use super::write_line;
use crate::style::{STRONG, inert};

/// An edited entry is both removed and added.
#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
pub struct BucketChange {
    bucket: String,
    removed: Vec<Entry>,
    added: Vec<Entry>,
    /// The switch's new position, if it moved.
    #[serde(skip_serializing_if = "Option::is_none")]
    event_bridge: Option<bool>,
}

impl BucketChange {
    pub fn between(bucket: String, before: &Notification, after: &Notification) -> Option<Self> {
        (before != after).then(|| Self {
            bucket,
            removed: only_in(before, after),
            added: only_in(after, before),
            event_bridge: (before.event_bridge != after.event_bridge).then_some(after.event_bridge),
        })
    }
}

impl Display for BucketChange {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "  Bucket {STRONG}{}{STRONG:#}", inert(&self.bucket))?;
        let removed = self.removed.iter().map(|entry| (false, describe(entry)));
        let added = self.added.iter().map(|entry| (true, describe(entry)));
        let switch = self.event_bridge.map(|on| (on, "every event → EventBridge".into()));
        removed.chain(added).chain(switch).try_for_each(|(is_new, text)| write_line(f, is_new, &text))
    }
}

fn only_in(this: &Notification, other: &Notification) -> Vec<Entry> {
    this.entries.iter().filter(|entry| !other.entries.contains(entry)).cloned().collect()
}

fn describe(entry: &Entry) -> String {
    let [prefix, suffix] = [&entry.prefix, &entry.suffix].map(|part| part.as_deref().unwrap_or_default());
    format!("{} on {prefix}*{suffix} → {}", entry.events.join(", "), entry.destination)
}

//! What S3 holds, and how a bucket's notification changed.

use std::collections::BTreeMap;

use serde_json::json;

use super::{Entry, Notification, S3};
use crate::{Call, Contents, SandboxChange};

type Notifications = BTreeMap<String, Notification>;

pub(super) fn of(s3: &S3) -> Contents {
    let mut items = Vec::new();
    for (name, bucket) in s3.buckets.iter().filter(|(name, _)| Some(*name) != s3.unlisted_bucket.as_ref()) {
        for (key, object) in bucket.objects.current() {
            let content = format!("{} {:?} {:?}", object.etag, object.tags, object.headers);
            items.push((format!("s3://{name}/{key}"), content));
        }
        if bucket.notification.event_bridge {
            items.push((format!("EventBridge delivery of bucket {name}"), String::new()));
        }
        for mut entry in bucket.notification.entries.clone() {
            entry.events.sort();
            items.push((format!("notification {} of bucket {name}", entry.id), format!("{entry:?}")));
        }
    }
    let notifications = s3.buckets.iter().map(|(name, bucket)| (name.clone(), bucket.notification.clone()));
    Contents::from_iter(items).with_detail(notifications.collect(), changes)
}

fn changes(before: &Notifications, after: &Notifications, _: &[Call]) -> Vec<SandboxChange> {
    let change = |(bucket, after): (&String, &Notification)| {
        let before = &before.get(bucket).cloned().unwrap_or_default();
        let [removed, added] = [(before, after), (after, before)]
            .map(|(one, other)| Vec::from_iter(one.entries.iter().filter(|it| !other.entries.contains(it))));
        let mut json = json!({"Bucket": bucket, "Removed": removed, "Added": added});
        let switched = (before.event_bridge != after.event_bridge).then(|| {
            json["EventBridge"] = after.event_bridge.into();
            "every event → EventBridge"
        });
        let change = SandboxChange::new("Bucket", bucket, json)
            .lines('-', removed.into_iter().map(describe))
            .lines('+', added.into_iter().map(describe))
            .lines(if after.event_bridge { '+' } else { '-' }, switched);
        (before != after).then_some(change)
    };
    after.iter().filter_map(change).collect()
}

fn describe(entry: &Entry) -> String {
    let [prefix, suffix] = [&entry.prefix, &entry.suffix].map(|part| part.as_deref().unwrap_or_default());
    format!("{} on {prefix}*{suffix} → {}", entry.events.join(", "), entry.destination)
}

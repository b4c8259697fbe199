//! What S3 demands of a notification. Written from AWS's documentation and recorded replies, and sharing
//! no code with the provider, so that a test cannot agree with a bug.

use std::collections::{BTreeMap, BTreeSet};

use super::notification::{Destination, Kind};
use super::{Entry, Notification};
use crate::{REGION, ServiceError};

const MAX_ENTRIES: usize = 100;
const MAX_ID_CHARS: usize = 255;
const MAX_FILTER_CHARS: usize = 1024;

/// Families of events. Each also has the member `*`.
const EVENT_FAMILIES: &[(&str, &[&str])] = &[
    ("s3:ObjectCreated", &["Put", "Post", "Copy", "CompleteMultipartUpload"]),
    ("s3:ObjectRemoved", &["Delete", "DeleteMarkerCreated"]),
    ("s3:ObjectRestore", &["Post", "Completed", "Delete"]),
    (
        "s3:Replication",
        &[
            "OperationFailedReplication",
            "OperationNotTracked",
            "OperationMissedThreshold",
            "OperationReplicatedAfterThreshold",
        ],
    ),
    ("s3:LifecycleExpiration", &["Delete", "DeleteMarkerCreated"]),
    ("s3:ObjectTagging", &["Put", "Delete"]),
    ("s3:ObjectAnnotation", &["Put", "Delete"]),
    ("s3:MultipartUpload", &["PartUploaded", "PartCopied", "Aborted"]),
];

const LONE_EVENTS: &[&str] = &[
    "s3:ObjectAcl:Put",
    "s3:ObjectRetention:Put",
    "s3:LifecycleTransition",
    "s3:IntelligentTiering",
    "s3:ReducedRedundancyLostObject",
];

/// Whether a destination's policy lets S3 send to it.
pub(super) enum Access {
    Allowed,
    Denied,
}

/// Whether S3 refuses to hold both entries: one event on one key could match the two of them.
pub fn overlap(a: &Entry, b: &Entry) -> bool {
    let (a_prefix, a_suffix) = filter(a);
    let (b_prefix, b_suffix) = filter(b);
    a_prefix.bytes().zip(b_prefix.bytes()).all(|(a, b)| a == b)
        && a_suffix.bytes().rev().zip(b_suffix.bytes().rev()).all(|(a, b)| a == b)
        && a.events.iter().any(|a| b.events.iter().any(|b| events_meet(a, b)))
}

fn filter(entry: &Entry) -> (&str, &str) {
    (entry.prefix.as_deref().unwrap_or_default(), entry.suffix.as_deref().unwrap_or_default())
}

fn events_meet(a: &str, b: &str) -> bool {
    let covers =
        |wide: &str, event: &str| wide.strip_suffix('*').is_some_and(|family| event.starts_with(family));
    a == b || covers(a, b) || covers(b, a)
}

fn is_known(event: &str) -> bool {
    let (family, member) = event.rsplit_once(':').unwrap_or_default();
    LONE_EVENTS.contains(&event)
        || EVENT_FAMILIES
            .iter()
            .any(|(name, members)| *name == family && (member == "*" || members.contains(&member)))
}

fn pairs<T>(items: &[T]) -> impl Iterator<Item = (&T, &T)> {
    items.iter().enumerate().flat_map(move |(i, a)| items[..i].iter().map(move |b| (a, b)))
}

/// The rules that hold even when validation of destinations is skipped.
pub(super) fn check(
    notification: &Notification,
    future_events: &BTreeSet<String>,
) -> Result<(), ServiceError> {
    let entries = &notification.entries;
    if entries.len() > MAX_ENTRIES {
        let message = format!("A bucket can have at most {MAX_ENTRIES} notification configurations.");
        return Err(ServiceError::new(400, "InvalidRequest", message));
    }
    entries.iter().try_for_each(|entry| check_entry(entry, future_events))?;
    if pairs(entries).any(|(a, b)| a.id == b.id && !a.id.is_empty()) {
        return Err(ServiceError::invalid_argument(
            "Same ID used for multiple configurations. IDs must be unique.",
        ));
    }
    pairs(entries).find(|(a, b)| overlap(a, b)).map_or(Ok(()), |(a, b)| Err(overlapping(a, b)))
}

fn check_entry(entry: &Entry, future_events: &BTreeSet<String>) -> Result<(), ServiceError> {
    if entry.id.chars().count() > MAX_ID_CHARS {
        return Err(ServiceError::invalid_argument(format!(
            "ID length exceeded allowed limit of {MAX_ID_CHARS}"
        )));
    }
    if let Some(event) = entry.events.iter().find(|event| !is_known(event) && !future_events.contains(*event))
    {
        return Err(ServiceError::invalid_argument("The event is not supported for notifications")
            .argument("Event", event));
    }
    if pairs(&entry.events).any(|(a, b)| events_meet(a, b)) {
        return Err(overlapping(entry, entry));
    }
    if entry.prefix.iter().chain(&entry.suffix).any(|value| value.chars().count() > MAX_FILTER_CHARS) {
        return Err(ServiceError::invalid_argument(format!(
            "A filter rule value cannot exceed {MAX_FILTER_CHARS} characters"
        )));
    }
    let destination = destination(entry);
    let refuse = |message| {
        Err(ServiceError::invalid_argument(message).argument(destination.kind.element(), &entry.destination))
    };
    if destination.region != REGION {
        return refuse(
            "The notification destination service region is not valid for the bucket location constraint",
        );
    }
    if destination.name.ends_with(".fifo") {
        return refuse("FIFO queues and topics are not supported as notification destinations");
    }
    Ok(())
}

fn overlapping(a: &Entry, b: &Entry) -> ServiceError {
    ServiceError::invalid_argument(if [a, b].map(filter) == [("", ""); 2] {
        "Configurations overlap. Configurations on the same bucket cannot share a common event type."
    } else {
        "Configuration is ambiguously defined. Cannot have overlapping suffixes in two rules if the prefixes \
         are overlapping for the same event type."
    })
}

fn destination(entry: &Entry) -> Destination<'_> {
    Destination::parse(&entry.destination).expect("reading the XML checked the ARN")
}

/// S3 tries every destination in the document, changed or not, and names each one that fails.
pub(super) fn validate_destinations(
    notification: &Notification,
    destinations: &BTreeMap<String, Access>,
) -> Result<(), ServiceError> {
    let mut failures = BTreeMap::new();
    for entry in &notification.entries {
        let arn = &entry.destination;
        let kind = destination(entry).kind;
        let noun = kind.element().to_lowercase();
        let (name, reason) = match (destinations.get(arn), kind) {
            (Some(Access::Allowed), _) => continue,
            (_, Kind::Function) => {
                (format!("{arn}, null"), format!("Not authorized to invoke function [{arn}]"))
            }
            (None, _) => (arn.clone(), format!("The destination {noun} does not exist")),
            (Some(Access::Denied), _) => (
                arn.clone(),
                format!(
                    "Permissions on the destination {noun} do not allow S3 to publish notifications from this bucket"
                ),
            ),
        };
        failures.insert(name, reason);
    }
    if failures.is_empty() {
        return Ok(());
    }
    let error = ServiceError::invalid_argument("Unable to validate the following destination configurations");
    Err(failures.iter().zip(1..).fold(error, |error, ((name, reason), n)| {
        error.with(&format!("ArgumentName{n}"), name).with(&format!("ArgumentValue{n}"), reason)
    }))
}

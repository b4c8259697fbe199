//! A bucket's notification as plain data.

use serde::Serialize;

/// All that a bucket notifies.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "PascalCase")]
pub struct Notification {
    /// The function, queue and topic configurations.
    pub entries: Vec<Entry>,
    /// Whether the bucket sends its events to EventBridge.
    pub event_bridge: bool,
}

impl<T: IntoIterator<Item = Entry>> From<T> for Notification {
    fn from(entries: T) -> Self {
        Self { entries: entries.into_iter().collect(), event_bridge: false }
    }
}

/// One function, queue or topic configuration. The destination's ARN says which.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "PascalCase")]
pub struct Entry {
    /// Unique within the bucket.
    pub id: String,
    /// The ARN that events go to.
    pub destination: String,
    /// Event names, such as `s3:ObjectCreated:*`.
    pub events: Vec<String>,
    /// The prefix filter as S3 stores it, which is URL-encoded.
    pub prefix: Option<String>,
    /// The suffix filter as S3 stores it.
    pub suffix: Option<String>,
}

impl Entry {
    /// An entry with no filter.
    pub fn new(id: &str, destination: &str, events: &[&str]) -> Self {
        let events = events.iter().map(|&event| event.into()).collect();
        Self { id: id.into(), destination: destination.into(), events, prefix: None, suffix: None }
    }

    /// Sets the prefix filter.
    pub fn prefix(self, prefix: &str) -> Self {
        Self { prefix: Some(prefix.into()), ..self }
    }

    /// Sets the suffix filter.
    pub fn suffix(self, suffix: &str) -> Self {
        Self { suffix: Some(suffix.into()), ..self }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Topic,
    Queue,
    Function,
}

impl Kind {
    pub(super) const ALL: [Self; 3] = [Self::Topic, Self::Queue, Self::Function];

    /// The XML element that holds the ARN.
    pub(super) fn element(self) -> &'static str {
        match self {
            Self::Topic => "Topic",
            Self::Queue => "Queue",
            Self::Function => "CloudFunction",
        }
    }
}

/// The parts of a destination's ARN that S3 looks at.
pub(super) struct Destination<'a> {
    pub(super) kind: Kind,
    pub(super) region: &'a str,
    pub(super) name: &'a str,
}

impl<'a> Destination<'a> {
    pub(super) fn parse(arn: &'a str) -> Option<Self> {
        let parts: Vec<_> = arn.split(':').collect();
        let ["arn", _partition, service, region, _account, ref resource @ ..] = parts[..] else {
            return None;
        };
        let (kind, name) = match (service, resource) {
            ("sns", &[name]) => (Kind::Topic, name),
            ("sqs", &[name]) => (Kind::Queue, name),
            ("lambda", &["function", name] | &["function", name, _]) => (Kind::Function, name),
            _ => return None,
        };
        (!parts.contains(&"")).then_some(Self { kind, region, name })
    }
}

//! The scenarios: their names, what they need from a script, and how often each is played.

use serde::{Serialize, Serializer};

use super::script::Script;

/// One sequence of requests. Each ends with the stack gone, and the world should then be as it began.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Scenario {
    /// Create, Update to `Changed`, Delete.
    Lifecycle,
    /// An Update that changes nothing.
    NoOpUpdate,
    /// An Update to `Replacing`, then the cleanup of the old id.
    Replacement,
    /// A Create with each `Invalid` set, then the Delete of the id that it failed with.
    FailedCreate,
    /// An Update to each `Invalid` set, then the rollback.
    FailedUpdate,
    /// An Update to `Changed` succeeds, and the stack rolls back for another reason.
    RolledBackUpdate,
    /// The same, with `Replacing`.
    RolledBackReplacement,
    /// A Create is cancelled but finishes. Its Delete has a made-up id.
    CancelledCreate,
    /// The Delete of a cancelled Create arrives before the Create does.
    OvertakenCreate,
    /// Each request is delivered again after it was answered.
    DuplicatesInSequence,
    /// Each request is delivered to two processes at once.
    DuplicatesTogether,
    /// A Create under a new logical id, then the Delete of the old one, or the rollback if it is refused.
    RenamedLogicalId,
    /// A Create under a new logical id, and then the rollback's Delete of that new one.
    RolledBackRename,
    /// Another stack deploys the same properties. Either stack is then deleted first.
    SecondStack,
    /// An Update of an id that another provider issued, whose thing may be gone or still there.
    ForeignPhysicalId,
    /// Each reply meets a dropped connection and then a 503.
    FlakyResponseEndpoint,
    /// The process is killed after each AWS call in turn, and Lambda delivers the request again.
    CrashAtEachCall,
    /// A Create has three seconds. From each AWS call in turn, its calls take effect but are never answered.
    ShortDeadline,
}

/// How often a scenario is played.
pub(super) enum Variations {
    Count(usize),
    /// Variation 0 only counts the AWS calls. Variation `n` interrupts call `n`.
    EachCall,
}

impl Scenario {
    const NAMES: [(Self, &'static str); 18] = [
        (Self::Lifecycle, "lifecycle"),
        (Self::NoOpUpdate, "no-op-update"),
        (Self::Replacement, "replacement"),
        (Self::FailedCreate, "failed-create"),
        (Self::FailedUpdate, "failed-update"),
        (Self::RolledBackUpdate, "rolled-back-update"),
        (Self::RolledBackReplacement, "rolled-back-replacement"),
        (Self::CancelledCreate, "cancelled-create"),
        (Self::OvertakenCreate, "overtaken-create"),
        (Self::DuplicatesInSequence, "duplicates-in-sequence"),
        (Self::DuplicatesTogether, "duplicates-together"),
        (Self::RenamedLogicalId, "renamed-logical-id"),
        (Self::RolledBackRename, "rolled-back-rename"),
        (Self::SecondStack, "second-stack"),
        (Self::ForeignPhysicalId, "foreign-physical-id"),
        (Self::FlakyResponseEndpoint, "flaky-response-endpoint"),
        (Self::CrashAtEachCall, "crash-at-each-call"),
        (Self::ShortDeadline, "short-deadline"),
    ];

    /// All of them, in the order of the report.
    pub fn all() -> [Self; 18] {
        Self::NAMES.map(|(scenario, _)| scenario)
    }

    /// Its name in the table, in JSON and on the command line.
    pub fn name(self) -> &'static str {
        Self::NAMES.iter().find(|(scenario, _)| *scenario == self).expect("every scenario has a name").1
    }

    /// Whether it is played alone, so that the other scenarios cannot make the provider miss a deadline.
    pub(super) fn is_solo(self) -> bool {
        self == Self::ShortDeadline
    }

    /// The key that it needs, if the script does not have it.
    pub(super) fn lacks(self, script: &Script) -> Option<&'static str> {
        match self {
            Self::RolledBackUpdate if script.changed.is_none() => Some("Changed"),
            Self::Replacement | Self::RolledBackReplacement if script.replacing.is_none() => {
                Some("Replacing")
            }
            Self::FailedCreate | Self::FailedUpdate if script.invalid.is_empty() => Some("Invalid"),
            _ => None,
        }
    }

    pub(super) fn variations(self, script: &Script) -> Variations {
        match self {
            Self::FailedCreate | Self::FailedUpdate => Variations::Count(script.invalid.len()),
            Self::SecondStack => Variations::Count(2),
            Self::ForeignPhysicalId => Variations::Count(3),
            Self::CrashAtEachCall | Self::ShortDeadline => Variations::EachCall,
            _ => Variations::Count(1),
        }
    }
}

impl Serialize for Scenario {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

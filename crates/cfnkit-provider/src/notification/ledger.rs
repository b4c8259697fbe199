//! The bucket's state record: who wants which entry, and what has changed lately.

use std::collections::BTreeMap;

use cfnkit::state::Record;
use serde::{Deserialize, Serialize};

use super::entry::{Entry, Rule};

/// For this long after a change, S3 might still give the document from before it.
const RECENT_MS: u64 = 5 * 60_000;
/// Longer than a writer can stall, which Lambda limits, plus [`RECENT_MS`].
const REMEMBERED_MS: u64 = 60 * 60_000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Ledger {
    /// By instance token. Claims on one id share its entry.
    pub(super) claims: BTreeMap<String, Claim>,
    /// By entry id. A change to an id that nobody claims is its removal.
    pub(super) changes: BTreeMap<String, Change>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Claim {
    /// `stack/LogicalId`, for messages.
    pub(super) owner: String,
    pub(super) entry: Entry,
    /// Kept here because a Delete is given only the bucket's name.
    pub(super) expected_bucket_owner: Option<String>,
    /// What a rollback asked for while another entry was in the way. It is written once that has gone.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) waiting: Option<Rule>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Change {
    pub(super) at: u64,
    /// The instance that intends it, until a write is known to have carried it.
    pub(super) pending: Option<String>,
}

impl Change {
    /// Whether a read made at `time` could have missed it.
    pub(super) fn is_recent_at(&self, time: u64) -> bool {
        self.pending.is_some() || self.at + RECENT_MS > time
    }
}

impl Ledger {
    pub(super) fn claim_on(&self, id: &str) -> Option<&Claim> {
        self.claims.values().find(|claim| claim.entry.id == id)
    }

    pub(super) fn is_pending_for(&self, token: &str) -> bool {
        self.changes.values().any(|change| change.pending.as_deref() == Some(token))
    }

    /// Notes that S3 has taken a document that carried every change.
    pub(super) fn written(&mut self, now: u64) {
        for change in self.changes.values_mut().filter(|change| change.pending.is_some()) {
            *change = Change { at: now, pending: None };
        }
        self.changes.retain(|_, change| change.at + REMEMBERED_MS > now);
    }
}

impl Record for Ledger {
    const KIND: &str = "bucket";

    fn is_finished(&self) -> bool {
        self.claims.is_empty() && self.changes.values().all(|change| change.pending.is_none())
    }
}

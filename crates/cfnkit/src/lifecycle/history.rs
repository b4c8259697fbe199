//! The owner's record: which instances exist, and which requests have been seen.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::id::Id;
use crate::request::Success;
use crate::state::Record;

/// A duplicate arrives within minutes, so only the last few requests and removals matter.
const REMEMBERED_ANSWERS: usize = 4;
const REMEMBERED_REMOVALS: usize = 32;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct History {
    /// For a person who reads the bucket.
    pub(super) owner: String,
    /// Oldest first.
    pub(super) instances: Vec<Instance>,
    pub(super) newest: Option<Newest>,
    pub(super) answered: Vec<Answered>,
    /// The tokens and ids of instances that are gone.
    pub(super) removed: Vec<String>,
    pub(super) progress: Option<Progress>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Instance {
    pub(super) token: String,
    pub(super) resource_type: String,
    /// Set once it has been made.
    pub(super) id: Option<String>,
    /// Its attributes, unless they are secret.
    pub(super) data: Option<Map<String, Value>>,
    /// The physical id that it replaces.
    pub(super) parent: Option<String>,
    pub(super) target: Value,
    /// Of the values whose change replaces it.
    pub(super) fingerprint: String,
    /// Of the properties that it was made with, exactly as they came.
    pub(super) given: String,
    /// Of the properties that were last applied.
    pub(super) applied: String,
    /// Whether a handler may have changed it since.
    pub(super) disturbed: bool,
    /// Whether a request has named its id, which proves that the stack knows of it.
    pub(super) known: bool,
    /// Whether its owner has shown that it does not use it.
    pub(super) discarded: bool,
    /// When it was last asked for, by the caller's clock.
    pub(super) requested: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Newest {
    pub(super) request: String,
    pub(super) time: u64,
    /// Whether it was the Delete of a cancelled Create, which may yet arrive.
    pub(super) cancels: bool,
}

/// A request that succeeded. Failures are not kept, so that a retry is a real one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Answered {
    pub(super) request: String,
    pub(super) signed: Option<u64>,
    /// Absent if it was secret.
    pub(super) answer: Option<Success>,
}

/// Where a handler that asked for more time had got to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Progress {
    pub(super) request: String,
    pub(super) token: String,
    pub(super) state: Value,
}

impl Record for History {
    const KIND: &str = "owner";

    fn is_finished(&self) -> bool {
        self.instances.is_empty()
    }
}

impl Instance {
    /// Its last answer, unless that was secret.
    pub(super) fn answer(&self) -> Option<Success> {
        Some(Success { id: self.id.clone()?, data: self.data.clone()?, secret: false })
    }
}

impl History {
    /// The instance that a physical id refers to.
    pub(super) fn named(&mut self, id: &str) -> Option<&mut Instance> {
        let token = Id::parse(id).map(Id::token);
        (self.instances.iter_mut().rev())
            .find(|instance| instance.id.as_deref() == Some(id) || Some(instance.token.as_str()) == token)
    }

    /// The instance that an owner outside CloudFormation has.
    pub(super) fn current(&self) -> Option<&Instance> {
        self.instances.iter().rfind(|instance| instance.id.is_some() && !instance.discarded)
    }

    pub(super) fn instance(&mut self, token: &str) -> Option<&mut Instance> {
        self.instances.iter_mut().find(|instance| instance.token == token)
    }

    pub(super) fn was_removed(&self, id: &str) -> bool {
        let name = Id::parse(id).map_or(id, Id::token);
        self.removed.iter().any(|removed| removed == name)
    }

    pub(super) fn remove(&mut self, instance: &Instance) {
        self.instances.retain(|other| other.token != instance.token);
        self.removed.push(instance.token.clone());
        self.removed.extend(instance.id.clone().filter(|id| Id::parse(id).is_none()));
        keep_last(&mut self.removed, REMEMBERED_REMOVALS);
    }

    pub(super) fn remember(&mut self, answered: Answered) {
        self.answered.retain(|earlier| earlier.request != answered.request);
        self.answered.push(answered);
        keep_last(&mut self.answered, REMEMBERED_ANSWERS);
    }
}

fn keep_last<T>(items: &mut Vec<T>, count: usize) {
    items.drain(..items.len().saturating_sub(count));
}

//! How far one list of steps has got. Every later release reads this form.

use cfnkit::Context;
use cfnkit_types::steps::{Kept, Program};
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Run {
    /// A digest of the properties whose change calls for another run.
    pub(super) inputs: String,
    /// The attempt that began the run. Idempotency tokens are made from it.
    pub(super) began_in: String,
    /// The position of the first step that is not finished.
    pub(super) next: usize,
    /// How many items of that step's `ForEach` are finished.
    pub(super) items_done: usize,
    /// When that step began to wait, in seconds since 1970.
    pub(super) waiting_since: Option<u64>,
    /// When a write was first sent whose outcome is not known, in seconds since 1970.
    pub(super) in_doubt_since: Option<u64>,
    /// Whether AWS accepted the first write, once that is known.
    pub(super) first_write_succeeded: Option<bool>,
    pub(super) has_written: bool,
    pub(super) kept: Kept,
    pub(super) failure: Option<Failure>,
}

/// Why a run ended early. A redelivery gets the same reason, and runs nothing.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Failure {
    pub(super) attempt: String,
    pub(super) reason: String,
    /// Whether the run timed out or failed while it waited, and has not been cancelled since.
    pub(super) left_work_running: bool,
}

impl Run {
    pub(super) fn new(cx: &Context, program: &Program, inputs: String) -> Self {
        Self { inputs, began_in: cx.attempt().id.clone(), kept: program.nothing_kept(), ..Self::default() }
    }

    pub(super) fn may_have_written(&self) -> bool {
        self.has_written || self.in_doubt_since.is_some()
    }

    pub(super) fn needs_cancelling(&self) -> bool {
        self.may_have_written() && self.failure.as_ref().is_none_or(|failure| failure.left_work_running)
    }

    pub(super) fn note_write(&mut self, succeeded: bool) {
        self.in_doubt_since = None;
        self.first_write_succeeded.get_or_insert(succeeded);
        self.has_written |= succeeded;
    }
}

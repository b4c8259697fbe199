//! A stack's status and ids.

use serde::Serialize;

use crate::{ACCOUNT, REGION, ids};

/// A stack's status, as CloudFormation names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[non_exhaustive]
#[allow(missing_docs, reason = "each is CloudFormation's status of the same name")]
pub enum StackStatus {
    CreateInProgress,
    CreateComplete,
    RollbackInProgress,
    RollbackComplete,
    RollbackFailed,
    UpdateInProgress,
    UpdateCompleteCleanupInProgress,
    UpdateComplete,
    UpdateRollbackInProgress,
    UpdateRollbackCompleteCleanupInProgress,
    UpdateRollbackComplete,
    UpdateRollbackFailed,
    DeleteInProgress,
    DeleteComplete,
    DeleteFailed,
}

/// The ARN of the stack with this name.
pub(crate) fn id(name: &str) -> String {
    format!("arn:aws:cloudformation:{REGION}:{ACCOUNT}:stack/{name}/{}", ids::uuid(name))
}

/// What a stack records as the physical id of a resource whose Create it gave up waiting for.
pub(crate) fn made_up_id(stack: &str, logical_id: &str) -> String {
    format!("{stack}-{logical_id}-1MADEUP2ID3X")
}

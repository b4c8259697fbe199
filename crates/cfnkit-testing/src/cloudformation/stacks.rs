//! `DescribeStacks`, as far as a stack's status.

use std::collections::BTreeMap;

use bytes::Bytes;
use http::{Request, Response};
use serde::Serialize;
use serde_json::json;

use crate::wire::{form, xml_response};
use crate::{ACCOUNT, Call, Operation, REGION, Sandbox, ids};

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

#[derive(Default)]
pub(crate) struct Stacks {
    /// Each status that was set, by the stack's name.
    statuses: BTreeMap<String, StackStatus>,
    others_are_rolling_back: bool,
}

impl Sandbox {
    /// Sets what `DescribeStacks` says of the stack with this name.
    pub fn set_stack_status(&self, stack: &str, status: StackStatus) {
        self.state().stacks.statuses.insert(stack.into(), status);
    }

    /// Whether `DescribeStacks` says that a stack is rolling back, rather than updating, unless the stack has
    /// a [status of its own](Self::set_stack_status).
    pub fn set_rolling_back(&self, on: bool) {
        self.state().stacks.others_are_rolling_back = on;
    }
}

/// The ARN of the stack with this name.
pub(crate) fn id(name: &str) -> String {
    format!("arn:aws:cloudformation:{REGION}:{ACCOUNT}:stack/{name}/{}", ids::uuid(name))
}

/// What a stack records as the physical id of a resource whose Create it gave up waiting for.
pub(crate) fn made_up_id(stack: &str, logical_id: &str) -> String {
    format!("{stack}-{logical_id}-1MADEUP2ID3X")
}

pub(crate) fn identify(request: &Request<Bytes>) -> Option<Call> {
    let form = form(request);
    let stack = form.get("StackName")?;
    (form.get("Action")? == "DescribeStacks").then(|| Call::new(Operation::DescribeStacks, stack))
}

impl Stacks {
    /// `stack` is a name or an ARN.
    pub(crate) fn describe(&self, stack: &str) -> Response<Bytes> {
        let name = stack.split('/').nth(1).unwrap_or(stack);
        let status = match self.statuses.get(name) {
            Some(&status) => status,
            None if self.others_are_rolling_back => StackStatus::UpdateRollbackInProgress,
            None => StackStatus::UpdateInProgress,
        };
        let stack = json!({"StackName": name, "StackStatus": status});
        let result = json!({"DescribeStacksResult": {"Stacks": {"member": stack}}});
        xml_response(200, "DescribeStacksResponse", &result)
    }
}

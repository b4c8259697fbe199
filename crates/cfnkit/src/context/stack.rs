//! What the stack is doing. CloudFormation's request does not say whether it belongs to a rollback or a deletion.

use std::fmt::{self, Display, Formatter};

use tokio::sync::OnceCell;

use super::Context;
use crate::aws::{client, quick_calls};
use crate::{AwsResult as _, Error, Result};

/// What the owner's record says about a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rollback {
    No,
    Yes,
    /// It would undo an earlier request, and only the stack's status tells why.
    Possible,
}

/// What CloudFormation has said so far. Each stack is described at most once in a handler's run.
#[derive(Default)]
pub(crate) struct Stacks {
    own: OnceCell<StackStatus>,
    root: OnceCell<StackStatus>,
}

pub(crate) struct StackStatus {
    name: String,
    /// Absent unless the stack is nested.
    root_id: Option<String>,
}

impl StackStatus {
    /// Whether the stack is being created, updated, rolled back or deleted. A review or an import sends no requests.
    pub(crate) fn is_changing(&self) -> bool {
        self.name.ends_with("_IN_PROGRESS")
            && !["REVIEW", "IMPORT"].iter().any(|it| self.name.starts_with(it))
    }
}

impl Display for StackStatus {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

impl Context {
    /// The IAM action that [`is_rollback`](Self::is_rollback) needs.
    pub const ROLLBACK_ACTION: &str = "cloudformation:DescribeStacks";

    /// Whether this request undoes an earlier one, because that failed or its stack is rolling back.
    ///
    /// cfnkit asks CloudFormation only if the request could be a rollback: an Update to properties that were
    /// applied before, or a stack's Delete. If it gets no answer after retrying,
    /// this fails, because a guess either way could give a wrong result.
    pub async fn is_rollback(&self) -> Result<bool> {
        match self.rollback.get() {
            Rollback::Possible if self.stack_id().is_some() => {
                self.is_stack_rolling_back().await.map_err(|error| {
                    error.advise("The provider needs that call to tell a rollback from a change.")
                })
            }
            known => Ok(known == Rollback::Yes),
        }
    }

    /// Whether the root stack is being deleted, or its creation is being rolled back. It is false when only this
    /// resource or its nested stack is removed, and for a direct call. It needs [`Self::ROLLBACK_ACTION`].
    pub async fn is_stack_deletion(&self) -> Result<bool> {
        if self.stack_id().is_none() {
            return Ok(false);
        }
        let advice = "The provider needs that call to tell whether the whole stack is being deleted.";
        let root = self.root_status().await.map_err(|error| error.advise(advice))?;
        Ok(matches!(root.name.as_str(), "DELETE_IN_PROGRESS" | "ROLLBACK_IN_PROGRESS"))
    }

    async fn is_stack_rolling_back(&self) -> Result<bool> {
        if self.stack_status().await?.name.contains("ROLLBACK") {
            return Ok(true);
        }
        // A nested stack whose creation is rolled back by its parent has the status of a plain deletion.
        let root = self.root_status().await?;
        Ok(root.name.contains("ROLLBACK") && root.is_changing())
    }

    pub(crate) async fn stack_status(&self) -> Result<&StackStatus> {
        self.stacks.own.get_or_try_init(|| self.describe_stack(&self.owner.stack)).await
    }

    async fn root_status(&self) -> Result<&StackStatus> {
        let own = self.stack_status().await?;
        match &own.root_id {
            Some(root_id) => self.stacks.root.get_or_try_init(|| self.describe_stack(root_id)).await,
            None => Ok(own),
        }
    }

    async fn describe_stack(&self, id: &str) -> Result<StackStatus> {
        let client = client!(aws_sdk_cloudformation, self.aws().await, timeout_config(quick_calls()));
        let found = Box::pin(client.describe_stacks().stack_name(id).send()).await;
        let stack = found.during(Self::ROLLBACK_ACTION, id)?.stacks.unwrap_or_default().pop();
        let status = stack.and_then(|stack| {
            Some(StackStatus { name: stack.stack_status?.as_str().to_owned(), root_id: stack.root_id })
        });
        status.ok_or_else(|| Error::new(format!("CloudFormation gave no status for {id}.")))
    }
}

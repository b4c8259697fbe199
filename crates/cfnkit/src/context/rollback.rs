//! Tells a rollback from an ordinary request. CloudFormation's request does not say which it is.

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

impl Context {
    /// The IAM action that [`is_rollback`](Self::is_rollback) needs.
    pub const ROLLBACK_ACTION: &str = "cloudformation:DescribeStacks";

    /// Whether this request undoes an earlier one, because that failed or its stack is rolling back.
    ///
    /// cfnkit asks CloudFormation only if the request could be a rollback: an Update to properties that were
    /// applied before, or a stack's Delete. If it gets no answer after retrying,
    /// this fails, because a guess either way could give a wrong result.
    pub async fn is_rollback(&self) -> Result<bool> {
        if self.rollback.get() == Rollback::Possible {
            let is_rolling_back = self.is_stack_rolling_back().await.map_err(|error| {
                error.advise("The provider needs that call to tell a rollback from a change.")
            })?;
            self.rollback.set(if is_rolling_back { Rollback::Yes } else { Rollback::No });
        }
        Ok(self.rollback.get() == Rollback::Yes)
    }

    async fn is_stack_rolling_back(&self) -> Result<bool> {
        let Some(stack_id) = self.stack_id() else { return Ok(false) };
        let client = client!(aws_sdk_cloudformation, self.aws().await, timeout_config(quick_calls()));
        let describe = async |id: &str| {
            let found = Box::pin(client.describe_stacks().stack_name(id).send()).await;
            let stack = found.during(Self::ROLLBACK_ACTION, id)?.stacks.unwrap_or_default().pop();
            let status = stack.as_ref().and_then(|stack| stack.stack_status());
            let status =
                status.ok_or_else(|| Error::new(format!("CloudFormation gave no status for {id}.")))?;
            Ok::<_, Error>((status.as_str().to_owned(), stack.and_then(|stack| stack.root_id)))
        };
        match describe(stack_id).await? {
            (status, _) if status.contains("ROLLBACK") => Ok(true),
            // A nested stack whose creation is rolled back by its parent has the status of a plain deletion.
            (_, Some(root_id)) => {
                let (status, _) = describe(&root_id).await?;
                Ok(status.contains("ROLLBACK") && status.ends_with("_IN_PROGRESS"))
            }
            (_, None) => Ok(false),
        }
    }
}

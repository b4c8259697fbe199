//! The requests of each scenario. Every sequence ends with its stacks deleted.

use std::time::Duration;

use serde_json::Value;

use super::Harm;
use super::gateway::Interruption;
use super::stack::{Instance, Manner, Stack, Step};

const LOGICAL_ID: &str = "Resource";
const NEW_LOGICAL_ID: &str = "Renamed";
/// Lambda's default.
const SHORT_TIMEOUT: Duration = Duration::from_secs(3);

/// The number of a call that no request reaches. A play with it only counts the calls.
pub(super) const NO_CALL: usize = usize::MAX;

/// What becomes of a stack update whose own request succeeded.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Ending {
    Completes,
    /// Another resource fails.
    RollsBack,
}

pub(super) async fn lifecycle(
    stack: &mut Stack<'_>,
    manner: Manner,
    valid: &Value,
    next: Option<&Value>,
) -> Step {
    stack.manner = manner;
    let mut live = deploy(stack, valid).await?;
    if let Some(next) = next {
        stack.begin_update();
        let updated = stack.update(&live, next).await?.must_succeed(Harm::DeploymentFails)?;
        live = stack.settle(&live, updated).await?;
        stack.expect_same_resource(&live);
    }
    stack.destroy(&live).await
}

pub(super) async fn failed_create(stack: &mut Stack<'_>, invalid: &Value) -> Step {
    let failed = stack.create(LOGICAL_ID, invalid).await?;
    stack.expect_refusal(&failed);
    stack.roll_back_creation(&failed).await
}

pub(super) async fn rolled_back(
    stack: &mut Stack<'_>,
    valid: &Value,
    tried: &Value,
    is_workable: bool,
) -> Step {
    let live = deploy(stack, valid).await?;
    stack.begin_update();
    let mut attempt = stack.update(&live, tried).await?;
    if is_workable {
        attempt = attempt.must_succeed(Harm::DeploymentFails)?;
    } else {
        stack.expect_refusal(&attempt);
    }
    let live = stack.roll_back(live, attempt).await?;
    stack.destroy(&live).await
}

pub(super) async fn cancelled_create(stack: &mut Stack<'_>, valid: &Value) -> Step {
    deploy(stack, valid).await?;
    stack.roll_back_creation(&stack.cancelled(LOGICAL_ID, valid)).await
}

pub(super) async fn overtaken_create(stack: &mut Stack<'_>, valid: &Value) -> Step {
    let create = stack.resource(LOGICAL_ID).create(valid.clone());
    stack.roll_back_creation(&stack.cancelled(LOGICAL_ID, valid)).await?;
    stack.deliver_unawaited(create).await
}

pub(super) async fn renamed(stack: &mut Stack<'_>, valid: &Value, ending: Ending) -> Step {
    let old = deploy(stack, valid).await?;
    stack.begin_update();
    let new = stack.create(NEW_LOGICAL_ID, valid).await?;
    let live = conclude(stack, old, new, ending, "the rename is refused").await?;
    stack.destroy(&live).await
}

pub(super) async fn second_stack(
    stack: &mut Stack<'_>,
    valid: &Value,
    deletes_first_one_first: bool,
) -> Step {
    let first = deploy(stack, valid).await?;
    stack.begin_second_stack();
    let second = stack.create(LOGICAL_ID, valid).await?;
    if second.failure.is_some() {
        stack.note("the second stack is refused, and rolls back");
        stack.roll_back_creation(&second).await?;
        stack.expect_kept(&first, "gone after the second stack's rollback");
        stack.destroy(&first).await
    } else if deletes_first_one_first {
        stack.destroy(&first).await?;
        stack.expect_successor_survived(&first, &second, "gone when the first stack is deleted");
        stack.destroy(&second).await
    } else {
        stack.destroy(&second).await?;
        stack.expect_kept(&first, "gone when the second stack is deleted");
        stack.destroy(&first).await
    }
}

pub(super) async fn foreign_id(stack: &mut Stack<'_>, valid: &Value, next: &Value, ending: Ending) -> Step {
    let foreign = stack.foreign(LOGICAL_ID, valid);
    stack.begin_update();
    let attempt = stack.update(&foreign, next).await?;
    let live = conclude(stack, foreign, attempt, ending, "the Update is refused").await?;
    stack.destroy(&live).await
}

/// Like [`foreign_id`], but the thing exists, and the provider has no record of having made it.
pub(super) async fn foreign_thing(stack: &mut Stack<'_>, valid: &Value, next: &Value) -> Step {
    deploy(stack, valid).await?;
    stack.make_provider_forget().await?;
    stack.circumstance = Some("for a thing that the function's earlier code made".into());
    foreign_id(stack, valid, next, Ending::RollsBack).await?;
    // A provider that cannot tell whose the thing is does right to keep it.
    stack.accept_what_is_left();
    Ok(())
}

/// A request that was interrupted may fail, provided that its rollback leaves everything right.
pub(super) async fn crash(stack: &mut Stack<'_>, valid: &Value, next: Option<&Value>, call: usize) -> Step {
    stack.invoker.gateway.traffic().interruption = Some(Interruption::Crash(call));
    if call == NO_CALL {
        return lifecycle(stack, Manner::Once, valid, next).await;
    }
    let mut live = stack.create(LOGICAL_ID, valid).await?;
    if live.failure.is_some() {
        stack.note("a Create fails, and the stack rolls back");
        return stack.roll_back_creation(&live).await;
    }
    if let Some(next) = next {
        stack.begin_update();
        let attempt = stack.update(&live, next).await?;
        live = conclude(stack, live, attempt, Ending::Completes, "an Update fails").await?;
    }
    stack.destroy(&live).await
}

pub(super) async fn short_deadline(stack: &mut Stack<'_>, valid: &Value, call: usize) -> Step {
    stack.invoker.timeout = SHORT_TIMEOUT;
    stack.invoker.gateway.traffic().interruption = Some(Interruption::Stall(call));
    let created = stack.create(LOGICAL_ID, valid).await?;
    stack.invoker.gateway.traffic().interruption = None;
    stack.invoker.allow_for_recovery();
    if created.failure.is_none() {
        return stack.destroy(&created).await;
    }
    // A handler that is still stuck in its call would hold up the Delete, which a new process may get.
    stack.invoker.end_processes();
    stack.roll_back_creation(&created).await
}

async fn deploy(stack: &mut Stack<'_>, valid: &Value) -> Step<Instance> {
    stack.create(LOGICAL_ID, valid).await?.must_succeed(Harm::DeploymentFails)
}

/// Ends an update from `old` whose request is allowed to fail, and returns the resource that the stack keeps.
async fn conclude(
    stack: &mut Stack<'_>,
    old: Instance,
    attempt: Instance,
    ending: Ending,
    failure_note: &str,
) -> Step<Instance> {
    if attempt.failure.is_some() {
        stack.note(&format!("{failure_note}, and the stack rolls back"));
    } else if ending == Ending::Completes {
        let live = stack.settle(&old, attempt).await?;
        stack.expect_same_resource(&live);
        return Ok(live);
    }
    stack.roll_back(old, attempt).await
}

//! Ways to make the sandbox misbehave.

use tokio::sync::watch;

use super::State;
use crate::{Call, Operation, ServiceError};

/// The connection was dropped before any answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("connection reset by the sandbox")]
pub struct Reset;

/// What goes wrong, and for which calls. Unless narrowed, it strikes the next AWS call, once.
///
/// ```
/// # use cfnkit_testing::{Fault, Operation, Sandbox};
/// # let sandbox = Sandbox::new();
/// sandbox.inject(Fault::operation_aborted().on(Operation::PutNotification).resource("uploads").times(2));
/// sandbox.inject(Fault::reset_after().on(Operation::Respond));
/// ```
#[derive(Clone, Debug)]
#[must_use = "a fault does nothing until it is given to `Sandbox::inject`"]
pub struct Fault {
    effect: Effect,
    operation: Option<Operation>,
    resource: Option<String>,
    key_prefix: String,
    skip: usize,
    pub(super) times: usize,
}

#[derive(Clone, Debug)]
pub(crate) enum Effect {
    Fail(ServiceError),
    Hang,
    ResetBefore,
    ResetAfter,
    StaleRead,
    PauseBefore(Gate),
    PauseAfter(Gate),
}

impl Fault {
    fn new(effect: Effect) -> Self {
        Self { effect, operation: None, resource: None, key_prefix: String::new(), skip: 0, times: 1 }
    }

    /// The call has no effect and is answered with this error, in the format of the service called.
    pub fn error(status: u16, code: &str, message: &str) -> Self {
        Self::new(Effect::Fail(ServiceError::new(status, code, message)))
    }

    /// 403 `AccessDenied` from S3, and from another service its own denial.
    pub fn access_denied() -> Self {
        Self::new(Effect::Fail(ServiceError::access_denied()))
    }

    /// A throttle: 503 `SlowDown` from S3, and from another service its own.
    pub fn slow_down() -> Self {
        Self::new(Effect::Fail(ServiceError::throttled()))
    }

    /// 409 `OperationAborted`, which S3 gives to overlapping writes of a bucket's settings.
    pub fn operation_aborted() -> Self {
        let message = "A conflicting conditional operation is currently in progress against this resource. \
                       Please try again.";
        Self::error(409, "OperationAborted", message)
    }

    /// A 500: `InternalError` from S3, `ServiceException` from Lambda.
    pub fn internal_error() -> Self {
        Self::new(Effect::Fail(ServiceError::internal()))
    }

    /// The call has no effect and is never answered.
    pub fn hang() -> Self {
        Self::new(Effect::Hang)
    }

    /// The connection drops and the call has no effect.
    pub fn reset_before() -> Self {
        Self::new(Effect::ResetBefore)
    }

    /// The call takes effect, then the connection drops.
    pub fn reset_after() -> Self {
        Self::new(Effect::ResetAfter)
    }

    /// A read of a bucket's notification gives the document as it was before the latest write. So does
    /// a read of a parameter, its history or a function's `$LATEST`, if that is named with [`on`](Self::on).
    pub fn stale_read() -> Self {
        Self::new(Effect::StaleRead).on(Operation::GetNotification)
    }

    /// The call waits at `gate`, then takes effect, unless its caller has gone away meanwhile.
    pub fn pause_before(gate: &Gate) -> Self {
        Self::new(Effect::PauseBefore(gate.clone()))
    }

    /// The call takes effect, and its answer waits at `gate`.
    pub fn pause_after(gate: &Gate) -> Self {
        Self::new(Effect::PauseAfter(gate.clone()))
    }

    /// Strikes only this operation. Replies are struck only by naming [`Operation::Respond`].
    pub fn on(self, operation: Operation) -> Self {
        Self { operation: Some(operation), ..self }
    }

    /// Strikes only calls on this bucket or function or, for [`Operation::Respond`], replies for this logical id.
    pub fn resource(self, name: &str) -> Self {
        Self { resource: Some(name.into()), ..self }
    }

    /// Strikes only calls on objects whose key, versions whose number, or parameters whose region starts with
    /// `prefix`.
    pub fn key_prefix(self, prefix: &str) -> Self {
        Self { key_prefix: prefix.into(), ..self }
    }

    /// Lets this many matching calls pass first.
    pub fn skip(self, calls: usize) -> Self {
        Self { skip: calls, ..self }
    }

    /// Strikes this many calls.
    pub fn times(self, calls: usize) -> Self {
        Self { times: calls, ..self }
    }

    /// Strikes until faults are cleared.
    pub fn always(self) -> Self {
        self.times(usize::MAX)
    }

    fn matches(&self, call: &Call) -> bool {
        self.operation.map_or(call.operation != Operation::Respond, |operation| operation == call.operation)
            && self.resource.as_ref().is_none_or(|resource| *resource == call.resource)
            && call.key.starts_with(&self.key_prefix)
    }
}

impl State {
    /// Counts `call` against every fault that it matches, and spends the oldest one that is due.
    pub(crate) fn strike(&mut self, call: &Call) -> Option<Effect> {
        let mut effect = None;
        for fault in self.faults.iter_mut().filter(|fault| fault.matches(call)) {
            if fault.skip > 0 {
                fault.skip -= 1;
            } else if effect.is_none() {
                fault.times -= 1;
                effect = Some(fault.effect.clone());
            }
        }
        self.faults.retain(|fault| fault.times > 0);
        effect
    }
}

/// Holds calls still, so that a test can choose what happens in between.
///
/// ```
/// # use cfnkit_testing::{Fault, Gate, Operation, Sandbox};
/// # async fn test(sandbox: Sandbox) {
/// let gate = Gate::new();
/// sandbox.inject(Fault::pause_before(&gate).on(Operation::PutNotification));
/// // Start the provider, then:
/// gate.arrived().await;
/// sandbox.delete_bucket("uploads");
/// gate.release();
/// # }
/// ```
#[derive(Clone, Debug, Default)]
pub struct Gate(watch::Sender<GateState>);

#[derive(Debug, Default)]
struct GateState {
    arrived: bool,
    released: bool,
}

impl Gate {
    /// A closed gate.
    pub fn new() -> Self {
        Self::default()
    }

    /// Waits until a call has reached the gate.
    pub async fn arrived(&self) {
        self.until(|state| state.arrived).await;
    }

    /// Opens the gate for good.
    pub fn release(&self) {
        self.0.send_modify(|state| state.released = true);
    }

    pub(crate) async fn pass(&self) {
        self.0.send_modify(|state| state.arrived = true);
        self.until(|state| state.released).await;
    }

    async fn until(&self, condition: fn(&GateState) -> bool) {
        self.0.subscribe().wait_for(condition).await.expect("the gate holds the sender");
    }
}

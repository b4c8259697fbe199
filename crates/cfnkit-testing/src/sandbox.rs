//! The sandbox's state, and the path that every request takes through it.

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use http::{Request, Response};
use tokio::time::{Instant, sleep};

use crate::call::Call;
use crate::cloudformation::Endpoint;
use crate::cloudformation::stacks::Stacks;
use crate::fault::{Effect, Fault, Faults, Reset};
use crate::inventory::Inventory;
use crate::lambda::Lambda;
use crate::rate::RateLimits;
use crate::refusal::{Answer, Refusal};
use crate::s3::S3;
use crate::ssm::Ssm;
use crate::wire::signed_region;
use crate::{STATE_BUCKET, dispatch};

/// A strict stand-in for the parts of AWS that cfnkit calls, and for CloudFormation's response endpoint.
///
/// Clones share one state. Given the same requests it gives the same ids in the same order, and it keeps
/// time by tokio's clock alone, so it can run on a paused one.
#[derive(Clone)]
pub struct Sandbox {
    state: Arc<Mutex<State>>,
    started: (SystemTime, Instant),
}

#[derive(Default)]
pub(crate) struct State {
    pub(crate) s3: S3,
    pub(crate) lambda: Lambda,
    pub(crate) ssm: Ssm,
    pub(crate) inventory: Inventory,
    pub(crate) endpoint: Endpoint,
    pub(crate) stacks: Stacks,
    pub(crate) rate_limits: RateLimits,
    calls: Vec<Call>,
    /// How many of them are hidden. They stay, as a call under way finds its entry by number.
    calls_cleared: usize,
    faults: Faults,
    latency: Duration,
}

impl Sandbox {
    /// A sandbox that holds only the empty [`STATE_BUCKET`].
    pub fn new() -> Self {
        Self::starting_at(SystemTime::now())
    }

    /// Like [`new`](Self::new), with a chosen time of day, so that a simulation repeats exactly.
    pub fn starting_at(time: SystemTime) -> Self {
        let sandbox = Self { state: Arc::default(), started: (time, Instant::now()) };
        sandbox.create_bucket(STATE_BUCKET);
        sandbox.enable_versioning(STATE_BUCKET);
        sandbox
    }

    /// The time of day. It advances with tokio's clock.
    pub fn now(&self) -> SystemTime {
        let (time, instant) = self.started;
        time + instant.elapsed()
    }

    /// Answers one request, with no socket. The host in its URL is ignored, so S3 is addressed by path.
    pub async fn handle(&self, request: Request<Bytes>) -> Result<Response<Bytes>, Reset> {
        let is_reply = self.state().endpoint.serves(&request);
        if is_reply { self.handle_reply(&request).await } else { self.handle_call(&request).await }
    }

    async fn handle_reply(&self, request: &Request<Bytes>) -> Result<Response<Bytes>, Reset> {
        let (call, delivery) = self.state().endpoint.receive(request);
        let effect = self.state().faults.strike(&call);
        let store = |_| self.state().endpoint.store(delivery, request, self.now());
        with_fault(effect, Refusal::into_s3, store).await
    }

    async fn handle_call(&self, request: &Request<Bytes>) -> Result<Response<Bytes>, Reset> {
        let call = dispatch::identify(request);
        let (number, effect, latency) = {
            let mut state = self.state();
            state.calls.push(call.clone());
            let effect = if state.rate_limits.admit(call.operation, signed_region(request)) {
                state.faults.strike(&call)
            } else {
                Some(Effect::Refuse(Refusal::throttled()))
            };
            (state.calls.len() - 1, effect, state.latency)
        };
        delay(latency / 2).await;
        let refuse = |refusal| dispatch::refuse(refusal, &call, request);
        let perform = |stale| dispatch::perform(&mut self.state(), &call, request, stale, self.now());
        let response = with_fault(effect, refuse, perform).await?;
        delay(latency / 2).await;
        self.state().calls[number].status = Some(response.status().as_u16());
        Ok(response)
    }

    /// The AWS calls so far, in order of arrival. Replies to CloudFormation are not among them.
    pub fn calls(&self) -> Vec<Call> {
        let state = self.state();
        state.calls[state.calls_cleared..].to_vec()
    }

    /// Starts [`calls`](Self::calls) afresh.
    pub fn clear_calls(&self) {
        let mut state = self.state();
        state.calls_cleared = state.calls.len();
    }

    /// Adds a fault. Where several are due for one call, the oldest strikes.
    pub fn inject(&self, fault: Fault) {
        self.state().faults.add(fault);
    }

    /// How many faults have strikes left. Zero shows that a test met every fault that it injected.
    pub fn pending_faults(&self) -> usize {
        self.state().faults.count()
    }

    /// Removes every fault. Calls that already hang or wait at a gate stay there.
    pub fn clear_faults(&self) {
        self.state().faults = Faults::default();
    }

    /// Adds this much time to every AWS call, half before its effect and half after.
    pub fn set_latency(&self, latency: Duration) {
        self.state().latency = latency;
    }

    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        // A failed assertion in one task should not turn into a second panic in every other.
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Default for Sandbox {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Sandbox {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sandbox").finish_non_exhaustive()
    }
}

/// Runs `perform` as `effect` allows, telling it whether to read stale data. `refuse` words an error.
async fn with_fault(
    effect: Option<Effect>,
    refuse: impl FnOnce(Refusal) -> Response<Bytes>,
    perform: impl FnOnce(bool) -> Answer,
) -> Result<Response<Bytes>, Reset> {
    match &effect {
        Some(Effect::Refuse(refusal)) => return Ok(refuse(refusal.clone())),
        Some(Effect::Hang) => std::future::pending().await,
        Some(Effect::ResetBefore) => return Err(Reset),
        Some(Effect::PauseBefore(gate)) => gate.pass().await,
        _ => {}
    }
    let response = perform(matches!(effect, Some(Effect::StaleRead))).unwrap_or_else(refuse);
    match &effect {
        Some(Effect::ResetAfter) => return Err(Reset),
        Some(Effect::PauseAfter(gate)) => gate.pass().await,
        _ => {}
    }
    Ok(response)
}

async fn delay(time: Duration) {
    // Even a sleep of zero waits for the timer's next millisecond.
    if !time.is_zero() {
        sleep(time).await;
    }
}

//! The sandbox's state, and the path that every request takes through it. Each folder here is one [`Service`].

pub(crate) mod call;
mod cloud_control;
mod cloudformation;
mod cloudfront;
pub(crate) mod contents;
pub(crate) mod ec2;
mod ecr;
pub(crate) mod error;
pub(crate) mod fault;
mod furnish;
pub(crate) mod lambda;
mod rate;
pub(crate) mod s3;
mod serve;
pub(crate) mod service;
mod service_quotas;
pub(crate) mod ssm;
mod sts;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use tokio::time::{Instant, sleep};

use self::fault::Effect;
use self::rate::RateLimits;
use crate::cloudformation::Endpoint;
use crate::wire::{HttpRequest, HttpResponse, signed_region};
use crate::{Answer, Call, Fault, Operation, Reset, STATE_BUCKET, Service, ServiceError};

/// The services that every sandbox starts with.
fn built_in_services() -> Vec<Box<dyn Service>> {
    vec![
        Box::<s3::S3>::default(),
        Box::<lambda::Lambda>::default(),
        Box::new(lambda::CodeDownloads),
        Box::<ssm::Ssm>::default(),
        Box::<cloud_control::CloudControl>::default(),
        Box::<cloudformation::CloudFormation>::default(),
        Box::<cloudfront::CloudFront>::default(),
        Box::<ec2::Ec2>::default(),
        Box::new(ecr::Ecr),
        Box::<service_quotas::ServiceQuotas>::default(),
        Box::<sts::Sts>::default(),
    ]
}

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
    services: Vec<Box<dyn Service>>,
    pub(crate) endpoint: Endpoint,
    rate_limits: RateLimits,
    calls: Vec<Call>,
    /// How many calls were cleared. They stay in the list, because a call in progress finds its entry by index.
    calls_cleared: usize,
    /// The faults that have yet to strike, oldest first.
    faults: Vec<Fault>,
    latency: Duration,
    latencies: BTreeMap<Operation, Duration>,
}

impl Sandbox {
    /// A sandbox that holds only the empty [`STATE_BUCKET`].
    pub fn new() -> Self {
        Self::starting_at(SystemTime::now())
    }

    /// Like [`new`](Self::new), with a chosen time of day, so that a simulation repeats exactly.
    pub fn starting_at(time: SystemTime) -> Self {
        let sandbox = Self { state: Arc::default(), started: (time, Instant::now()) };
        sandbox.state().services = built_in_services();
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
    pub async fn handle(&self, request: HttpRequest) -> Result<HttpResponse, Reset> {
        let is_reply = self.state().endpoint.serves(&request);
        if is_reply { self.handle_reply(&request).await } else { self.handle_call(&request).await }
    }

    async fn handle_reply(&self, request: &HttpRequest) -> Result<HttpResponse, Reset> {
        let (call, delivery) = self.state().endpoint.receive(request);
        let effect = self.state().strike(&call);
        let store = |_| self.state().endpoint.store(delivery, request, self.now());
        with_fault(effect, ServiceError::into_s3, store).await
    }

    async fn handle_call(&self, request: &HttpRequest) -> Result<HttpResponse, Reset> {
        let (call, service) = self.identify(request);
        let (number, effect, latency) = {
            let mut state = self.state();
            state.calls.push(Call { role: sts::assumed_role(request), ..call.clone() });
            let effect = if state.rate_limits.admit(call.operation, signed_region(request)) {
                state.strike(&call)
            } else {
                Some(Effect::Fail(ServiceError::throttled()))
            };
            (state.calls.len() - 1, effect, *state.latencies.get(&call.operation).unwrap_or(&state.latency))
        };
        delay(latency / 2).await;
        let format_error = |error| match service {
            Some(index) => self.state().services[index].format_error(error, &call, request),
            None => error.into_json_or_query(request),
        };
        let perform = |stale| match service.filter(|_| call.operation != Operation::Unsupported) {
            Some(index) => self.answer(index, &call, request, stale),
            None => Err(ServiceError::unsupported(&call.resource)),
        };
        let response = with_fault(effect, format_error, perform).await?;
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
        if fault.times > 0 {
            self.state().faults.push(fault);
        }
    }

    /// How many faults have strikes left. Zero shows that a test met every fault that it injected.
    pub fn pending_faults(&self) -> usize {
        self.state().faults.len()
    }

    /// Removes every fault. Calls that already hang or wait at a gate stay there.
    pub fn clear_faults(&self) {
        self.state().faults.clear();
    }

    /// Adds this much time to every AWS call, half before its effect and half after.
    pub fn set_latency(&self, latency: Duration) {
        self.state().latency = latency;
    }

    /// Gives one operation its own [latency](Self::set_latency).
    pub fn set_latency_of(&self, operation: Operation, latency: Duration) {
        self.state().latencies.insert(operation, latency);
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

/// Runs `perform` as `effect` allows, telling it whether to read stale data. `format_error` writes an error.
async fn with_fault(
    effect: Option<Effect>,
    format_error: impl FnOnce(ServiceError) -> HttpResponse,
    perform: impl FnOnce(bool) -> Answer,
) -> Result<HttpResponse, Reset> {
    match &effect {
        Some(Effect::Fail(error)) => return Ok(format_error(error.clone())),
        Some(Effect::Hang) => std::future::pending().await,
        Some(Effect::ResetBefore) => return Err(Reset),
        Some(Effect::PauseBefore(gate)) => gate.pass().await,
        _ => {}
    }
    let response = perform(matches!(effect, Some(Effect::StaleRead))).unwrap_or_else(format_error);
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

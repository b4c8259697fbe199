//! How the time of one invocation is shared out.

use std::time::Duration;

use tokio::time::Instant;

/// The time that is kept back from the handler. It allows several attempts at a slow response endpoint.
const MAX_RESERVED: Duration = Duration::from_secs(16);
/// A resumed handler needs this much time, or a third of the invocation if that is less. Otherwise the next
/// invocation runs it.
const MIN_TIME_TO_RESUME: Duration = Duration::from_secs(300);

/// When each phase of a request has to end, counted back from Lambda's deadline or CloudFormation's, whichever is first.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Deadline {
    /// When work that goes on passes to another invocation. It is absent if the caller waits no longer than this one.
    pub(crate) hand_over: Option<Instant>,
    /// When the handler is stopped.
    pub(crate) handler: Instant,
    /// When releasing the handler's leases, or undoing its work, is given up.
    pub(crate) cleanup: Instant,
    /// When recording its result is given up.
    pub(crate) state: Instant,
    /// When another thread answers, in case this one is blocked.
    pub(crate) watchdog: Instant,
    /// When delivering the answer is given up.
    pub(crate) delivery: Instant,
    /// When the caller needs an answer, however many invocations that takes.
    pub(crate) caller: Instant,
}

impl Deadline {
    pub(crate) fn new(invocation_left: Duration, caller_left: Duration) -> Self {
        let now = Instant::now();
        let left = invocation_left.min(caller_left);
        let reserve = |left: Duration| (left / 4).min(MAX_RESERVED);
        let before_end = |share: f64| now + left - reserve(left).mul_f64(share);
        let (handler, caller) = (before_end(1.0), now + caller_left - reserve(caller_left));
        Self {
            hand_over: (caller > handler).then(|| handler - MIN_TIME_TO_RESUME.min((handler - now) / 3)),
            handler,
            cleanup: before_end(0.9),
            state: before_end(0.8),
            watchdog: before_end(0.6),
            // A reply that is late for ServiceTimeout does no harm, so only Lambda limits it.
            delivery: now + invocation_left - reserve(left).mul_f64(0.1),
            caller,
        }
    }
}

//! Request rate limits, as token buckets on tokio's clock.

use std::collections::BTreeMap;
use std::time::Duration;

use tokio::time::Instant;

use crate::{Operation, Sandbox};

const SECOND: Duration = Duration::from_secs(1);

impl Sandbox {
    /// Allows `per_second` calls of `operation` in each region, with a burst of as many. A further call has
    /// no effect, and gets its service's throttling error.
    ///
    /// ```
    /// # use cfnkit_testing::{Operation, Sandbox};
    /// # let sandbox = Sandbox::new();
    /// sandbox.limit_rate(Operation::PutParameter, 3);
    /// sandbox.limit_rate(Operation::DescribeStacks, 10);
    /// ```
    ///
    /// # Panics
    /// If `per_second` is zero. To refuse every call, inject [`Fault::slow_down`](crate::Fault::slow_down).
    #[track_caller]
    pub fn limit_rate(&self, operation: Operation, per_second: u32) {
        self.state().rate_limits.0.insert(operation, Limit::new(per_second));
    }
}

#[derive(Default)]
pub(crate) struct RateLimits(BTreeMap<Operation, Limit>);

pub(super) struct Limit {
    /// How long one token takes to come back. A bucket holds a second's worth.
    refill: Duration,
    /// When each region's bucket will be full again.
    full_at: BTreeMap<String, Instant>,
}

impl RateLimits {
    /// Takes a token for one call, and says whether there was one.
    pub(crate) fn admit(&mut self, operation: Operation, region: &str) -> bool {
        self.0.get_mut(&operation).is_none_or(|limit| limit.admit(region))
    }
}

impl Limit {
    #[track_caller]
    pub(super) fn new(per_second: u32) -> Self {
        let refill = SECOND.checked_div(per_second).expect("a rate limit allows at least one call a second");
        Self { refill, full_at: BTreeMap::new() }
    }

    pub(super) fn admit(&mut self, region: &str) -> bool {
        let now = Instant::now();
        let full_at = self.full_at.entry(region.into()).or_insert(now);
        let after_call = now.max(*full_at) + self.refill;
        let has_token = after_call <= now + SECOND;
        if has_token {
            *full_at = after_call;
        }
        has_token
    }
}

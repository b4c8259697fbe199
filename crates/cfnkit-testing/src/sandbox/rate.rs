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
        let refill = SECOND.checked_div(per_second).expect("a rate limit allows at least one call a second");
        self.state().rate_limits.0.insert(operation, Limit { refill, full_at: BTreeMap::new() });
    }
}

#[derive(Default)]
pub(crate) struct RateLimits(BTreeMap<Operation, Limit>);

struct Limit {
    /// How long one token takes to come back. A bucket holds a second's worth.
    refill: Duration,
    /// When each region's bucket will be full again.
    full_at: BTreeMap<String, Instant>,
}

impl RateLimits {
    /// Takes a token for one call, and says whether there was one.
    pub(crate) fn admit(&mut self, operation: Operation, region: &str) -> bool {
        let Some(limit) = self.0.get_mut(&operation) else { return true };
        let now = Instant::now();
        let full_at = limit.full_at.entry(region.into()).or_insert(now);
        let after_call = now.max(*full_at) + limit.refill;
        let has_token = after_call <= now + SECOND;
        if has_token {
            *full_at = after_call;
        }
        has_token
    }
}

//! Turns the ways in which an author's code can fail to return into errors.

use std::cell::RefCell;
use std::panic::AssertUnwindSafe;

use futures_util::FutureExt as _;
use tokio::time::Instant;

use crate::aws::retrying_until;
use crate::error::Cause;
use crate::{Error, Result};

const LOG_PANICS_VARIABLE: &str = "CFNKIT_LOG_PANICS";

thread_local! {
    static PANICKED_AT: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// Logs where a panic happened. Its message often quotes a value, so that is logged only on request.
pub(crate) fn report_panics_by_place() {
    let logs_messages = std::env::var_os(LOG_PANICS_VARIABLE).is_some_and(|value| value == "true");
    std::panic::set_hook(Box::new(move |panic| {
        let place = panic.location().map(ToString::to_string);
        tracing::error!(at = place, detail = panic.payload_as_str().filter(|_| logs_messages), "panic");
        PANICKED_AT.set(place);
    }));
}

pub(crate) fn out_of_time() -> Error {
    let reason = "The provider ran out of time. If the work is slow, raise ServiceTimeout or the function's \
                  timeout; otherwise check that the function can reach AWS.";
    Error::of(Cause::Deadline, reason)
}

/// Runs `work` until it returns, panics or reaches the deadline `until`.
pub(super) async fn guarded<T>(until: Instant, work: impl Future<Output = Result<T>>) -> Result<T> {
    let work = AssertUnwindSafe(retrying_until(until, Box::pin(work))).catch_unwind();
    match tokio::time::timeout_at(until, work).await {
        Ok(Ok(result)) => result,
        Ok(Err(_panic)) => {
            let place = PANICKED_AT.take().map(|place| format!(" at {place}")).unwrap_or_default();
            Err(Error::of(
                Cause::Panic,
                format!("The provider panicked{place}. This is a bug in the provider."),
            ))
        }
        Err(_elapsed) => Err(out_of_time()),
    }
}

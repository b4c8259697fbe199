//! Turns the ways in which an author's code can fail to return into errors.

use std::cell::RefCell;
use std::panic::AssertUnwindSafe;

use futures_util::FutureExt as _;
use tokio::time::Instant;

use crate::error::Cause;
use crate::{Error, Result};

thread_local! {
    static PANICKED_AT: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// Logs where a panic happened, and not its message, which often quotes a value.
pub(crate) fn report_panics_by_place() {
    std::panic::set_hook(Box::new(|panic| {
        let place = panic.location().map(ToString::to_string);
        tracing::error!(at = place, "panic");
        PANICKED_AT.set(place);
    }));
}

pub(crate) fn out_of_time() -> Error {
    let reason = "The provider ran out of time. If the work is slow, raise ServiceTimeout or the function's \
                  timeout; otherwise check that the function can reach AWS.";
    Error::of(Cause::Deadline, reason)
}

pub(super) async fn guarded<T>(until: Instant, work: impl Future<Output = Result<T>>) -> Result<T> {
    match tokio::time::timeout_at(until, AssertUnwindSafe(work).catch_unwind()).await {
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

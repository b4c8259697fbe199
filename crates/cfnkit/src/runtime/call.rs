//! One invocation, from its payload to the function's result.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde_json::Value;
use tokio::time::{Instant, sleep_until, timeout_at};

use crate::aws::{Aws, millis};
use crate::deadline::Deadline;
use crate::error::Cause;
use crate::handler::Handler;
use crate::lifecycle::{Lifecycle, Turn, out_of_time};
use crate::protocol::{self, StackEvent};
use crate::provider::Type;
use crate::request::{Action, Answer, Failure, Success};
use crate::{Error, Invocation, Provider, Result};

/// No run of a handler after its first starts with less than this left, or a third of the invocation.
const ROOM_FOR_A_RUN: Duration = Duration::from_secs(300);

pub(crate) struct Call {
    event: StackEvent,
    function_arn: String,
    started: Instant,
    pub(super) deadline: Deadline,
    /// Whether a handler was stopped half way, and may have left tasks or threads running.
    pub(super) abandoned: AtomicBool,
}

impl Call {
    pub(crate) fn new(aws: &Aws, invocation: Invocation) -> Result<Self> {
        let now = millis(aws.now());
        let event = protocol::recognise(invocation.payload, now).inspect_err(|_| {
            tracing::error!(outcome = "FAILED", "the payload is of no known protocol");
        })?;
        Ok(Self {
            deadline: Deadline::new(invocation.time_left, event.time_left(now)),
            event,
            function_arn: invocation.function_arn,
            started: Instant::now(),
            abandoned: AtomicBool::new(false),
        })
    }

    pub(crate) async fn serve(&self, provider: &Provider) -> Result<Value> {
        match self.answer(provider).await {
            Some(answer) => self.finish(&provider.aws, answer).await,
            None => {
                self.log("CONTINUED", None, false);
                Ok(Value::Null)
            }
        }
    }

    /// Delivers `answer`, or the one that was decided before it.
    ///
    /// An undelivered reply is a function error, so that Lambda runs the event again.
    pub(super) async fn finish(&self, aws: &Aws, answer: Answer) -> Result<Value> {
        if answer
            .as_ref()
            .is_err_and(|failure| matches!(failure.error.cause(), Cause::Deadline | Cause::Panic))
        {
            self.abandoned.store(true, Ordering::Relaxed);
        }
        let reply = self.event.decide(answer);
        let delivered = self.event.deliver(aws, reply, self.deadline.delivery).await;
        self.log(if reply.cause.is_some() { "FAILED" } else { "SUCCESS" }, reply.cause, delivered.is_ok());
        delivered.map(|()| reply.to_show())
    }

    /// `None` if another invocation will answer.
    async fn answer(&self, provider: &Provider) -> Option<Answer> {
        let StackEvent { request, fault, continuation, .. } = &self.event;
        let lifecycle =
            Lifecycle { aws: &provider.aws, request, deadline: self.deadline, arrived: continuation.began };
        match (fault.clone().map_or_else(|| provider.find(&request.resource_type), Err), &request.action) {
            (Ok(Type::Query(query)), _) => Some(lifecycle.query(query).await),
            (Ok(Type::Resource(handler)), _) => self.persevere(&lifecycle, handler.as_ref()).await,
            (Err(_), Action::Delete { id }) if fault.is_none() => {
                tracing::warn!("this provider does not have the type, so nothing is removed");
                Some(Ok(Success::empty(id)))
            }
            (Err(error), _) if error.cause() == Cause::Death => Some(Err(error.into())),
            (Err(error), _) => Some(Err(Failure::untouched(error))),
        }
    }

    /// Runs the handler as often as it asks, and hands over when this invocation is nearly spent.
    async fn persevere(&self, lifecycle: &Lifecycle<'_>, handler: &dyn Handler) -> Option<Answer> {
        let aws = lifecycle.aws;
        let Deadline { handler: end, caller, state, .. } = self.deadline;
        let last_start = if caller > end { end - ROOM_FOR_A_RUN.min((end - self.started) / 3) } else { end };
        let mut note = self.event.continuation.clone();
        loop {
            if note.progress.is_some() {
                let due = Instant::now() + Duration::from_millis(note.due.saturating_sub(millis(aws.now())));
                if due >= caller {
                    return Some(Err(still_unfinished().into()));
                }
                sleep_until(due.min(last_start)).await;
                if due > last_start {
                    let handed_over =
                        timeout_at(state, self.event.hand_over(aws, &self.function_arn, note)).await;
                    return handed_over
                        .unwrap_or_else(|_| Err(out_of_time()))
                        .err()
                        .map(|error| Err(error.into()));
                }
            }
            let has_begun = note.progress.is_some();
            match lifecycle.resource(handler, note.progress.take()).await {
                Turn::Finished(Err(failure)) if has_begun => return Some(Err(failure.error.into())),
                Turn::Finished(answer) => return Some(answer),
                Turn::Unfinished { after, progress } => {
                    note.due = millis(aws.now() + after.min(Duration::from_secs(86_400)));
                    note.progress = Some(progress);
                }
            }
        }
    }

    /// The one line for each request. The reason is left out: it may name property values.
    fn log(&self, outcome: &str, cause: Option<Cause>, delivered: bool) {
        let request = &self.event.request;
        tracing::info!(
            r#type = request.resource_type,
            action = request.action.name(),
            stack = request.owner.stack,
            logical_id = request.owner.name,
            outcome,
            cause = cause.map(tracing::field::debug),
            delivered,
            duration_ms = self.started.elapsed().as_millis() as u64,
            "request"
        );
    }
}

fn still_unfinished() -> Error {
    Error::new("The work was still going on as ServiceTimeout ran out. Raise it, to at most 3600 seconds.")
}

//! Delivers one request, and reads its replies.

use std::time::Duration;

use serde_json::Value;

use super::{Instance, Stack, Step, Stop, World};
use crate::cloudformation::field;
use crate::{Delivery, Event, Fault, Harm, Operation, Reply, Scenario};

/// Makes two processes overlap, though one starts a little sooner.
const RACE_LATENCY: Duration = Duration::from_millis(30);

impl Stack<'_> {
    pub(super) async fn send(&mut self, stack: String, event: Event, properties: &Value) -> Step<Instance> {
        self.sandbox.set_stack_status(&stack, self.status);
        let earlier_tries = self.sandbox.deliveries().len();
        let ending = self.deliver(&event).await?;
        let request = field(event.payload(), "RequestType");
        if let Some(call) = self.invoker.gateway.traffic().interrupted.take() {
            let start =
                self.circumstance.take().map_or("interrupted at".into(), |earlier| earlier + ", and at");
            self.circumstance = Some(format!("{start} the {request}'s {call}"));
        }

        let stored = event.deliveries().into_iter().filter(|delivery| delivery.stored);
        let replies: Result<Vec<_>, _> = stored.map(|it| Reply::read(&it.body, event.payload())).collect();
        let replies =
            replies.map_err(|violation| Stop::Harmed(Harm::BadReply, format!("{request}: {violation}")))?;
        // Which of several replies CloudFormation reads is not documented, so any failure counts.
        let Some(reply) = replies.iter().find(|reply| !reply.is_success()).or(replies.first()) else {
            if let Some(call) = self.invoker.gateway.traffic().delegation.take() {
                return Err(Stop::Delegated(call));
            }
            // By the sandbox's list, as a reply to a mangled URL is not among the event's.
            let tries = self.sandbox.deliveries().split_off(earlier_tries);
            return Err(Stop::Harmed(Harm::Hang, explain_silence(request, &tries, &ending)));
        };
        // One mention is enough, and every scenario has a Delete.
        if reply.changes_deleted_id(event.payload()) && self.row.scenario == Scenario::Lifecycle {
            self.row
                .note("Delete was answered with another physical id; AWS documents that it must be the same");
        }
        if reply.is_success()
            && request != "Delete"
            && let Some(other) = replies.iter().find(|other| other.physical_id != reply.physical_id)
        {
            let ids = format!("{} and with {}", reply.physical_id, other.physical_id);
            self.find(Harm::TwoIds, &format!("{request} succeeded with {ids}"));
        }
        self.failures.extend((!reply.is_success()).then(|| reply.reason.clone()));
        let which =
            if replies.iter().any(|reply| reply.is_success()) { "one of the replies to " } else { "" };
        self.world = World::observe(self.rehearsal, &self.sandbox).await;
        self.row.changed_world |= self.world != self.baseline;
        Ok(Instance {
            stack,
            logical_id: field(event.payload(), "LogicalResourceId").into(),
            id: reply.physical_id.clone(),
            properties: properties.clone(),
            attributes: reply.data.keys().cloned().collect(),
            failure: (!reply.is_success()).then(|| format!("{which}{request} said FAILED: {}", reply.reason)),
            world: self.world.clone(),
        })
    }

    /// Delivers `event` in the manner of the scenario, and says how the function came to an end.
    pub(in crate::rehearsal) async fn deliver(&mut self, event: &Event) -> Step<String> {
        self.sent.push(event.clone());
        match self.row.scenario {
            Scenario::DuplicatesInSequence => drop(self.invoker.deliver(event, 1).await.map_err(Stop::Io)?),
            Scenario::DuplicatesTogether => self.invoker.gateway.traffic().latency = RACE_LATENCY,
            Scenario::FlakyResponseEndpoint => {
                self.sandbox.inject(Fault::reset_before().on(Operation::Respond));
                self.sandbox.inject(Fault::slow_down().on(Operation::Respond));
            }
            _ => {}
        }
        let copies = if self.row.scenario == Scenario::DuplicatesTogether { 2 } else { 1 };
        self.invoker.deliver(event, copies).await.map_err(Stop::Io)
    }
}

/// Why no reply to `request` was stored, given the `tries` to send one and the function's `ending`.
fn explain_silence(request: &str, tries: &[Delivery], ending: &str) -> String {
    match (tries.iter().find_map(|it| it.refusal.as_ref()), tries.len()) {
        (Some(error), _) => format!("S3 refused the reply to {request}. {error}"),
        (None, 0) => format!("{request} got no reply: {ending}"),
        (None, 1) => format!("the reply to {request} was lost, and not sent again: {ending}"),
        (None, count) => format!("the reply to {request} was lost {count} times: {ending}"),
    }
}

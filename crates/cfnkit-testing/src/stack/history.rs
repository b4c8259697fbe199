//! What happened in one operation on a stack.

use std::fmt::{self, Display, Formatter};

use crate::{Reply, StackStatus, Violation};

/// The requests of one deployment or deletion. It prints as a list of stack events.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct History {
    /// The status that the stack ended in.
    pub status: StackStatus,
    /// Every request, in the order in which they ended.
    pub events: Vec<StackEvent>,
}

/// One request and its reply.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct StackEvent {
    /// The stack's status when the request was sent.
    pub status: StackStatus,
    /// `Create`, `Update` or `Delete`.
    pub request_type: String,
    /// The resource that the request was for.
    pub logical_id: String,
    /// The first reply, or why the stack had none that it could use.
    pub reply: Result<Reply, Violation>,
    /// Whether the stack stopped waiting because it was [cancelled](crate::Change::cancel_after).
    pub is_cancelled: bool,
}

impl History {
    /// Whether the change was kept, rather than rolled back.
    pub fn is_applied(&self) -> bool {
        matches!(self.status, StackStatus::CreateComplete | StackStatus::UpdateComplete)
    }

    /// The requests that neither succeeded nor were cancelled.
    pub fn failures(&self) -> impl Iterator<Item = &StackEvent> {
        self.events.iter().filter(|event| !event.is_success() && !event.is_cancelled)
    }
}

impl StackEvent {
    /// Whether the reply was `SUCCESS`.
    pub fn is_success(&self) -> bool {
        self.reply.as_ref().is_ok_and(Reply::is_success)
    }

    /// Whether the request is the change itself, rather than part of a rollback, cleanup or deletion.
    pub fn applies_change(&self) -> bool {
        matches!(self.status, StackStatus::CreateInProgress | StackStatus::UpdateInProgress)
    }
}

impl Display for History {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for event in &self.events {
            write!(f, "{:?}: {} {}: ", event.status, event.request_type, event.logical_id)?;
            match &event.reply {
                Ok(reply) if reply.is_success() => writeln!(f, "SUCCESS {}", reply.physical_id),
                Ok(reply) => writeln!(f, "FAILED {}", reply.reason),
                Err(_) if event.is_cancelled => writeln!(f, "cancelled"),
                Err(violation) => writeln!(f, "{violation}"),
            }?;
        }
        write!(f, "{:?}", self.status)
    }
}

//! The models' waiters, which say when to stop polling.

use std::time::Duration;

use serde_json::Value;

use crate::expression::search;
use crate::models::definitions::{Acceptor, Matcher, State, WaiterDefinition};
use crate::{Error, Operation, ServiceError};

/// An operation to poll, and the rules for judging its replies. The caller decides when to give up.
pub struct Waiter {
    operation: Operation,
    definition: WaiterDefinition,
}

/// What one poll shows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The awaited state is reached.
    Success,
    /// Poll again.
    Retry,
    /// The awaited state will never be reached. The text says why, as in `Certificate.Status is "FAILED"`, and is all
    /// from the model.
    Failure(String),
}

impl Waiter {
    pub(crate) fn new(operation: Operation, definition: WaiterDefinition) -> Self {
        Self { operation, definition }
    }

    /// The operation to poll.
    pub fn operation(&self) -> &Operation {
        &self.operation
    }

    /// The pause that the model suggests between polls.
    pub fn delay(&self) -> Duration {
        Duration::from_secs(self.definition.delay)
    }

    /// Judges the result of [`Operation::reply`]. An error that the waiter does not expect is handed back.
    pub fn judge(&self, result: &Result<Value, Error>) -> Result<Verdict, Error> {
        let outcome = match result {
            Ok(reply) => Ok(reply),
            Err(Error::Service(error)) => Err(error),
            Err(other) => return Err(other.clone()),
        };
        for acceptor in &self.definition.acceptors {
            if accepts(acceptor, outcome)? {
                return Ok(match acceptor.state {
                    State::Success => Verdict::Success,
                    State::Retry => Verdict::Retry,
                    State::Failure => Verdict::Failure(describe(acceptor)),
                });
            }
        }
        result.as_ref().map(|_| Verdict::Retry).map_err(Error::clone)
    }
}

fn accepts(acceptor: &Acceptor, outcome: Result<&Value, &ServiceError>) -> Result<bool, Error> {
    let expected = &acceptor.expected;
    let items =
        |reply| search(&acceptor.argument, reply).map(|found| found.as_array().cloned().unwrap_or_default());
    Ok(match (acceptor.matcher, outcome) {
        (Matcher::Error, Ok(_)) => *expected == false,
        (Matcher::Error, Err(error)) => {
            *expected == true || expected.as_str().is_some_and(|it| error.has_code(it))
        }
        // An operation has one status for success.
        (Matcher::Status, Ok(_)) => matches!(expected.as_u64(), Some(200..300)),
        (Matcher::Status, Err(error)) => *expected == error.status,
        (Matcher::Path, Ok(reply)) => search(&acceptor.argument, reply)? == *expected,
        (Matcher::PathAny, Ok(reply)) => items(reply)?.contains(expected),
        (Matcher::PathAll, Ok(reply)) => {
            let items = items(reply)?;
            !items.is_empty() && items.iter().all(|item| item == expected)
        }
        (Matcher::Path | Matcher::PathAny | Matcher::PathAll, Err(_)) => false,
    })
}

fn describe(acceptor: &Acceptor) -> String {
    let Acceptor { argument, expected, .. } = acceptor;
    match acceptor.matcher {
        Matcher::Error => format!("the error is {expected}"),
        Matcher::Status => format!("the status is {expected}"),
        Matcher::Path => format!("{argument} is {expected}"),
        Matcher::PathAny => format!("one of {argument} is {expected}"),
        Matcher::PathAll => format!("each of {argument} is {expected}"),
    }
}

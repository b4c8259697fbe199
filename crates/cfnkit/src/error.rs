use std::fmt;

use aws_sdk_s3::error::ProvideErrorMetadata;

/// A result whose error becomes the reason in the stack's events.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a request failed, in the words that the stack's owner will read.
///
/// Any standard error converts with `?`. The text goes into the reply and never into a log, so it may name
/// buckets and keys, but not secrets.
#[derive(Clone, Debug)]
pub struct Error {
    reason: String,
    cause: Cause,
}

/// All that the log says about a failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    Handler,
    Refusal,
    Panic,
    Deadline,
    LostLease,
    Death,
}

impl Error {
    /// A failure that may have left something behind, so the rollback will call `delete`.
    pub fn new(reason: impl fmt::Display) -> Self {
        Self::of(Cause::Handler, reason)
    }

    /// A failure before anything was changed, so the rollback will not call `delete`.
    ///
    /// This is the answer when the name is taken: `delete` would remove somebody else's thing. It counts
    /// only in a handler's first run: after a crash or [`later`](crate::Context::later), `delete` is called.
    pub fn refusal(reason: impl fmt::Display) -> Self {
        Self::of(Cause::Refusal, reason)
    }

    /// A failed AWS call, named by its IAM `action` and the thing that it was made `on`.
    pub fn aws<E>(action: &str, on: impl fmt::Display, error: &E) -> Self
    where
        E: ProvideErrorMetadata + std::error::Error,
    {
        Self::new(match (error.code(), error.message()) {
            _ if crate::aws::is_denial(error) => format!("The provider's role is denied {action} on {on}."),
            (Some(code), Some(message)) => {
                format!("{action} on {on} failed with {code}: {}.", message.trim_end_matches('.'))
            }
            (Some(code), None) => format!("{action} on {on} failed with {code}."),
            (None, _) => format!("{action} on {on} failed: {}.", with_sources(error)),
        })
    }

    /// Adds a sentence, usually the fix.
    #[must_use]
    pub fn advise(self, advice: impl fmt::Display) -> Self {
        Self::of(self.cause, format_args!("{} {advice}", self.reason))
    }

    /// The same failure as a [refusal](Self::refusal).
    #[must_use]
    pub fn into_refusal(self) -> Self {
        Self { cause: Cause::Refusal, ..self }
    }

    /// Whether another request has taken over a [`Lease`](crate::state::Lease) that this one held.
    pub fn is_lost_lease(&self) -> bool {
        self.cause == Cause::LostLease
    }

    pub(crate) fn of(cause: Cause, reason: impl fmt::Display) -> Self {
        Self { reason: without_signatures(&reason.to_string()), cause }
    }

    pub(crate) fn cause(&self) -> Cause {
        self.cause
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.reason)
    }
}

impl<E: std::error::Error> From<E> for Error {
    fn from(error: E) -> Self {
        Self::new(with_sources(&error))
    }
}

/// An SDK error says only "service error": the substance is in its sources.
fn with_sources(error: &dyn std::error::Error) -> String {
    let mut text = error.to_string();
    for source in std::iter::successors(error.source(), |error| error.source()) {
        let detail = source.to_string();
        if !text.contains(&detail) {
            text = format!("{text}: {detail}");
        }
    }
    text
}

/// HTTP clients quote the URL that failed, and whoever reads a signed one can use it.
fn without_signatures(text: &str) -> String {
    let words = text.split_inclusive(char::is_whitespace).map(|word| match word.split_once('?') {
        Some((url, query)) if query.contains("Signature=") => format!("{url}?… "),
        _ => word.to_owned(),
    });
    words.collect()
}

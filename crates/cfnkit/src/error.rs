use std::fmt;

use aws_sdk_s3::error::ProvideErrorMetadata;

/// A result whose error becomes the reason in the stack's events.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a request failed, in the words that the stack's owner will read.
///
/// Any standard error converts with `?`, and so does `anyhow`'s, each with its causes. The text goes into the reply and never into a log, so it may name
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
    /// The state bucket does not exist, or the role may not use it.
    NoStateAccess,
    /// Another request held a record for longer than this one was willing to wait.
    LockTimeout,
    Death,
}

impl Cause {
    /// Whether a handler was stopped half way, and may have left tasks or threads running.
    pub(crate) fn abandons_handler(self) -> bool {
        matches!(self, Self::Deadline | Self::Panic)
    }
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

    /// Whether it is a [refusal](Self::refusal).
    pub fn is_refusal(&self) -> bool {
        self.cause == Cause::Refusal
    }

    /// Whether another request has taken over a [`Lease`](crate::state::Lease) that this one held.
    pub fn is_lost_lease(&self) -> bool {
        self.cause == Cause::LostLease
    }

    /// Whether a transaction gave up waiting for its lock, under [`Locking::Within`](crate::state::Locking).
    pub fn is_lock_timeout(&self) -> bool {
        self.cause == Cause::LockTimeout
    }

    /// A refusal whose cause is a mistake by the provider's author, and not by the template's.
    pub(crate) fn bug(mistake: impl fmt::Display) -> Self {
        Self::refusal(format!("{mistake} This is a bug in the provider."))
    }

    pub(crate) fn of(cause: Cause, reason: impl fmt::Display) -> Self {
        // `anyhow` and `eyre` print an error's causes only in the alternate form.
        Self { reason: without_control_characters(&without_signatures(&format!("{reason:#}"))), cause }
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

impl<'a, E: Into<Box<dyn std::error::Error + 'a>>> From<E> for Error {
    fn from(error: E) -> Self {
        Self::new(with_sources(&*error.into()))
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

/// A reason may quote a template's keys, and the AWS CLI and Terraform print it on a terminal.
fn without_control_characters(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        let reorders_text = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if character.is_control() || reorders_text {
            escaped.extend(character.escape_default());
        } else {
            escaped.push(character);
        }
    }
    escaped
}

//! Physical ids. Stacks keep them for years, so these forms can never change.

use crate::digest::DIGEST_CHARS;

const PREFIX: &str = "cfnkit-";

/// An id that the framework issued. Even without state, it says what a Delete has to do.
///
/// A failure's id has the `second` at which its request was signed, or 0. CloudFormation may send the same
/// request again later, and the Delete of the failure's id must not delete the thing that this retry made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Id<'a> {
    /// The instance was made. The digest of its target tells an update from a replacement.
    Made { token: &'a str, target_digest: &'a str },
    /// The Create failed, perhaps half way.
    Failed { token: &'a str, second: u64 },
    /// The Create failed before it changed anything.
    Refused { token: &'a str, second: u64 },
    /// The handler refused the Create, but that could not be saved, so the owner's record still shows it as begun.
    UnsavedRefusal { token: &'a str, second: u64 },
    /// A query made nothing, so its id stands for nothing.
    Query { token: &'a str },
}

impl<'a> Id<'a> {
    pub(crate) fn parse(id: &'a str) -> Option<Self> {
        let is_digest =
            |text: &str| text.len() == DIGEST_CHARS && text.bytes().all(|b| b.is_ascii_hexdigit());
        let parsed = match id.strip_prefix(PREFIX)?.split('-').collect::<Vec<_>>()[..] {
            [token] => Self::Query { token },
            [token, target_digest] if is_digest(target_digest) => Self::Made { token, target_digest },
            [token, "failed", second] => Self::Failed { token, second: second.parse().ok()? },
            [token, "refused", second] => Self::Refused { token, second: second.parse().ok()? },
            [token, "unsaved", second] => Self::UnsavedRefusal { token, second: second.parse().ok()? },
            _ => return None,
        };
        is_digest(parsed.token()).then_some(parsed)
    }

    pub(crate) fn token(self) -> &'a str {
        let (Self::Made { token, .. }
        | Self::Failed { token, .. }
        | Self::Refused { token, .. }
        | Self::UnsavedRefusal { token, .. }
        | Self::Query { token }) = self;
        token
    }

    /// Whether this is the id of a failed attempt that was signed before `time`.
    pub(crate) fn failed_before(self, time: u64) -> bool {
        match self {
            Self::Failed { second, .. }
            | Self::Refused { second, .. }
            | Self::UnsavedRefusal { second, .. } => second != 0 && second < time / 1000,
            Self::Made { .. } | Self::Query { .. } => false,
        }
    }
}

impl std::fmt::Display for Id<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Made { token, target_digest } => write!(f, "{PREFIX}{token}-{target_digest}"),
            Self::Failed { token, second } => write!(f, "{PREFIX}{token}-failed-{second}"),
            Self::Refused { token, second } => write!(f, "{PREFIX}{token}-refused-{second}"),
            Self::UnsavedRefusal { token, second } => write!(f, "{PREFIX}{token}-unsaved-{second}"),
            Self::Query { token } => write!(f, "{PREFIX}{token}"),
        }
    }
}

//! Physical ids. Stacks keep them for years, so these forms can never change.

use crate::digest::DIGEST_CHARS;

const PREFIX: &str = "cfnkit-";
const NOTHING: &str = "none";

/// An id that the framework issued. Even without state, it says what a Delete has to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Id<'a> {
    /// The instance was made. The fingerprint tells an update from a replacement.
    Made { token: &'a str, fingerprint: &'a str },
    /// The Create failed, perhaps half way. A query's id has this form too.
    Begun { token: &'a str },
    /// The Create failed before it changed anything.
    Void { token: &'a str },
}

impl<'a> Id<'a> {
    pub(crate) fn parse(id: &'a str) -> Option<Self> {
        let is_digest =
            |text: &str| text.len() == DIGEST_CHARS && text.bytes().all(|b| b.is_ascii_hexdigit());
        let rest = id.strip_prefix(PREFIX)?;
        let parsed = match rest.split_once('-') {
            None => Self::Begun { token: rest },
            Some((token, NOTHING)) => Self::Void { token },
            Some((token, fingerprint)) if is_digest(fingerprint) => Self::Made { token, fingerprint },
            Some(_) => return None,
        };
        is_digest(parsed.token()).then_some(parsed)
    }

    pub(crate) fn token(self) -> &'a str {
        match self {
            Self::Made { token, .. } | Self::Begun { token } | Self::Void { token } => token,
        }
    }
}

impl std::fmt::Display for Id<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Made { token, fingerprint } => write!(f, "{PREFIX}{token}-{fingerprint}"),
            Self::Begun { token } => write!(f, "{PREFIX}{token}"),
            Self::Void { token } => write!(f, "{PREFIX}{token}-{NOTHING}"),
        }
    }
}

//! Refuses plain (unquoted) scalars that are valid YAML, but not what their author meant.

use crate::read::{CURLY_QUOTES, is_invisible};

pub(super) const INVISIBLE: &str = "This text has a no-break space or another invisible character, which YAML reads as \
    text. Replace it with an ordinary space, or put the text in quotes.";

/// What surrounds a scalar.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Context {
    Block,
    /// Brackets or braces.
    Flow,
    /// Brackets or braces around the whole file, which therefore looks like JSON.
    JsonLike,
}

/// The message for the plain scalar `text`, if it is a mistake. `rest` is the source that follows it.
pub(super) fn mistake(text: &str, rest: &str, context: Context) -> Option<&'static str> {
    let in_flow = context != Context::Block;
    if !text.is_ascii() {
        let is_closed = text.ends_with(CURLY_QUOTES) || text.ends_with(['"', '\'']);
        if text.starts_with(CURLY_QUOTES) && (in_flow || is_closed) {
            return Some(
                "This text is in curly quotes, which would become part of the text. Use straight quotes, or put \
                 straight ones around these.",
            );
        }
        // A stray space at the end of a sentence is harmless, but not one after a name or `true`.
        let ends_a_word = text.ends_with(is_invisible) && !text.contains(' ');
        if text.starts_with(is_invisible) || ends_a_word || has_invisible_separator(text) {
            return Some(INVISIBLE);
        }
    }
    if context == Context::JsonLike && has_comment(text) {
        return Some(
            "This text has a // or /* */ comment, which YAML reads as text. Start a comment with #.",
        );
    }
    // YAML 1.1 and 1.2 disagree on these. In 1.2, `[arn:aws:s3:::, x]` starts with a map.
    let ends_with_colon = rest.strip_prefix(':').is_some_and(|rest| rest.starts_with([',', ']', '}']));
    if in_flow && (text.starts_with(['?', ':']) || text.contains(":?") || ends_with_colon) {
        return Some(
            "Inside brackets or braces, this colon or question mark is syntax. Put the text in quotes.",
        );
    }
    None
}

/// Whether an invisible character stands where the space of `- item` or `Key: value` belongs.
fn has_invisible_separator(text: &str) -> bool {
    let after_key =
        text.split_once(':').filter(|(key, _)| key.bytes().all(|byte| byte.is_ascii_alphanumeric()));
    text.strip_prefix('-')
        .or(after_key.map(|(_, rest)| rest))
        .is_some_and(|rest| rest.starts_with(is_invisible))
}

/// `/*` alone is a path pattern, and the `//` of a URL follows a colon.
fn has_comment(text: &str) -> bool {
    text.match_indices("//").any(|(at, _)| !text[..at].ends_with([':', '/']))
        || text.contains("/* ")
        || text.contains(" */")
}

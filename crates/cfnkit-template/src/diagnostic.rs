//! What is wrong with a template, and where.

use std::fmt;
use std::ops::Range;

use cfnkit_schema::nearest;

/// A range of bytes in a template's source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    start: u32,
    end: u32,
}

impl Span {
    /// The bytes from `start` up to `end`.
    pub fn new(start: usize, end: usize) -> Self {
        let narrow = |offset| u32::try_from(offset).unwrap_or(u32::MAX);
        Self { start: narrow(start), end: narrow(end.max(start)) }
    }

    /// The range with which to slice the source.
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// One thing that is wrong with a template. It never quotes a value, as any value may be a secret.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Diagnostic {
    /// Where it is, such as `Resources.Queue.Properties.Tags[1]`. Empty for the template as a whole.
    pub path: String,
    /// The same place in the source.
    pub span: Span,
    /// Whole sentences: what is wrong, and the fix.
    pub message: String,
}

impl Diagnostic {
    /// A diagnostic that reads as `{path}: {message}`.
    pub fn new(path: impl Into<String>, span: Span, message: impl Into<String>) -> Self {
        Self { path: path.into(), span, message: message.into() }
    }

    /// One whose path is filled in on the way out of a walk, so that a walk that succeeds pays nothing.
    pub fn at(span: Span, message: impl Into<String>) -> Self {
        Self::new("", span, message)
    }

    /// Puts `key` at the front of the path.
    pub fn under(mut self, key: &str) -> Self {
        let dot = if self.path.is_empty() || self.path.starts_with('[') { "" } else { "." };
        self.path = format!("{key}{dot}{}", self.path);
        self
    }

    /// Puts a list's index at the front of the path.
    pub fn in_item(self, index: usize) -> Self {
        self.under(&format!("[{index}]"))
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}{}", self.path, if self.path.is_empty() { "" } else { ": " }, self.message)
    }
}

impl std::error::Error for Diagnostic {}

/// The sentence `Did you mean …?`, if one of the candidates is near `name`.
pub fn suggestion<'n>(name: &str, candidates: impl Iterator<Item = &'n str>) -> Option<String> {
    // Sorted, so that a tie always goes the same way.
    let mut candidates: Vec<_> = candidates.collect();
    candidates.sort_unstable();
    nearest(name, candidates).map(|nearest| format!("Did you mean {nearest}?"))
}

//! JSON, with the spans and the digits that serde_json would drop.

use std::borrow::Cow;

use serde::de::IgnoredAny;

use super::{CODE_FENCE, CURLY_QUOTES, check_unique, is_invisible};
use crate::limits::check_depth;
use crate::{Diagnostic, Entry, Kind, Node, Scalar, Span, Value};

const BAD_ESCAPE: &str = r"The text is not valid JSON: a string has a bad escape. Write a backslash as \\.";

pub(super) fn read(source: &str) -> Result<Node<'_>, Diagnostic> {
    let mut reader = Reader { source, at: source.len() - source.trim_start_matches('\u{feff}').len() };
    let node = reader.node(0)?;
    if reader.peek().is_some() { Err(reader.expected("the end of the file")) } else { Ok(node) }
}

pub(super) fn starts_with_comment(text: &str) -> bool {
    text.starts_with("//") || text.starts_with("/*")
}

struct Reader<'a> {
    source: &'a str,
    at: usize,
}

impl<'a> Reader<'a> {
    fn node(&mut self, depth: usize) -> Result<Node<'a>, Diagnostic> {
        let first = self.peek();
        let start = self.at;
        let value = match first {
            Some(b'{') => {
                let entries = self.sequence(b'}', depth, |reader, _| reader.entry(depth + 1))?;
                check_unique(&entries)?;
                Value::Map(entries)
            }
            Some(b'[') => Value::List(self.sequence(b']', depth, |reader, index| {
                reader.node(depth + 1).map_err(|error| error.in_item(index))
            })?),
            Some(b'"') => Value::Scalar(Scalar::text(self.string()?)),
            _ => Value::Scalar(self.word()?),
        };
        Ok(Node { value, span: Span::new(start, self.at) })
    }

    fn sequence<T>(
        &mut self,
        close: u8,
        depth: usize,
        mut item: impl FnMut(&mut Self, usize) -> Result<T, Diagnostic>,
    ) -> Result<Vec<T>, Diagnostic> {
        check_depth(depth, Span::new(self.at, self.at + 1))?;
        self.at += 1;
        let mut items = Vec::with_capacity(1);
        while !self.eat(close) {
            items.push(item(self, items.len())?);
            // CloudFormation accepts a comma after the last item.
            if !self.eat(b',') && self.peek() != Some(close) {
                return Err(self.expected(&format!("a comma or {}", char::from(close))));
            }
        }
        Ok(items)
    }

    fn entry(&mut self, depth: usize) -> Result<Entry<'a>, Diagnostic> {
        if self.peek() != Some(b'"') {
            return Err(self.expected("a key in double quotes"));
        }
        let start = self.at;
        let key = Scalar::text(self.string()?);
        let span = Span::new(start, self.at);
        if !self.eat(b':') {
            return Err(self.expected("a colon"));
        }
        let value = self.node(depth).map_err(|error| error.under(&key.raw))?;
        Ok(Entry { key, span, short: false, value })
    }

    fn string(&mut self) -> Result<Cow<'a, str>, Diagnostic> {
        let start = self.at;
        let mut escaped = false;
        loop {
            self.at += 1;
            self.skip(|byte| (byte >= b' ' || byte == b'\t') && byte != b'"' && byte != b'\\');
            match self.source.as_bytes()[self.at..] {
                [b'"', ..] => break,
                [b'\\', b'\t', ..] => return Err(Diagnostic::at(Span::new(start, self.at), BAD_ESCAPE)),
                [b'\\', next, ..] if next.is_ascii() => (escaped, self.at) = (true, self.at + 1),
                [b'\\', ..] => escaped = true,
                _ => {
                    let message = "The text is not valid JSON: expected a closing quote. Use a straight one, and \
                                   write a line break as \\n.";
                    return Err(Diagnostic::at(Span::new(start, self.at), message));
                }
            }
        }
        self.at += 1;
        if !escaped {
            return Ok(self.source[start + 1..self.at - 1].into());
        }
        let mut quoted = Cow::Borrowed(&self.source[start..self.at]);
        // JSON forbids a raw tab, but its meaning is clear, and cfn-lint reads it.
        if quoted.contains('\t') {
            quoted = quoted.replace('\t', r"\u0009").into();
        }
        serde_json::from_str::<String>(&quoted)
            .map(Cow::Owned)
            .map_err(|_| Diagnostic::at(Span::new(start, self.at), BAD_ESCAPE))
    }

    fn word(&mut self) -> Result<Scalar<'a>, Diagnostic> {
        let start = self.at;
        self.skip(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte));
        let raw = &self.source[start..self.at];
        let kind = match raw {
            "null" => Kind::Null,
            "true" | "false" => Kind::Bool,
            _ if serde_json::from_str::<IgnoredAny>(raw).is_ok() => Kind::Number,
            _ => {
                self.at = start;
                return Err(self.expected("a value, such as text in double quotes, a number, true or false"));
            }
        };
        Ok(Scalar { raw: raw.into(), kind })
    }

    fn skip(&mut self, wanted: impl Fn(u8) -> bool) {
        self.at += self.source.as_bytes()[self.at..].iter().take_while(|byte| wanted(**byte)).count();
    }

    /// The next byte that is not white space.
    fn peek(&mut self) -> Option<u8> {
        self.skip(|byte| matches!(byte, b' ' | b'\n' | b'\r' | b'\t'));
        self.source.as_bytes().get(self.at).copied()
    }

    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.at += usize::from(found);
        found
    }

    fn expected(&self, what: &str) -> Diagnostic {
        let rest = &self.source[self.at..];
        let cause = match rest.chars().next() {
            None => "the file ends too soon. Look for a bracket that is not closed".into(),
            Some(c) if c == '#' || starts_with_comment(rest) => {
                "JSON has no comments. Remove this one".into()
            }
            Some(c) if CURLY_QUOTES.contains(&c) => {
                "this is a curly quote. Use a straight double quote".into()
            }
            Some('`') if rest.starts_with("```") => CODE_FENCE.into(),
            Some('\'') => "this is a single quote. Use a double quote".into(),
            Some(c) if is_invisible(c) => {
                "this is a no-break space or another invisible character. Use an ordinary space".into()
            }
            Some(_) => format!("expected {what}"),
        };
        Diagnostic::at(Span::new(self.at, self.at), format!("The text is not valid JSON: {cause}."))
    }
}

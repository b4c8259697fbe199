//! JSON or YAML to a tree.

mod json;
mod yaml;

use std::collections::HashSet;

use crate::limits::MAX_BYTES;
use crate::{Diagnostic, Entry, Node, Span};

/// What word processors and chat programs put in place of `"` and `'`.
const CURLY_QUOTES: [char; 6] = ['“', '”', '„', '‘', '’', '‚'];

const CODE_FENCE: &str = "this is a Markdown code fence. Remove the lines that start with ```";

/// A template, and the places where it uses YAML that only cfnkit or SAM resolves.
#[derive(Debug)]
pub struct Document<'a> {
    /// The tree, with every alias and merge key resolved.
    pub template: Node<'a>,
    /// Each alias (`*name`), in source order.
    pub aliases: Vec<Span>,
    /// Each merge key (`<<`), in source order.
    pub merge_keys: Vec<Span>,
}

/// Reads a template, which is a map in JSON or YAML. Spans are offsets into `source`.
///
/// ```
/// let template = cfnkit_template::read("Outputs: {Url: {Value: !GetAtt Queue.Arn}}").unwrap();
/// let call = template.at(&["Outputs", "Url", "Value"]).unwrap().as_call().unwrap();
/// assert_eq!((call.key(), call.short, call.value.items().len()), ("Fn::GetAtt", true, 2));
/// ```
pub fn read(source: &str) -> Result<Node<'_>, Diagnostic> {
    read_document(source).map(|document| document.template)
}

/// Reads a template as [`read`] does, and also says where it uses YAML that CloudFormation refuses.
pub fn read_document(source: &str) -> Result<Document<'_>, Diagnostic> {
    match parse(source)? {
        Some(document) if document.template.as_map().is_some() => Ok(document),
        Some(other) => {
            Err(Diagnostic::at(other.template.span, "A template is a map of sections, such as Resources."))
        }
        None => Err(Diagnostic::at(Span::default(), "The template is empty. It needs a Resources section.")),
    }
}

/// Reads any value as a template would have it, or `None` from a file that holds none.
pub fn read_any(source: &str) -> Result<Option<Node<'_>>, Diagnostic> {
    Ok(parse(source)?.map(|document| document.template))
}

/// Reads any value from JSON alone. A trailing comma is allowed, and a duplicate key is not.
pub fn read_json(source: &str) -> Result<Node<'_>, Diagnostic> {
    check_size(source)?;
    json::read(source)
}

fn parse(source: &str) -> Result<Option<Document<'_>>, Diagnostic> {
    check_size(source)?;
    if !is_meant_as_json(source) {
        return yaml::read(source);
    }
    Ok(Some(Document { template: json::read(source)?, aliases: Vec::new(), merge_keys: Vec::new() }))
}

/// Whether the file starts as only JSON would: with brackets and then a double quote, or with a comment.
///
/// Such a file is never read as YAML. Most broken JSON is valid YAML with another meaning: a comment, for
/// example, becomes part of the next key.
fn is_meant_as_json(source: &str) -> bool {
    let is_space = |c: char| c.is_whitespace() || is_invisible(c);
    let start = source.trim_start_matches(is_space);
    let inside = start.trim_start_matches(|c| c == '{' || c == '[' || is_space(c));
    let is_quoted = inside.starts_with('"') || inside.starts_with(CURLY_QUOTES);
    json::starts_with_comment(inside) || (inside.len() < start.len() && is_quoted)
}

/// Whether `c` looks like a space or like nothing, though JSON and YAML read it as text.
fn is_invisible(c: char) -> bool {
    !c.is_ascii() && (c.is_whitespace() || matches!(c, '\u{200b}' | '\u{2060}' | '\u{feff}'))
}

fn check_size(source: &str) -> Result<(), Diagnostic> {
    if source.len() <= MAX_BYTES {
        return Ok(());
    }
    let message = format!("The template is larger than {} MB. Split it into nested stacks.", MAX_BYTES >> 20);
    Err(Diagnostic::at(Span::default(), message))
}

pub(crate) fn check_unique(entries: &[Entry]) -> Result<(), Diagnostic> {
    // Nearly every map is small, and comparing a few keys is quicker than hashing them.
    let repeat = if entries.len() <= 12 {
        let is_repeat = |index: &usize| {
            let key = entries[*index].key.canonical();
            entries[..*index].iter().any(|earlier| earlier.key.canonical() == key)
        };
        (1..entries.len()).find(is_repeat).map(|index| &entries[index])
    } else {
        let mut seen = HashSet::with_capacity(entries.len());
        entries.iter().find(|entry| !seen.insert(entry.key.canonical()))
    };
    repeat.map_or(Ok(()), |entry| {
        let message =
            "The map has a duplicate key, so one of its values would be lost. Remove or rename one.";
        Err(Diagnostic::new(entry.key(), entry.span, message))
    })
}

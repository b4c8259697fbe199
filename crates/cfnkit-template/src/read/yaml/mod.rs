//! YAML, with CloudFormation's short tags turned into their long form.

mod input;
mod merge;
mod plain;
mod strict;

use std::borrow::Cow;
use std::collections::HashMap;

use granit_parser::{Event, Marker, Options, Parser, ScalarStyle, ScanError, StrInput, StructureStyle, Tag};

use super::{CODE_FENCE, Document, is_invisible};
use crate::limits::{Growth, check_depth};
use crate::{Diagnostic, Entry, Kind, Node, Scalar, Span, Value};
use input::LenientInput;
use plain::Context;

/// What `!!` stands for.
const STANDARD_TAGS: &str = "tag:yaml.org,2002:";

/// The tag is not named, as it may be a password that starts with `!!`.
const UNKNOWN_TAG: &str = "CloudFormation has no such !! tag. Remove it, or put the text in quotes.";

type Located<'a> = (Event<'a>, granit_parser::Span);

/// `None` if there is nothing but comments and empty documents.
pub(super) fn read(source: &str) -> Result<Option<Document<'_>>, Diagnostic> {
    let mut options = Options::default();
    options.block_scalar_eof_without_line_feed = true;
    options.emit_anchor_events = true;
    let mut reader = Reader {
        source,
        parser: Parser::with_options(LenientInput(StrInput::new(source)), options),
        context: Context::Block,
        anchors: HashMap::new(),
        growth: Growth::default(),
        aliases: Vec::new(),
        merge_keys: Vec::new(),
    };

    let mut template = None;
    loop {
        let event = reader.next()?;
        if matches!(event.0, Event::StreamEnd { .. }) {
            let Reader { aliases, mut merge_keys, .. } = reader;
            merge_keys.sort();
            return Ok(template.map(|template| Document { template, aliases, merge_keys }));
        }
        if event.0.is_node() {
            let node = reader.node(event, 0)?;
            // An empty document, as after a last `---`.
            if node.is_null() {
                continue;
            }
            if template.is_some() {
                let message = "The file must be one YAML document, and a second starts here. Remove the ---.";
                return Err(Diagnostic::at(node.span, message));
            }
            template = Some(node);
        }
    }
}

struct Reader<'a> {
    source: &'a str,
    parser: Parser<'a, LenientInput<'a>>,
    context: Context,
    anchors: HashMap<usize, Node<'a>>,
    growth: Growth,
    aliases: Vec<Span>,
    merge_keys: Vec<Span>,
}

impl<'a> Reader<'a> {
    fn next(&mut self) -> Result<Located<'a>, Diagnostic> {
        let ended = || Diagnostic::at(Span::default(), "The file is not valid YAML: it ends too soon.");
        let (event, place) =
            self.parser.next_event().ok_or_else(ended)?.map_err(|error| syntax_error(self.source, &error))?;
        if matches!(event, Event::Anchor { .. }) {
            strict::check_anchor(self.source, between(&place.start, &place.end))?;
            return self.next();
        }
        if let Some(tag) = place.tag_span() {
            strict::check_tag(self.source, between(&tag.start, &tag.end))?;
        }
        Ok((event, place))
    }

    fn node(&mut self, (event, place): Located<'a>, depth: usize) -> Result<Node<'a>, Diagnostic> {
        let span = between(&place.start, &place.end);
        let is_call = event.tag().is_some_and(|tag| tag.handle() == "!" && !tag.suffix().is_empty());
        if is_call {
            check_depth(depth, span)?;
        }
        let inner = depth + usize::from(is_call);
        let outer = self.context;
        let (mut node, anchor, tag) = match event {
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                if matches!(style, ScalarStyle::Plain { .. }) {
                    let rest = self.source.get(span.range().end..).unwrap_or_default();
                    if let Some(message) = plain::mistake(&value, rest, outer) {
                        return Err(Diagnostic::at(span, message));
                    }
                }
                let scalar = scalar(value, style, tag.as_deref(), span)?;
                (Node { value: Value::Scalar(scalar), span }, anchor_id, tag)
            }
            Event::SequenceStart { style, anchor_id, tag, .. } => {
                check_collection_tag(tag.as_deref(), "seq", span)?;
                self.enter(style, depth);
                (self.list(span, inner)?, anchor_id, tag)
            }
            Event::MappingStart { style, anchor_id, tag, .. } => {
                check_collection_tag(tag.as_deref(), "map", span)?;
                self.enter(style, depth);
                (self.map(span, inner)?, anchor_id, tag)
            }
            _ => {
                self.aliases.push(span);
                let anchored = event.alias_id().and_then(|id| self.anchors.get(&id));
                let cycle = || Diagnostic::at(span, "This alias is inside its own anchor, which is a cycle.");
                return self.growth.copy(anchored.ok_or_else(cycle)?, depth, span);
            }
        };
        self.context = outer;
        if let Some(tag) = tag.filter(|_| is_call) {
            let tag_span = place.tag_span().map_or(span, |tag| between(&tag.start, &tag.end));
            node = long_form(tag.suffix(), tag_span, node);
        }
        if anchor != 0 {
            self.anchors.insert(anchor, self.growth.copy(&node, depth, span)?);
        }
        Ok(node)
    }

    /// Notes that a list or a map starts, inside `depth` others.
    fn enter(&mut self, style: StructureStyle, depth: usize) {
        if self.context == Context::Block && style == StructureStyle::Flow {
            self.context = if depth == 0 { Context::JsonLike } else { Context::Flow };
        }
    }

    fn list(&mut self, start: Span, depth: usize) -> Result<Node<'a>, Diagnostic> {
        check_depth(depth, start)?;
        let mut items = Vec::with_capacity(2);
        loop {
            let event = self.next()?;
            if matches!(event.0, Event::SequenceEnd { .. }) {
                let span = whole(start, items.last(), &event.1);
                return Ok(Node::list(items, span));
            }
            items.push(self.node(event, depth + 1).map_err(|error| error.in_item(items.len()))?);
        }
    }

    fn map(&mut self, start: Span, depth: usize) -> Result<Node<'a>, Diagnostic> {
        check_depth(depth, start)?;
        let mut entries: Vec<Entry> = Vec::with_capacity(2);
        loop {
            let event = self.next()?;
            if matches!(event.0, Event::MappingEnd { .. }) {
                let span = whole(start, entries.last().map(|entry| &entry.value), &event.1);
                return Ok(Node::map(merge::apply(entries, &mut self.merge_keys)?, span));
            }
            let Node { value: key, span } = self.node(event, depth + 1)?;
            let Value::Scalar(key) = key else {
                let message = "A key must be text. If this is a {{…}} reference, put it in quotes.";
                return Err(Diagnostic::at(span, message));
            };
            if key.kind == Kind::Null {
                let message =
                    "A key cannot be blank or null. If this is text, such as a colon, put it in quotes.";
                return Err(Diagnostic::at(span, message));
            }
            if self.context != Context::Block {
                strict::check_flow_key(self.source, span)?;
            }
            let value = self.next().and_then(|event| self.node(event, depth + 1));
            let value = value.map_err(|error| error.under(&key.raw))?;
            entries.push(Entry { key, span, short: false, value });
        }
    }
}

/// The parser's own message, unless the file shows a likelier cause than the place where the parser gave up.
fn syntax_error(source: &str, error: &ScanError) -> Diagnostic {
    let span = between(error.marker(), error.marker());
    let (before, after) = source.split_at(source.floor_char_boundary(span.range().start));
    // A missing separator joins a line to the next one, so the parser may give up a line later.
    let start = before.rmatch_indices('\n').nth(1).map_or(0, |(at, _)| at);
    let lines = &source[start..before.len() + after.find('\n').unwrap_or(after.len())];
    let mut invisible = lines.match_indices(is_invisible);
    if let Some((at, text)) = invisible.find(|(at, _)| lines[..*at].ends_with([':', '-', '\n'])) {
        return Diagnostic::at(Span::new(start + at, start + at + text.len()), plain::INVISIBLE);
    }
    let info = error.info();
    let cause = if after.starts_with("```") { CODE_FENCE } else { info.trim_end_matches('.') };
    Diagnostic::at(span, format!("The file is not valid YAML: {cause}."))
}

fn between(start: &Marker, end: &Marker) -> Span {
    Span::new(start.byte_offset().unwrap_or_default(), end.byte_offset().unwrap_or_default())
}

/// A block has no closing bracket, and its end is reported only where the next thing starts.
fn whole(start: Span, last: Option<&Node>, close: &granit_parser::Span) -> Span {
    let end = last.filter(|_| close.is_empty()).map_or(between(&close.start, &close.end), |last| last.span);
    Span::new(start.range().start, end.range().end)
}

fn scalar<'a>(
    raw: Cow<'a, str>,
    style: ScalarStyle,
    tag: Option<&Tag>,
    span: Span,
) -> Result<Scalar<'a>, Diagnostic> {
    let is_plain = matches!(style, ScalarStyle::Plain { .. });
    // The parser spells a missing value as a tilde.
    let raw = if is_plain && span.range().is_empty() { "".into() } else { raw };
    match tag.and_then(|tag| tag.suffix_in_namespace(STANDARD_TAGS)).as_deref() {
        None if is_plain && tag.is_none() => Ok(Scalar::unquoted(raw)),
        None | Some("str") => Ok(Scalar::text(raw)),
        Some("null" | "bool" | "int" | "float") => Ok(Scalar::unquoted(raw)),
        Some(_) => Err(Diagnostic::at(span, UNKNOWN_TAG)),
    }
}

fn check_collection_tag(tag: Option<&Tag>, expected: &str, span: Span) -> Result<(), Diagnostic> {
    match tag.and_then(|tag| tag.suffix_in_namespace(STANDARD_TAGS)) {
        Some(name) if name != expected => Err(Diagnostic::at(span, UNKNOWN_TAG)),
        _ => Ok(()),
    }
}

fn long_form<'a>(tag: &str, tag_span: Span, mut argument: Node<'a>) -> Node<'a> {
    let key: Cow<str> = match tag {
        "Ref" => "Ref".into(),
        "Condition" => "Condition".into(),
        _ => ["Fn::", tag].concat().into(),
    };
    let span = argument.span;
    if let ("GetAtt", Some(dotted)) = (tag, argument.as_str()) {
        let parts = dotted.splitn(2, '.').map(|part| Node::text(part.to_owned(), span));
        argument = Node::list(parts.collect(), span);
    }
    let entry = Entry { key: Scalar::text(key), span: tag_span, short: true, value: argument };
    Node::map(vec![entry], Span::new(tag_span.range().start, span.range().end.max(tag_span.range().end)))
}

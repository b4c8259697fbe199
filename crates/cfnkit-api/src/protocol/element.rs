//! An XML document as a tree. Names lose their prefixes, and only XML's own entities are expanded.

use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use crate::Error;

/// The same limit as the JSON parser's.
const MAX_DEPTH: usize = 128;

#[derive(Default)]
pub(super) struct Element {
    pub(super) name: String,
    pub(super) attributes: Vec<(String, String)>,
    pub(super) text: String,
    pub(super) children: Vec<Element>,
}

impl Element {
    /// The root element.
    pub(super) fn parse(body: &[u8]) -> Result<Self, Error> {
        // The parser's own messages could quote the reply.
        let malformed = || Error::Reply(format!("it is not well-formed XML of at most {MAX_DEPTH} levels"));
        str::from_utf8(body).ok().and_then(Self::root).ok_or_else(malformed)
    }

    /// The name of the root element, for which only the start of the body is read.
    pub(super) fn root_name(body: &[u8]) -> Option<String> {
        let mut reader = Reader::from_str(str::from_utf8(body).ok()?);
        loop {
            match reader.read_event().ok()? {
                Event::Start(tag) | Event::Empty(tag) => return Some(local(tag.name().0).to_owned()),
                Event::Eof => return None,
                _ => {}
            }
        }
    }

    pub(super) fn child(&self, name: &str) -> Option<&Self> {
        self.children.iter().find(|child| child.name == name)
    }

    fn root(text: &str) -> Option<Self> {
        let mut reader = Reader::from_str(text);
        reader.config_mut().expand_empty_elements = true;
        let mut open: Vec<Self> = Vec::new();
        loop {
            match (reader.read_event().ok()?, open.last_mut()) {
                (Event::Start(tag), _) => open.push(Self::new(&tag)?),
                (Event::End(_), _) => {
                    let closed = open.pop()?;
                    match open.last_mut() {
                        Some(parent) => parent.children.push(closed),
                        None => return Some(closed),
                    }
                }
                (Event::Text(text), Some(element)) => element.text.push_str(&text.xml10_content()),
                (Event::CData(text), Some(element)) => element.text.push_str(&text.xml10_content()),
                (Event::GeneralRef(name), Some(element)) => {
                    element.text.push_str(&unescape(&format!("&{};", &*name)).ok()?);
                }
                (Event::Eof, _) => return None,
                _ => {}
            }
            if open.len() > MAX_DEPTH {
                return None;
            }
        }
    }

    fn new(tag: &BytesStart) -> Option<Self> {
        let mut element = Self { name: local(tag.name().0).to_owned(), ..Self::default() };
        for attribute in tag.attributes() {
            let attribute = attribute.ok()?;
            let value = attribute.normalized_value(XmlVersion::Implicit1_0).ok()?;
            element.attributes.push((local(attribute.key.0).to_owned(), value.into_owned()));
        }
        Some(element)
    }
}

/// A name without its prefix.
pub(super) fn local(name: &str) -> &str {
    name.rsplit(':').next().unwrap_or(name)
}

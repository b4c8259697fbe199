//! The resources that CloudFormation will have once it has run each `Fn::ForEach`.
//!
//! The template keeps its loops. This is only for following what waits for what.

use std::borrow::Cow;

use crate::evaluate::{Evaluator, Run};
use crate::limits::Growth;
use crate::{Entry, Node, Span, Value, intrinsic};

/// The resources that a template's loops make, each with the key of its pattern, such as `Queue${Name}`.
///
/// It leaves out the loops whose collection is not known, and the turns past the limit on growth.
pub struct Unrolled<'a>(pub(super) Vec<(String, Entry<'a>)>);

impl<'a> Unrolled<'a> {
    /// Runs the loops of `template`, whose collections `evaluator` works out.
    pub fn new(template: &Node<'a>, evaluator: &Evaluator) -> Self {
        let mut unroller =
            Unroller { evaluator, items: Vec::new(), growth: Growth::default(), found: Vec::new() };
        unroller.members(template.entries_of("Resources"));
        Self(unroller.found)
    }
}

/// The two ways to write a loop's item in text: as it is, and with only its letters and digits.
pub(crate) fn placeholders(name: &str) -> [String; 2] {
    ["$", "&"].map(|sign| format!("{sign}{{{name}}}"))
}

struct Unroller<'e, 'n, 'a> {
    evaluator: &'e Evaluator<'e>,
    /// The name and the present item of each loop around.
    items: Vec<(&'n str, String)>,
    growth: Growth,
    found: Vec<(String, Entry<'a>)>,
}

impl<'n, 'a> Unroller<'_, 'n, 'a> {
    fn members(&mut self, members: &'n [Entry<'a>]) {
        for member in members {
            match intrinsic::loop_name(member.key(), &member.value) {
                Some(name) => self.turns(name, member.value.items()),
                None if self.items.is_empty() => None,
                None => self.resource(member),
            };
        }
    }

    fn turns(&mut self, name: &'n str, arguments: &'n [Node<'a>]) -> Option<()> {
        let [_, collection, body] = arguments else { return None };
        self.spend(1)?;
        let collection = self.filled(collection)?;
        let mut run = Run::new(self.evaluator);
        let items = run.value(&collection);
        self.spend(run.cost)?;
        for item in items.ok()?.as_array()? {
            self.spend(size_of::<Entry>())?;
            self.items.push((name, item.as_str()?.to_owned()));
            self.members(body.entries());
            self.items.pop();
        }
        Some(())
    }

    fn resource(&mut self, entry: &'n Entry<'a>) -> Option<()> {
        let (node, id) = (self.filled(&entry.value)?, self.filled_text(entry.key())?);
        self.found.push((entry.key().to_owned(), Entry::new(id, node.into_owned())));
        Some(())
    }

    fn filled(&mut self, node: &'n Node<'a>) -> Option<Cow<'n, Node<'a>>> {
        if self.items.is_empty() {
            return Some(Cow::Borrowed(node));
        }
        let mut copy = self.growth.copy(node, 0, node.span).ok()?;
        self.fill(&mut copy)?;
        Some(Cow::Owned(copy))
    }

    fn fill(&mut self, node: &mut Node<'a>) -> Option<()> {
        let read = intrinsic::argument(node, "Ref").and_then(Node::as_str);
        if let Some((_, item)) = self.items.iter().rfind(|(name, _)| read == Some(name)) {
            *node = Node::text(item.clone(), node.span);
            return self.spend(item.len());
        }
        match &mut node.value {
            Value::Scalar(text) if text.raw.contains('{') => text.raw = self.filled_text(&text.raw)?.into(),
            Value::Scalar(_) => {}
            Value::List(items) => items.iter_mut().try_for_each(|item| self.fill(item))?,
            Value::Map(entries) => entries.iter_mut().try_for_each(|entry| self.fill(&mut entry.value))?,
        }
        // So that `!GetAtt [!Sub 'Queue${Name}', Arn]` names its resource.
        let is_complete = |text: &&Node| text.as_str().is_some_and(|text| !text.contains("${"));
        if let Some(text) = intrinsic::argument(node, "Fn::Sub").filter(is_complete) {
            *node = text.clone();
        }
        Some(())
    }

    fn filled_text(&mut self, text: &str) -> Option<String> {
        let mut text = text.to_owned();
        for (name, item) in &self.items {
            let alphanumeric = item.replace(|c: char| !c.is_ascii_alphanumeric(), "");
            for (placeholder, value) in placeholders(name).iter().zip([item, &alphanumeric]) {
                let added = text.matches(placeholder).count().saturating_mul(value.len());
                self.growth.add(added.saturating_add(text.len() + item.len()), Span::default()).ok()?;
                text = text.replace(placeholder, value);
            }
        }
        Some(text)
    }

    fn spend(&mut self, bytes: usize) -> Option<()> {
        self.growth.add(bytes, Span::default()).ok()
    }
}

//! Variables and conditions: named values that may use each other, each expanded once, on first use.

use std::collections::HashMap;
use std::mem;

use super::names::is_name;
use super::place::Place;
use super::{Expander, Mode, Result};
use crate::{Diagnostic, Entry, Node, Span, references, suggestion};

pub(super) struct Definitions<'a> {
    states: HashMap<String, State<'a>>,
    /// Those being expanded, outermost first.
    open: Vec<String>,
}

enum State<'a> {
    Written(Node<'a>),
    Open,
    Expanded(Node<'a>),
    Failed(Diagnostic),
}

impl<'a> Definitions<'a> {
    pub fn new(section: Option<&Node<'a>>) -> Self {
        let entries = section.into_iter().flat_map(Node::entries);
        let states = entries.map(|entry| (entry.key().to_owned(), State::Written(entry.value.clone())));
        Self { states: states.collect(), open: Vec::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.states.is_empty()
    }

    pub fn has(&self, name: &str) -> bool {
        self.states.contains_key(name)
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.states.keys().map(String::as_str)
    }

    /// The value, once it is expanded.
    pub fn get(&self, name: &str) -> Option<&Node<'a>> {
        if let State::Expanded(node) = self.states.get(name)? { Some(node) } else { None }
    }
}

impl<'a> Expander<'a> {
    /// A copy of the value of the variable `name`, if there is one.
    pub(super) fn variable(&mut self, name: &str, span: Span) -> Result<Option<Node<'a>>> {
        self.define_variable(name, span)?;
        let local = self.place.locals.iter().rfind(|local| local.key() == name).map(|local| &local.value);
        let Some(value) = local.or(self.variables.get(name)) else { return Ok(None) };
        self.origins.entry(value.span).or_insert_with(|| name.to_owned());
        let copy = self.growth.copy(value, self.depth.saturating_sub(1), span);
        copy.map(Some).map_err(|error| self.locate(error))
    }

    /// The text of `node`, if it is the name of a variable.
    pub(super) fn variable_name<'n>(&self, node: &'n Node) -> Option<&'n str> {
        node.as_str().filter(|name| self.variables.has(name))
    }

    /// The name of the variable, or of the computed call, that `node` is the whole value of.
    pub(super) fn origin(&self, node: &Node) -> Option<&str> {
        self.origins.get(&node.span).map(String::as_str)
    }

    pub(super) fn required_variable(&mut self, name: &str, span: Span) -> Result<Node<'a>> {
        self.variable(name, span)?.ok_or_else(|| {
            let fix = suggestion(name, self.variables.names()).unwrap_or_else(|| match self.mode {
                Mode::Snippet => "Under Fn::Transform, give it in the transform's Parameters.".into(),
                _ => "Add it to the Variables section.".into(),
            });
            self.error(span, format!("There is no variable {name}. {fix}"))
        })
    }

    pub(super) fn define_variable(&mut self, name: &str, span: Span) -> Result {
        self.define(|this| &mut this.variables, ["Variables", name], span, Self::walk)
    }

    /// Does nothing for an unknown name, which a loop or another macro may yet define.
    pub(super) fn define_condition(&mut self, name: &str, span: Span) -> Result {
        let expand = |this: &mut Self, node: &mut Node<'a>| {
            this.test(node)?;
            this.evaluator.conditions.insert(name.to_owned(), node.clone());
            Ok(())
        };
        self.define(|this| &mut this.conditions, ["Conditions", name], span, expand)
    }

    fn define(
        &mut self,
        definitions: fn(&mut Self) -> &mut Definitions<'a>,
        path @ [_, name]: [&str; 2],
        span: Span,
        expand: impl FnOnce(&mut Self, &mut Node<'a>) -> Result,
    ) -> Result {
        let Definitions { states, open } = definitions(self);
        let mut node = match states.get_mut(name) {
            None | Some(State::Expanded(_)) => return Ok(()),
            Some(State::Failed(error)) => return Err(error.clone()),
            Some(State::Written(node)) => mem::replace(node, Node::text("", span)),
            Some(State::Open) => {
                let start = open.iter().position(|open| open == name).unwrap_or_default();
                let cycle = open[start..].join(" -> ");
                let message = format!("These definitions make a cycle: {cycle} -> {name}. Break one link.");
                return Err(self.error(span, message));
            }
        };
        states.insert(name.to_owned(), State::Open);
        open.push(name.to_owned());

        let user = mem::replace(&mut self.place, Place::at(&path));
        let result = expand(self, &mut node);
        self.place = user;

        let Definitions { states, open } = definitions(self);
        open.pop();
        states.insert(name.to_owned(), result.clone().map_or_else(State::Failed, |()| State::Expanded(node)));
        result
    }

    pub(super) fn check_variables(&mut self, section: &Entry) {
        if section.value.as_list().is_some() || section.value.as_str().is_some() {
            let message = "Variables must be a map of names to values.";
            self.report(Err(Diagnostic::new("Variables", section.span, message)));
        }
        for variable in section.value.entries() {
            let name = variable.key();
            let message = match self.names.kind_of(name) {
                _ if !is_name(name) => {
                    "A variable's name may have only letters, digits and underscores.".into()
                }
                Some(kind) => format!("{name} collides with the {kind} of that name. Rename one of them."),
                None => continue,
            };
            self.report(Err(Diagnostic::new(format!("Variables.{name}"), variable.span, message)));
        }
    }

    /// Whether `node` reads a variable or calls one of cfnkit's functions.
    fn uses_language(&self, node: &Node) -> bool {
        let key = node.as_call().map_or("", Entry::key);
        let mut reads_variable = key.ends_with("Variable");
        references::names(node, &mut |name| reads_variable |= self.variables.has(name));
        reads_variable || !matches!(self.language.callee(key), Ok(None))
    }

    pub(super) fn check_parameter(&self, parameter: &Entry) -> Result {
        let uses_language =
            |field: &&Entry| field.value.one_or_many().iter().any(|it| self.uses_language(it));
        parameter.value.entries().iter().find(uses_language).map_or(Ok(()), |field| {
            let message = "CloudFormation reads Parameters before any macro runs, so write the value out.";
            let path = format!("Parameters.{}.{}", parameter.key(), field.key());
            Err(Diagnostic::new(path, field.value.span, message))
        })
    }
}

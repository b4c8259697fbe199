//! A call of a function: computed if its arguments are known, and otherwise left to a resource.

use std::mem;

use cfnkit_schema::{Problems, nearest};
use serde_json::Value as Json;

use super::names::suggestion;
use super::walk::Step;
use super::{Expander, Result};
use crate::evaluate::{Run, Unknown};
use crate::functions::{FUNCTIONS, Function};
use crate::intrinsic::{self, DYNAMIC_REFERENCE};
use crate::read::check_unique;
use crate::{Diagnostic, Entry, Node, Span, Value};

/// AWS's own functions, which need no search for a slip. `And` would even pass for one of `RandomStr`.
#[rustfmt::skip]
const BUILT_IN: [&str; 19] = [
    "Sub", "GetAtt", "Join", "If", "Equals", "Select", "Split", "FindInMap", "ImportValue", "And", "Or", "Not",
    "Base64", "GetAZs", "Cidr", "Length", "ToJsonString", "Transform", "Contains",
];

#[derive(Clone, Copy)]
pub(super) enum Callee {
    Function(&'static Function),
    /// It keeps a secret in SSM, so it is a resource of the provider and no row of the table.
    GenPasswd,
}

impl Callee {
    fn all() -> impl Iterator<Item = Self> {
        FUNCTIONS.iter().map(Self::Function).chain([Self::GenPasswd])
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Function(function) => function.name,
            Self::GenPasswd => "GenPasswd",
        }
    }

    /// Whether each call has a result of its own.
    pub fn is_random(self) -> bool {
        !matches!(self, Self::Function(function) if !function.is_seeded())
    }
}

/// The function that `key` calls, if it is one of cfnkit's. The error is for a name that looks as if it were.
pub(super) fn named(key: &str) -> Result<Option<Callee>, String> {
    // YAML's !Kit::Lower is read, by SAM too, as Fn::Kit::Lower.
    let after_fn = key.strip_prefix("Fn::");
    let after_kit = after_fn.unwrap_or(key).strip_prefix("Kit::");
    let Some(name) = after_kit.or(after_fn.filter(|name| !BUILT_IN.contains(name))) else {
        return Ok(None);
    };
    if let Some(callee) = Callee::all().find(|callee| callee.name() == name) {
        return Ok(Some(callee));
    }
    let names = || Callee::all().map(Callee::name);
    // AWS adds functions, so an unknown Fn:: is not an error in itself.
    if after_kit.is_none() && nearest(name, names()).is_none() {
        return Ok(None);
    }
    let all = || format!("The functions are {}.", names().collect::<Vec<_>>().join(", "));
    Err(format!("There is no function {key}. {}", suggestion(name, names()).unwrap_or_else(all)))
}

impl<'a> Expander<'a> {
    pub(super) fn call(&mut self, callee: Callee, node: &mut Node<'a>) -> Result {
        let span = node.span;
        let mut argument = mem::replace(&mut node.entries_mut()[0].value, Node::text("", span));
        let was_in_arguments = mem::replace(&mut self.place.in_arguments, true);
        let result = self.step(Step::Key(["Kit::", callee.name()].concat().into()), |this| {
            this.walk(&mut argument)?;
            let properties = properties(callee.name(), argument, span);
            let properties = properties.map_err(|error| this.error(error.span, error.message))?;
            this.result(callee, properties)
        });
        self.place.in_arguments = was_in_arguments;
        *node = result?;
        Ok(())
    }

    fn result(&mut self, callee: Callee, properties: Node<'a>) -> Result<Node<'a>> {
        let span = properties.span;
        let Callee::Function(function) = callee else {
            return self.defer(callee, properties, Unknown::Other);
        };
        if function.name == "In" {
            self.refuse_list_operands(&properties)?;
        }
        if let Some(native) = self.native_form(function.name, &properties) {
            return Ok(native);
        }
        let mut run = Run::new(&self.evaluator);
        let known = if function.is_seeded() { Err(Unknown::Other) } else { run.value(&properties) };
        let Run { parameters, cost, .. } = run;
        self.growth.add(cost, span).map_err(|error| self.error(span, error.message))?;

        let shape = self.shapes.entry(function.name).or_insert_with(|| function.properties());
        let is_from_parameters = !parameters.is_empty();
        let refusal = match known.map(|known| function.call_with(shape, &known, "")) {
            Ok(Ok(result)) if !has_dynamic_reference(&result) => {
                self.inlined.extend(parameters.into_iter().map(str::to_owned));
                let bytes = texts(&result).map(str::len).sum();
                self.growth.add(bytes, span).map_err(|error| self.error(span, error.message))?;
                return Ok(literal(result, span));
            }
            Ok(Ok(_)) => return self.check_and_defer(function, properties, Unknown::Other),
            Ok(Err(problems)) => self.refusal(&problems, &properties),
            Err(Unknown::Invalid(why)) => self.error(span, why),
            Err(unknown) => return self.check_and_defer(function, properties, unknown),
        };
        // A parameter may be blank, say, just when the value is not needed.
        if is_from_parameters && self.is_unused(&self.place.guards) {
            return self.check_and_defer(function, properties, Unknown::Other);
        }
        if !is_from_parameters || !self.place.is_in(&["Variables"]) {
            return Err(refusal);
        }
        // Whether a variable is needed shows only once all of its uses are known.
        let result = self.defer(callee, properties, Unknown::Other)?;
        let id = self.generated.read_by(&result);
        self.generated.refusals.extend(id.map(|id| (id.to_owned(), refusal)));
        Ok(result)
    }

    fn check_and_defer(
        &mut self,
        function: &'static Function,
        properties: Node<'a>,
        cause: Unknown,
    ) -> Result<Node<'a>> {
        let problems = self.shapes[function.name].check_template(&properties.to_properties());
        problems.into_result().map_err(|problems| self.refusal(&problems, &properties))?;
        self.defer(Callee::Function(function), properties, cause)
    }

    /// `In` compares single values, and a parameter's type says that it is none, even before it has a value.
    fn refuse_list_operands(&self, properties: &Node) -> Result {
        let items = properties.get("Values").into_iter().flat_map(Node::items);
        let mut references =
            properties.get("Value").into_iter().chain(items).filter_map(|it| intrinsic::argument(it, "Ref"));
        references.try_for_each(|reference| {
            match reference.as_str().filter(|name| self.names.is_list(name)) {
                Some(name) => {
                    let message =
                        format!("{name} is a list, where In needs one value. Write [value, !Ref {name}].");
                    Err(self.error(reference.span, message))
                }
                None => Ok(()),
            }
        })
    }

    pub(super) fn is_unused(&self, guards: &[(String, bool)]) -> bool {
        // A test that was computed leaves its verdict in place of a name.
        let holds = |name: &str| self.evaluator.condition(name).ok().or(name.parse().ok());
        guards.iter().any(|(name, needed)| holds(name) == Some(!needed))
    }

    fn refusal(&self, problems: &Problems, properties: &Node) -> Diagnostic {
        let culprit = problems.as_slice().first().and_then(|problem| properties.entry(&problem.path));
        self.error(culprit.map_or(properties.span, |entry| entry.span), problems.to_string())
    }
}

/// The arguments as the properties of the function's resource.
fn properties<'a>(name: &str, mut argument: Node<'a>, span: Span) -> Result<Node<'a>> {
    if argument.as_map().is_some() && !intrinsic::is_call(&argument) {
        for Entry { key, .. } in argument.entries_mut() {
            if key.raw.starts_with(|c: char| c.is_ascii_lowercase()) {
                key.raw.to_mut()[..1].make_ascii_uppercase();
            }
        }
        check_unique(argument.entries())?;
        return Ok(Node { span, ..argument });
    }
    let is_nothing = argument.children().next().is_none() && argument.as_str().is_none_or(str::is_empty);
    let (names, values): (&[_], _) = match (name, argument.value) {
        ("Lower" | "Upper" | "Trim" | "Size" | "Empty", value) => {
            (&["Value"], vec![Node { value, span: argument.span }])
        }
        ("Sort", Value::List(pair)) if pair.len() == 2 => (&["Order", "Values"], pair),
        ("In", Value::List(pair)) if pair.len() == 2 => (&["Value", "Values"], pair),
        ("RandomStr" | "Uuid" | "GenPasswd", _) if is_nothing => (&[], Vec::new()),
        _ => {
            let list = match name {
                "Sort" => "two arguments, [order, list], or ",
                "In" => "two arguments, [value, list], or ",
                _ => "",
            };
            return Err(Diagnostic::at(span, format!("{name} takes {list}a map of its properties by name.")));
        }
    };
    Ok(Node::map(names.iter().zip(values).map(|(name, value)| Entry::new(*name, value)).collect(), span))
}

fn texts(result: &Json) -> impl Iterator<Item = &str> {
    result.as_array().map_or(std::slice::from_ref(result), Vec::as_slice).iter().filter_map(Json::as_str)
}

/// Written into the template, such a result would not stay text.
fn has_dynamic_reference(result: &Json) -> bool {
    texts(result).any(|text| text.contains(DYNAMIC_REFERENCE))
}

fn literal(result: Json, span: Span) -> Node<'static> {
    match result {
        Json::Array(items) => Node::list(items.into_iter().map(|item| literal(item, span)).collect(), span),
        Json::String(text) => Node::text(text, span),
        other => Node::text(other.to_string(), span),
    }
}

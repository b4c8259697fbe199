//! A call of a function: computed if its arguments are known, and otherwise left to a resource.

use std::mem;

use cfnkit_schema::{Problems, texts};
use serde_json::Value as Json;

use super::callee::Callee;
use super::place::Step;
use super::{Expander, Result};
use crate::evaluate::{Run, Unknown};
use crate::functions::Function;
use crate::intrinsic::{self, DYNAMIC_REFERENCE};
use crate::{Diagnostic, Node, Span};

impl<'a> Expander<'a> {
    pub(super) fn call(&mut self, callee: Callee, node: &mut Node<'a>) -> Result {
        let span = node.span;
        let mut argument = mem::replace(&mut node.entries_mut()[0].value, Node::text("", span));
        let was_in_arguments = mem::replace(&mut self.place.in_arguments, true);
        let result = self.step(Step::Key(["Kit::", callee.name()].concat().into()), |this| {
            this.walk(&mut argument)?;
            let mut properties = callee.properties(argument, span).map_err(|error| this.locate(error))?;
            this.splice_within(&mut properties, &[]).map_err(|error| this.locate(error))?;
            match callee {
                Callee::Function(function) => this.compute(function, properties),
                Callee::Secret { .. } => this.defer(callee, properties, Unknown::Other),
            }
        });
        self.place.in_arguments = was_in_arguments;
        *node = result?;
        Ok(())
    }

    fn compute(&mut self, function: &'static Function, properties: Node<'a>) -> Result<Node<'a>> {
        if function.name == "In" {
            self.refuse_list_operands(&properties)?;
            if let Some(native) = self.native_in(&properties) {
                return Ok(native);
            }
            // A function cannot tell `['']` from a blank list parameter, and would find nothing in it.
            if let [item] = properties.items_of("Values")
                && item.as_str() == Some("")
            {
                let message = "A list of one blank item counts as empty. Use Kit::Empty.";
                return Err(self.error(item.span, message));
            }
        }
        let span = properties.span;
        let mut run = Run::new(&self.evaluator);
        let known = if function.is_seeded() { Err(Unknown::Other) } else { run.value(&properties) };
        let Run { parameters, cost, .. } = run;
        let parameters: Vec<_> = parameters.into_iter().map(str::to_owned).collect();
        self.grow(cost, span)?;

        let shape = self.shapes.entry(function.name).or_insert_with(|| function.properties());
        let refusal = match known.map(|known| function.body.call(shape, &known, "")) {
            // Written into the template, a result with a dynamic reference would not stay text.
            Ok(Ok(result)) if !texts(&result).any(|text| text.contains(DYNAMIC_REFERENCE)) => {
                self.inlined.extend(parameters);
                self.grow(texts(&result).map(str::len).sum(), span)?;
                if result.is_array() {
                    self.origins.insert(span, format!("Kit::{}", function.name));
                }
                return Ok(literal(result, span));
            }
            Ok(Ok(_)) => return self.check_and_defer(function, properties, Unknown::Other),
            Ok(Err(problems)) => self.refusal(&problems, &properties),
            Err(Unknown::Invalid(why)) => self.error(span, why),
            Err(unknown) => return self.check_and_defer(function, properties, unknown),
        };
        if parameters.is_empty() {
            return Err(refusal);
        }
        // The call fails on a parameter's value, which may be blank, say, just when the result is not needed.
        if self.is_unused(&self.place.guards) {
            return self.check_and_defer(function, properties, Unknown::Other);
        }
        if !self.place.is_in(&["Variables"]) {
            return Err(refusal);
        }
        // Whether a variable is needed shows only once all of its uses are known.
        let result = self.defer(Callee::Function(function), properties, Unknown::Other)?;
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
        for operand in properties.get("Value").into_iter().chain(properties.items_of("Values")) {
            if let Some(reference) = intrinsic::argument(operand, "Ref")
                && let Some(name) = reference.as_str().filter(|name| self.names.is_list(name))
            {
                let message =
                    format!("{name} is a list, where In needs one value. Write [value, !Ref {name}].");
                return Err(self.error(reference.span, message));
            }
        }
        Ok(())
    }

    /// Whether one of `guards` is known to have the other outcome.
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

fn literal(result: Json, span: Span) -> Node<'static> {
    match result {
        Json::Array(items) => Node::list(items.into_iter().map(|item| literal(item, span)).collect(), span),
        Json::String(text) => Node::text(text, span),
        other => Node::text(other.to_string(), span),
    }
}

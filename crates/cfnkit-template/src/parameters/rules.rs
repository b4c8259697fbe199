//! What the `Rules` section can say: that a value is there, perhaps under a condition.

use super::{Item, Parameter, Parameters, Widget};
use crate::{Entry, Node, intrinsic};

/// A rule cannot name a condition, so each is written out in full. A longer one is left to the macro.
const MAX_TESTS: usize = 100;

impl Parameter {
    /// Whether a blank value is wrong when the parameter applies.
    pub(super) fn needs_value(&self) -> bool {
        self.fault("").is_some() || !self.allow_empty && self.unchecked_pattern().is_some()
    }

    /// Whether the compiled declaration by itself would let a missing value in.
    pub(super) fn needs_rule(&self) -> bool {
        match self.widget {
            Some(Widget::Checkbox) => self.required,
            _ if self.may_be_left_blank() => self.needs_value(),
            _ => self.required && self.kind.is_list,
        }
    }
}

impl<'a> Parameters<'a> {
    /// The rule that refuses a missing value, unless a rule cannot say the parameter's condition.
    pub(super) fn rule(&self, parameter: &Parameter) -> Option<Node<'a>> {
        let span = parameter.span;
        let text = |text: &str| Node::text(text.to_owned(), span);
        let test = |function, other| {
            Node::call_with(function, vec![Node::call("Ref", text(&parameter.name)), text(other)], span)
        };
        let not = |test| Node::call_with("Fn::Not", vec![test], span);
        let assertion = match parameter.widget {
            Some(Widget::Checkbox) => test("Fn::Equals", "yes"),
            _ if parameter.kind.is_list => not(test("Fn::EachMemberEquals", "")),
            _ => not(test("Fn::Equals", "")),
        };
        let message = Parameter { required: true, ..parameter.clone() }.check("").err()?;
        let assertion =
            vec![Entry::new("Assert", assertion), Entry::new("AssertDescription", text(&message))];
        let mut rule = vec![Entry::new("Assertions", Node::list(vec![Node::map(assertion, span)], span))];
        if let Some(name) = parameter.condition.as_ref().filter(|_| parameter.default.is_none()) {
            let plain = self.conditions.get(&parameter.name)?.without_values().ok()?;
            let mut budget = MAX_TESTS;
            let test = self.inline(plain.at(&["Conditions", name])?, &plain, &mut budget)?;
            rule.insert(0, Entry::new("RuleCondition", test));
        }
        Some(Node::map(rule, span))
    }

    fn inline(&self, test: &Node<'a>, plain: &Node<'a>, budget: &mut usize) -> Option<Node<'a>> {
        *budget = budget.checked_sub(1)?;
        let call = test.as_call()?;
        let operands = call.value.items().iter();
        match call.key() {
            "Condition" => self.inline(plain.at(&["Conditions", call.value.as_str()?])?, plain, budget),
            "Fn::Equals" => call.value.items().iter().all(|it| self.is_operand(it)).then(|| test.clone()),
            "Fn::And" | "Fn::Or" | "Fn::Not" => {
                let operands = operands.map(|it| self.inline(it, plain, budget)).collect::<Option<_>>()?;
                Some(Node::call(call.key.raw.clone(), Node::list(operands, test.span)))
            }
            _ => None,
        }
    }

    fn is_operand(&self, node: &Node) -> bool {
        let is_plain = |it: &Parameter| !it.kind.is_list && it.kind.item != Item::SsmName;
        match intrinsic::argument(node, "Ref").and_then(Node::as_str) {
            Some(name) => name == "AWS::Region" || self.get(name).is_some_and(is_plain),
            None => node.as_scalar().is_some(),
        }
    }
}

//! What the `Rules` section can say: that a value is there, perhaps under a condition, and that a list has no gap.

use super::{Item, Parameter, Parameters, Widget};
use crate::intrinsic::{assertion, not};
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

    /// The rule that refuses `a,,b`, if the compiled declaration would let it in.
    ///
    /// CloudFormation checks a list item by item, so what admits a blank list admits a blank item anywhere.
    pub(super) fn gap_rule<'a>(&self) -> Option<Node<'a>> {
        if !self.kind.is_list || !self.may_be_left_blank() || self.item_fault("").is_none() {
            return None;
        }
        let tests = vec![self.test("Fn::EachMemberEquals", ""), not(self.test("Fn::Contains", ""))];
        let message = format!("{} has a blank item. Remove the extra comma.", self.name);
        let assertions = assertions(Node::call_with("Fn::Or", tests, self.span), message);
        Some(Node::map(vec![assertions], self.span))
    }

    /// A call of `function` with the parameter's value and `other`.
    fn test<'a>(&self, function: &'static str, other: &'static str) -> Node<'a> {
        let value = Node::call("Ref", Node::text(self.name.clone(), self.span));
        Node::call_with(function, vec![value, Node::text(other, self.span)], self.span)
    }
}

impl<'a> Parameters<'a> {
    /// The rule that refuses a missing value, unless a rule cannot say the parameter's condition.
    pub(super) fn rule(&self, parameter: &Parameter) -> Option<Node<'a>> {
        let has_value = match parameter.widget {
            Some(Widget::Checkbox) => parameter.test("Fn::Equals", "yes"),
            _ if parameter.kind.is_list => not(parameter.test("Fn::EachMemberEquals", "")),
            _ => not(parameter.test("Fn::Equals", "")),
        };
        let message = Parameter { required: true, ..parameter.clone() }.check("").err()?;
        let mut rule = vec![assertions(has_value, message)];
        if let Some(name) = parameter.condition.as_ref().filter(|_| parameter.default.is_none()) {
            let plain = self.conditions.get(&parameter.name)?.without_values().ok()?;
            let mut budget = MAX_TESTS;
            let test = self.inline(plain.at(&["Conditions", name])?, &plain, &mut budget)?;
            rule.insert(0, Entry::new("RuleCondition", test));
        }
        Some(Node::map(rule, parameter.span))
    }

    /// `test` with the conditions that it names written out, if a rule can say all of it.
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

/// The `Assertions` of a rule that has one.
fn assertions(test: Node, message: String) -> Entry {
    let span = test.span;
    Entry::new("Assertions", Node::list(vec![assertion(test, message)], span))
}

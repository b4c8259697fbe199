//! Reads a resource's properties as CloudFormation would, or says why that is not possible yet.

use std::collections::HashMap;

use serde_json::Value;

use crate::evaluate::{Evaluator, Inputs, Unknown};
use crate::{Node, intrinsic};

/// The error is a sentence about the resource in hand.
pub(super) type Known<T> = Result<T, String>;

pub(super) struct Stack<'n, 'a> {
    /// Reads secrets, as all that comes of them is which branch is taken.
    conditions: Evaluator<'a>,
    values: Evaluator<'a>,
    resources: HashMap<&'n str, &'n Node<'a>>,
    /// Launch templates and configurations, by their property for a name and its value.
    named: HashMap<(&'static str, String), &'n Node<'a>>,
}

impl<'n, 'a> Stack<'n, 'a> {
    pub fn new(template: &'n Node<'a>, inputs: &Inputs) -> Self {
        let evaluator = |read_secrets| Evaluator::new(template, &Inputs { read_secrets, ..inputs.clone() });
        let entries = template.entries_of("Resources");
        let mut stack = Self {
            conditions: evaluator(true),
            values: evaluator(false),
            resources: entries.iter().map(|entry| (entry.key(), &entry.value)).collect(),
            named: HashMap::new(),
        };
        for (kind, key) in [
            ("AWS::EC2::LaunchTemplate", "LaunchTemplateName"),
            ("AWS::AutoScaling::LaunchConfiguration", "LaunchConfigurationName"),
        ] {
            for resource in entries.iter().map(|entry| &entry.value) {
                if resource.type_name() == kind
                    && stack.exists(resource) == Ok(true)
                    && let Ok(Some(name)) = stack.text(resource, &["Properties", key])
                {
                    stack.named.insert((key, name), resource);
                }
            }
        }
        stack
    }

    pub fn exists(&self, resource: &Node) -> Known<bool> {
        resource.get("Condition").and_then(Node::as_str).map_or(Ok(true), |name| self.holds(name))
    }

    /// What is at `path`, by the branches that are taken. `AWS::NoValue` is nothing.
    pub fn at<'m>(&self, node: &'m Node<'a>, path: &[&str]) -> Known<Option<&'m Node<'a>>> {
        if let Some([name, yes, no]) = intrinsic::argument(node, "Fn::If").map(Node::items) {
            return self.at(if self.holds(name.as_str().unwrap_or_default())? { yes } else { no }, path);
        }
        if intrinsic::is_no_value(node) {
            return Ok(None);
        }
        match path {
            [] => Ok(Some(node)),
            [key, ..] if intrinsic::is_call(node) => Err(explain(key, &Unknown::Other)),
            [key, rest @ ..] => node.get(key).map_or(Ok(None), |child| self.at(child, rest)),
        }
    }

    pub fn text(&self, node: &Node<'a>, path: &[&str]) -> Known<Option<String>> {
        let key = path.last().unwrap_or(&"value");
        match self.at(node, path)?.map(|node| self.values.value(node)) {
            None | Some(Ok(Value::Null)) => Ok(None),
            Some(Ok(Value::String(text))) => Ok(Some(text)),
            Some(Ok(_)) => Err(format!("Its {key} is not a single value.")),
            Some(Err(unknown)) => Err(explain(key, &unknown)),
        }
    }

    pub fn count(&self, node: &Node<'a>, path: &[&str]) -> Known<Option<u32>> {
        let refuse = |_| format!("Its {} is not a whole number.", path.last().unwrap_or(&"value"));
        self.text(node, path)?.map(|text| text.parse().map_err(refuse)).transpose()
    }

    /// The resource of this stack that `key` names, by a reference or by its own name.
    pub fn follow(&self, node: &Node<'a>, key: &'static str) -> Known<Option<&'n Node<'a>>> {
        let Some(reference) = self.at(node, &[key])? else { return Ok(None) };
        let found = match self.values.value(reference) {
            Err(Unknown::Deployed(id)) => self.resources.get(id.as_str()),
            Ok(Value::String(name)) => self.named.get(&(key, name)),
            _ => None,
        };
        found.map(|it| Some(*it)).ok_or_else(|| format!("Its {key} names something outside this template."))
    }

    fn holds(&self, name: &str) -> Known<bool> {
        self.conditions.condition(name).map_err(|unknown| explain(&format!("condition {name}"), &unknown))
    }
}

fn explain(what: &str, unknown: &Unknown) -> String {
    match unknown {
        Unknown::Missing(name) => format!("Its {what} needs a value for {name}. Give it with -p."),
        Unknown::Secret(name) => format!("Its {what} comes from {name}, which is NoEcho."),
        Unknown::Deployed(name) => format!("Its {what} comes from {name}, which is read during deployment."),
        Unknown::Invalid(why) => format!("Its {what} cannot be worked out. {why}"),
        Unknown::Other => format!("Its {what} is not known before deployment."),
    }
}

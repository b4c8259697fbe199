//! Whether some parameters make several conditions hold at once.

use std::cell::RefCell;
use std::collections::HashMap;

use super::text::Text;
use crate::Node;

/// Past this many steps the search gives up, and the conditions count as never holding together.
const MOST_STEPS: usize = 4000;
const MOST_DEPTH: usize = 100;

/// Conditions by name, each with the value that it must have.
pub(super) type When<'t> = Vec<(&'t str, bool)>;

pub(super) struct Conditions<'t> {
    definitions: HashMap<&'t str, &'t Node<'t>>,
    allowed_values: HashMap<Text, Vec<Text>>,
    answers: RefCell<HashMap<When<'t>, bool>>,
}

/// A comparison that the parameters decide.
#[derive(Clone, PartialEq)]
struct Equality(Text, Text);

enum Stuck {
    On(Equality),
    GaveUp,
}

struct Search<'c, 't> {
    conditions: &'c Conditions<'t>,
    assumed: Vec<(Equality, bool)>,
    steps: usize,
}

impl<'t> Conditions<'t> {
    pub fn of(template: &'t Node<'t>) -> Self {
        let section = |name| template.entries_of(name);
        let allowed = section("Parameters").iter().filter_map(|parameter| {
            let values = parameter.value.get("AllowedValues")?.as_list()?;
            Some((Text::unknown(parameter.key()), values.iter().map(Text::of).collect()))
        });
        Self {
            definitions: section("Conditions").iter().map(|entry| (entry.key(), &entry.value)).collect(),
            allowed_values: allowed.collect(),
            answers: RefCell::default(),
        }
    }

    /// Whether one stack could meet all of these.
    pub fn may_hold(&self, parts: &[&When<'t>]) -> bool {
        let mut all: When = parts.iter().copied().flatten().copied().collect();
        all.sort_unstable();
        all.dedup();
        all.is_empty()
            || *self.answers.borrow_mut().entry(all).or_insert_with_key(|all| {
                Search { conditions: self, assumed: Vec::new(), steps: 0 }.satisfies(all)
            })
    }
}

impl Search<'_, '_> {
    fn satisfies(&mut self, wanted: &When) -> bool {
        for &(name, value) in wanted {
            match self.named(name, 0) {
                Ok(found) if found == value => {}
                Ok(_) | Err(Stuck::GaveUp) => return false,
                Err(Stuck::On(equality)) => {
                    return [true, false].into_iter().any(|guess| {
                        self.assumed.push((equality.clone(), guess));
                        let found = self.is_possible(&equality.0) && self.satisfies(wanted);
                        self.assumed.pop();
                        found
                    });
                }
            }
        }
        true
    }

    /// Whether `subject` can have a value that fits all that is assumed of it.
    fn is_possible(&self, subject: &Text) -> bool {
        // A computed value, such as a mapping's, may follow from the others in ways that are not seen here.
        let is_parameter = |it: &Text| {
            it.reference().is_some_and(|(name, attribute)| attribute.is_empty() && !name.starts_with('{'))
        };
        let subjects = || self.assumed.iter().map(|(it, _)| &it.0);
        if subjects().any(|it| it != subject) && !subjects().all(is_parameter) {
            return false;
        }
        let facts = || self.assumed.iter().filter(|(it, _)| it.0 == *subject && it.1.literal().is_some());
        match self.conditions.allowed_values.get(subject) {
            Some(values) => values.iter().any(|value| facts().all(|(it, holds)| (it.1 == *value) == *holds)),
            None => facts().filter(|(_, holds)| *holds).count() <= 1,
        }
    }

    fn named(&mut self, name: &str, depth: usize) -> Result<bool, Stuck> {
        self.evaluate(self.conditions.definitions.get(name).ok_or(Stuck::GaveUp)?, depth + 1)
    }

    fn evaluate(&mut self, node: &Node, depth: usize) -> Result<bool, Stuck> {
        self.steps += 1;
        if self.steps > MOST_STEPS || depth > MOST_DEPTH {
            return Err(Stuck::GaveUp);
        }
        let Some(call) = node.as_call() else { return Ok(node.is_true()) };
        match (call.key(), call.value.items()) {
            ("Condition", _) => self.named(call.value.as_str().ok_or(Stuck::GaveUp)?, depth),
            ("Fn::Not", [inner]) => Ok(!self.evaluate(inner, depth + 1)?),
            (name @ ("Fn::And" | "Fn::Or"), parts) => {
                let decisive = name == "Fn::Or";
                for part in parts {
                    if self.evaluate(part, depth + 1)? == decisive {
                        return Ok(decisive);
                    }
                }
                Ok(!decisive)
            }
            ("Fn::Equals", [left, right]) => self.equals([left, right].map(Text::of)),
            _ => Err(Stuck::GaveUp),
        }
    }

    fn equals(&self, mut sides: [Text; 2]) -> Result<bool, Stuck> {
        sides.sort_by_cached_key(|side| (side.literal().is_some(), side.clone()));
        let [subject, value] = sides;
        if subject == value || subject.literal().is_some() {
            return Ok(subject == value);
        }
        let equality = Equality(subject, value);
        let assumed = self.assumed.iter().find(|(it, _)| *it == equality);
        assumed.map(|(_, holds)| *holds).ok_or(Stuck::On(equality))
    }
}

//! Parameters that say what they need: what they accept, and when they apply.
//!
//! ```
//! use cfnkit_template::{Language, read};
//!
//! let source = "Parameters: {Zones: {Type: CommaDelimitedList, Min: 2, Max: 3}}";
//! let parameters = Language::default().parameters(&read(source).unwrap()).unwrap();
//! let zones = parameters.get("Zones").unwrap();
//! assert_eq!(zones.check("a,b"), Ok(()));
//! assert_eq!(zones.check("a").unwrap_err(), "Zones must have 2 to 3 items, and has 1.");
//! ```

mod bounds;
mod compile;
mod condition;
mod declaration;
mod deploy_time;
mod enforce;
mod groups;
mod kind;
mod native;
mod parameter;
mod pattern;
mod rules;
mod traps;

use std::collections::HashMap;

use self::condition::Condition;
pub use self::deploy_time::DeployTimeConstraint;
pub(crate) use self::enforce::{are_used, enforce};
pub use self::groups::Group;
pub use self::kind::{Item, Type, is_instance_type};
pub use self::parameter::{Parameter, Widget};
use crate::evaluate::{Inputs, Unknown};
use crate::{Diagnostic, Language, Node};

/// A template's parameters, whether it is as written or already compiled.
pub struct Parameters<'a> {
    groups: Vec<Group>,
    /// By the name of the parameter that has it.
    conditions: HashMap<String, Condition<'a>>,
}

impl Language {
    /// Reads a template's parameters. Only a parameter or group that uses an extension can be an error.
    pub fn parameters<'a>(self, template: &Node<'a>) -> Result<Parameters<'a>, Vec<Diagnostic>> {
        let mut errors = Vec::new();
        let declared = template.entries_of("Parameters");
        let all: Vec<_> = declared.iter().map(|it| declaration::read(template, it, &mut errors)).collect();
        let conditions = condition::read(self, template, &all, &mut errors);
        traps::check(template, &all, &mut errors);
        let groups = groups::arrange(template, all, &mut errors);
        errors.sort_by_key(|error| error.span);
        errors.dedup();
        if errors.is_empty() { Ok(Parameters { groups, conditions }) } else { Err(errors) }
    }
}

impl Parameters<'_> {
    /// The groups in the order written, then one without a label for the parameters that are in none.
    pub fn groups(&self) -> &[Group] {
        &self.groups
    }

    /// Every parameter, once, in group order.
    pub fn iter(&self) -> impl Iterator<Item = &Parameter> {
        self.groups.iter().flat_map(|group| &group.parameters)
    }

    /// The parameter called `name`.
    pub fn get(&self, name: &str) -> Option<&Parameter> {
        self.iter().find(|parameter| parameter.name == name)
    }

    /// The parameters that decide whether `parameter` applies. They may come later, but never in a cycle.
    pub fn deciders(&self, parameter: &Parameter) -> &[String] {
        self.conditions.get(&parameter.name).map_or(&[], |condition| &condition.reads)
    }

    /// Whether `parameter` has no `Condition`, or one that holds for `answers`.
    ///
    /// What has no answer counts as its [fallback](Parameter::fallback), unless defaults are ignored.
    pub fn applies(&self, parameter: &Parameter, answers: &Inputs) -> Result<bool, Unknown> {
        let Some(condition) = self.conditions.get(&parameter.name) else { return Ok(true) };
        condition.holds(&self.with_fallbacks(answers))
    }

    /// `answers`, and the fallback of each parameter that has none, unless defaults are ignored.
    pub fn with_fallbacks(&self, answers: &Inputs) -> Inputs {
        let mut all = answers.clone();
        for parameter in self.iter().filter(|_| !answers.ignore_defaults) {
            if let Some(value) = parameter.fallback() {
                all.values.entry(parameter.name.clone()).or_insert_with(|| value.to_owned());
            }
        }
        all
    }

    /// [`Parameter::check`], but a parameter that is not known to apply may be left at its fallback.
    pub fn check(&self, parameter: &Parameter, value: &str, answers: &Inputs) -> Result<(), String> {
        if parameter.fallback() == Some(value) && self.applies(parameter, answers) != Ok(true) {
            return Ok(());
        }
        parameter.check(value)
    }
}

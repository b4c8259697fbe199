//! Finds, before deployment, what a provider would refuse and the known traps around cfnkit's resources.
//!
//! It reports what some parameters are sure to bring about. A value that only deployment settles gets the
//! benefit of the doubt.

mod aliases;
mod attributes;
mod code;
mod conditions;
mod dead_filter;
mod deployments;
mod identifiers;
mod macro_size;
mod missing_transform;
mod no_resources;
mod notifications;
mod opaque;
mod order;
mod overlaps;
mod packaging;
mod password_lifetime;
mod permissions;
mod resource;
mod rule;
mod sam_reads_first;
mod same_deployment;
mod secrets;
mod shared_code;
mod spelling;
mod stack;
mod text;
mod types;
mod written;
mod yaml_alias;

use std::cell::LazyCell;
use std::collections::HashSet;

use cfnkit_schema::Catalog;

use self::order::Order;
use self::resource::Resource;
pub use self::rule::{Finding, Report, Rule};
use self::stack::Stack;
use self::types::Types;
use crate::expand::{is_custom, is_marked};
use crate::{Diagnostic, Document, Node, expand_without_values, parameters, read_document};

const NOTIFICATION: &str = "Custom::BucketNotification";
const DEPLOYMENT: &str = "Custom::LambdaDeployment";

/// Checks templates against the types of some providers.
pub struct Checker<'c> {
    types: Types<'c>,
}

/// What expansion takes out of a template, and later rules still need.
struct Written {
    has_own_macro: bool,
    /// The logical ids of the functions that are marked `DeploymentOf`.
    built_by_sam: HashSet<String>,
}

impl<'c> Checker<'c> {
    /// A checker for the `ready` provider's types and for `others`, which win where a name is in both.
    pub fn new(ready: &'c Catalog, others: &'c Catalog) -> Self {
        Self { types: Types::new(ready, others) }
    }

    /// Checks the template in `source`.
    pub fn check(&self, source: &str) -> Report {
        let mut report = Report::default();
        let errors = self.check_source(source, &mut report).err().into_iter().flatten();
        let findings = &mut report.findings;
        findings.extend(errors.map(|diagnostic| Finding { rule: Rule::Template, diagnostic }));
        findings.sort_by_key(|it| it.diagnostic.span);
        let mut seen = HashSet::new();
        findings.retain(|it| seen.insert((it.diagnostic.span, it.diagnostic.message.clone())));
        report
    }

    fn check_source(&self, source: &str, report: &mut Report) -> Result<(), Vec<Diagnostic>> {
        let document = read_document(source).map_err(|error| vec![error])?;
        let findings = &mut report.findings;
        let written = self.check_written(source, &document, findings);
        let template = document.template;
        let compiled = parameters::are_used(&template).then(|| parameters::compile(&mut template.clone()));
        let errors = compiled.and_then(Result::err).into_iter().flatten();
        let plain = expand_without_values(template);
        // What is wrong inside a condition is the expander's to report.
        let is_new = |error: &Diagnostic| {
            plain.as_ref().err().is_none_or(|all| all.iter().all(|it| it.span != error.span))
        };
        findings
            .extend(errors.filter(is_new).map(|diagnostic| Finding { rule: Rule::Parameter, diagnostic }));
        let plain = plain?;
        if written.has_own_macro && findings.iter().all(|it| it.rule != Rule::MacroSize) {
            findings.extend(macro_size::check_expanded(&plain));
        }
        self.check_plain(&plain, &written, report);
        Ok(())
    }

    /// The rules about the template as it is written.
    fn check_written(&self, source: &str, document: &Document, findings: &mut Vec<Finding>) -> Written {
        let stack = Stack::of(&document.template);
        written::check(&stack, &self.types, findings);
        findings.extend(spelling::check(&stack));
        findings.extend(no_resources::check(&stack));
        findings.extend(missing_transform::check(&stack));
        findings.extend(yaml_alias::check(&stack, document));
        findings.extend(macro_size::check_source(&stack, source));
        findings.extend(sam_reads_first::check(&stack));
        findings.extend(shared_code::check(&stack));
        let marked = stack.resources.iter().filter(|it| is_marked(it.node));
        Written {
            has_own_macro: stack.has_own_macro(),
            built_by_sam: marked.map(|it| it.id.into()).collect(),
        }
    }

    /// The rules about the expanded template.
    fn check_plain(&self, template: &Node, written: &Written, report: &mut Report) {
        let Report { findings, skipped_types } = report;
        let stack = Stack::of(template);
        for resource in stack.resources.iter().chain(&stack.looped) {
            let found = self.types.check(&stack, resource);
            // A misspelt property would be reported a second time, as a missing one.
            if found.is_empty() && self.types.applies_to(&stack, resource) {
                match resource.kind {
                    NOTIFICATION => findings.extend(notifications::check_outline(&stack, resource)),
                    DEPLOYMENT => findings.extend(code::check_source(resource)),
                    _ => {}
                }
            }
            if is_custom(resource.node) && found.is_empty() && !self.types.applies_to(&stack, resource) {
                skipped_types.insert(resource.kind.to_owned());
            }
            findings.extend(found);
            if resource.kind == NOTIFICATION && self.types.is_ready_made(&stack, resource) {
                findings.extend(dead_filter::check(resource));
            }
            findings.extend(identifiers::check(&stack, &self.types, resource));
            findings.extend(secrets::check(&stack, &self.types, resource));
        }
        attributes::check(&stack, &self.types, findings);
        opaque::check(&stack, &self.types, findings);

        let all = |kind| stack.all(kind).filter(|it| self.types.applies_to(&stack, it)).collect::<Vec<_>>();
        let (notifications, deployments) = (all(NOTIFICATION), all(DEPLOYMENT));
        let passwords = all("Custom::GenPasswd");
        if !passwords.is_empty() {
            findings.extend(password_lifetime::check(&stack, &passwords));
        }
        let order = LazyCell::new(|| Order::of(&stack));
        if !notifications.is_empty() {
            permissions::check(&stack, &order, &notifications, findings);
            overlaps::check(&stack, &notifications, findings);
            notifications::check_buckets(&stack, &notifications, findings);
        }
        if !deployments.is_empty() {
            findings.extend(deployments.iter().filter_map(|it| code::check_is_not_a_path(it)));
            deployments::check(&stack, &order, &deployments, findings);
            aliases::check(&stack, findings);
            let is_plain =
                |it: &Resource| self.types.applies_to(&stack, it) && !written.built_by_sam.contains(it.id);
            findings.extend(same_deployment::check(&stack, is_plain));
        }
    }
}

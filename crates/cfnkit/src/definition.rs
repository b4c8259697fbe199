//! Finds an author's mistakes in a resource type, which would otherwise pass or be blamed on a template.

use std::any::type_name;

use crate::role::{REGION, ROLE_ARN};
use crate::{Error, Ownership, Replace, Resource, Result, Shape};

pub(crate) fn check<R: Resource>(properties: &Shape) -> Result<()> {
    let target = Shape::of::<R::Target>();
    let mut mistakes = properties.mistakes::<R::Properties>();
    if !target.is_object() {
        mistakes.push(format!(
            "Its Target, {}, has no named fields. If no property replaces the resource, use `struct Anywhere {{}}`.",
            type_name::<R::Target>()
        ));
    }
    for name in target.names().filter(|name| !properties.has_field(name)) {
        mistakes.push(format!(
            "Its Target has the field {name}, and its Properties do not. Put the Target into the Properties with \
             #[serde(flatten)]."
        ));
    }
    if let Some(name) = R::REF {
        let attributes = Shape::of::<R::Attributes>();
        if !attributes.has_field(name.split('.').next().unwrap_or(name)) {
            let names = attributes.names().collect::<Vec<_>>().join(", ");
            mistakes.push(format!("Its REF is {name}, which is not among its Attributes ({names})."));
        }
    }
    if R::OWNERSHIP != Ownership::PerInstance && R::REPLACE == Replace::OnAnyChange {
        mistakes.push(
            "It claims its Target, so a replacement with the same Target would be refused. Use \
             Replace::OnTargetChange."
                .to_owned(),
        );
    }
    if R::ASSUMES_ROLE && (!properties.has_field(ROLE_ARN) || target.has_field(ROLE_ARN)) {
        mistakes.push(format!(
            "It assumes a role, so {ROLE_ARN} must be in its Properties, and not in its Target."
        ));
    }
    if R::ASSUMES_ROLE && properties.has_field(REGION) && !target.has_field(REGION) {
        mistakes.push(format!("A thing cannot move to another region, so {REGION} must be in its Target."));
    }
    report(R::TYPE, &mistakes)
}

pub(crate) fn report(resource_type: &str, mistakes: &[String]) -> Result<()> {
    if mistakes.is_empty() {
        return Ok(());
    }
    Err(Error::bug(format!("{resource_type} is defined wrongly. {}", mistakes.join(" "))))
}

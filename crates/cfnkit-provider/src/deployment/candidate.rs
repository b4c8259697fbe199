//! What a deployment's version is to be, and how that differs from the function's own.

use cfnkit::{Error, Result};
use cfnkit_types::deployment::Properties;
use serde_json::Value;

use super::code::{Source, Wanted};
use super::settings::{self, FRAGILE, Fields};
use super::snapshot::{DESCRIPTION, KMS_KEY, Package, Snapshot};
use crate::mark::mark;

const LONGEST_DESCRIPTION: usize = 256;

pub(super) struct Candidate {
    /// Every setting that the template gives.
    pub(super) settings: Fields,
    /// Those that differ from the function's own. Nothing else is ever written.
    pub(super) changes: Fields,
    pub(super) package: Package,
    /// Absent if the code is the function's own.
    pub(super) source: Option<Source>,
    pub(super) is_signed: bool,
    /// The version's, which ends with the instance's mark.
    pub(super) description: String,
}

impl Candidate {
    pub(super) fn new(
        properties: &Properties,
        Wanted { package, source, is_signed }: Wanted,
        baseline: &Snapshot,
        token: &str,
    ) -> Result<Self> {
        let function = properties.function.name();
        let mut settings = settings::fields(properties.settings.clone(), function);
        let description = settings.remove(DESCRIPTION).unwrap_or_else(|| baseline.field(DESCRIPTION).clone());
        settings.iter_mut().for_each(|(name, value)| inherit(value, baseline.field(name)));
        let mut changes = settings.clone();
        changes.retain(|name, value| baseline.field(name) != value);
        check_restorable(function, &changes, baseline)?;

        let mark = mark(token);
        let room = LONGEST_DESCRIPTION - mark.len() - 1;
        let text: String = description.as_str().unwrap_or_default().chars().take(room).collect();
        let description = if text.is_empty() { mark } else { format!("{text} {mark}") };
        Ok(Self { settings, changes, package, source, is_signed, description })
    }

    pub(super) fn changes_code_of(&self, baseline: &Snapshot) -> bool {
        !self.package.is_same_as(&baseline.package)
    }

    /// The function's own values for the changed settings that Lambda might not take back.
    pub(super) fn fragile(&self, baseline: &Snapshot) -> Fields {
        let changed = FRAGILE.into_iter().filter(|name| self.changes.contains_key(*name));
        let own = changed.map(|name| (name.to_owned(), baseline.field(name).clone()));
        own.filter(|(_, value)| names_something(value)).collect()
    }
}

/// A setting whose own value is not known could never be put back.
fn check_restorable(function: &str, changes: &Fields, baseline: &Snapshot) -> Result<()> {
    // Such a runtime is named by a `RuntimeConfig`, which is neither recorded nor written.
    if changes.contains_key("Runtime") && baseline.text("Runtime") == "custom" {
        return Err(Error::new(format!(
            "Runtime could not be put back afterwards, as function {function} has a customer-managed one. Leave it out."
        )));
    }
    // Changing the key makes Lambda encrypt the variables again.
    let rekeyed = changes.contains_key(KMS_KEY).then_some("Environment");
    let mut touched = changes.keys().map(String::as_str).chain(rekeyed);
    match touched.find(|name| !baseline.fields.contains_key(*name)) {
        None => Ok(()),
        Some(name @ ("Environment" | "ImageConfig")) => Err(Error::new(format!(
            "{name} could not be put back afterwards, as the provider cannot decrypt function {function}'s. \
             Grant it kms:Decrypt through the provider stack's parameter DeploymentPolicyArns."
        ))),
        Some(name) => Err(Error::new(format!(
            "{name} could not be put back afterwards, as function {function} has none. Leave it out."
        ))),
    }
}

/// A part that has no value to reset it to keeps the function's own.
fn inherit(value: &mut Value, own: &Value) {
    match value {
        Value::Null => *value = own.clone(),
        Value::Object(parts) => parts.iter_mut().for_each(|(name, part)| inherit(part, &own[name])),
        _ => {}
    }
}

fn names_something(value: &Value) -> bool {
    match value {
        Value::String(text) => !text.is_empty(),
        Value::Array(items) => !items.is_empty(),
        Value::Object(parts) => parts.values().any(names_something),
        _ => false,
    }
}

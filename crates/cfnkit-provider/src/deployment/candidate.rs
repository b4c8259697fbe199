//! The candidate: the version that a deployment is about to publish, and how it differs from the baseline.

use cfnkit::{Error, Result};
use cfnkit_types::deployment::Properties;
use serde_json::Value;

use super::code::{DesiredCode, Source};
use super::settings::{self, FRAGILE, Fields};
use super::snapshot::{DESCRIPTION, KMS_KEY, Package, Snapshot};
use crate::mark::mark;

const MAX_DESCRIPTION_LENGTH: usize = 256;

pub(super) struct Candidate {
    /// Every setting that the template gives.
    pub(super) settings: Fields,
    /// The settings that differ from the baseline. No other setting is written.
    pub(super) changes: Fields,
    pub(super) package: Package,
    /// This is `None` if the deployment keeps the function's code.
    pub(super) source: Option<Source>,
    pub(super) is_signed: bool,
    /// The version's description, which ends with the instance's mark.
    pub(super) description: String,
}

impl Candidate {
    pub(super) fn new(
        properties: &Properties,
        DesiredCode { package, source, is_signed }: DesiredCode,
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
        let room = MAX_DESCRIPTION_LENGTH - mark.len() - 1;
        let text: String = description.as_str().unwrap_or_default().chars().take(room).collect();
        let description = if text.is_empty() { mark } else { format!("{text} {mark}") };
        Ok(Self { settings, changes, package, source, is_signed, description })
    }

    pub(super) fn changes_code_of(&self, baseline: &Snapshot) -> bool {
        !self.package.is_same_as(&baseline.package)
    }

    /// The baseline's values for those changed settings that Lambda might reject during the restore.
    pub(super) fn fragile(&self, baseline: &Snapshot) -> Fields {
        let changed = FRAGILE.into_iter().filter(|name| self.changes.contains_key(*name));
        let original = changed.map(|name| (name.to_owned(), baseline.field(name).clone()));
        original.filter(|(_, value)| names_something(value)).collect()
    }
}

/// Fails if the run would change a setting whose original value is unknown, and so could not be restored.
fn check_restorable(function: &str, changes: &Fields, baseline: &Snapshot) -> Result<()> {
    // A customer-managed runtime is set through `RuntimeConfig`, which the provider neither reads nor writes.
    if changes.contains_key("Runtime") && baseline.text("Runtime") == "custom" {
        return Err(Error::new(format!(
            "Runtime could not be put back afterwards, as function {function} has a customer-managed one. Leave Runtime out."
        )));
    }
    // Changing the key makes Lambda encrypt the variables again.
    let rekeyed = changes.contains_key(KMS_KEY).then_some("Environment");
    let mut touched = changes.keys().map(String::as_str).chain(rekeyed);
    match touched.find(|name| !baseline.fields.contains_key(*name)) {
        None => Ok(()),
        Some(name @ ("Environment" | "ImageConfig")) => Err(Error::new(format!(
            "{name} could not be put back afterwards, as the provider cannot decrypt that setting of function \
             {function}. Grant the provider kms:Decrypt through the provider stack's parameter DeploymentPolicyArns."
        ))),
        Some(name) => Err(Error::new(format!(
            "{name} could not be put back afterwards, as function {function} has none. Leave {name} out."
        ))),
    }
}

/// Fills each nested field that the template omits, and that has no default, with the baseline's value.
fn inherit(value: &mut Value, original: &Value) {
    match value {
        Value::Null => *value = original.clone(),
        Value::Object(parts) => parts.iter_mut().for_each(|(name, part)| inherit(part, &original[name])),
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

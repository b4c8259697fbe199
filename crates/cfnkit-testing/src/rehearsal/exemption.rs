//! Findings that a script declares to be the resource's intended behaviour.

use serde::Deserialize;
use serde_json::Value;

use super::{Harm, Scenario};

/// One item of a script's `Exemptions`.
#[derive(Clone, Deserialize)]
#[serde(rename_all = "PascalCase", deny_unknown_fields, expecting = "a map with Harm and Because")]
pub(super) struct Exemption {
    harm: Harm,
    /// Names of scenarios. Without them, it applies to all.
    scenarios: Option<Vec<String>>,
    /// It applies only once a request of the same play has failed with this text in its reason.
    after_failure: Option<String>,
    pub(super) because: String,
}

impl Exemption {
    pub(super) fn parse_list(list: &Value) -> Result<Vec<Self>, String> {
        let items = list.as_array().ok_or("Exemptions must be a list")?.iter().zip(1..);
        let parse =
            |(item, number)| Self::parse(item).map_err(|it| format!("item {number} of Exemptions: {it}"));
        items.map(parse).collect()
    }

    fn parse(item: &Value) -> Result<Self, String> {
        let exemption = Self::deserialize(item).map_err(|error| error.to_string())?;
        let names = Scenario::all().map(Scenario::name);
        if let Some(unknown) = exemption.scenarios.iter().flatten().find(|it| !names.contains(&it.as_str())) {
            return Err(format!("{unknown:?} is not a scenario; the scenarios are {}", names.join(", ")));
        }
        if exemption.because.trim().is_empty() {
            return Err("Because must say why the finding is intended".into());
        }
        Ok(exemption)
    }

    /// `failures` are the reasons of the play's failed requests so far.
    pub(super) fn covers(&self, harm: Harm, scenario: Scenario, failures: &[String]) -> bool {
        self.harm == harm
            && self.scenarios.as_ref().is_none_or(|names| names.iter().any(|name| name == scenario.name()))
            && self.after_failure.as_ref().is_none_or(|text| failures.iter().any(|it| it.contains(text)))
    }
}

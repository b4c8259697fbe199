//! How an SSM parameter changed.

use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};

use cfnkit_testing::{Parameter, Parameters};
use serde::Serialize;

use super::write_line;
use crate::style::{STRONG, inert};

#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
pub struct ParameterChange {
    parameter: String,
    region: String,
    before: Option<Shown>,
    after: Option<Shown>,
}

#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
struct Shown {
    version: i64,
    r#type: String,
    value: String,
}

impl ParameterChange {
    pub fn between(before: &Parameters, after: &Parameters) -> Vec<Self> {
        let places: BTreeSet<_> = before.keys().chain(after.keys()).collect();
        let changed = places.into_iter().filter(|place| before.get(place) != after.get(place));
        let change = |place: &(String, String)| Self {
            region: place.0.clone(),
            parameter: place.1.clone(),
            before: before.get(place).map(Shown::of),
            after: after.get(place).map(Shown::of),
        };
        changed.map(change).collect()
    }
}

impl Shown {
    fn of(Parameter { version, kind, value, .. }: &Parameter) -> Self {
        let value = if kind == "SecureString" { "****" } else { value };
        Self { version: *version, r#type: kind.clone(), value: value.into() }
    }
}

impl Display for ParameterChange {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "  Parameter {STRONG}{}{STRONG:#} in {}", inert(&self.parameter), inert(&self.region))?;
        for (is_new, shown) in [(false, &self.before), (true, &self.after)] {
            if let Some(Shown { version, r#type, value }) = shown {
                write_line(f, is_new, &format!("version {version}, {type}: {value}"))?;
            }
        }
        Ok(())
    }
}

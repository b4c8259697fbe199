//! A test's own view of Parameter Store. Nothing here counts as a call or meets a fault.

use std::collections::BTreeMap;

use serde_json::json;

use super::Ssm;
use crate::Sandbox;

/// The latest version of every parameter, by region and name.
pub type Parameters = BTreeMap<(String, String), Parameter>;

/// One version of an SSM parameter.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Parameter {
    /// Its number, from 1.
    pub version: i64,
    /// `String`, `StringList` or `SecureString`.
    pub kind: String,
    /// The value, decrypted.
    pub value: String,
    /// The description, or empty.
    pub description: String,
    /// A `SecureString`'s KMS key.
    pub key_id: Option<String>,
}

impl Sandbox {
    /// The latest version of every parameter.
    pub fn parameters(&self) -> Parameters {
        self.service::<Ssm>().latest()
    }

    /// Each version of a parameter that SSM still has, oldest first.
    pub fn parameter_history(&self, region: &str, name: &str) -> Vec<Parameter> {
        self.service::<Ssm>().now.get(&(region.into(), name.into())).cloned().unwrap_or_default()
    }

    /// A parameter's latest version, if it exists.
    pub fn parameter(&self, region: &str, name: &str) -> Option<Parameter> {
        self.service::<Ssm>().now.get(&(region.into(), name.into()))?.last().cloned()
    }

    /// Makes a parameter or overwrites it, as somebody else would. With no `description`, it keeps its own.
    ///
    /// # Panics
    /// If SSM would refuse.
    #[track_caller]
    pub fn put_parameter(
        &self,
        region: &str,
        name: &str,
        kind: &str,
        value: &str,
        description: Option<&str>,
    ) {
        let input = json!({"Type": kind, "Value": value, "Description": description, "Overwrite": true});
        self.service::<Ssm>().put((region.into(), name.into()), &input).expect("SSM accepts the parameter");
    }

    /// Deletes a parameter with all its versions, and says whether it existed.
    pub fn delete_parameter(&self, region: &str, name: &str) -> bool {
        self.service::<Ssm>().delete((region.into(), name.into())).is_ok()
    }
}

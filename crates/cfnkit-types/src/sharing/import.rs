//! `Custom::SharedValueImport`

use cfnkit_template::Extension;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Content;
use crate::definition::ROLLBACK_ACTION;
use crate::parameter::{DELETE, GET, Name, PUT, Region};
use crate::{Definition, Lifecycle};

/// Reads a shared value, and leaves a note in SSM for `cfnkit consumers`. It reads again only when one of its
/// properties changes.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub struct Properties {
    #[serde(flatten)]
    pub source: Source,
    /// The text or list to use if the value is not published. Without it, the import fails.
    pub default: Option<Content>,
    /// Any text. Changing it reads the value again.
    pub refresh: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub struct Source {
    /// The value's name under `/cfnkit/shared/`.
    pub name: Name,
    /// The region to read from. The default is the provider's own.
    pub region: Option<Region>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub struct Attributes {
    /// The text or list.
    pub value: Content,
    /// The version that was read, or 0 for the `Default`.
    pub version: i64,
}

impl Definition for Properties {
    const TYPE: &str = "Custom::SharedValueImport";
    const LIFECYCLE: Lifecycle = Lifecycle::Mutable;
    const ACTIONS: &[&str] = &[GET, PUT, DELETE, ROLLBACK_ACTION];
    const EXTENSION: Extension = Extension::giving("Value");
    type Target = Source;
    type Attributes = Attributes;
}

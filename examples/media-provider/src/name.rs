//! Names that no other resource can have.

use cfnkit::Context;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub struct Prefix {
    /// How the name begins. A suffix makes it unique.
    #[schemars(regex(pattern = "^[A-Za-z0-9._-]{1,100}$"))]
    name_prefix: String,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub struct Named {
    /// The whole name, which `Ref` also returns.
    pub name: String,
}

impl Prefix {
    /// Whatever has this name was made by this instance, so it is safe to change and to delete.
    pub fn name(&self, cx: &Context) -> String {
        format!("{}-{}", self.name_prefix, cx.token())
    }
}

use serde::{Deserialize, Serialize};

use crate::Shape;

/// Every type that a provider serves. A provider prints it when run with `--describe`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct Catalog {
    /// The types, in the order registered.
    pub types: Vec<ResourceType>,
}

impl Catalog {
    /// The type called `name`, such as `Custom::Lower`.
    pub fn get(&self, name: &str) -> Option<&ResourceType> {
        self.types.iter().find(|candidate| candidate.name == name)
    }
}

/// What a template author, a linter or an IAM policy needs to know about one type.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct ResourceType {
    /// The `Type` in a template.
    pub name: String,
    /// Whether it changes anything.
    pub kind: Kind,
    /// Its properties. The shape's description is the type's.
    pub properties: Shape,
    /// What `Fn::GetAtt` can read.
    pub attributes: Shape,
    /// The attribute that `Ref` returns, if not an id of the framework's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reference: Option<String>,
    /// The properties whose change replaces the resource.
    pub replace_on: Vec<String>,
    /// The IAM actions that it may call.
    pub actions: Vec<String>,
}

/// Whether a type changes anything.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    /// It makes something, and removes it on delete.
    Resource,
    /// It only computes or reads.
    Query,
}

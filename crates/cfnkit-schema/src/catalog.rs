use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::Shape;
use crate::keywords::alternatives;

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

impl ResourceType {
    /// The name without `Custom::`.
    pub fn short_name(&self) -> &str {
        self.name.trim_start_matches("Custom::")
    }

    /// Its properties as a template writes them: with the two that CloudFormation itself reads.
    ///
    /// `ServiceToken` is optional here, as a macro may supply it.
    pub fn template_properties(&self) -> Shape {
        let mut fields = Map::new();
        fields.insert("ServiceToken".into(), json!({"type": "string", "description": "The provider's ARN."}));
        let description = "How many seconds CloudFormation waits for an answer.";
        fields.insert(
            "ServiceTimeout".into(),
            json!({"type": "integer", "minimum": 1, "maximum": 3600, "description": description}),
        );
        let own = self.properties.as_json();
        let mut schema = own.as_object().cloned().unwrap_or_default();
        if own.get("type").is_none() && alternatives(own).next().is_none() {
            schema.entry("additionalProperties").or_insert(true.into());
        }
        let declared = own["properties"].as_object().cloned().unwrap_or_default();
        schema.insert("type".into(), "object".into());
        schema.insert("properties".into(), Value::Object(declared.into_iter().chain(fields).collect()));
        Shape(schema.into())
    }
}

/// Whether a type changes anything.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    /// It makes something, and removes it on delete.
    Resource,
    /// It only computes or reads.
    Query,
}

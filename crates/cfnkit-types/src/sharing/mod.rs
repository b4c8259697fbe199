//! Values that one stack publishes and others import.

pub mod consumers;
pub mod import;
pub mod value;

use cfnkit_schema::Problems;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The most that SSM's standard tier holds.
const MAX_BYTES: usize = 4096;

#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Content {
    Text(String),
    List(Vec<String>),
}

impl Content {
    /// The text that SSM stores.
    pub fn stored(&self) -> String {
        match self {
            Self::Text(text) => text.clone(),
            Self::List(items) => items.join(","),
        }
    }

    /// Finds what SSM would refuse, or would give back changed.
    fn check(&self, problems: &mut Problems) {
        let stored = self.stored();
        if stored.is_empty() {
            problems
                .add("Value", "is empty, which SSM cannot hold. Publish nothing, and give imports a Default");
        } else if stored.len() > MAX_BYTES {
            problems.add("Value", format!("has {} bytes, and SSM holds at most {MAX_BYTES}", stored.len()));
        }
        if stored.contains("{{resolve:") {
            let problem = "is a secure dynamic reference, which CloudFormation does not resolve for a custom \
                           resource. Share the secret's name or ARN instead";
            problems.add("Value", problem);
        } else if stored.split_once("{{").is_some_and(|(_, rest)| rest.contains("}}")) {
            problems
                .add("Value", "has text in {{ }}, which SSM refuses. Encode it, with Fn::Base64 for example");
        }
        if let Self::List(items) = self {
            let problem = "is empty or has a comma, which an SSM list cannot hold. Share the list as text";
            for (index, item) in items.iter().enumerate() {
                if item.is_empty() || item.contains(',') {
                    problems.add(format!("Value[{index}]"), problem);
                }
            }
        }
    }
}

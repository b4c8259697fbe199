//! A shared value, as a template and as SSM hold it.

use cfnkit::Problems;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::parameter::Kind;

/// The most that SSM's standard tier holds.
const MOST_BYTES: usize = 4096;

#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub(super) enum Content {
    Text(String),
    List(Vec<String>),
}

impl Content {
    /// `None` for a secret, which is never shared.
    pub(super) fn from_ssm(kind: &Kind, value: &str) -> Option<Self> {
        match kind {
            Kind::String => Some(Self::Text(value.into())),
            Kind::StringList => Some(Self::List(value.split(',').map(Into::into).collect())),
            _ => None,
        }
    }

    pub(super) fn to_ssm(&self) -> (Kind, String) {
        match self {
            Self::Text(text) => (Kind::String, text.clone()),
            Self::List(items) => (Kind::StringList, items.join(",")),
        }
    }

    pub(super) fn digest(&self) -> String {
        cfnkit::state::digest(json!(self))
    }

    /// Finds what SSM would refuse, or would give back changed.
    pub(super) fn check(&self, problems: &mut Problems) {
        let (_, stored) = self.to_ssm();
        if stored.is_empty() {
            problems
                .add("Value", "is empty, which SSM cannot hold. Publish nothing, and give imports a Default");
        } else if stored.len() > MOST_BYTES {
            problems.add("Value", format!("has {} bytes, and SSM holds at most {MOST_BYTES}", stored.len()));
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

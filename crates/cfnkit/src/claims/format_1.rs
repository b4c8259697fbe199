//! Reads a claim record of format 1, in which each resource type listed its own holders.
//!
//! Such a record has `claims`, a map from token to `owner` and `stack`, and `maker`, the token that made the
//! thing or null if it was found. Those fields stay in the record, as the type's own.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value};

use super::record::{ClaimRecord, Claims, Holder};

#[derive(Deserialize)]
pub(super) struct AnyFormat {
    ownership: Option<Claims>,
    #[serde(flatten)]
    own_fields: Map<String, Value>,
}

impl From<AnyFormat> for ClaimRecord {
    fn from(AnyFormat { ownership, own_fields }: AnyFormat) -> Self {
        Self { ownership: ownership.unwrap_or_else(|| migrate(&own_fields)), own_fields }
    }
}

fn migrate(fields: &Map<String, Value>) -> Claims {
    let claims = fields.get("claims").and_then(|claims| BTreeMap::<String, Holder>::deserialize(claims).ok());
    let holder = |(token, holder)| Holder { token, is_complete: true, ..holder };
    let holders: Vec<_> = claims.into_iter().flatten().map(holder).collect();
    let Some(first) = holders.first() else { return Claims::default() };
    let maker = fields.get("maker").and_then(Value::as_str);
    let token = maker.unwrap_or(&first.token).to_owned();
    Claims { token, was_found: maker.is_none(), holders, ..Claims::default() }
}

//! A shared value as SSM holds it.

pub(super) use cfnkit_types::sharing::Content;
use serde_json::json;

use crate::parameter::Kind;

pub(super) trait SsmValue: Sized {
    /// Returns `None` for a secret, which is never shared.
    fn from_ssm(kind: &Kind, value: &str) -> Option<Self>;
    fn to_ssm(&self) -> (Kind, String);
    fn digest(&self) -> String;
}

impl SsmValue for Content {
    fn from_ssm(kind: &Kind, value: &str) -> Option<Self> {
        match kind {
            Kind::String => Some(Self::Text(value.into())),
            Kind::StringList => Some(Self::List(value.split(',').map(Into::into).collect())),
            _ => None,
        }
    }

    fn to_ssm(&self) -> (Kind, String) {
        (if matches!(self, Self::List(_)) { Kind::StringList } else { Kind::String }, self.stored())
    }

    fn digest(&self) -> String {
        cfnkit::state::digest(json!(self))
    }
}

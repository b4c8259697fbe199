//! What a template says about a password.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::parameter::Name;

/// A random password, kept as an SSM `SecureString`. It changes only with `Salt`, `Length`, `ExcludeCharacters`
/// or a minimum.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub(crate) struct Properties {
    #[serde(flatten)]
    pub(super) place: Place,
    /// How many characters it has. The default is 30, the most that RDS for Oracle takes.
    #[schemars(range(min = 4, max = 1024))]
    pub(super) length: Option<u16>,
    /// Any text. A new one rotates the password, and the previous one gives the previous password back.
    pub(super) salt: Option<String>,
    /// The KMS key that encrypts it, in place of `alias/aws/ssm`. The provider stack's `PasswordKeyArns` must
    /// name it. A change keeps the password.
    pub(super) kms_key_id: Option<String>,
    /// Characters that never appear. The alphabet is the ASCII letters, the digits and `-`. If you exclude
    /// `-` and give `MinSymbols`, the symbols are `+._`.
    pub(super) exclude_characters: Option<String>,
    /// The fewest lower-case letters. The default is 1, unless all are excluded.
    pub(super) min_lower: Option<u16>,
    /// The fewest capitals. The default is 1, unless all are excluded.
    pub(super) min_upper: Option<u16>,
    /// The fewest digits. The default is 1, unless all are excluded.
    pub(super) min_digits: Option<u16>,
    /// The fewest symbols. The default is 1, unless all are excluded.
    pub(super) min_symbols: Option<u16>,
    /// `true` gives the password itself as `Value`, if the provider stack has `AllowReturnValue`. CloudFormation
    /// may show it wherever it is used.
    #[serde(default)]
    pub(super) return_value: bool,
    /// `true` takes up a `SecureString` that already has this `Name`, such as a retained one, and keeps its value.
    #[serde(default)]
    pub(super) adopt: bool,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub(crate) struct Place {
    /// The parameter's name under `/cfnkit/secrets/`, such as `app/db`. A new name keeps the password. Without
    /// a name, another logical id is another password.
    pub(super) name: Option<Name>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub(crate) struct Attributes {
    /// The parameter's full name.
    pub(super) name: String,
    /// The parameter's ARN.
    pub(super) arn: String,
    /// The parameter's version, for an `ssm-secure` reference that changes when the password does.
    pub(super) version: i64,
    /// The password. It is there only with `ReturnValue: true`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) value: Option<String>,
}

impl Place {
    /// A password without a name is called by the token of its `instance`.
    pub(super) fn name<'a>(&'a self, instance: &'a str) -> &'a str {
        self.name.as_ref().map_or(instance, |name| &name.0)
    }

    pub(super) fn path(&self, instance: &str) -> String {
        format!("/cfnkit/secrets/{}", self.name(instance))
    }
}

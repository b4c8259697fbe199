//! `$LATEST` or a version, as one read found it.

use aws_sdk_lambda::operation::get_function::GetFunctionOutput;
use aws_sdk_lambda::types::{LastUpdateStatus, ResolvedS3Object, State};
use cfnkit::{Error, Result};
use serde_json::{Value, json};

use super::settings::{self, Fields};

/// The name under which a run records the package, beside the settings' names.
pub(super) const CODE: &str = "Code";
pub(super) const DESCRIPTION: &str = "Description";
pub(super) const KMS_KEY: &str = "KmsKeyArn";
/// The tag that opens a function to deployments.
pub(super) const OPT_IN: (&str, &str) = ("cfnkit:deployments", "enabled");

/// This is not `Debug`, because it has the environment variables and a signed URL.
#[derive(Clone)]
pub(super) struct Snapshot {
    pub(super) arn: String,
    pub(super) revision: String,
    /// A setting that could not be read is absent.
    pub(super) fields: Fields,
    pub(super) package: Package,
    /// The URL of the zip, or the URI of the image by digest.
    pub(super) location: String,
    /// The zip's S3 object, if its storage mode is `REFERENCE`. Lambda gives no URL for such a zip.
    pub(super) reference: Option<ResolvedS3Object>,
    pub(super) size: u64,
    pub(super) status: Status,
    /// Whether the function has the [`OPT_IN`] tag, or why Lambda could not read its tags.
    pub(super) is_opted_in: Result<bool>,
}

/// The fields that `UpdateFunctionCode` sets.
#[derive(Clone)]
pub(super) struct Package {
    /// Empty for an image that has yet to be applied.
    pub(super) sha256: String,
    pub(super) image: Option<String>,
    pub(super) architecture: String,
    pub(super) kms_key: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Status {
    Ready,
    Busy,
    /// The function or its last update failed, for this reason.
    Failed(String),
}

impl Snapshot {
    pub(super) fn of(function: &str, output: GetFunctionOutput) -> Result<Self> {
        let (Some(found), code) = (output.configuration, output.code) else {
            return Err(Error::new(format!("Lambda returned no configuration for function {function}.")));
        };
        let status = match (&found.state, &found.last_update_status) {
            (Some(State::Pending), _) | (_, Some(LastUpdateStatus::InProgress)) => Status::Busy,
            (Some(State::Failed), _) => Status::Failed(found.state_reason.clone().unwrap_or_default()),
            (_, Some(LastUpdateStatus::Failed)) => {
                Status::Failed(found.last_update_status_reason.clone().unwrap_or_default())
            }
            _ => Status::Ready,
        };
        let code = code.unwrap_or_else(|| aws_sdk_lambda::types::FunctionCodeLocation::builder().build());
        // GetFunction succeeds even when it cannot read the tags.
        let is_opted_in = match output.tags_error {
            Some(error) => Err(Error::new(format!(
                "Lambda could not read the tags of function {function}: {}: {}.",
                error.error_code,
                error.message.trim_end_matches('.')
            ))),
            None => Ok(output.tags.is_some_and(|tags| tags.get(OPT_IN.0).is_some_and(|it| it == OPT_IN.1))),
        };
        Ok(Self {
            fields: settings::fields(settings::read(&found), function),
            package: Package {
                sha256: found.code_sha256().unwrap_or_default().to_owned(),
                image: code.image_uri,
                architecture: found.architectures().first().map_or("x86_64", |it| it.as_str()).to_owned(),
                kms_key: code.source_kms_key_arn.filter(|key| !key.is_empty()),
            },
            location: code.resolved_image_uri.or(code.location).unwrap_or_default(),
            reference: code.resolved_s3_object,
            size: found.code_size.try_into().unwrap_or_default(),
            arn: found.function_arn.unwrap_or_default(),
            revision: found.revision_id.unwrap_or_default(),
            status,
            is_opted_in,
        })
    }

    /// A setting, or null.
    pub(super) fn field(&self, name: &str) -> &Value {
        self.fields.get(name).unwrap_or(&Value::Null)
    }

    pub(super) fn text(&self, name: &str) -> &str {
        self.field(name).as_str().unwrap_or_default()
    }
}

impl Package {
    /// Identifies a package before it is applied. An image's hash is not known by then, so its URI is used.
    pub(super) fn identity(&self) -> Value {
        json!([self.image.as_ref().unwrap_or(&self.sha256), self.architecture, self.kms_key])
    }

    /// Whether both packages run the same code, even if their images have different names.
    pub(super) fn is_same_as(&self, other: &Self) -> bool {
        self.sha256 == other.sha256
            && self.architecture == other.architecture
            && self.kms_key == other.kms_key
    }
}

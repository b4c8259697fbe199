//! What a template says about a deployment.

use cfnkit::Problems;
use cfnkit_template::lambda::{Given, Sources};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::settings::Settings;
use crate::arn::Arn;

const MOST_ENVIRONMENT_BYTES: usize = 4096;

/// One published version of a Lambda function, with its own code and settings. A setting that is left out
/// is the function's own. `$LATEST` is put back as it was.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub(crate) struct Properties {
    #[serde(flatten)]
    pub(super) function: Function,
    /// Exactly one of `S3Bucket` with `S3Key`, `ImageUri`, `ZipFile` and `FromLatest`.
    pub(super) code: Code,
    /// The hash that the code must have, as Lambda reports it. With it, new bytes under an old key or tag
    /// cannot be published by accident.
    pub(super) code_sha256: Option<String>,
    /// The instruction set.
    #[schemars(length(equal = 1), extend("items" = {"type": "string", "enum": ["x86_64", "arm64"]}))]
    pub(super) architectures: Option<Vec<String>>,
    #[serde(flatten)]
    pub(super) settings: Settings,
    /// `true` deploys even though a trigger on the unqualified function may run the new code for some seconds.
    #[serde(default)]
    pub(super) allow_latest_traffic: bool,
    /// Any text. Changing it publishes a new version.
    #[expect(dead_code, reason = "any change replaces the resource")]
    refresh: Option<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub(crate) struct Function {
    /// The function's name or unqualified ARN. It must have the tag `cfnkit:deployments=enabled`.
    pub(super) function_name: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
#[schemars(extend("x-advice" = "Nothing uploads a local path for a custom resource: upload the zip, and give \
                                S3Bucket and S3Key"))]
pub(super) struct Code {
    /// The bucket that holds the zip.
    pub(super) s3_bucket: Option<String>,
    /// The zip's key.
    pub(super) s3_key: Option<String>,
    /// The object's version.
    pub(super) s3_object_version: Option<String>,
    /// An image in ECR, by tag or digest.
    pub(super) image_uri: Option<String>,
    /// Python or Node.js source, stored as `index.py` or `index.js`.
    pub(super) zip_file: Option<String>,
    /// `true` keeps the function's own code.
    #[serde(default)]
    pub(super) from_latest: bool,
    /// The key that encrypts the stored zip.
    #[serde(rename = "SourceKMSKeyArn")]
    pub(super) source_kms_key_arn: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub(crate) struct Attributes {
    /// The version's number, for an alias.
    pub(super) version: String,
    /// The version's ARN.
    pub(super) version_arn: String,
    /// The hash of its code.
    pub(super) code_sha256: String,
}

impl Function {
    /// The bare name, so that both spellings take the same lock.
    pub(super) fn name(&self) -> &str {
        self.function_name.split_once(":function:").map_or(&self.function_name, |(_, name)| name)
    }
}

impl Properties {
    /// `CodeSha256` in the form that Lambda reports. A blank one expects nothing.
    pub(super) fn expected_hash(&self) -> Option<&str> {
        self.code_sha256.as_deref().map(|hash| hash.trim_start_matches("sha256:")).filter(|it| !it.is_empty())
    }

    pub(super) fn check(&self, region: &str, problems: &mut Problems) {
        let name = self.function.name();
        let is_name = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c);
        if !(1..=64).contains(&name.len()) || !name.chars().all(is_name) {
            problems.add("FunctionName", "must be a function's name or ARN, without a version or alias");
        }
        if std::env::var("AWS_LAMBDA_FUNCTION_NAME").is_ok_and(|own| own == name) {
            problems.add("FunctionName", "is the provider's own function, which no deployment may change");
        }
        if let Some(arn) = Arn::parse(&self.function.function_name).filter(|arn| arn.region != region) {
            problems.add("FunctionName", format!("is in {}; use a provider in that region", arn.region));
        }
        self.code.check(problems);

        let Some(environment) = &self.settings.environment else { return };
        for (name, _) in environment.variables.iter().filter(|(_, value)| value.contains("{{resolve:")) {
            problems.add(
                format!("Environment.Variables.{name}"),
                "is a dynamic reference, which CloudFormation does not resolve for a custom resource. Pass the \
                 secret's ARN, and read it when the function starts",
            );
        }
        let size = json!(environment.variables).to_string().len();
        if size > MOST_ENVIRONMENT_BYTES {
            let advice = "keep large values in SSM or S3";
            problems.add("Environment", format!("is {size} bytes, and Lambda allows 4 KB; {advice}"));
        }
    }
}

impl Code {
    fn check(&self, problems: &mut Problems) {
        let given = |text: &Option<String>| match text.as_deref() {
            None => Given::No,
            Some("") => Given::Blank,
            Some(_) => Given::Yes,
        };
        let from_latest = if self.from_latest { Given::Yes } else { Given::No };
        let s3 = [&self.s3_bucket, &self.s3_key, &self.s3_object_version].map(given);
        Sources { s3, others: [given(&self.image_uri), given(&self.zip_file), from_latest] }.check(problems);
    }
}

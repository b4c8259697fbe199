//! The environment variables of every process that talks to a local AWS.

use std::collections::{BTreeMap, btree_map};

use crate::{LOOKUP_ROLE_ARN, REGION, STATE_BUCKET};

/// A set of environment variables. A [`Function`](crate::Function) gets these and no others.
///
/// It can also be given to [`Command::envs`](std::process::Command::envs).
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Environment(BTreeMap<String, String>);

impl Environment {
    /// For a provider on a local AWS at `endpoint`: [`lambda`](Self::lambda), [`loopback`](Self::loopback),
    /// the state bucket and the role for lookups.
    pub fn sandbox(endpoint: &str) -> Self {
        let local = Self::lambda().extend(Self::loopback(endpoint));
        local.state_bucket(STATE_BUCKET).set("CFNKIT_LOOKUP_ROLE_ARN", LOOKUP_ROLE_ARN)
    }

    /// Keeps any AWS client at `endpoint`: dummy credentials, and no profile, instance metadata or telemetry.
    pub fn loopback(endpoint: &str) -> Self {
        Self::default().extend([
            ("AWS_ENDPOINT_URL", endpoint),
            ("AWS_REGION", REGION),
            ("AWS_DEFAULT_REGION", REGION),
            ("AWS_ACCESS_KEY_ID", "test"),
            ("AWS_SECRET_ACCESS_KEY", "test"),
            ("AWS_CONFIG_FILE", "/dev/null"),
            ("AWS_SHARED_CREDENTIALS_FILE", "/dev/null"),
            ("AWS_EC2_METADATA_DISABLED", "true"),
            ("SAM_CLI_TELEMETRY", "0"),
            ("CHECKPOINT_DISABLE", "1"),
        ])
    }

    /// What Lambda tells a function about itself, and this process's `PATH`. It names no endpoint.
    pub fn lambda() -> Self {
        let path = std::env::var("PATH").map(|path| ("PATH", path));
        Self::default().extend(path).extend([
            ("AWS_LAMBDA_FUNCTION_NAME", "cfnkit-provider"),
            ("AWS_LAMBDA_FUNCTION_VERSION", "$LATEST"),
            ("AWS_LAMBDA_FUNCTION_MEMORY_SIZE", "256"),
            ("AWS_LAMBDA_LOG_GROUP_NAME", "/aws/lambda/cfnkit-provider"),
            ("AWS_LAMBDA_LOG_STREAM_NAME", "local"),
            ("AWS_EC2_METADATA_DISABLED", "true"),
        ])
    }

    /// Names the bucket that holds the provider's state.
    pub fn state_bucket(self, bucket: &str) -> Self {
        self.set("CFNKIT_STATE_BUCKET", bucket)
    }

    /// Adds or overrides a variable.
    pub fn set(self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.extend([(name, value)])
    }

    /// Adds or overrides several.
    pub fn extend(
        mut self,
        variables: impl IntoIterator<Item = (impl Into<String>, impl Into<String>)>,
    ) -> Self {
        self.0.extend(variables.into_iter().map(|(name, value)| (name.into(), value.into())));
        self
    }

    /// Removes a variable.
    pub fn unset(mut self, name: &str) -> Self {
        self.0.remove(name);
        self
    }
}

impl IntoIterator for Environment {
    type Item = (String, String);
    type IntoIter = btree_map::IntoIter<String, String>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

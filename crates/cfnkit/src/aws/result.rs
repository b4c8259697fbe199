use std::fmt::Display;

use aws_sdk_s3::error::ProvideErrorMetadata;

use super::is_denial;
use crate::{Error, Result};

/// Turns the result of an SDK call into a handler's.
pub trait AwsResult<T, E>: Sized {
    /// `None` for the error with this code, such as the one that says that the thing is gone.
    fn unless(self, code: &str) -> Result<Option<T>, E>;

    /// Names a failure by its IAM `action`, and the thing that it was made `on`.
    fn during(self, action: &str, on: impl Display) -> Result<T>;

    /// [`during`](Self::during), for a call that no change comes before. A denial is then a
    /// [refusal](Error::refusal), so the rollback does not fail on a `delete` that would be denied too.
    fn during_first(self, action: &str, on: impl Display) -> Result<T>;
}

impl<T, E: ProvideErrorMetadata + std::error::Error> AwsResult<T, E> for Result<T, E> {
    fn unless(self, code: &str) -> Result<Option<T>, E> {
        self.map(Some).or_else(|error| if error.code() == Some(code) { Ok(None) } else { Err(error) })
    }

    fn during(self, action: &str, on: impl Display) -> Result<T> {
        self.map_err(|error| Error::aws(action, on, &error))
    }

    fn during_first(self, action: &str, on: impl Display) -> Result<T> {
        let is_denied = self.as_ref().is_err_and(is_denial);
        self.during(action, on).map_err(|error| if is_denied { error.into_refusal() } else { error })
    }
}

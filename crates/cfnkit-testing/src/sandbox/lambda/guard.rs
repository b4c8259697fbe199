//! The checks that come before every call: the request rates and the provider's role.

use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, SystemTime};

use serde_json::Value;

use super::function::Hosted;
use super::{Result, denied, function_arn};
use crate::{Call, Operation, PROVIDER_ARN, ServiceError};

/// The tag without which the provider's role may not touch a function.
pub(super) const DEPLOYMENTS_TAG: (&str, &str) = ("cfnkit:deployments", "enabled");

#[derive(Default)]
pub(super) struct Guard {
    pub(super) role_lifted: bool,
    /// For each quota, when the calls of the last second were let in.
    admitted: BTreeMap<&'static str, VecDeque<SystemTime>>,
}

impl Guard {
    pub(super) fn throttle(&mut self, operation: Operation, now: SystemTime) -> Result<()> {
        let (quota, per_second) = match operation {
            Operation::Invoke => return Ok(()),
            Operation::GetFunction => ("GetFunction", 100),
            Operation::GetPolicy => ("GetPolicy", 15),
            _ => ("control plane", 15),
        };
        let admitted = self.admitted.entry(quota).or_default();
        admitted.retain(|&at| now < at + Duration::from_secs(1));
        if admitted.len() >= per_second {
            return Err(ServiceError::throttled());
        }
        admitted.push_back(now);
        Ok(())
    }

    /// A missing function has no tags, so it is denied like an untagged one.
    pub(super) fn authorize(&self, call: &Call, input: &Value, function: Option<&Hosted>) -> Result<()> {
        if self.role_lifted {
            return Ok(());
        }
        let (key, value) = DEPLOYMENTS_TAG;
        match call.operation {
            Operation::GetFunctionConcurrency | Operation::ListEventSourceMappings => Ok(()),
            Operation::Invoke if function_arn(&call.resource) == PROVIDER_ARN => Ok(()),
            _ if function.and_then(|function| function.tags.get(key)).is_none_or(|tag| tag != value) => {
                Err(ServiceError::access_denied())
            }
            Operation::UpdateFunctionConfiguration => {
                input["Role"].as_str().map_or(Ok(()), |role| Err(denied("iam:PassRole", role)))
            }
            _ => Ok(()),
        }
    }
}

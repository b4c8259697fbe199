//! STS: `AssumeRole`, with trust policies that go by the external id. A role's calls are logged, and never denied.

use std::collections::BTreeMap;

use serde_json::json;

use crate::wire::{HttpRequest, form, header, xml_response};
use crate::{Answer, Call, CallContext, LOOKUP_ROLE_ARN, Operation, Sandbox, Service, ServiceError};

/// The external id that each role requires, if any, by the role's ARN.
pub(super) struct Sts(BTreeMap<String, Option<String>>);

impl Default for Sts {
    fn default() -> Self {
        Self(BTreeMap::from([(LOOKUP_ROLE_ARN.into(), None)]))
    }
}

impl Sandbox {
    /// Creates a role that may be assumed with `external_id`, or with any if that is `None`.
    pub fn create_role(&self, arn: &str, external_id: Option<&str>) {
        self.service::<Sts>().0.insert(arn.into(), external_id.map(Into::into));
    }

    /// Deletes a role, so that it can no longer be assumed.
    pub fn delete_role(&self, arn: &str) {
        self.service::<Sts>().0.remove(arn);
    }
}

/// The role whose credentials signed `request`. A session's token is its role's ARN.
pub(super) fn assumed_role(request: &HttpRequest) -> Option<String> {
    header(request, "x-amz-security-token").filter(|token| token.starts_with("arn:")).map(Into::into)
}

impl Service for Sts {
    fn signing_name(&self) -> &'static str {
        "sts"
    }

    fn identify(&self, request: &HttpRequest) -> Option<Call> {
        let mut form =
            Some(form(request)).filter(|form| form.get("Action").is_some_and(|it| it == "AssumeRole"))?;
        let call = Call::new(Operation::AssumeRole, form.remove("RoleArn")?);
        Some(Call { key: form.remove("ExternalId").unwrap_or_default(), ..call })
    }

    fn answer(&mut self, call: &Call, _: &HttpRequest, _: &CallContext) -> Answer {
        // STS gives the same error for a role that does not exist.
        if self.0.get(&call.resource).is_none_or(|id| id.as_ref().is_some_and(|id| *id != call.key)) {
            return Err(ServiceError::access_denied());
        }
        let credentials = json!({
            "AccessKeyId": "assumed",
            "SecretAccessKey": "assumed",
            "SessionToken": call.resource,
            "Expiration": "2100-01-01T00:00:00Z",
        });
        Ok(xml_response(
            200,
            "AssumeRoleResponse",
            &json!({"AssumeRoleResult": {"Credentials": credentials}}),
        ))
    }
}

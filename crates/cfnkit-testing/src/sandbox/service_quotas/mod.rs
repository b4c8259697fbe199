//! Service Quotas: the default value of a quota, and the account's own.

use std::collections::BTreeMap;

use serde_json::json;

use crate::wire::{HttpRequest, action, json_body, json_response};
use crate::{ACCOUNT, Answer, Call, CallContext, Operation, REGION, Sandbox, Service, ServiceError};

const DEFAULT_QUOTAS: &[(&str, &str, f64)] = &[
    ("ec2", "L-0263D0A3", 5.0),
    ("ec2", "L-1216C47A", 5.0),
    ("lambda", "L-B99A9384", 1000.0),
    ("vpc", "L-A4707A72", 5.0),
    ("vpc", "L-F678F1CE", 5.0),
];

/// The account's own limits, by quota code. A quota that was never set has only a default.
#[derive(Default)]
pub(super) struct ServiceQuotas(BTreeMap<String, f64>);

impl Sandbox {
    /// Gives the account its own limit for the quota `code`, in place of the default.
    pub fn set_quota(&self, code: &str, value: f64) {
        self.service::<ServiceQuotas>().0.insert(code.into(), value);
    }
}

impl Service for ServiceQuotas {
    fn signing_name(&self) -> &'static str {
        "servicequotas"
    }

    fn identify(&self, request: &HttpRequest) -> Option<Call> {
        let operation = match action(request)?.as_str() {
            "GetServiceQuota" => Operation::GetQuota,
            "GetAWSDefaultServiceQuota" => Operation::GetDefaultQuota,
            _ => return None,
        };
        Some(Call::new(operation, json_body(request)["QuotaCode"].as_str()?))
    }

    fn answer(&mut self, call: &Call, request: &HttpRequest, _: &CallContext) -> Answer {
        let input = json_body(request);
        let missing =
            || ServiceError::new(400, "NoSuchResourceException", "The specified quota does not exist.");
        let known =
            DEFAULT_QUOTAS.iter().find(|it| input["ServiceCode"] == it.0 && input["QuotaCode"] == it.1);
        let &(service, code, default) = known.ok_or_else(missing)?;
        let (value, account) = match call.operation {
            Operation::GetQuota => (*self.0.get(code).ok_or_else(missing)?, ACCOUNT),
            _ => (default, ""),
        };
        let arn = format!("arn:aws:servicequotas:{REGION}:{account}:{service}/{code}");
        let quota = json!({"ServiceCode": service, "QuotaCode": code, "QuotaArn": arn, "Value": value});
        Ok(json_response(200, &json!({"Quota": quota})))
    }
}

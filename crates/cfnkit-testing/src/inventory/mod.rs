//! What the account has and what the region offers, for the calls that only read.

mod catalog;
mod ec2;
mod setup;

use std::collections::BTreeMap;

use bytes::Bytes;
use http::{Request, Response};
use serde_json::{Value, json};

pub use self::setup::Ec2Item;
use crate::call::header;
use crate::s3::Refusal;
use crate::{Call, Operation};

pub(crate) struct Inventory {
    /// By region, type and identifier.
    resources: BTreeMap<[String; 3], Value>,
    /// In the order that EC2 lists them.
    zones: Vec<Zone>,
    items: Vec<(Ec2Item, Value)>,
    default_vpc: Option<String>,
    /// The account's own limits, by quota code.
    quotas: BTreeMap<String, f64>,
}

struct Zone {
    name: String,
    id: String,
    kind: &'static str,
    state: String,
    lacks: Vec<String>,
}

/// The call, if it is one of this module's.
pub(crate) fn identify(service: &str, request: &Request<Bytes>) -> Option<Call> {
    let named = |operation, field: &str| Some(Call::new(operation, json_body(request)[field].as_str()?));
    match (service, header(request, "x-amz-target").or(form(request).get("Action").map(String::as_str))?) {
        ("cloudcontrolapi", "CloudApiService.GetResource") => named(Operation::GetResource, "Identifier"),
        ("servicequotas", "ServiceQuotasV20190624.GetServiceQuota") => {
            named(Operation::GetQuota, "QuotaCode")
        }
        ("servicequotas", "ServiceQuotasV20190624.GetAWSDefaultServiceQuota") => {
            named(Operation::GetDefaultQuota, "QuotaCode")
        }
        ("cloudformation", "DescribeType") => {
            Some(Call::new(Operation::DescribeType, form(request).get("TypeName")?))
        }
        ("ec2", action) if action.starts_with("Describe") => Some(Call::new(Operation::DescribeEc2, action)),
        _ => None,
    }
}

impl Inventory {
    pub(crate) fn perform(&self, call: &Call, request: &Request<Bytes>) -> Result<Response<Bytes>, Refusal> {
        let body = match call.operation {
            Operation::DescribeEc2 => self.describe(&call.resource, &form(request))?,
            Operation::DescribeType => catalog::describe_type(&call.resource)?,
            Operation::GetResource => {
                let region = header(request, "authorization").and_then(|scope| scope.split('/').nth(2));
                self.get_resource(region.unwrap_or_default(), &json_body(request))?.to_string()
            }
            operation => self.get_quota(operation, &json_body(request))?.to_string(),
        };
        Ok(Response::new(body.into()))
    }
}

/// Words an error as the service called would.
pub(crate) fn refuse(call: &Call, refusal: &Refusal) -> Response<Bytes> {
    let code = match (call.operation, refusal.code.as_str()) {
        (Operation::DescribeEc2, "AccessDenied") => "UnauthorizedOperation",
        (Operation::DescribeEc2, "SlowDown") => "RequestLimitExceeded",
        (Operation::DescribeType, code) => code,
        (_, "AccessDenied") => "AccessDeniedException",
        (_, "SlowDown") => "ThrottlingException",
        (_, code) => code,
    };
    let error = json!({"Error": {"Code": code, "Message": refusal.message}});
    let body = match call.operation {
        Operation::DescribeEc2 => ec2::xml("Response", &json!({"Errors": error})),
        Operation::DescribeType => ec2::xml("ErrorResponse", &error),
        _ => json!({"__type": code, "Message": refusal.message}).to_string(),
    };
    let mut response = Response::new(body.into());
    *response.status_mut() = refusal.status;
    response
}

fn form(request: &Request<Bytes>) -> BTreeMap<String, String> {
    form_urlencoded::parse(request.body()).into_owned().collect()
}

fn json_body(request: &Request<Bytes>) -> Value {
    serde_json::from_slice(request.body()).unwrap_or_default()
}

//! CloudFormation's API: `DescribeStacks`, as far as a stack's status, and `DescribeType`.

use std::collections::BTreeMap;

use serde_json::json;

use crate::wire::{HttpRequest, form, xml_response};
use crate::{Answer, Call, CallContext, Operation, Sandbox, Service, ServiceError, StackStatus};

/// The region has every resource type of these services, and no other.
const SERVICES: &str =
    "ApiGateway AutoScaling CloudFormation DynamoDB EC2 Events IAM KMS Lambda Logs RDS S3 SNS SQS SSM";

/// Each status that was set, by the stack's name.
#[derive(Default)]
pub(crate) struct CloudFormation(BTreeMap<String, StackStatus>);

impl Sandbox {
    /// Sets what `DescribeStacks` says of the stack with this name, in place of `UPDATE_IN_PROGRESS`.
    pub fn set_stack_status(&self, stack: &str, status: StackStatus) {
        self.service::<CloudFormation>().0.insert(stack.into(), status);
    }
}

impl Service for CloudFormation {
    fn signing_name(&self) -> &'static str {
        "cloudformation"
    }

    fn identify(&self, request: &HttpRequest) -> Option<Call> {
        let form = form(request);
        match form.get("Action")?.as_str() {
            "DescribeStacks" => Some(Call::new(Operation::DescribeStacks, form.get("StackName")?)),
            "DescribeType" => Some(Call::new(Operation::DescribeType, form.get("TypeName")?)),
            _ => None,
        }
    }

    fn answer(&mut self, call: &Call, _: &HttpRequest, _: &CallContext) -> Answer {
        if call.operation == Operation::DescribeType {
            require_type(&call.resource)?;
            let result = json!({"DescribeTypeResult": {"Type": "RESOURCE", "TypeName": call.resource}});
            return Ok(xml_response(200, "DescribeTypeResponse", &result));
        }
        // A caller names the stack by its name or its ARN.
        let name = call.resource.split('/').nth(1).unwrap_or(&call.resource);
        let status = self.0.get(name).unwrap_or(&StackStatus::UpdateInProgress);
        let stack = json!({"StackName": name, "StackStatus": status});
        let result = json!({"DescribeStacksResult": {"Stacks": {"member": stack}}});
        Ok(xml_response(200, "DescribeStacksResponse", &result))
    }
}

pub(super) fn require_type(name: &str) -> Result<(), ServiceError> {
    match name.split("::").collect::<Vec<_>>()[..] {
        ["AWS", service, _] if SERVICES.split(' ').any(|it| it == service) => Ok(()),
        _ => Err(ServiceError::new(
            404,
            "TypeNotFoundException",
            format!("The type '{name}' cannot be found."),
        )),
    }
}

//! Writes the events for one resource of one stack.

use serde_json::{Value, json};

use super::{Event, Signing, stacks};
use crate::{PROVIDER_ARN, Sandbox};

/// A custom resource in a stack.
///
/// Each event gets a new `RequestId`, and a URL signed at least a second later than the sandbox's last.
/// Properties are given as a JSON object; numbers and booleans become text, as CloudFormation sends them.
#[derive(Clone, Debug)]
pub struct Resource {
    sandbox: Sandbox,
    stack_id: String,
    logical_id: String,
    resource_type: String,
    service_token: String,
    signing: Signing,
}

impl Sandbox {
    /// The resource `logical_id` in the stack named `stack`. Equal names give an equal `StackId`.
    pub fn resource(&self, stack: &str, logical_id: &str, resource_type: &str) -> Resource {
        Resource {
            sandbox: self.clone(),
            stack_id: stacks::id(stack),
            logical_id: logical_id.into(),
            resource_type: resource_type.into(),
            service_token: PROVIDER_ARN.into(),
            signing: Signing::default(),
        }
    }
}

impl Resource {
    /// Sets the `ServiceToken`, in place of [`PROVIDER_ARN`].
    pub fn service_token(self, arn: &str) -> Self {
        Self { service_token: arn.into(), ..self }
    }

    /// Sets how its URLs are signed.
    pub fn signing(self, signing: Signing) -> Self {
        Self { signing, ..self }
    }

    /// A Create.
    pub fn create(&self, properties: Value) -> Event {
        self.sandbox.sign(self.request("Create", properties), self.signing)
    }

    /// An Update of `physical_id` from the `old` properties to the `new`.
    pub fn update(&self, physical_id: &str, old: Value, new: Value) -> Event {
        let mut request = self.request("Update", new);
        request["PhysicalResourceId"] = physical_id.into();
        request["OldResourceProperties"] = self.as_sent(old);
        self.sandbox.sign(request, self.signing)
    }

    /// A Delete of `physical_id`.
    pub fn delete(&self, physical_id: &str, properties: Value) -> Event {
        let mut request = self.request("Delete", properties);
        request["PhysicalResourceId"] = physical_id.into();
        self.sandbox.sign(request, self.signing)
    }

    fn request(&self, request_type: &str, properties: Value) -> Value {
        let mut request = json!({
            "RequestType": request_type,
            "ServiceToken": self.service_token,
            "StackId": self.stack_id,
            "RequestId": self.sandbox.state().endpoint.request_ids.next(),
            "LogicalResourceId": self.logical_id,
            "ResourceType": self.resource_type,
            "ResourceProperties": self.as_sent(properties),
        });
        if let Some(timeout) = request["ResourceProperties"].get("ServiceTimeout").cloned() {
            request["ServiceTimeout"] = timeout;
        }
        request
    }

    fn as_sent(&self, properties: Value) -> Value {
        let mut properties = stringify(properties);
        properties["ServiceToken"] = self.service_token.clone().into();
        properties
    }
}

fn stringify(value: Value) -> Value {
    match value {
        Value::Bool(_) | Value::Number(_) => value.to_string().into(),
        Value::Array(items) => items.into_iter().map(stringify).collect(),
        Value::Object(fields) => fields.into_iter().map(|(name, value)| (name, stringify(value))).collect(),
        Value::Null | Value::String(_) => value,
    }
}

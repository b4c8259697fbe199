//! Cloud Control's `GetResource`.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::cloudformation::require_type;
use crate::wire::{HttpRequest, action, json_body, json_response, signed_region};
use crate::{Answer, Call, CallContext, Operation, Sandbox, Service, ServiceError};

/// Each resource's properties, by region, type and identifier.
#[derive(Default)]
pub(super) struct CloudControl(BTreeMap<[String; 3], Value>);

impl Sandbox {
    /// Makes Cloud Control give these properties for a resource in `region`.
    pub fn put_resource(&self, region: &str, type_name: &str, identifier: &str, properties: Value) {
        let key = [region, type_name, identifier].map(str::to_owned);
        self.service::<CloudControl>().0.insert(key, properties);
    }
}

impl Service for CloudControl {
    fn signing_name(&self) -> &'static str {
        "cloudcontrolapi"
    }

    fn identify(&self, request: &HttpRequest) -> Option<Call> {
        let call = Call::new(Operation::GetResource, json_body(request)["Identifier"].as_str()?);
        (action(request)? == "GetResource").then_some(call)
    }

    fn answer(&mut self, _: &Call, request: &HttpRequest, _: &CallContext) -> Answer {
        let (region, input) = (signed_region(request), json_body(request));
        let [name, id] = ["TypeName", "Identifier"].map(|field| input[field].as_str().unwrap_or_default());
        let Some(properties) = self.0.get(&[region, name, id].map(str::to_owned)) else {
            require_type(name)?;
            let message = format!("Resource of type '{name}' with identifier '{id}' was not found.");
            return Err(ServiceError::new(404, "ResourceNotFoundException", message));
        };
        let description = json!({"Identifier": id, "Properties": properties.to_string()});
        Ok(json_response(200, &json!({"TypeName": name, "ResourceDescription": description})))
    }
}

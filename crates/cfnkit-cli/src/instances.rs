//! Carries physical ids from one event to the next, as CloudFormation does.

use std::collections::BTreeMap;

use cfnkit_testing::Reply;
use serde_json::Value;

/// The instances of each resource, oldest first. There are two between a replacement and its cleanup.
#[derive(Default)]
pub struct Instances(BTreeMap<[String; 2], Vec<Instance>>);

struct Instance {
    id: String,
    properties: Value,
}

impl Instances {
    /// `request`, with the physical id that CloudFormation would give it after the replies so far.
    pub fn address(&self, request: &Value) -> Value {
        let known = self.0.get(&owner(request)).map_or(&[][..], Vec::as_slice);
        let instance = match request["RequestType"].as_str() {
            Some("Update") => known.last(),
            // The cleanup after a replacement is the Delete that carries the old properties.
            Some("Delete") => (known.iter().rfind(|known| known.properties == request["ResourceProperties"]))
                .or_else(|| known.iter().find(|known| request["PhysicalResourceId"] == known.id))
                .or(known.last()),
            _ => None,
        };
        let mut request = request.clone();
        if let Some(instance) = instance {
            request["PhysicalResourceId"] = instance.id.clone().into();
        }
        request
    }

    pub fn record(&mut self, request: &Value, reply: &Reply) {
        let known = self.0.entry(owner(request)).or_default();
        let is_other = |instance: &Instance| instance.id != reply.physical_id;
        if request["RequestType"] == "Delete" {
            // The last id stays, for a Delete that is sent again.
            if reply.is_success() && known.len() > 1 {
                known.retain(is_other);
            }
        } else if reply.is_success() || known.iter().all(is_other) {
            known.retain(is_other);
            let properties = request["ResourceProperties"].clone();
            known.push(Instance { id: reply.physical_id.clone(), properties });
        }
    }
}

fn owner(request: &Value) -> [String; 2] {
    ["StackId", "LogicalResourceId"].map(|name| request[name].to_string())
}

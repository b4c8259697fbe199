//! The lookups, each on its sample event.

use anyhow::{Context, Result, ensure};
use cfnkit_testing::REGION;
use serde_json::{Value, json};

use crate::sample::Sample;
use crate::stage::Stage;

pub struct Lookup {
    event: &'static str,
    /// An attribute, and the value that it must have.
    expected: (&'static str, &'static str),
}

pub static RESOURCE: Lookup =
    Lookup { event: include_str!("../../events/lookups/lookup.json"), expected: ("Name", "main") };
pub static ZONES: Lookup =
    Lookup { event: include_str!("../../events/lookups/availability-zones.json"), expected: ("Count", "2") };
pub static INSTANCE_TYPES: Lookup = Lookup {
    event: include_str!("../../events/lookups/instance-types.json"),
    expected: ("First", "m7g.large"),
};
pub static ACCOUNT: Lookup = Lookup {
    event: include_str!("../../events/lookups/account.json"),
    expected: ("DefaultVpcId", "vpc-0def0000000000000"),
};
pub static PREFLIGHT: Lookup =
    Lookup { event: include_str!("../../events/lookups/preflight.json"), expected: ("Passed", "true") };

impl Lookup {
    pub async fn create(&self, stage: &Stage<'_>) -> Result<Sample> {
        let vpc = json!({"CidrBlock": "10.0.0.0/16", "Tags": [{"Key": "Name", "Value": "main"}]});
        stage.sandbox.put_resource(REGION, "AWS::EC2::VPC", "vpc-0123456789abcdef0", vpc);
        let event: Value = serde_json::from_str(self.event)?;
        let resource_type = event["ResourceType"].as_str().context("the sample event has no type")?;
        let events =
            [stage.sandbox.resource("app", "It", resource_type).create(event["ResourceProperties"].clone())];
        let sample = stage.run(&events).await?;
        let (data, (name, value)) = (Value::from(events[0].reply()?.data), self.expected);
        ensure!(data[name] == value, "it replied with the data {data}");
        Ok(sample)
    }
}

//! Passwords and shared values.

use anyhow::{Result, ensure};
use cfnkit_testing::REGION;
use serde_json::json;

use crate::sample::Sample;
use crate::stage::Stage;

const SHARED: &str = "/cfnkit/shared/cidr";
const CIDR: &str = "10.0.0.0/16";
const READERS: usize = 10;

#[derive(Clone, Copy)]
pub enum Stored {
    Password,
    Value,
    Import,
    Consumers,
}

impl Stored {
    pub async fn create(self, stage: &Stage<'_>) -> Result<Sample> {
        let sandbox = &stage.sandbox;
        let (resource_type, properties) = match self {
            Self::Password => ("Custom::GenPasswd", json!({"Name": "db"})),
            Self::Value => {
                ("Custom::SharedValue", json!({"Name": "cidr", "Value": CIDR, "Regions": ["eu-west-1"]}))
            }
            Self::Import => ("Custom::SharedValueImport", json!({"Name": "cidr"})),
            Self::Consumers => ("Custom::SharedValueConsumers", json!({"Name": "cidr"})),
        };
        if matches!(self, Self::Import | Self::Consumers) {
            sandbox.put_parameter(REGION, SHARED, "String", CIDR, None);
            for reader in 0..READERS {
                let note =
                    json!({"Reader": format!("s{reader}"), "Region": REGION, "Version": 1, "Digest": ""});
                let name = format!("/cfnkit/shared/_readers/cidr/{reader}");
                sandbox.put_parameter(REGION, &name, "String", &note.to_string(), None);
            }
        }
        let events = [sandbox.resource("app", "Resource", resource_type).create(properties)];
        let sample = stage.run(&events).await?;

        let data = events[0].reply()?.data;
        let stored = |region, name| sandbox.parameter(region, name).map(|it| it.value).unwrap_or_default();
        let is_right = match self {
            Self::Password => stored(REGION, "/cfnkit/secrets/db").len() == 30,
            Self::Value => [REGION, "eu-west-1"].iter().all(|region| stored(region, SHARED) == CIDR),
            Self::Import => data["Value"] == CIDR,
            Self::Consumers => data.keys().filter(|key| key.ends_with(".Status")).count() == READERS,
        };
        ensure!(is_right, "it replied with the data {data:?}");
        Ok(sample)
    }
}

//! What a region starts with, and how a test changes it.

use serde_json::{Value, json};

use super::{Ec2, Zone};
use crate::{ACCOUNT, REGION, Sandbox};

const DEFAULT_VPC: &str = "vpc-0def0000000000000";

/// A kind of thing that EC2 lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ec2Item {
    /// Listed by `DescribeVpcs`.
    Vpc,
    /// Listed by `DescribeInternetGateways`.
    InternetGateway,
    /// Listed by `DescribeAddresses`.
    Address,
    /// Listed by `DescribeInstances`. It is a running `t3.micro` unless its fields say otherwise.
    Instance,
}

impl Default for Ec2 {
    fn default() -> Self {
        let zone = |suffix: &str, id: &str, kind| Zone {
            name: format!("{REGION}{suffix}"),
            id: format!("use1-{id}"),
            kind,
            state: "available".into(),
            lacks: Vec::new(),
        };
        Self {
            zones: vec![
                zone("c", "az1", "availability-zone"),
                zone("-bos-1a", "bos1-az1", "local-zone"),
                zone("a", "az6", "availability-zone"),
                zone("-wl1-nyc-wlz-1", "wl1-nyc-wlz1", "wavelength-zone"),
                zone("b", "az2", "availability-zone"),
            ],
            items: vec![(Ec2Item::Vpc, json!({"vpcId": DEFAULT_VPC, "ownerId": ACCOUNT, "isDefault": true}))],
            default_vpc: Some(DEFAULT_VPC.into()),
        }
    }
}

/// The region starts with zones a to c, a Local and a Wavelength Zone, ten instance types and a default VPC.
impl Sandbox {
    /// Sets a zone's state, such as `impaired`, and the instance types that it lacks.
    ///
    /// # Panics
    /// If there is no such zone.
    pub fn set_zone(&self, name: &str, state: &str, lacks: &[&str]) {
        let zones = &mut self.service::<Ec2>().zones;
        let zone = zones.iter_mut().find(|zone| zone.name == name).expect("the region has this zone");
        zone.state = state.into();
        zone.lacks = lacks.iter().map(ToString::to_string).collect();
    }

    /// Adds something for EC2 to list. `fields` is an object with the names that EC2's XML has, such as `tagSet`.
    pub fn add_ec2_item(&self, kind: Ec2Item, fields: Value) {
        let mut item = match kind {
            Ec2Item::Vpc | Ec2Item::InternetGateway => json!({"ownerId": ACCOUNT}),
            Ec2Item::Address => json!({"publicIpv4Pool": "amazon"}),
            Ec2Item::Instance => json!({"instanceType": "t3.micro", "instanceState": {"name": "running"}}),
        };
        fields.as_object().into_iter().flatten().for_each(|(name, value)| item[name] = value.clone());
        self.service::<Ec2>().items.push((kind, item));
    }

    /// Leaves the region with no default VPC.
    pub fn delete_default_vpc(&self) {
        let ec2 = &mut *self.service::<Ec2>();
        ec2.default_vpc = None;
        ec2.items.retain(|(_, item)| item["vpcId"] != DEFAULT_VPC);
    }
}

//! What a region starts with, and how a test changes it.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{Inventory, Zone};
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

impl Default for Inventory {
    fn default() -> Self {
        let zone = |suffix: &str, id: &str, kind| Zone {
            name: format!("{REGION}{suffix}"),
            id: format!("use1-{id}"),
            kind,
            state: "available".into(),
            lacks: Vec::new(),
        };
        Self {
            resources: BTreeMap::new(),
            zones: vec![
                zone("c", "az1", "availability-zone"),
                zone("-bos-1a", "bos1-az1", "local-zone"),
                zone("a", "az6", "availability-zone"),
                zone("-wl1-nyc-wlz-1", "wl1-nyc-wlz1", "wavelength-zone"),
                zone("b", "az2", "availability-zone"),
            ],
            items: vec![(Ec2Item::Vpc, json!({"vpcId": DEFAULT_VPC, "ownerId": ACCOUNT, "isDefault": true}))],
            default_vpc: Some(DEFAULT_VPC.into()),
            quotas: BTreeMap::new(),
        }
    }
}

/// The region starts with zones a to c, a Local and a Wavelength Zone, ten instance types, a default VPC and
/// default quotas.
impl Sandbox {
    /// Makes Cloud Control give these properties for a resource in `region`.
    pub fn put_resource(&self, region: &str, type_name: &str, identifier: &str, properties: Value) {
        self.state()
            .inventory
            .resources
            .insert([region, type_name, identifier].map(str::to_owned), properties);
    }

    /// Sets a zone's state, such as `impaired`, and the instance types that it lacks.
    ///
    /// # Panics
    /// If there is no such zone.
    pub fn set_zone(&self, name: &str, state: &str, lacks: &[&str]) {
        let zones = &mut self.state().inventory.zones;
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
        self.state().inventory.items.push((kind, item));
    }

    /// Leaves the region with no default VPC.
    pub fn delete_default_vpc(&self) {
        let inventory = &mut self.state().inventory;
        inventory.default_vpc = None;
        inventory.items.retain(|(_, item)| item["vpcId"] != DEFAULT_VPC);
    }

    /// Gives the account its own limit for the quota `code`, in place of the default.
    pub fn set_quota(&self, code: &str, value: f64) {
        self.state().inventory.quotas.insert(code.into(), value);
    }
}

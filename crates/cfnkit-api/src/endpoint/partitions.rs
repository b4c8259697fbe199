//! The groups of regions that share a domain, such as `aws` and `aws-cn`.

use std::collections::BTreeMap;

use regex_lite::Regex;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

#[derive(Deserialize)]
pub(crate) struct Partitions {
    partitions: Vec<Partition>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Partition {
    outputs: Value,
    region_regex: String,
    regions: BTreeMap<String, IgnoredAny>,
}

impl Partitions {
    /// What the rules may ask about the region's partition. A region that fits none is in the first.
    pub(super) fn of(&self, region: &str) -> Value {
        let all = || self.partitions.iter();
        let listed = all().find(|partition| partition.regions.contains_key(region));
        let fitting =
            || all().find(|it| Regex::new(&it.region_regex).is_ok_and(|regex| regex.is_match(region)));
        listed
            .or_else(fitting)
            .or(all().next())
            .map(|partition| partition.outputs.clone())
            .unwrap_or_default()
    }
}

//! Which stack a preflight is for, and the pseudo parameters that follow from that.

use anyhow::{Result, ensure};
use cfnkit_template::evaluate::Inputs;

use crate::deployed::Deployed;

/// How a region's name starts, its partition, and that partition's domain. Any other region is in `aws`.
const PARTITIONS: [(&str, &str, &str); 7] = [
    ("cn-", "aws-cn", "amazonaws.com.cn"),
    ("eu-isoe-", "aws-iso-e", "cloud.adc-e.uk"),
    ("eusc-", "aws-eusc", "amazonaws.eu"),
    ("us-gov-", "aws-us-gov", "amazonaws.com"),
    ("us-iso-", "aws-iso", "c2s.ic.gov"),
    ("us-isob-", "aws-iso-b", "sc2s.sgov.gov"),
    ("us-isof-", "aws-iso-f", "csp.hci.ic.gov"),
];

#[derive(clap::Args)]
#[group(id = "stack")]
pub struct Options {
    /// The stack to launch or update, so that what it already holds is not counted twice
    #[arg(long, value_name = "NAME")]
    pub stack_name: Option<String>,
}

impl Options {
    /// Adds the pseudo parameters that the command line settles, and those that follow from the region.
    pub fn complete(&self, inputs: &mut Inputs, provider: Option<&Deployed>) -> Result<()> {
        let known = [
            ("AWS::StackName", self.stack_name.as_deref(), "--stack-name"),
            ("AWS::Region", provider.map(|it| it.region.as_str()), "--region"),
        ];
        for (name, value, option) in known {
            let Some(value) = value else { continue };
            let given = inputs.values.entry(name.into()).or_insert_with(|| value.into());
            ensure!(given == value, "{name} is {given}, but the check is for {value}; give only {option}");
        }
        if let Some(region) = inputs.values.get("AWS::Region") {
            let found = PARTITIONS.into_iter().find(|(start, ..)| region.starts_with(start));
            let (_, partition, suffix) = found.unwrap_or(("", "aws", "amazonaws.com"));
            for (name, value) in [("AWS::Partition", partition), ("AWS::URLSuffix", suffix)] {
                inputs.values.entry(name.into()).or_insert_with(|| value.into());
            }
        }
        Ok(())
    }
}

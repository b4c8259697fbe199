//! What a preflight found, and how it is shown.

use std::io::{self, Write};
use std::process::ExitCode;

use cfnkit_types::preflight::needs::Needs;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::output;
use crate::style::{BAD, GOOD, NOTE, STRONG, counted};

/// It has the names of `Custom::Preflight`'s attributes.
#[derive(Default, Deserialize, Serialize)]
#[serde(rename_all = "PascalCase")]
pub struct Report {
    /// Nothing if no region was asked.
    pub region: Option<String>,
    pub problems: Vec<String>,
    pub unchecked: Vec<String>,
    missing_resource_types: Vec<String>,
    missing_instance_types: Vec<String>,
    exceeded_quotas: Vec<String>,
}

impl Report {
    pub fn skip(&mut self, what: &str, why: &str) {
        self.unchecked.push(format!("{what}: {why}"));
    }

    /// Adds the provider's findings to those made here.
    pub(super) fn add(&mut self, found: Self) {
        let Self { problems, unchecked, .. } = std::mem::replace(self, found);
        self.problems.splice(..0, problems);
        self.unchecked.extend(unchecked);
    }

    pub fn exit_code(&self) -> ExitCode {
        ExitCode::from(u8::from(!self.problems.is_empty()))
    }

    pub fn to_json(&self, needs: &Needs) -> Value {
        let mut all = json!(self);
        all["Passed"] = self.problems.is_empty().into();
        all["Needs"] = json!({
            "ResourceTypes": needs.resource_types,
            "InstanceTypes": needs.instance_types,
            "OnDemandInstances": needs.on_demand,
            "Vpcs": needs.vpcs,
            "InternetGateways": needs.internet_gateways,
            "ElasticIps": needs.elastic_ips,
        });
        all
    }

    pub fn print(&self, needs: &Needs) -> io::Result<()> {
        let mut out = output::stdout();
        let counts = [
            (needs.resource_types.len(), "resource type"),
            (needs.instance_types.len(), "instance type"),
            (needs.on_demand.values().map(|count| *count as usize).sum(), "on-demand instance"),
            (needs.vpcs as usize, "VPC"),
            (needs.internet_gateways as usize, "internet gateway"),
            (needs.elastic_ips as usize, "Elastic IP"),
        ];
        let counts = counts.into_iter().filter(|(count, _)| *count > 0);
        let counts: Vec<_> = counts.map(|(count, noun)| counted(count, noun)).collect();
        if !counts.is_empty() {
            writeln!(out, "{STRONG}Needs{STRONG:#}\n  {}\n", counts.join(", "))?;
        }
        for (style, heading, lines) in
            [(NOTE, "Not checked", &self.unchecked), (BAD, "Problems", &self.problems)]
        {
            if !lines.is_empty() {
                let lines = lines.iter().map(|line| format!("  - {}\n", line.replace('\n', " ")));
                writeln!(out, "{style}{heading}{style:#}\n{}", lines.collect::<String>())?;
            }
        }
        let (style, verdict) = match self.problems.len() {
            0 => (GOOD, "No problems found".into()),
            count => (BAD, counted(count, "problem")),
        };
        match &self.region {
            Some(region) => writeln!(out, "{style}{verdict}{style:#} in {region}."),
            None => writeln!(out, "{style}{verdict}{style:#} in the values. No region was checked."),
        }
    }
}

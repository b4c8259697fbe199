//! Finds what would refuse a launch: the values' own constraints, the region, or a quota.

mod report;
mod stack;

use anyhow::Result;
use cfnkit_template::evaluate::Inputs;
use cfnkit_template::parameters::{Item, Parameter, Parameters, is_instance_type};
use cfnkit_template::{Diagnostic, Node};
use cfnkit_types::preflight::needs::Needs;
use serde_json::{Value, json};

use crate::answers::{fault, is_missing, value_of};
use crate::deployed::Deployed;
use report::Report;
pub use stack::Options;

/// A template with its values, and what is known of it without AWS.
#[derive(Default)]
pub struct Launch {
    pub needs: Needs,
    /// The zones that parameters name, each after its parameter.
    zones: Vec<(String, String)>,
    pub report: Report,
}

impl Launch {
    pub fn new(template: &Node, all: &Parameters, answers: &Inputs) -> Result<Self, Vec<Diagnostic>> {
        let mut launch = Self::default();
        let usable = launch.check_values(all, answers);
        if template.get("Rules").is_some() {
            launch.report.skip("Rules", "CloudFormation evaluates them at launch.");
        }
        launch.add_needs(Needs::of(template.clone(), &usable)?);
        Ok(launch)
    }

    /// Reports the values that are missing or refused, and gives the others.
    fn check_values(&mut self, all: &Parameters, answers: &Inputs) -> Inputs {
        let mut usable = Inputs { ignore_defaults: true, ..all.with_fallbacks(answers) };
        let (mut missing, mut existing) = (Vec::new(), Vec::new());
        for parameter in all.iter() {
            let name = parameter.name.as_str();
            if is_missing(all, parameter, answers) {
                missing.push(name);
                usable.values.remove(name);
            } else if let Some(fault) = fault(all, parameter, answers) {
                self.report.problems.push(fault);
                usable.values.remove(name);
            } else if all.applies(parameter, answers) != Ok(false) {
                let is_unverified =
                    self.add_value(parameter, value_of(parameter, answers).unwrap_or_default());
                existing.extend(is_unverified.then_some(name));
            }
        }
        for (names, why) in
            [(missing, "No value was given."), (existing, "Existence in the account is not looked up.")]
        {
            if !names.is_empty() {
                self.report.skip(&names.join(", "), why);
            }
        }
        usable
    }

    /// Notes what the region must have for `value`. Gives whether it names something that is not looked up.
    fn add_value(&mut self, parameter: &Parameter, value: &str) -> bool {
        let items = parameter.kind.items(value).into_iter().filter(|item| !item.is_empty());
        let items: Vec<_> = items.map(str::to_owned).collect();
        if items.is_empty() {
            return false;
        }
        if parameter.unchecked_pattern().is_some() {
            let why = "The parameter's AllowedPattern needs CloudFormation's own regular expressions.";
            self.report.skip(&parameter.name, why);
        }
        match parameter.kind.item {
            Item::Text | Item::Number => {}
            Item::InstanceType => self.needs.instance_types.extend(items),
            Item::Zone if !parameter.no_echo => {
                self.zones.extend(items.into_iter().map(|zone| (parameter.name.clone(), zone)));
            }
            Item::Zone | Item::Existing | Item::SsmName => return true,
        }
        false
    }

    /// Joins the resources' needs to the instance types that the values name.
    fn add_needs(&mut self, mut needs: Needs) {
        needs.instance_types.append(&mut self.needs.instance_types);
        self.report.unchecked.append(&mut needs.unknown);
        // One such name would make the provider refuse the whole question.
        for name in needs.instance_types.extract_if(.., |name| !is_instance_type(name)) {
            let problem = format!("{name:?} is not an instance type: write one such as m7g.large.");
            self.report.problems.push(problem);
            needs.on_demand.remove(&name);
        }
        self.needs = needs;
    }

    /// Adds what the provider finds to the report.
    pub async fn ask(&mut self, provider: &Deployed, stack: &Options) -> Result<()> {
        let Self { needs, report, .. } = self;
        let instances =
            needs.on_demand.iter().map(|(name, count)| json!({"InstanceType": name, "Count": count}));
        let mut question = json!({
            "ResourceTypes": needs.resource_types,
            "InstanceTypes": needs.instance_types,
            "Quotas": {
                "Vpcs": needs.vpcs,
                "InternetGateways": needs.internet_gateways,
                "ElasticIps": needs.elastic_ips,
                "Instances": instances.collect::<Value>(),
            },
            "ReportOnly": true,
        });
        if let Some(name) = &stack.stack_name {
            question["StackName"] = name.as_str().into();
        }
        report.add(serde_json::from_value(provider.ask("Custom::Preflight", question).await?.into())?);
        report.region = Some(provider.region.clone());
        let why = "Only VPCs, internet gateways, Elastic IPs and on-demand vCPUs are counted.";
        report.skip("Other quotas", why);
        if !self.zones.is_empty() {
            match offered(provider, Item::Zone).await {
                Ok(usable) => self.check_zones(&provider.region, &usable),
                Err(error) => self.report.skip("Zones", &format!("{error:#}")),
            }
        }
        Ok(())
    }

    fn check_zones(&mut self, region: &str, usable: &[String]) {
        for (name, zone) in self.zones.iter().filter(|(_, zone)| !usable.contains(zone)) {
            if zone.starts_with(&format!("{region}-")) {
                self.report.skip(name, &format!("{zone} would be a Local or Wavelength Zone."));
            } else {
                let usable = usable.join(", ");
                let problem = format!("{name}: {region} has no usable zone {zone}. Choose from {usable}.");
                self.report.problems.push(problem);
            }
        }
    }
}

/// The region's zones, or its instance types.
pub async fn offered(provider: &Deployed, item: Item) -> Result<Vec<String>> {
    let (lookup, properties, attribute) = match item {
        Item::Zone => ("Custom::AvailabilityZones", json!({}), "Names"),
        _ => ("Custom::InstanceTypes", json!({"Candidates": ["*"]}), "Available"),
    };
    Ok(serde_json::from_value(provider.ask(lookup, properties).await?.remove(attribute).unwrap_or_default())?)
}

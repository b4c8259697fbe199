//! Finds what would refuse a launch: the values' own constraints, the region, or a quota.

mod report;

use anyhow::{Result, ensure};
use cfnkit_template::evaluate::Inputs;
use cfnkit_template::needs::Needs;
use cfnkit_template::parameters::{Item, Parameter, Parameters};
use cfnkit_template::{Diagnostic, Node};
use serde_json::{Value, json};

use crate::deployed::Deployed;
pub use report::Report;

#[derive(clap::Args)]
#[group(id = "stack")]
pub struct Options {
    /// The stack to launch or update, so that what it already holds is not counted twice
    #[arg(long, value_name = "NAME")]
    pub stack_name: Option<String>,
}

impl Options {
    /// Adds the pseudo parameters that the command line settles.
    pub fn complete(&self, inputs: &mut Inputs, provider: Option<&Deployed>) -> Result<()> {
        let known = [
            ("AWS::StackName", self.stack_name.as_deref(), "--stack-name"),
            ("AWS::Region", provider.map(Deployed::region), "--region"),
        ];
        for (name, value, option) in known {
            let Some(value) = value else { continue };
            let given = inputs.values.entry(name.into()).or_insert_with(|| value.into());
            ensure!(given == value, "{name} is {given}, but the check is for {value}; give only {option}");
        }
        Ok(())
    }
}

/// A template with its values, and what is known of it without AWS.
pub struct Launch {
    pub needs: Needs,
    /// The zones that parameters name, each after its parameter.
    zones: Vec<(String, String)>,
    pub report: Report,
}

/// The message for `parameter` if its value, or its fallback, is refused.
pub fn fault(all: &Parameters, parameter: &Parameter, answers: &Inputs) -> Option<String> {
    all.check(parameter, value_of(parameter, answers)?, answers).err()
}

pub fn value_of<'v>(parameter: &'v Parameter, answers: &'v Inputs) -> Option<&'v str> {
    answers.values.get(&parameter.name).map(String::as_str).or(parameter.fallback())
}

/// Whether a launch could not go without a value that `parameter` lacks.
pub fn is_missing(all: &Parameters, parameter: &Parameter, answers: &Inputs) -> bool {
    !answers.values.contains_key(&parameter.name)
        && (parameter.fallback().is_none()
            || parameter.default.is_none() && fault(all, parameter, answers).is_some())
}

impl Launch {
    pub fn new(template: &Node, all: &Parameters, answers: &Inputs) -> Result<Self, Vec<Diagnostic>> {
        let mut report = Report::default();
        let mut usable = Inputs { ignore_defaults: true, ..all.with_fallbacks(answers) };
        let (mut missing, mut existing, mut zones, mut instance_types) = (vec![], vec![], vec![], vec![]);
        for parameter in all.iter() {
            let name = parameter.name.as_str();
            if is_missing(all, parameter, answers) {
                missing.push(name);
                usable.values.remove(name);
            } else if let Some(fault) = fault(all, parameter, answers) {
                report.problems.push(fault);
                usable.values.remove(name);
            } else if all.applies(parameter, answers) != Ok(false) {
                let mut items = parameter.kind.items(value_of(parameter, answers).unwrap_or_default());
                items.retain(|item| !item.is_empty());
                if !items.is_empty() && parameter.unchecked_pattern().is_some() {
                    report.skip(name, "Its AllowedPattern needs CloudFormation's own regular expressions.");
                }
                let items = items.into_iter().map(str::to_owned);
                match parameter.kind.item {
                    Item::Text | Item::Number => {}
                    Item::InstanceType => instance_types.extend(items),
                    Item::Zone if !parameter.no_echo => zones.extend(items.map(|zone| (name.into(), zone))),
                    _ => existing.extend(items.take(1).map(|_| name)),
                }
            }
        }
        for (names, why) in
            [(missing, "No value was given."), (existing, "Existence in the account is not looked up.")]
        {
            if !names.is_empty() {
                report.skip(&names.join(", "), why);
            }
        }
        if template.get("Rules").is_some() {
            report.skip("Rules", "CloudFormation evaluates them at launch.");
        }

        let mut needs = Needs::of(template.clone(), &usable)?;
        needs.instance_types.extend(instance_types);
        report.unchecked.append(&mut needs.unknown);
        // One such name would make the provider refuse the whole question.
        for name in needs.instance_types.extract_if(.., |name| !is_instance_type(name)) {
            report.problems.push(format!("{name:?} is not an instance type: write one such as m7g.large."));
            needs.on_demand.remove(&name);
        }
        Ok(Self { needs, zones, report })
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
        report.region = Some(provider.region().into());
        report.skip(
            "Other quotas",
            "Only VPCs, internet gateways, Elastic IPs and on-demand vCPUs are counted.",
        );
        if !self.zones.is_empty() {
            match offered(provider, Item::Zone).await {
                Ok(usable) => self.check_zones(provider.region(), &usable),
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
                self.report
                    .problems
                    .push(format!("{name}: {region} has no usable zone {zone}. Choose from {usable}."));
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

fn is_instance_type(name: &str) -> bool {
    let is_word =
        |word: &str| !word.is_empty() && word.bytes().all(|c| matches!(c, b'a'..=b'z' | b'0'..=b'9' | b'-'));
    name.len() <= 64 && name.split_once('.').is_some_and(|(family, size)| is_word(family) && is_word(size))
}

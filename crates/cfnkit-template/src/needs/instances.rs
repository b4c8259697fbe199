//! Which instances a resource starts.

use super::Needs;
use super::stack::{Known, Stack};
use crate::Node;

/// Types that start instances by rules of their own.
const UNCOUNTED: [&str; 8] = [
    "AWS::Batch::ComputeEnvironment",
    "AWS::Cloud9::EnvironmentEC2",
    "AWS::EC2::CapacityReservation",
    "AWS::EC2::EC2Fleet",
    "AWS::EC2::SpotFleet",
    "AWS::EKS::Nodegroup",
    "AWS::ElasticBeanstalk::Environment",
    "AWS::EMR::Cluster",
];

/// A launch template or a launch configuration.
struct Launch<'n, 'a> {
    data: Option<&'n Node<'a>>,
    is_spot: bool,
}

impl Needs {
    pub(super) fn add_instances<'a>(
        &mut self,
        stack: &Stack<'_, 'a>,
        kind: &str,
        resource: &Node<'a>,
    ) -> Known<()> {
        let add = match kind {
            "AWS::EC2::Instance" => Self::add_instance,
            "AWS::AutoScaling::AutoScalingGroup" => Self::add_group,
            "AWS::EC2::LaunchTemplate" | "AWS::AutoScaling::LaunchConfiguration" => {
                return self.offered(stack, Launch::of(stack, resource)?.data).map(drop);
            }
            _ if UNCOUNTED.contains(&kind) => {
                return Err(format!("The instances of an {kind} are not counted."));
            }
            _ => return Ok(()),
        };
        add(self, stack, stack.at(resource, &["Properties"])?.ok_or("It has no Properties.")?)
    }

    fn add_instance<'a>(&mut self, stack: &Stack<'_, 'a>, instance: &Node<'a>) -> Known<()> {
        let own = self.offered(stack, Some(instance))?;
        let launch = Launch::named_in(stack, instance, "LaunchTemplate")?;
        let name = match own {
            None => self.offered(stack, launch.data)?,
            own => own,
        };
        self.start(name, u32::from(!launch.is_spot))
    }

    fn add_group<'a>(&mut self, stack: &Stack<'_, 'a>, group: &Node<'a>) -> Known<()> {
        let size = || match stack.count(group, &["DesiredCapacity"])? {
            Some(desired) => Ok(desired),
            None => stack.count(group, &["MinSize"])?.ok_or_else(|| "It has no MinSize.".to_owned()),
        };
        let is_on_demand = if let Some(policy) = stack.at(group, &["MixedInstancesPolicy"])? {
            self.add_mix(stack, policy, size)?
        } else {
            let launch = match stack.follow(group, "LaunchConfigurationName")? {
                Some(configuration) => Launch::of(stack, configuration)?,
                None => Launch::named_in(stack, group, "LaunchTemplate")?,
            };
            let name = self.offered(stack, launch.data)?;
            self.start(name, if launch.is_spot { 0 } else { size()? })?;
            !launch.is_spot
        };
        match stack.count(group, &["MaxSize"])? {
            Some(most) if is_on_demand && most > size()? => {
                Err(format!("It is counted at its first size, {}, and may grow to {most}.", size()?))
            }
            _ => Ok(()),
        }
    }

    /// Gives whether the group adds on-demand instances as it grows.
    fn add_mix<'a>(
        &mut self,
        stack: &Stack<'_, 'a>,
        policy: &Node<'a>,
        size: impl Fn() -> Known<u32>,
    ) -> Known<bool> {
        let template = stack.at(policy, &["LaunchTemplate"])?.ok_or("Its policy has no LaunchTemplate.")?;
        let mut overrides = Vec::new();
        for item in stack.at(template, &["Overrides"])?.map_or(&[][..], Node::items) {
            if let Some(item) = stack.at(item, &[])? {
                overrides.push((self.offered(stack, Some(item))?, item));
            }
        }
        let size = size()?;
        let share = |key| stack.count(policy, &["InstancesDistribution", key]);
        let base = share("OnDemandBaseCapacity")?.unwrap_or(0).min(size);
        let percent = share("OnDemandPercentageAboveBaseCapacity")?.unwrap_or(100).min(100);
        // Auto Scaling rounds in favour of on-demand, and tries the overrides in order.
        let units = base + (size - base).saturating_mul(percent).div_ceil(100);
        match overrides.into_iter().next() {
            Some((name, first)) => {
                let weight = stack.count(first, &["WeightedCapacity"])?.unwrap_or(1).max(1);
                self.start(name, units.div_ceil(weight))?;
            }
            None => {
                let launch = Launch::named_in(stack, template, "LaunchTemplateSpecification")?;
                let name = self.offered(stack, launch.data)?;
                self.start(name, units)?;
            }
        }
        Ok(percent > 0)
    }

    /// Notes that the region must offer the `InstanceType` in `holder`, if there is one.
    fn offered<'a>(&mut self, stack: &Stack<'_, 'a>, holder: Option<&Node<'a>>) -> Known<Option<String>> {
        let name = holder.map_or(Ok(None), |holder| stack.text(holder, &["InstanceType"]))?;
        self.instance_types.extend(name.clone());
        Ok(name)
    }

    fn start(&mut self, name: Option<String>, count: u32) -> Known<()> {
        let name = name.ok_or("It names no InstanceType, so EC2 will choose one.")?;
        if count > 0 {
            let total = self.on_demand.entry(name).or_default();
            *total = total.saturating_add(count);
        }
        Ok(())
    }
}

impl<'n, 'a> Launch<'n, 'a> {
    const NONE: Self = Self { data: None, is_spot: false };

    fn of(stack: &Stack<'_, 'a>, resource: &'n Node<'a>) -> Known<Self> {
        let properties = stack.at(resource, &["Properties"])?;
        let Some(properties) = properties else { return Ok(Self::NONE) };
        let data = stack.at(properties, &["LaunchTemplateData"])?.unwrap_or(properties);
        let is_spot =
            stack.text(data, &["InstanceMarketOptions", "MarketType"])?.is_some_and(|it| it == "spot")
                || stack.text(data, &["SpotPrice"])?.is_some_and(|price| !price.is_empty());
        Ok(Self { data: Some(data), is_spot })
    }

    /// The launch template that `key` of `holder` names.
    fn named_in(stack: &Stack<'n, 'a>, holder: &Node<'a>, key: &str) -> Known<Self> {
        let Some(names) = stack.at(holder, &[key])? else { return Ok(Self::NONE) };
        let resource = match stack.follow(names, "LaunchTemplateId")? {
            None => stack.follow(names, "LaunchTemplateName")?,
            found => found,
        };
        resource.map_or(Ok(Self::NONE), |resource| Self::of(stack, resource))
    }
}

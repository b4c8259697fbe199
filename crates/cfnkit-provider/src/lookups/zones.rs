//! `Custom::AvailabilityZones`.

use cfnkit::{Context, Error, Result};
use cfnkit_types::lookups::zones::{Attributes, Properties};

use super::distinct;
use super::ec2::{Ec2, Offering, Zone};

pub(crate) async fn read(cx: &Context, properties: Properties) -> Result<Attributes> {
    let ec2 = Ec2::new(cx).await?;
    let types = distinct(properties.instance_types.iter().map(|name| &name.0));
    let (mut zones, offerings) = tokio::try_join!(ec2.zones(), ec2.offerings_by_zone(&types))?;
    zones.retain(|zone| zone.kind.as_deref().is_none_or(|kind| kind == "availability-zone"));
    // CloudFormation replaces a subnet whose zone changes, so the zones that were chosen before stay in front.
    let mut chosen = cx.previous_answer::<Attributes>()?.map(|previous| previous.names).unwrap_or_default();
    chosen.truncate(properties.count.unwrap_or(usize::MAX));
    zones.sort_by_cached_key(|zone| {
        (chosen.iter().position(|name| *name == zone.name).unwrap_or(usize::MAX), zone.name.clone())
    });

    let (mut names, mut ids, mut obstacles) = (Vec::new(), Vec::new(), Vec::new());
    for zone in zones {
        match obstacle(&zone, &types, &offerings) {
            Some(obstacle) => obstacles.push(obstacle),
            None => {
                names.push(zone.name);
                ids.push(zone.id);
            }
        }
    }
    if let Some(lost) = chosen.iter().find(|name| !names.contains(name)) {
        let error = Error::new(format!("{lost} was chosen before, and is not usable now."));
        return Err(obstacles.iter().fold(error, Error::advise).advise(
            "Another zone in its place would replace the subnets there. Undo the change or try again later. To choose \
             all zones afresh, give this resource a new logical id or, in Terraform, new triggers.",
        ));
    }
    let count = properties.count.unwrap_or(names.len().max(1));
    if names.len() < count {
        return Err(shortfall(ec2.region(), count, &names, &obstacles));
    }
    names.truncate(count);
    ids.truncate(count);
    Ok(Attributes { names, ids, count })
}

fn obstacle(zone: &Zone, types: &[&str], offerings: &[Offering]) -> Option<String> {
    // `information` is a zone that works, and has a notice posted.
    if !matches!(zone.state.as_str(), "available" | "information") {
        return Some(format!("{} is {}.", zone.name, zone.state));
    }
    let offers = |name: &str| offerings.iter().any(|it| it.location == zone.name && it.instance_type == name);
    let lacking: Vec<_> = types.iter().copied().filter(|name| !offers(name)).collect();
    (!lacking.is_empty()).then(|| format!("{} does not offer {}.", zone.name, lacking.join(", ")))
}

fn shortfall(region: &str, count: usize, usable: &[String], obstacles: &[String]) -> Error {
    let error = Error::new(match usable.len() {
        0 => format!("{region} has no usable zone."),
        found => format!("Count is {count}, and {region} has only {found} usable: {}.", usable.join(", ")),
    });
    let error = obstacles.iter().fold(error, Error::advise);
    error.advise("Change Count or InstanceTypes, or use another region.")
}

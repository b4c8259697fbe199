//! `Custom::Lookup`.

use std::collections::BTreeMap;

use aws_sdk_cloudcontrol::config::Region;
use aws_sdk_cloudcontrol::error::ProvideErrorMetadata;
use cfnkit::aws::{client, is_denial};
use cfnkit::{Context, Error, Result};
use cfnkit_types::lookups::resource::{Attributes, Properties, Selected};
use serde_json::Value;

use super::{GRANT, secrets};

pub(crate) async fn read(cx: &Context, properties: Properties) -> Result<Attributes> {
    let selections = properties.selections()?;
    let mut model = fetch(cx, &properties).await?;
    let withheld = secrets::withhold(&properties.type_name, &mut model, properties.reveal_secrets);
    if properties.reveal_secrets {
        cx.no_echo();
    }

    let (mut found, mut failures) = (BTreeMap::new(), Vec::new());
    for (name, selection) in selections {
        match selection.apply(&model) {
            Ok(value) => _ = found.insert(name.to_owned(), Selected(value)),
            Err(failure) => failures.push(format!("Select.{name} {failure}.")),
        }
    }
    if failures.is_empty() {
        return Ok(Attributes(found));
    }
    let mut names: Vec<_> = model.as_object().into_iter().flatten().map(|it| it.0.as_str()).collect();
    names.sort_unstable();
    failures.push(format!(
        "{} {} has the properties {}.",
        properties.type_name,
        properties.identifier,
        names.join(", ")
    ));
    Err(Error::new([failures, withheld].concat().join(" ")))
}

async fn fetch(cx: &Context, properties: &Properties) -> Result<Value> {
    let Properties { type_name, identifier, .. } = properties;
    let role = cx.lookup_role().await?;
    let aws = role.aws();
    let region = properties.region.clone().map_or_else(|| crate::region(aws), Ok)?;
    let cloud_control = client!(aws_sdk_cloudcontrol, aws, region(Region::new(region.clone())));
    let request = cloud_control.get_resource().type_name(type_name).identifier(identifier);
    let reply = request.send().await.map_err(|error| {
        let message = error.message().unwrap_or_default();
        // A denial of the type's own calls comes wrapped in an error of Cloud Control's.
        if is_denial(&error) || ["AccessDenied", "not authorized"].iter().any(|sign| message.contains(sign)) {
            let detail = message.trim_end_matches('.');
            return Error::new(format!(
                "The provider's role for lookups may not read {type_name}: {detail}."
            ))
            .advise(GRANT);
        }
        match error.code() {
            Some("ResourceNotFoundException") => Error::new(format!(
                "This account has no {type_name} {identifier} in {region}. Check Identifier and Region."
            )),
            Some("TypeNotFoundException") => {
                Error::new(format!("{region} has no resource type {type_name}. Check TypeName and Region."))
            }
            Some("UnsupportedActionException") => Error::new(format!(
                "Cloud Control cannot read {type_name}. Pass the value to the stack as a parameter."
            )),
            _ => Error::aws("cloudformation:GetResource", format_args!("{type_name} {identifier}"), &error),
        }
    })?;
    let text = reply.resource_description().and_then(|it| it.properties()).unwrap_or("{}");
    Ok(serde_json::from_str(text)?)
}

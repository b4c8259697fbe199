//! Two deployments of one function that SAM builds from the same source.
//!
//! An edit meant for the new release then replaces the old one too, so it gets all the traffic at any weight.

use std::collections::HashMap;
use std::path::{Component, Path};

use super::packaging::{builds_image, local_path};
use super::resource::Resource;
use super::stack::Stack;
use super::text::Text;
use super::{Finding, Rule};
use crate::Node;

/// Beside its context, these settings choose what goes into an image.
const IMAGE_SETTINGS: [&str; 3] = ["Dockerfile", "DockerBuildArgs", "DockerBuildTarget"];

#[derive(PartialEq, Eq, Hash)]
struct Source<'t> {
    function: Text,
    folder: Vec<Component<'t>>,
    image_settings: Option<[Option<Text>; 3]>,
}

pub(super) fn check(stack: &Stack) -> Vec<Finding> {
    let mut seen: HashMap<Source, Vec<&Resource>> = HashMap::new();
    let mut findings = Vec::new();
    for deployment in &stack.resources {
        let Some(source) = source(stack, deployment) else { continue };
        let property = if source.image_settings.is_some() { "DockerContext" } else { "CodeUri" };
        let earlier = seen.entry(source).or_default();
        if let Some(other) =
            earlier.iter().find(|it| stack.conditions.may_hold(&[&it.when, &deployment.when]))
        {
            let (id, other) = (deployment.id, other.id);
            let message = format!(
                "{id} and {other} are built from the same {property}, so a change meant for one replaces both, \
                 whatever their weights. Give each a folder of its own, or give the older one the location that \
                 `sam package` wrote for it."
            );
            findings.push(deployment.finding(Rule::SharedCode, message));
        }
        earlier.push(deployment);
    }
    findings
}

fn source<'t>(stack: &Stack, deployment: &Resource<'t>) -> Option<Source<'t>> {
    let metadata = deployment.node.get("Metadata")?;
    let function = metadata.at(&["Cfnkit", "DeploymentOf"])?;
    let function = function.as_str().map_or_else(|| Text::of(function), Text::unknown);
    let (folder, image_settings) = if builds_image(deployment) {
        let settings = IMAGE_SETTINGS.map(|name| metadata.get(name).map(Text::of));
        (metadata.get("DockerContext").and_then(Node::as_str)?, Some(settings))
    } else {
        (local_path(deployment)?, None)
    };
    let folder = Path::new(folder).components().filter(|it| *it != Component::CurDir).collect();
    Some(Source { function: stack.lambda(function).function, folder, image_settings })
}

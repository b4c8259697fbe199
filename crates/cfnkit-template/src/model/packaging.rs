//! What `sam package` and `aws cloudformation package` upload, before CloudFormation or the macro sees a template.

use super::{Model, Resource, SAM_FUNCTION, SAM_LAYER};
use crate::Node;

/// The property that may hold a local path, for the common types that have one.
pub(crate) fn path_property(resource: &Resource) -> Option<&'static str> {
    Some(match resource.kind {
        SAM_FUNCTION => "CodeUri",
        SAM_LAYER => "ContentUri",
        "AWS::Serverless::Api" | "AWS::Serverless::HttpApi" | "AWS::Serverless::StateMachine" => {
            "DefinitionUri"
        }
        "AWS::Serverless::Application" => "Location",
        "AWS::Lambda::Function" => "Code",
        "AWS::Lambda::LayerVersion" => "Content",
        "AWS::CloudFormation::Stack" => "TemplateURL",
        _ => return None,
    })
}

pub(crate) fn as_local_path<'n>(value: &'n Node) -> Option<&'n str> {
    value.as_str().filter(|text| !text.contains("://"))
}

/// The folder or file that is uploaded for `resource`.
pub fn local_path<'t>(resource: &Resource<'t>) -> Option<&'t str> {
    // A function's own code replaces a global `CodeUri`.
    if ["InlineCode", "ImageUri"].iter().any(|name| resource.given(name).next().is_some()) {
        return None;
    }
    resource.given(path_property(resource)?).find_map(|(_, value)| as_local_path(value))
}

/// Whether `sam build` makes an image for `resource`.
pub fn builds_image(resource: &Resource) -> bool {
    resource.node.at(&["Metadata", "DockerContext"]).is_some()
}

/// Whether the template has local code, so that CloudFormation gets the file that packaging writes.
pub(crate) fn needs_packaging(model: &Model) -> bool {
    model.with_patterns().any(|it| local_path(it).is_some() || builds_image(it))
}

//! A deployment's `Code`, from SAM's three ways to give it.

use cfnkit_template::model::CODE_SOURCES;
use cfnkit_template::{Diagnostic, Node};

use super::Result;
use crate::packaged::in_s3;

const UNPACKAGED: &str =
    "The code is not in S3 yet. Run sam build and sam package, and expand the packaged template.";

pub(super) fn of<'a>(function: &Node<'a>, is_inspecting: bool) -> Result<Node<'a>> {
    let is_image = function.get("PackageType").and_then(Node::as_str) == Some("Image");
    let sources = CODE_SOURCES.iter().filter(|name| !is_image || **name == "ImageUri");
    let sources: Vec<_> = sources.filter_map(|name| function.entry(name)).collect();
    let mut code = match sources[..] {
        [source] if source.key() == "ImageUri" => Node::call("ImageUri", source.value.clone()),
        [source] if source.key() == "InlineCode" => Node::call("ZipFile", source.value.clone()),
        [source] => {
            in_s3(&source.value, is_inspecting, UNPACKAGED).map_err(|error| error.under("CodeUri"))?
        }
        // `sam build` makes the image, and only then is there an ImageUri.
        [] if is_image && is_inspecting => Node::call("ImageUri", Node::text("unbuilt", function.span)),
        _ => {
            let message = "A deployment needs exactly one of CodeUri, ImageUri and InlineCode.";
            return Err(Diagnostic::at(function.span, message));
        }
    };
    code.extend(function.entry("SourceKMSKeyArn").cloned());
    Ok(code)
}

/// Whether `sam build` and `sam package` have yet to make the code.
pub(super) fn is_unbuilt(function: &Node) -> bool {
    let is_local = |uri: &Node| uri.as_str().is_some_and(|it| !it.starts_with("s3://"));
    function.get("CodeUri").is_some_and(is_local)
        || CODE_SOURCES.iter().all(|name| function.get(name).is_none())
}

//! A deployment's `Code`, from SAM's three ways to give it.

use cfnkit_template::model::CODE_SOURCES;
use cfnkit_template::{Diagnostic, Entry, Node};

use super::{Result, renamed};

pub(super) fn of<'a>(function: &Node<'a>, is_inspecting: bool) -> Result<Node<'a>> {
    let is_image = function.get("PackageType").and_then(Node::as_str) == Some("Image");
    let sources = CODE_SOURCES.iter().filter(|name| !is_image || **name == "ImageUri");
    let sources: Vec<_> = sources.filter_map(|name| function.entry(name)).collect();
    let mut code = match sources[..] {
        [source] if source.key() == "ImageUri" => Node::call("ImageUri", source.value.clone()),
        [source] if source.key() == "InlineCode" => Node::call("ZipFile", source.value.clone()),
        [source] => in_s3(&source.value, is_inspecting).map_err(|error| error.under("CodeUri"))?,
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

fn in_s3<'a>(uri: &Node<'a>, is_inspecting: bool) -> Result<Node<'a>> {
    let Some(text) = uri.as_str() else {
        return renamed(uri, &[("Bucket", "S3Bucket"), ("Key", "S3Key"), ("Version", "S3ObjectVersion")]);
    };
    let (bucket, key) = match text.strip_prefix("s3://").and_then(|path| path.split_once('/')) {
        Some(location) => location,
        None if is_inspecting => ("unpackaged", "unpackaged"),
        None => {
            let message =
                "The code is not in S3 yet. Run sam build and sam package, and expand the packaged template.";
            return Err(Diagnostic::at(uri.span, message));
        }
    };
    let (key, version) =
        key.split_once("?versionId=").map_or((key, None), |(key, version)| (key, Some(version)));
    let parts = [("S3Bucket", Some(bucket)), ("S3Key", Some(key)), ("S3ObjectVersion", version)];
    let entry =
        |(name, part): (_, Option<&str>)| Some(Entry::new(name, Node::text(part?.to_owned(), uri.span)));
    Ok(Node::map(parts.into_iter().filter_map(entry).collect(), uri.span))
}

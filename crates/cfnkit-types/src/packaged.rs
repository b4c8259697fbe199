//! Reads SAM's properties, for the types that a template writes as one of SAM's so that their files are uploaded.

use cfnkit_template::{Diagnostic, Entry, Node};

type Result<T> = std::result::Result<T, Diagnostic>;

/// The `S3Bucket`, `S3Key` and `S3ObjectVersion` of a `CodeUri` or a `ContentUri`. A local path is refused with the
/// message `unpackaged`, unless the template is only being inspected.
pub(crate) fn in_s3<'a>(uri: &Node<'a>, is_inspecting: bool, unpackaged: &str) -> Result<Node<'a>> {
    let Some(text) = uri.as_str() else {
        return renamed(uri, &[("Bucket", "S3Bucket"), ("Key", "S3Key"), ("Version", "S3ObjectVersion")]);
    };
    let (bucket, key) = match text.strip_prefix("s3://").and_then(|path| path.split_once('/')) {
        Some(location) => location,
        None if is_inspecting => ("unpackaged", "unpackaged"),
        None => return Err(Diagnostic::at(uri.span, unpackaged)),
    };
    let (key, version) =
        key.split_once("?versionId=").map_or((key, None), |(key, version)| (key, Some(version)));
    let parts = [("S3Bucket", Some(bucket)), ("S3Key", Some(key)), ("S3ObjectVersion", version)];
    let entry =
        |(name, part): (_, Option<&str>)| Some(Entry::new(name, Node::text(part?.to_owned(), uri.span)));
    Ok(Node::map(parts.into_iter().filter_map(entry).collect(), uri.span))
}

/// A map with its keys renamed. Each pair is SAM's name and cfnkit's; an empty one drops the key.
pub(crate) fn renamed<'a>(map: &Node<'a>, names: &[(&str, &'static str)]) -> Result<Node<'a>> {
    let keys = || names.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ");
    let misfit = |span| Diagnostic::at(span, format!("The property must be a map of {}.", keys()));
    let mut entries = Vec::new();
    for entry in map.as_map().ok_or_else(|| misfit(map.span))? {
        let (_, name) =
            names.iter().find(|(name, _)| *name == entry.key()).ok_or_else(|| misfit(entry.span))?;
        entries.extend((!name.is_empty()).then(|| Entry::new(*name, entry.value.clone())));
    }
    Ok(Node::map(entries, map.span))
}

/// Gives a marked resource its new type and properties, and removes what was there only for SAM or the macro.
pub(crate) fn convert<'a>(resource: &mut Node<'a>, kind: &'static str, properties: Vec<Entry<'a>>) {
    let span = resource.get("Properties").map_or(resource.span, |own| own.span);
    let type_span = resource.get("Type").map_or(span, |kind| kind.span);
    resource.set("Type", Node::text(kind, type_span));
    resource.set("Properties", Node::map(properties, span));
    resource.remove("IgnoreGlobals");
    resource.get_mut("Metadata").and_then(|metadata| metadata.remove("Cfnkit"));
    if resource.get("Metadata").is_some_and(|metadata| metadata.entries().is_empty()) {
        resource.remove("Metadata");
    }
}

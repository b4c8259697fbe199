//! Reads the parameters files of the AWS CLI, SAM, CodePipeline and Git sync.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use cfnkit_template::{Kind, Node, Value};

use super::{Values, sam};
use crate::text_file;

const FORMS: &str = concat!(
    r#"write it as ["Name=value", …], [{"ParameterKey": …, "ParameterValue": …}, …], "#,
    r#"{"Parameters": {"Name": "value", …}} or {"Name": "value", …}"#
);

pub fn read(path: &Path) -> Result<Values> {
    let read = || {
        let text = text_file::read(path)?;
        values(&parse(&text)?.with_context(|| format!("it is empty; {FORMS}"))?, path)
    };
    read().with_context(|| format!("cannot read parameters from {}", path.display()))
}

/// `None` for a blank file.
pub(super) fn parse(text: &str) -> Result<Option<Node<'_>>> {
    cfnkit_template::read_any(text).map_err(|error| text_file::with_position(text, &error))
}

/// The values in `root`, which is the content of the file at `path`.
pub(super) fn values(root: &Node, path: &Path) -> Result<Values> {
    // CodePipeline, Git sync and --cli-input-json keep the values in a section, beside other settings. The key
    // can also be the name of a parameter.
    let sections = ["Parameters", "parameters"].into_iter().filter_map(|key| root.get(key));
    let sections: Vec<_> = sections.filter(|section| section.as_scalar().is_none()).collect();
    let mut values = Values::new();
    match sections[..] {
        [section] if matches!(section.value, Value::Scalar(_)) => {}
        [section] => collect(section, &mut values)?,
        [_, ..] => bail!("it has both Parameters and parameters; keep one"),
        [] if root.get("template-file-path").is_some() => {}
        [] => collect(root, &mut values)?,
    }
    if sections.is_empty() && is_plain_map(root) && sam::reads(path) {
        values.values_mut().for_each(|value| *value = sam::unquote(value));
    }
    Ok(values)
}

/// Whether `node` maps names to values.
pub(super) fn is_plain_map(node: &Node) -> bool {
    node.as_map().is_some() && node.get("ParameterKey").is_none()
}

fn collect(parameters: &Node, values: &mut Values) -> Result<()> {
    let mut add = |name: &str, value: String| {
        // The name is not quoted, since a mistyped `Name=value` would put a secret there.
        let is_name =
            !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || ":_-.".contains(c));
        ensure!(is_name, "a parameter's name has a space or another character that no name has; {FORMS}");
        ensure!(name != "ParameterKey", "it has the command line's ParameterKey=… syntax; {FORMS}");
        ensure!(values.insert(name.into(), value).is_none(), "{name} is in it twice; remove one");
        Ok(())
    };
    if is_plain_map(parameters) {
        let mut entries = parameters.entries().iter();
        return entries.try_for_each(|entry| add(entry.key(), text(entry.key(), Some(&entry.value))?));
    }
    ensure!(!matches!(parameters.value, Value::Scalar(_)), FORMS);
    for (index, item) in parameters.one_or_many().iter().enumerate() {
        let assignment = item.as_str().and_then(|text| text.split_once('='));
        match (assignment, item.get("ParameterKey").and_then(Node::as_str)) {
            (Some((name, value)), _) => add(name, value.into())?,
            (_, Some(name)) if item.get("UsePreviousValue").is_some_and(Node::is_true) => {
                bail!("{name} has UsePreviousValue, and only the stack knows that; give the value")
            }
            (_, Some(name)) => add(name, text(name, item.get("ParameterValue"))?)?,
            _ => bail!("item {} is not a parameter; {FORMS}", index + 1),
        }
    }
    Ok(())
}

/// A value as it was written, so that `1.10` stays `1.10` and `yes` stays `yes`. A list is joined with commas.
fn text(name: &str, value: Option<&Node>) -> Result<String> {
    let text = value.and_then(|node| match &node.value {
        Value::Scalar(scalar) if scalar.kind != Kind::Null || scalar.raw.is_empty() => {
            Some(scalar.raw.to_string())
        }
        Value::List(items) => Some(items.iter().map(Node::as_str).collect::<Option<Vec<_>>>()?.join(",")),
        _ => None,
    });
    text.with_context(|| {
        format!("{name} needs a value that is text, a number, a boolean or a list of those; {FORMS}")
    })
}

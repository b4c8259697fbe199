//! Reads botocore's `data` layout: `SERVICE/VERSION/service-2.json`, with the other documents beside it.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use flate2::read::GzDecoder;
use serde_json::Value;

pub(super) struct Folder(PathBuf);

/// What botocore has on one service. A document that the service lacks is null.
pub(super) struct Documents {
    pub(super) model: Value,
    pub(super) rules: Value,
    pub(super) paginators: Value,
    pub(super) waiters: Value,
}

impl Folder {
    pub(super) fn open(path: &Path) -> io::Result<Self> {
        if file(path, "partitions").is_none() {
            return Err(io::Error::other("it has no partitions.json, so it is not botocore's data folder"));
        }
        Ok(Self(path.to_owned()))
    }

    pub(super) fn services(&self) -> io::Result<Vec<String>> {
        subfolders(&self.0)
    }

    pub(super) fn partitions(&self) -> io::Result<Value> {
        document(&self.0, "partitions")
    }

    /// The documents of the service's newest version.
    pub(super) fn documents(&self, service: &str) -> io::Result<Documents> {
        let root = self.0.join(service);
        let mut versions = subfolders(&root)?.into_iter().map(|version| root.join(version));
        let newest = versions.rfind(|version| file(version, "service-2").is_some());
        let newest = newest.ok_or_else(|| io::Error::other(format!("{service} has no service-2.json")))?;
        let with_extras = |name: &str| -> io::Result<Value> {
            let mut merged = document(&newest, name)?;
            if let Some(extras) = document(&newest, &format!("{name}.sdk-extras"))?.get_mut("merge") {
                merge(&mut merged, extras.take());
            }
            Ok(merged)
        };
        Ok(Documents {
            model: with_extras("service-2")?,
            rules: with_extras("endpoint-rule-set-1")?,
            paginators: with_extras("paginators-1")?,
            waiters: with_extras("waiters-2")?,
        })
    }
}

fn subfolders(folder: &Path) -> io::Result<Vec<String>> {
    let entries = fs::read_dir(folder)?.collect::<io::Result<Vec<_>>>()?;
    let folders = entries.iter().filter(|entry| entry.path().is_dir());
    let mut names: Vec<_> = folders.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    names.sort();
    Ok(names)
}

fn file(folder: &Path, name: &str) -> Option<PathBuf> {
    ["json", "json.gz"]
        .iter()
        .map(|ending| folder.join(format!("{name}.{ending}")))
        .find(|path| path.is_file())
}

fn document(folder: &Path, name: &str) -> io::Result<Value> {
    let Some(path) = file(folder, name) else { return Ok(Value::Null) };
    let mut text = String::new();
    if path.extension().is_some_and(|ending| ending == "gz") {
        GzDecoder::new(fs::File::open(&path)?).read_to_string(&mut text)?;
    } else {
        text = fs::read_to_string(&path)?;
    }
    serde_json::from_str(&text).map_err(|cause| io::Error::other(format!("{}: {cause}", path.display())))
}

pub(super) fn merge(base: &mut Value, extra: Value) {
    match (base, extra) {
        (Value::Object(base), Value::Object(extra)) => {
            extra.into_iter().for_each(|(key, value)| merge(base.entry(key).or_insert(Value::Null), value));
        }
        (base, extra) => *base = extra,
    }
}

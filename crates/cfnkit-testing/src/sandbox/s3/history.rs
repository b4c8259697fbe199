//! A bucket's objects, with the versions that a versioned bucket keeps.

use std::collections::BTreeMap;
use std::ops::Bound::{Included, Unbounded};
use std::time::SystemTime;

use super::Object;
use crate::{ServiceError, ids};

/// The id by which S3 names a version that was written while its bucket was not versioned.
const NULL: &str = "null";

/// One stored version of an object.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ObjectVersion {
    /// The object's key.
    pub key: String,
    /// Its version id, if it was written to a versioned bucket.
    pub id: Option<String>,
    /// What it holds.
    pub object: Object,
}

/// A version with no object is a delete marker.
pub(super) struct Version {
    /// Its place among the bucket's writes. A generated id contains it.
    number: u64,
    id: Option<String>,
    pub(super) modified: SystemTime,
    pub(super) object: Option<Object>,
}

impl Version {
    pub(super) fn id(&self) -> &str {
        self.id.as_deref().unwrap_or(NULL)
    }
}

#[derive(Default)]
pub(super) struct Objects {
    pub(super) versioned: bool,
    pub(super) unique_etags: bool,
    /// Each key's versions, oldest first. No list is empty.
    history: BTreeMap<String, Vec<Version>>,
    writes: u64,
}

impl Objects {
    /// The current version, or the one with this id.
    pub(super) fn get(&self, key: &str, id: Option<&str>) -> Result<(&Version, &Object), ServiceError> {
        let versions = self.history.get(key).map_or(&[][..], Vec::as_slice);
        let found = id.map_or(versions.last(), |id| Some(&versions[position(versions, id)?]));
        match (found, id) {
            (Some(version @ Version { object: Some(object), .. }), _) => Ok((version, object)),
            (Some(_), Some(_)) => {
                let message = "The specified method is not allowed against this resource.";
                Err(ServiceError::new(405, "MethodNotAllowed", message))
            }
            (None, Some(_)) => {
                Err(ServiceError::new(404, "NoSuchVersion", "The specified version does not exist."))
            }
            _ => {
                Err(ServiceError::new(404, "NoSuchKey", "The specified key does not exist.").with("Key", key))
            }
        }
    }

    /// Makes `object` current, or with `None` makes the key absent. Gives the new version's id.
    pub(super) fn write(&mut self, key: &str, object: Option<Object>, now: SystemTime) -> Option<String> {
        let id = self.versioned.then(|| format!("v{:031}", self.writes + 1));
        if !self.versioned {
            self.history.remove(key);
        }
        if self.versioned || object.is_some() {
            self.push(key, id.clone(), object, now);
        }
        id
    }

    pub(super) fn write_version(&mut self, key: &str, id: &str, object: Object, now: SystemTime) {
        self.versioned = true;
        self.remove_version(key, id);
        self.push(key, Some(id.into()), Some(object), now);
    }

    fn push(&mut self, key: &str, id: Option<String>, mut object: Option<Object>, modified: SystemTime) {
        self.writes += 1;
        if let Some(object) = object.as_mut().filter(|_| self.unique_etags) {
            object.etag = format!("\"{}\"", &ids::hex_digest(self.writes.to_be_bytes())[..32]);
        }
        // Most keys have one version, and a bucket may have a million keys.
        let versions = self.history.entry(key.into()).or_insert_with(|| Vec::with_capacity(1));
        versions.push(Version { number: self.writes, id, modified, object });
    }

    /// Removes a version for good. If it was current, the one before it is current again.
    pub(super) fn remove_version(&mut self, key: &str, id: &str) -> Option<Version> {
        let versions = self.history.get_mut(key)?;
        let removed = versions.remove(position(versions, id)?);
        if versions.is_empty() {
            self.history.remove(key);
        }
        Some(removed)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.history.is_empty()
    }

    /// The versions under `prefix` in S3's order, each with whether it is its key's latest. They start after
    /// the key `after` or, given an id, after that version of it, even if the version has been removed.
    pub(super) fn list<'a>(
        &'a self,
        prefix: &'a str,
        after: &'a str,
        after_id: Option<&'a str>,
    ) -> impl Iterator<Item = (&'a str, &'a Version, bool)> {
        let keys = self.history.range::<str, _>((Included(prefix.max(after)), Unbounded));
        keys.take_while(move |(key, _)| key.starts_with(prefix)).flat_map(move |(key, versions)| {
            let end = match after_id {
                _ if key != after => versions.len(),
                None | Some(NULL) => 0,
                Some(id) => position(versions, id).unwrap_or_else(|| older_than(versions, id)),
            };
            let listed = versions[..end].iter().enumerate().rev();
            listed.map(move |(index, version)| (key.as_str(), version, index + 1 == versions.len()))
        })
    }

    pub(super) fn current(&self) -> BTreeMap<String, Object> {
        let keys = self.history.iter();
        keys.filter_map(|(key, versions)| Some((key.clone(), versions.last()?.object.clone()?))).collect()
    }

    pub(super) fn versions(&self) -> Vec<ObjectVersion> {
        let all = self.history.iter().flat_map(|(key, versions)| versions.iter().map(move |it| (key, it)));
        all.filter_map(|(key, Version { id, object, .. })| {
            Some(ObjectVersion { key: key.clone(), id: id.clone(), object: object.clone()? })
        })
        .collect()
    }
}

fn position(versions: &[Version], id: &str) -> Option<usize> {
    let guess = older_than(versions, id);
    let is_at_guess = versions.get(guess).is_some_and(|version| version.id() == id);
    if is_at_guess { Some(guess) } else { versions.iter().position(|version| version.id() == id) }
}

/// How many versions were written before the one with this generated id.
fn older_than(versions: &[Version], id: &str) -> usize {
    let number = id.strip_prefix('v').and_then(|digits| digits.parse().ok()).unwrap_or(u64::MAX);
    versions.partition_point(|version| version.number < number)
}

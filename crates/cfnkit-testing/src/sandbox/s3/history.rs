//! A bucket's objects, with the versions that a versioned bucket keeps.

use std::collections::BTreeMap;

use super::Object;
use crate::ServiceError;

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

/// A key's versions with their ids, oldest first. One with no object is a delete marker.
type History = Vec<(Option<String>, Option<Object>)>;

#[derive(Default)]
pub(super) struct Objects {
    pub(super) versioned: bool,
    history: BTreeMap<String, History>,
    writes: u64,
}

impl Objects {
    /// The current version, or the one with this id.
    pub(super) fn get(&self, key: &str, id: Option<&str>) -> Result<(Option<&str>, &Object), ServiceError> {
        let mut versions = self.history.get(key).into_iter().flatten();
        match (versions.rfind(|(other, _)| id.is_none() || other.as_deref() == id), id) {
            (Some((id, Some(object))), _) => Ok((id.as_deref(), object)),
            (_, Some(_)) => {
                Err(ServiceError::new(404, "NoSuchVersion", "The specified version does not exist."))
            }
            _ => {
                Err(ServiceError::new(404, "NoSuchKey", "The specified key does not exist.").with("Key", key))
            }
        }
    }

    /// Makes `object` current, or with `None` makes the key absent. Gives the new version's id.
    pub(super) fn write(&mut self, key: &str, object: Option<Object>) -> Option<String> {
        self.writes += 1;
        let id = self.versioned.then(|| format!("v{:031}", self.writes));
        let versions = self.history.entry(key.into()).or_default();
        if !self.versioned {
            versions.clear();
        }
        versions.push((id.clone(), object));
        id
    }

    pub(super) fn write_version(&mut self, key: &str, id: &str, object: Object) {
        self.versioned = true;
        self.remove_version(key, id);
        self.history.entry(key.into()).or_default().push((Some(id.into()), Some(object)));
    }

    /// Removes a version for good. If it was current, the one before it is current again.
    pub(super) fn remove_version(&mut self, key: &str, id: &str) {
        if let Some(versions) = self.history.get_mut(key) {
            versions.retain(|(other, _)| other.as_deref() != Some(id));
        }
    }

    pub(super) fn current(&self) -> BTreeMap<String, Object> {
        let newest = |(key, versions): (&String, &History)| Some((key.clone(), versions.last()?.1.clone()?));
        self.history.iter().filter_map(newest).collect()
    }

    pub(super) fn versions(&self) -> Vec<ObjectVersion> {
        let all = self.history.iter().flat_map(|(key, versions)| versions.iter().map(move |it| (key, it)));
        all.filter_map(|(key, (id, object))| {
            Some(ObjectVersion { key: key.clone(), id: id.clone(), object: object.clone()? })
        })
        .collect()
    }
}

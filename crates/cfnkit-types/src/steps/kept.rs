//! The parts of replies that are kept in state. Every later release reads these forms.

use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// In a path, every item of a list or every value of a map.
pub(super) const EACH: &str = "*";

/// Something that an expression reads.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Part {
    /// It starts with the step's name.
    pub(super) path: Vec<String>,
    pub(super) extent: Extent,
}

/// How much of a list or a map is read. Each extent includes the ones before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Extent {
    /// Whether it is there, and a list's length.
    Presence,
    /// A map's keys too.
    Outline,
    Whole,
}

/// What is left of one program's replies once they are cut down to the parts that are read, without secrets.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Kept {
    /// Each reply by its step's name. A step that has not run, or whose thing was already gone, has none.
    pub replies: Map<String, Value>,
    /// The names of the steps that were skipped, and of the writes whose error was ignored.
    pub not_carried_out: BTreeSet<String>,
    pub(super) parts: BTreeSet<Part>,
    /// The paths of the secrets that were taken out of those parts.
    pub(super) withheld: BTreeSet<Vec<String>>,
}

impl Part {
    pub(super) fn step_name(&self) -> &str {
        &self.path[0]
    }

    fn includes(&self, other: &Self) -> bool {
        let is_on_same_path =
            self.path.iter().zip(&other.path).all(|(own, other)| own == EACH || own == other);
        is_on_same_path
            && match self.path.len().cmp(&other.path.len()) {
                Ordering::Less => self.extent == Extent::Whole,
                Ordering::Equal => self.extent >= other.extent,
                Ordering::Greater => other.extent == Extent::Presence,
            }
    }
}

impl Display for Part {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.path.join(".").replace(".*", "[*]"))
    }
}

impl Kept {
    pub(super) fn covers(&self, part: &Part) -> bool {
        self.parts.iter().any(|kept| kept.includes(part))
    }

    /// Whether a secret was taken out of `part`.
    pub(super) fn withholds(&self, part: &Part) -> bool {
        self.withheld.iter().any(|secret| {
            (part.extent == Extent::Whole || secret.len() <= part.path.len())
                && secret.iter().zip(&part.path).all(|(a, b)| a == b || a == EACH || b == EACH)
        })
    }

    /// Drops the reply of a step that is to run again.
    pub fn forget(&mut self, step_name: &str) {
        self.replies.shift_remove(step_name);
        self.not_carried_out.remove(step_name);
        self.withheld.retain(|secret| secret[0] != step_name);
    }
}

/// Cuts `value`, which lies `depth` segments down the path of each of `parts`, down to what those parts read. A list
/// keeps its length, so that an index means the same afterwards.
pub(super) fn prune(value: Value, parts: &[&Part], depth: usize) -> Value {
    let extent = parts.iter().filter(|part| part.path.len() == depth).map(|part| part.extent).max();
    if extent == Some(Extent::Whole) {
        return value;
    }
    let beneath = |key: &str| -> Vec<&Part> {
        let leads_there = |part: &&Part| part.path.get(depth).is_some_and(|it| it == EACH || it == key);
        parts.iter().copied().filter(leads_there).collect()
    };
    let keeps_keys = extent == Some(Extent::Outline);
    match value {
        _ if parts.is_empty() => Value::Null,
        Value::Array(items) => {
            let parts = beneath(EACH);
            items.into_iter().map(|item| prune(item, &parts, depth + 1)).collect()
        }
        Value::Object(fields) => (fields.into_iter())
            .filter_map(|(key, field)| {
                let parts = beneath(&key);
                (keeps_keys || !parts.is_empty()).then(|| (key, prune(field, &parts, depth + 1)))
            })
            .collect(),
        scalar => scalar,
    }
}

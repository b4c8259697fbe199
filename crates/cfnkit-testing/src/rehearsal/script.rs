//! The type and the properties that a rehearsal uses.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::exemption::Exemption;
use super::{RehearsalError, yaml};

/// The most that a template may hold.
const MAX_BYTES: u64 = 1 << 20;
/// Each set is played twice, with new processes.
const MAX_INVALID_SETS: usize = 50;
const KEYS: [&str; 6] = ["Type", "Valid", "Changed", "Replacing", "Invalid", "Exemptions"];

/// Where a rehearsal's script comes from. Made from a path or a JSON value.
#[derive(Clone, Debug)]
pub enum ScriptSource {
    /// A YAML or JSON file.
    File(PathBuf),
    /// What such a file would hold.
    Value(Value),
}

macro_rules! from_path {
    ($($path:ty),*) => {$(
        impl From<$path> for ScriptSource {
            fn from(path: $path) -> Self {
                Self::File(path.into())
            }
        }
    )*};
}
from_path!(&str, String, &Path, &PathBuf, PathBuf);

impl From<Value> for ScriptSource {
    fn from(value: Value) -> Self {
        Self::Value(value)
    }
}

pub(super) struct Script {
    pub(super) resource_type: String,
    pub(super) valid: Value,
    pub(super) changed: Option<Value>,
    pub(super) replacing: Option<Value>,
    pub(super) invalid: Vec<Value>,
    pub(super) exemptions: Vec<Exemption>,
}

impl Script {
    pub(super) fn load(source: Option<&ScriptSource>) -> Result<Self, RehearsalError> {
        let (name, value) = match source {
            Some(ScriptSource::File(path)) => (path.display().to_string(), read(path)),
            Some(ScriptSource::Value(value)) => ("the script".into(), Ok(value.clone())),
            None => ("the script".into(), Err("no script was given; call `Rehearsal::script`".into())),
        };
        value
            .and_then(|value| Self::check(&value))
            .map_err(|problem| RehearsalError::Script { name, problem })
    }

    fn check(script: &Value) -> Result<Self, String> {
        let keys = KEYS.join(", ");
        let fields = script.as_object().ok_or(format!("the script must be a map with the keys {keys}"))?;
        if let Some(unknown) = fields.keys().find(|key| !KEYS.contains(&key.as_str())) {
            return Err(format!("{unknown:?} is not a known key; the keys are {keys}"));
        }
        let resource_type = (script["Type"].as_str().filter(|name| is_custom_type(name)))
            .ok_or("Type must name a custom resource type, such as Custom::Note")?;
        let check_set = |name: &str, set: &Value| {
            if !set.is_object() {
                Err(format!("{name} must be a map of properties"))
            } else if name != "Valid" && *set == script["Valid"] {
                Err(format!("{name} is the same as Valid; change a property, or leave it out"))
            } else {
                Ok(set.clone())
            }
        };
        let properties = |key: &str| fields.get(key).map(|set| check_set(key, set)).transpose();
        Ok(Self {
            resource_type: resource_type.into(),
            valid: properties("Valid")?
                .ok_or("Valid is missing; give it properties that a Create accepts")?,
            changed: properties("Changed")?,
            replacing: properties("Replacing")?,
            invalid: match script["Invalid"].as_array() {
                None => properties("Invalid")?.into_iter().collect(),
                Some(sets) if !(1..=MAX_INVALID_SETS).contains(&sets.len()) => {
                    let count = sets.len();
                    return Err(format!(
                        "Invalid lists {count} sets of properties; give it 1 to {MAX_INVALID_SETS}"
                    ));
                }
                Some(sets) => (sets.iter().enumerate())
                    .map(|(index, set)| check_set(&invalid_set_name(index), set))
                    .collect::<Result<_, _>>()?,
            },
            exemptions: fields.get("Exemptions").map(Exemption::parse_list).transpose()?.unwrap_or_default(),
        })
    }

    pub(super) fn with_unique(&self, unique: &str) -> Self {
        let fill = |set: &Value| fill(set, unique);
        Self {
            resource_type: self.resource_type.clone(),
            valid: fill(&self.valid),
            changed: self.changed.as_ref().map(fill),
            replacing: self.replacing.as_ref().map(fill),
            invalid: self.invalid.iter().map(fill).collect(),
            exemptions: self.exemptions.clone(),
        }
    }

    /// The sets of properties that have to work.
    pub(super) fn workable(&self) -> impl Iterator<Item = &Value> {
        [&self.valid].into_iter().chain(&self.changed).chain(&self.replacing)
    }
}

pub(super) fn invalid_set_name(index: usize) -> String {
    format!("set {} of Invalid", index + 1)
}

fn fill(value: &Value, unique: &str) -> Value {
    match value {
        Value::String(text) => text.replace("${Unique}", unique).into(),
        Value::Array(items) => items.iter().map(|item| fill(item, unique)).collect(),
        Value::Object(fields) => fields.iter().map(|(name, value)| (name, fill(value, unique))).collect(),
        other => other.clone(),
    }
}

fn is_custom_type(name: &str) -> bool {
    let is_name =
        |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "_@-".contains(c));
    name == "AWS::CloudFormation::CustomResource" || name.strip_prefix("Custom::").is_some_and(is_name)
}

fn read(path: &Path) -> Result<Value, String> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| error.to_string())?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err("the file is larger than 1 MB".into());
    }
    let text = str::from_utf8(&bytes).map_err(|_| "the file is not UTF-8 text; save it as UTF-8")?;
    yaml::parse(text.trim_start_matches('\u{feff}'))
}

//! How a function changed. Settings are named and never shown, since variables hold secrets.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display, Formatter};

use cfnkit_testing::{Sandbox, Snapshot};
use serde::Serialize;

use super::write_line;
use crate::style::{BAD, FAINT, STRONG, inert};

#[derive(PartialEq)]
pub struct FunctionState {
    latest: Snapshot,
    versions: BTreeMap<u64, Snapshot>,
}

impl FunctionState {
    pub fn of_all(sandbox: &Sandbox) -> BTreeMap<String, Self> {
        let state = |name: &str| Self { latest: sandbox.latest(name), versions: sandbox.versions(name) };
        sandbox.functions().into_iter().map(|name| (name.clone(), state(&name))).collect()
    }
}

#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
pub struct FunctionChange {
    function: String,
    removed: Vec<u64>,
    published: Vec<Published>,
    /// All that exist now.
    versions: Vec<u64>,
    /// The parts of `$LATEST` that are not as they were.
    latest_changed: Vec<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    deleted: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
struct Published {
    version: u64,
    code_sha256: String,
    /// The parts in which it differs from `$LATEST` before the event.
    differs: Vec<String>,
}

impl FunctionChange {
    pub fn between(function: String, before: &FunctionState, after: Option<&FunctionState>) -> Self {
        let versions = || after.into_iter().flat_map(|after| &after.versions);
        let numbers: Vec<_> = versions().map(|(&number, _)| number).collect();
        let published = versions().filter(|(number, _)| !before.versions.contains_key(number));
        let describe = |(&version, snapshot): (_, &Snapshot)| Published {
            version,
            code_sha256: snapshot.code_sha256.clone(),
            differs: differences(&before.latest, snapshot),
        };
        Self {
            function,
            removed: before.versions.keys().copied().filter(|number| !numbers.contains(number)).collect(),
            published: published.map(describe).collect(),
            versions: numbers,
            latest_changed: after.map(|after| differences(&before.latest, &after.latest)).unwrap_or_default(),
            deleted: after.is_none(),
        }
    }
}

impl Display for FunctionChange {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let numbers: Vec<_> = self.versions.iter().map(u64::to_string).collect();
        let versions = if numbers.is_empty() { "none".into() } else { numbers.join(", ") };
        writeln!(
            f,
            "  Function {STRONG}{}{STRONG:#} {FAINT}(versions: {versions}){FAINT:#}",
            inert(&self.function)
        )?;
        for version in &self.removed {
            write_line(f, false, &format!("version {version}"))?;
        }
        for Published { version, differs, .. } in &self.published {
            let own = if differs.is_empty() {
                String::new()
            } else {
                format!(", with its own {}", differs.join(", "))
            };
            write_line(f, true, &format!("version {version}{own}"))?;
        }
        if self.deleted {
            write_line(f, false, "the whole function")
        } else if self.latest_changed.is_empty() {
            writeln!(f, "    {FAINT}={FAINT:#} $LATEST is as it was")
        } else {
            writeln!(f, "    {BAD}!{BAD:#} $LATEST has another {}", inert(&self.latest_changed.join(", ")))
        }
    }
}

fn differences(one: &Snapshot, other: &Snapshot) -> Vec<String> {
    let settings = [one, other].into_iter().flat_map(|it| it.settings.as_object()).flat_map(|it| it.keys());
    let settings: BTreeSet<_> =
        settings.filter(|name| one.settings[name] != other.settings[name]).cloned().collect();
    (one.code_sha256 != other.code_sha256).then(|| "Code".into()).into_iter().chain(settings).collect()
}

#[cfg(test)]
mod tests {
    use cfnkit_testing::{Code, zip};
    use serde_json::json;

    use super::*;
    use crate::changes::Watcher;

    #[test]
    fn a_function_left_changed_or_deleted_is_reported_without_its_values() {
        let sandbox = Sandbox::new();
        sandbox.create_function("f", Code::Zip(zip("own")), json!({})).unwrap();
        let mut watcher = Watcher::new(&sandbox);
        let mut shown =
            || anstream::adapter::strip_str(&watcher.effects().changes[0].to_string()).to_string();

        sandbox.update_function("f", json!({"Environment": {"Variables": {"KEY": "secret"}}})).unwrap();
        assert_eq!(shown(), "  Function f (versions: none)\n    ! $LATEST has another Environment\n");
        sandbox.delete_function("f");
        assert_eq!(shown(), "  Function f (versions: none)\n    - the whole function\n");
    }
}

//! What the services hold, and how that changes.

use std::any::Any;
use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Value, json};

use crate::{Call, Sandbox};

type Describe = dyn Fn(&dyn Any, &dyn Any, &[Call]) -> Vec<SandboxChange> + Send;

/// What one service holds. Collect it from pairs of a name, such as `queue orders`, and that item's content.
///
/// Names appear in reports, and must be unique in the sandbox. Content is only compared.
#[derive(Default)]
pub struct Contents {
    pub(crate) items: BTreeMap<String, String>,
    detail: Option<(Box<dyn Any + Send>, Box<Describe>)>,
}

impl<C: ToString> FromIterator<(String, C)> for Contents {
    fn from_iter<I: IntoIterator<Item = (String, C)>>(items: I) -> Self {
        Self { items: items.into_iter().map(|(name, it)| (name, it.to_string())).collect(), detail: None }
    }
}

impl Contents {
    /// Makes a [`Watcher`] report what `describe` says of an earlier and a later `state`, in place of items' names.
    pub(super) fn with_detail<T: Any + Send>(
        self,
        state: T,
        describe: fn(&T, &T, &[Call]) -> Vec<SandboxChange>,
    ) -> Self {
        let describe = move |before: &dyn Any, after: &dyn Any, calls: &[Call]| {
            let [before, after] =
                [before, after].map(|it| it.downcast_ref().expect("a service has one state type"));
            describe(before, after, calls)
        };
        Self { detail: Some((Box::new(state), Box::new(describe))), ..self }
    }

    fn changes_since(&self, before: &Self, service: &str, calls: &[Call]) -> Vec<SandboxChange> {
        if let (Some((before, _)), Some((after, describe))) = (&before.detail, &self.detail) {
            return describe(&**before, &**after, calls);
        }
        let [removed, added] = [(before, self), (self, before)].map(|(one, other)| {
            Vec::from_iter(one.items.keys().filter(|name| one.items.get(*name) != other.items.get(*name)))
        });
        let json = json!({"Service": service, "Removed": removed, "Added": added});
        let change = SandboxChange::new("Service", service, json).lines('-', removed).lines('+', added);
        Vec::from_iter((before.items != self.items).then_some(change))
    }
}

impl Sandbox {
    /// Each service's signing name and contents.
    pub(crate) fn contents(&self) -> Vec<(&'static str, Contents)> {
        self.state().services.iter_mut().map(|it| (it.signing_name(), it.contents(self.now()))).collect()
    }
}

/// Reports what happens in a sandbox, as `cfnkit invoke` does after each event.
pub struct Watcher {
    sandbox: Sandbox,
    contents: Vec<(&'static str, Contents)>,
}

impl Watcher {
    /// Starts to watch the services that `sandbox` has now.
    pub fn new(sandbox: &Sandbox) -> Self {
        Self { sandbox: sandbox.clone(), contents: sandbox.contents() }
    }

    /// What has happened since this was last asked. It clears the sandbox's [calls](Sandbox::calls).
    pub fn effects(&mut self) -> Effects {
        let calls = self.sandbox.calls();
        self.sandbox.clear_calls();
        let mut changes = Vec::new();
        for ((service, before), (_, after)) in self.contents.iter_mut().zip(self.sandbox.contents()) {
            changes.extend(after.changes_since(before, service, &calls));
            *before = after;
        }
        Effects { aws_calls: calls.len(), changes }
    }
}

/// What a [`Watcher`] saw.
#[derive(Debug, Serialize)]
#[serde(rename_all = "PascalCase")]
#[non_exhaustive]
pub struct Effects {
    /// The number of AWS calls.
    pub aws_calls: usize,
    /// The changes, service by service.
    pub changes: Vec<SandboxChange>,
}

/// How one thing changed. An edited part is both removed and added. It serialises as `cfnkit invoke --json` prints it.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(into = "Value")]
pub struct SandboxChange {
    /// The kind of thing, such as `Bucket`.
    pub kind: &'static str,
    /// The thing's name.
    pub name: String,
    /// The thing's region, if its service keeps regions apart.
    pub region: Option<String>,
    /// A remark on the thing's present state.
    pub note: Option<String>,
    /// Each part that was added (`+`), removed (`-`), left changed (`!`) or restored (`=`).
    pub lines: Vec<(char, String)>,
    json: Value,
}

impl SandboxChange {
    pub(super) fn new(kind: &'static str, name: &str, json: Value) -> Self {
        Self { kind, name: name.into(), json, ..Self::default() }
    }

    pub(super) fn lines(mut self, sign: char, lines: impl IntoIterator<Item = impl ToString>) -> Self {
        self.lines.extend(lines.into_iter().map(|line| (sign, line.to_string())));
        self
    }
}

impl From<SandboxChange> for Value {
    fn from(change: SandboxChange) -> Self {
        change.json
    }
}

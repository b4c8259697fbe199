//! What an event did to the sandbox.

mod bucket;
mod function;
mod parameter;

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use cfnkit_testing::{Call, Notification, Operation, Parameters, Sandbox};
use serde::Serialize;

use crate::style::{BAD, GOOD, inert};
use bucket::BucketChange;
use function::{FunctionChange, FunctionState};
use parameter::ParameterChange;

#[derive(Serialize)]
#[serde(rename_all = "PascalCase")]
pub struct Effects {
    pub aws_calls: usize,
    pub changes: Vec<Change>,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Change {
    Bucket(BucketChange),
    Function(FunctionChange),
    Parameter(ParameterChange),
}

pub struct Watcher {
    sandbox: Sandbox,
    buckets: BTreeMap<String, Notification>,
    functions: BTreeMap<String, FunctionState>,
    parameters: Parameters,
}

impl Watcher {
    /// Watches a sandbox in which no bucket has a notification yet.
    pub fn new(sandbox: &Sandbox) -> Self {
        let (functions, parameters) = (FunctionState::of_all(sandbox), sandbox.parameters());
        Self { sandbox: sandbox.clone(), buckets: BTreeMap::new(), functions, parameters }
    }

    /// What has happened since this was last asked.
    pub fn effects(&mut self) -> Effects {
        let calls = self.sandbox.calls();
        self.sandbox.clear_calls();
        let mut changes = Vec::new();
        for bucket in self.sandbox.buckets() {
            let after = self.sandbox.notification(&bucket);
            let before = self.buckets.insert(bucket.clone(), after.clone()).unwrap_or_default();
            changes.extend(BucketChange::between(bucket, &before, &after).map(Change::Bucket));
        }
        for (name, before) in std::mem::replace(&mut self.functions, FunctionState::of_all(&self.sandbox)) {
            let after = self.functions.get(&name);
            // That an update was undone is worth showing too.
            if after != Some(&before) || calls.iter().any(|call| updates(call, &name)) {
                changes.push(Change::Function(FunctionChange::between(name, &before, after)));
            }
        }
        let before = std::mem::replace(&mut self.parameters, self.sandbox.parameters());
        changes
            .extend(ParameterChange::between(&before, &self.parameters).into_iter().map(Change::Parameter));
        Effects { aws_calls: calls.len(), changes }
    }
}

fn updates(call: &Call, function: &str) -> bool {
    matches!(call.operation, Operation::UpdateFunctionCode | Operation::UpdateFunctionConfiguration)
        && call.resource == function
}

impl Display for Change {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bucket(change) => change.fmt(f),
            Self::Function(change) => change.fmt(f),
            Self::Parameter(change) => change.fmt(f),
        }
    }
}

fn write_line(f: &mut Formatter<'_>, is_new: bool, text: &str) -> fmt::Result {
    let (style, sign) = if is_new { (GOOD, '+') } else { (BAD, '-') };
    writeln!(f, "    {style}{sign}{style:#} {}", inert(text))
}

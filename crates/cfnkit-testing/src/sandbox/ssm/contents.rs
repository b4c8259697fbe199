//! What Parameter Store holds, and how a parameter changed.

use std::collections::BTreeSet;

use serde_json::json;

use super::{Parameter, Parameters, Place};
use crate::{Call, Contents, SandboxChange};

pub(super) fn of(parameters: Parameters) -> Contents {
    let items =
        parameters.iter().map(|((region, name), it)| (format!("parameter {name} in {region}"), &it.value));
    Contents::from_iter(items).with_detail(parameters, changes)
}

fn changes(before: &Parameters, after: &Parameters, _: &[Call]) -> Vec<SandboxChange> {
    let change = |place @ (region, name): &Place| {
        let (old, new) = (before.get(place), after.get(place));
        let fields = |it: &Parameter| json!({"Version": it.version, "Type": it.kind, "Value": masked(it)});
        let line = |it: &Parameter| format!("version {}, {}: {}", it.version, it.kind, masked(it));
        let json =
            json!({"Parameter": name, "Region": region, "Before": old.map(fields), "After": new.map(fields)});
        let mut change = SandboxChange::new("Parameter", name, json);
        change.region = Some(region.clone());
        (old != new).then(|| change.lines('-', old.map(line)).lines('+', new.map(line)))
    };
    BTreeSet::from_iter(before.keys().chain(after.keys())).into_iter().filter_map(change).collect()
}

fn masked(parameter: &Parameter) -> &str {
    if parameter.kind == "SecureString" { "****" } else { &parameter.value }
}

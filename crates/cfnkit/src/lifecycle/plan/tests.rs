//! The planner's decisions, as tables.

use serde_json::json;

use super::*;
use crate::Replace;
use crate::lifecycle::Id;
use crate::request::Owner;

const MINUTE: u64 = 60_000;
const NOW: u64 = 1_000 * MINUTE;
const A: &str = "aaaaaaaaaaaaaaaaaaaaaaaa";
const B: &str = "bbbbbbbbbbbbbbbbbbbbbbbb";
/// The token of the request that is being planned.
const NEW: &str = "cccccccccccccccccccccccc";
const MADE_UP: &str = "app-Memo-1A2B3C4D5E6F";

fn desired(folder: &str, text: &str) -> Desired {
    let target = json!({"Folder": folder});
    let properties = json!({"Folder": folder, "Text": text});
    Desired { properties, identity: target.clone(), target, replace: Replace::OnTargetChange }
}

fn id_of(token: &str, folder: &str) -> String {
    Id::Made { token, target_digest: &fingerprint(token, &json!({"Folder": folder})) }.to_string()
}

/// An instance that applied the text `x` a minute ago.
fn instance(token: &str, folder: &str, status: fn(String) -> Status) -> Instance {
    let Desired { properties, target, .. } = desired(folder, "x");
    let mut instance = Instance {
        token: token.into(),
        status: status(id_of(token, folder)),
        data: Some(serde_json::Map::new()),
        identity: fingerprint(token, &target),
        request_digest: fingerprint(token, &properties),
        target,
        requested: NOW - MINUTE,
        ..Instance::default()
    };
    instance.set_applied(&properties, &properties);
    instance
}

fn creating(token: &str, folder: &str) -> Instance {
    instance(token, folder, |_| Status::Creating)
}

fn created(token: &str, folder: &str) -> Instance {
    instance(token, folder, |id| Status::Created { id })
}

fn in_use(token: &str, folder: &str) -> Instance {
    instance(token, folder, |id| Status::InUse { id })
}

fn replacement(token: &str, folder: &str) -> Instance {
    Instance { parent: Some(id_of(A, "a")), ..created(token, folder) }
}

fn old(instance: Instance) -> Instance {
    Instance { requested: NOW - 120 * MINUTE, ..instance }
}

/// The plan in words, with each token cut to its first letter.
fn plan(instances: &[Instance], action: Action, operation: &Operation, is_rollback: bool) -> String {
    let mut record =
        OwnerRecord { instances: instances.to_vec(), removed: vec![B.into()], ..OwnerRecord::default() };
    let request = Request {
        resource_type: String::new(),
        owner: Owner::direct("memo".into()),
        action,
        properties: operation.desired().map_or(desired("a", "x").properties, |it| it.properties.clone()),
        old_properties: None,
        key: NEW.into(),
        token: NEW.into(),
        signed: Some(NOW),
    };
    let planner = Planner {
        record: &mut record,
        request: &request,
        time: NOW,
        has_state_bucket: true,
        claims: false,
        role: None,
        is_rollback,
    };
    let letters = |instances: &[Instance]| instances.iter().map(|it| &it.token[..1]).collect::<String>();
    match planner.plan(operation) {
        Plan::Answer(Ok(_)) => "ignore".into(),
        Plan::Answer(Err(_)) => "refuse".into(),
        Plan::Work(Work { abandoned, task }) => {
            let task = match task {
                Task::Apply { instance, change, .. } => {
                    format!("{change:?} {}", letters(&[instance])).to_lowercase()
                }
                Task::Delete(instances) if instances.is_empty() => "only record".into(),
                Task::Delete(instances) => format!("delete {}", letters(&instances)),
                Task::Answer(_) => "repeat the answer".into(),
            };
            if abandoned.is_empty() { task } else { format!("clean up {}, {task}", letters(&abandoned)) }
        }
    }
}

#[test]
fn what_a_create_does() {
    for (instances, expected) in [
        (vec![], "create c"),
        (vec![creating(NEW, "a")], "create c"),
        (vec![created(NEW, "a")], "update c"),
        (vec![creating(A, "a")], "clean up a, create c"),
        (vec![in_use(A, "a")], "create c"),
    ] {
        let operation = Operation::Create(desired("a", "x"));
        assert_eq!(plan(&instances, Action::Create, &operation, false), expected, "{instances:?}");
    }
}

#[test]
fn what_an_update_does() {
    let (a, b, failed) = (id_of(A, "a"), id_of(B, "b"), Id::Failed { token: A, second: 1 }.to_string());
    for (instances, id, folder, expected) in [
        (vec![created(A, "a")], &*a, "a", "update a"),
        (vec![created(A, "a")], &a, "b", "create c"),
        (vec![in_use(A, "a"), replacement(B, "b")], &a, "a", "clean up b, update a"),
        (vec![in_use(A, "a"), replacement(B, "b")], &b, "a", "update a"),
        (vec![in_use(A, "a"), old(replacement(B, "b"))], &b, "a", "create c"),
        (vec![creating(A, "a")], &failed, "a", "clean up a, create c"),
        (vec![], &a, "a", "update a"),
        (vec![], &a, "b", "create c"),
        (vec![], &b, "b", "create c"),
        (vec![], "another provider's", "a", "create c"),
    ] {
        let operation = Operation::Update { id, desired: desired(folder, "y") };
        let action = Action::Update { id: id.into() };
        assert_eq!(
            plan(&instances, action, &operation, false),
            expected,
            "{id} to {folder} with {instances:?}"
        );
    }
}

#[test]
fn what_an_update_to_invalid_properties_does() {
    let (id, settled) = (id_of(A, "a"), in_use(A, "a"));
    let half_updated = instance(A, "a", |id| Status::Updating { id });
    let secret = Instance { data: None, ..settled.clone() };
    for (instance, parsed_text, is_rollback, expected) in [
        (&settled, Some("x"), false, "repeat the answer"),
        (&settled, None, false, "repeat the answer"),
        (&half_updated, Some("x"), false, "update a"),
        (&half_updated, None, false, "repeat the answer"),
        (&secret, Some("x"), false, "update a"),
        (&settled, Some("y"), false, "refuse"),
        (&settled, Some("y"), true, "update a"),
    ] {
        let parsed = parsed_text.map(|text| desired("a", text));
        let operation = Operation::InvalidUpdate { id: &id, error: Error::new("Invalid."), parsed };
        let planned =
            plan(std::slice::from_ref(instance), Action::Update { id: id.clone() }, &operation, is_rollback);
        assert_eq!(planned, expected, "{parsed_text:?} with {instance:?}");
    }
}

#[test]
fn what_a_delete_does() {
    let (a, b) = (id_of(A, "a"), id_of(B, "b"));
    let (token, second) = (A, (NOW - MINUTE) / 1000);
    let [failed, failed_earlier, refused, unsaved] = [
        Id::Failed { token, second },
        Id::Failed { token, second: second - 1 },
        Id::Refused { token, second },
        Id::UnsavedRefusal { token, second },
    ]
    .map(|id| id.to_string());
    for (instances, id, expected) in [
        (vec![in_use(A, "a")], &*a, "delete a"),
        (vec![in_use(A, "a"), replacement(B, "b")], &a, "delete a"),
        (vec![in_use(A, "a"), creating(B, "b")], &a, "delete ab"),
        (vec![in_use(A, "a"), creating(B, "b"), created(NEW, "c")], &a, "clean up b, delete a"),
        (vec![Instance { requested: NOW + 1, ..created(A, "a") }], &a, "ignore"),
        (vec![], &a, "delete a"),
        (vec![], &b, "ignore"),
        (vec![creating(A, "a")], &b, "delete a"),
        (vec![creating(A, "a")], &failed, "delete a"),
        (vec![created(A, "a")], &failed, "delete a"),
        (vec![created(A, "a")], &failed_earlier, "ignore"),
        (vec![], &failed, "only record"),
        (vec![], &refused, "only record"),
        (vec![creating(A, "a")], &refused, "delete a"),
        (vec![creating(A, "a")], &unsaved, "only record"),
        (vec![created(A, "a")], MADE_UP, "delete a"),
        (vec![old(created(A, "a"))], MADE_UP, "only record"),
        (vec![old(creating(A, "a"))], MADE_UP, "delete a"),
        (vec![in_use(A, "a")], MADE_UP, "only record"),
        (vec![created(A, "a"), created(B, "a")], MADE_UP, "only record"),
        (vec![created(A, "other properties")], MADE_UP, "only record"),
    ] {
        let operation = Operation::Delete { id, target: Some(json!({"Folder": "a"})) };
        let action = Action::Delete { id: id.into() };
        assert_eq!(plan(&instances, action, &operation, false), expected, "{id} with {instances:?}");
    }
}

#[test]
fn what_a_direct_call_does() {
    for (instances, verb, (folder, text), expected) in [
        (vec![], Verb::Update, ("a", "x"), "create c"),
        (vec![creating(A, "a")], Verb::CreateFirst, ("a", "y"), "create a"),
        (vec![created(A, "a")], Verb::Create, ("a", "x"), "repeat the answer"),
        (vec![created(A, "a")], Verb::Create, ("a", "y"), "refuse"),
        (vec![created(A, "a")], Verb::CreateFirst, ("a", "x"), "refuse"),
        (vec![created(A, "a")], Verb::Update, ("a", "x"), "update a"),
        (vec![created(A, "a")], Verb::Update, ("b", "x"), "create c"),
        (vec![created(A, "a"), creating(B, "b")], Verb::Delete, ("a", "x"), "delete ab"),
    ] {
        let operation = match verb {
            Verb::Delete => Operation::DirectDelete,
            _ => Operation::DirectApply { verb, desired: desired(folder, text) },
        };
        let action =
            Action::Direct { verb, former_owner: None, former_type: None, reveals: false, external_id: None };
        assert_eq!(plan(&instances, action, &operation, false), expected, "{verb:?} with {instances:?}");
    }
}

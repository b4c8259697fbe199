//! A type that works under the role in its `RoleArn`.

use std::time::Duration;

use cfnkit::{AwsResult as _, Context, Done, Outcome, Ownership, Provider, Query, Resource, Result};
use cfnkit_testing::{Fault, InMemory, LOOKUP_ROLE_ARN, Operation, StackStatus, failed};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use crate::with;

const FILE: &str = "Custom::File";
const WHERE: &str = "Custom::Where";
const BUCKET: &str = "files";
const FIRST: &str = "arn:aws:iam::123456789012:role/cfnkit/first";
const SECOND: &str = "arn:aws:iam::123456789012:role/cfnkit/second";
const ELSEWHERE: &str = "arn:aws:iam::210987654321:role/cfnkit/first";

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
struct Place {
    key: String,
    region: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
struct File {
    #[serde(flatten)]
    place: Place,
    text: String,
    #[serde(rename = "RoleArn")]
    _role_arn: Option<String>,
}

struct Files;

impl Resource for Files {
    const TYPE: &str = FILE;
    const OWNERSHIP: Ownership = Ownership::Setting;
    const ASSUMES_ROLE: bool = true;
    type Target = Place;
    type Properties = File;
    type Attributes = String;

    async fn create(&self, cx: &Context, File { place, text, .. }: File) -> Outcome<String> {
        let role = cx.role().await?;
        let put = aws_sdk_s3::Client::new(role.aws()).put_object().bucket(BUCKET).key(&place.key);
        let put = put.body(text.into_bytes().into()).send().await;
        put.map_err(|error| role.explain("s3:PutObject", &place.key, &error))?;
        Ok(Done(role.aws().region().unwrap().to_string()))
    }

    async fn delete(&self, cx: &Context, Place { key, .. }: Place) -> Outcome<()> {
        let delete = aws_sdk_s3::Client::new(cx.role().await?.aws()).delete_object().bucket(BUCKET).key(&key);
        delete.send().await.during("s3:DeleteObject", key).map(|_| Done(()))
    }
}

async fn region(cx: &Context, _: File) -> Result<String> {
    Ok(cx.role().await?.aws().region().unwrap().to_string())
}

fn world() -> InMemory {
    let provider = Provider::new().resource(|_| Ok(Files));
    let world = InMemory::new(provider.query(Query::new(WHERE, region).keep_answers().assume_role()));
    world.sandbox.create_bucket(BUCKET);
    [FIRST, SECOND, ELSEWHERE].into_iter().for_each(|role| world.sandbox.create_role(role, None));
    world
}

fn file(role: &str, key: &str) -> Value {
    json!({"RoleArn": role, "Key": key, "Text": "x"})
}

/// Each call on the bucket since the last time, with the role that made it.
fn take_calls(world: &InMemory) -> Vec<(Operation, String, String)> {
    let calls = world.sandbox.calls().into_iter().filter(|call| call.resource == BUCKET);
    world.sandbox.clear_calls();
    calls.map(|call| (call.operation, call.key, call.role.expect("a role made the call"))).collect()
}

fn put(key: &str, role: &str) -> (Operation, String, String) {
    (Operation::PutObject, key.into(), role.into())
}

fn delete(key: &str, role: &str) -> (Operation, String, String) {
    (Operation::DeleteObject, key.into(), role.into())
}

/// Each role that was assumed, with its external id.
fn assumed(world: &InMemory) -> Vec<(String, String)> {
    let calls = world.sandbox.calls().into_iter().filter(|call| call.operation == Operation::AssumeRole);
    calls.map(|call| (call.resource, call.key)).collect()
}

#[tokio::test(start_paused = true)]
async fn a_change_of_role_runs_no_handler_and_the_delete_uses_the_new_role() {
    let world = world();
    let mut stack = world.stack("app");
    stack.add("It", FILE, with(file(FIRST, "a"), "Region", "eu-west-1")).deployed().await;
    let created = stack["It"].clone();
    assert_eq!(created.attributes["Value"], "eu-west-1");

    stack.update("It", with(file(SECOND, "a"), "Region", "eu-west-1")).deployed().await;
    assert_eq!(
        (&stack["It"].physical_id, &stack["It"].attributes),
        (&created.physical_id, &created.attributes)
    );
    world.sandbox.delete_role(FIRST);
    stack.delete().await;
    assert_eq!(take_calls(&world), [put("a", FIRST), delete("a", SECOND)]);
}

#[tokio::test(start_paused = true)]
async fn a_replaced_thing_is_deleted_with_its_own_role() {
    let world = world();
    let mut stack = world.stack("app");
    stack.add("It", FILE, file(FIRST, "a")).deployed().await;
    stack.update("It", file(SECOND, "b")).deployed().await;
    assert_eq!(take_calls(&world), [put("a", FIRST), put("b", SECOND), delete("a", FIRST)]);
}

#[tokio::test(start_paused = true)]
async fn a_new_role_that_cannot_be_assumed_or_is_in_another_account_is_not_stored() {
    let world = world();
    let mut stack = world.stack("app");
    stack.add("It", FILE, file(FIRST, "a")).deployed().await;
    world.sandbox.delete_role(SECOND);
    for (role, phrase) in [(SECOND, "trust policy"), (ELSEWHERE, "is in account 210987654321")] {
        let reason = stack.update("It", file(role, "a")).failed().await;
        assert!(reason.contains(phrase), "{reason}");
    }
    take_calls(&world);
    stack.delete().await;
    assert_eq!(take_calls(&world), [delete("a", FIRST)]);
}

#[tokio::test(start_paused = true)]
async fn a_bad_role_or_region_is_refused_before_any_role_is_assumed() {
    let world = world();
    for (properties, phrase) in [
        (file("arn:aws:iam::123456789012:role/admin", "a"), "Path is /cfnkit/"),
        (file("arn:aws:iam::123456789012:role/cfnkit/../admin", "a"), "Path is /cfnkit/"),
        (file("arn:aws:iam::123456789012:role/other/cfnkit/admin", "a"), "Path is /cfnkit/"),
        (file("", "a"), "RoleArn is required"),
        (with(file(FIRST, "a"), "Region", "example.com/us-east-1"), "Region must be"),
    ] {
        let reason = world.stack("app").add("It", FILE, properties).failed().await;
        assert!(reason.contains(phrase), "{reason}");
    }
    assert_eq!(assumed(&world), []);
}

#[tokio::test(start_paused = true)]
async fn a_role_that_trusts_one_stack_is_refused_to_another_and_to_a_direct_call_with_its_id() {
    let world = world();
    let mut stack = world.stack("app");
    stack.add("It", FILE, file(FIRST, "a")).deployed().await;
    let (_, stack_id) = assumed(&world).remove(0);
    assert!(stack_id.starts_with("arn:aws:cloudformation:us-east-1:123456789012:stack/app/"), "{stack_id}");
    world.sandbox.create_role(FIRST, Some(&stack_id));

    let reason = world.stack("other").add("It", FILE, file(FIRST, "b")).failed().await;
    assert!(reason.contains(FIRST) && reason.contains("stack/other/"), "{reason}");
    let call = json!({"ResourceType": FILE, "Owner": "me", "RequestType": "Create", "ExternalId": stack_id});
    let reason = world.invoke(&with(call, "ResourceProperties", file(FIRST, "b"))).await.unwrap_err();
    assert!(reason.to_string().contains("owner:arn:"), "{reason}");
    stack.delete().await;
    assert_eq!(take_calls(&world), [put("a", FIRST), delete("a", FIRST)]);
}

#[tokio::test(start_paused = true)]
async fn a_stack_that_is_not_changing_does_not_get_its_role() {
    let world = world();
    for status in
        [StackStatus::CreateComplete, StackStatus::UpdateRollbackFailed, StackStatus::DeleteComplete]
    {
        world.sandbox.set_stack_status("app", status);
        let create = world.sandbox.resource("app", "It", FILE).create(file(FIRST, "a"));
        failed(world.send(&create).await, &["only while CloudFormation"]);
    }
    assert_eq!(assumed(&world), []);
}

#[tokio::test(start_paused = true)]
async fn a_direct_call_needs_an_external_id_and_its_delete_may_leave_it_out() {
    let world = world();
    world.sandbox.create_role(FIRST, Some("owner:team"));
    let call = |verb: &str| json!({"ResourceType": FILE, "Owner": "me", "RequestType": verb});
    let create = with(call("Create"), "ResourceProperties", file(FIRST, "a"));
    for (external_id, phrase) in [(Value::Null, "needs ExternalId"), (json!("a b"), "ExternalId must be")] {
        let reason = world.invoke(&with(create.clone(), "ExternalId", external_id)).await.unwrap_err();
        assert!(reason.to_string().contains(phrase), "{reason}");
    }
    world.invoke(&with(create, "ExternalId", "team")).await.unwrap();
    world.invoke(&call("Delete")).await.unwrap();
    assert_eq!(take_calls(&world), [put("a", FIRST), delete("a", FIRST)]);
}

#[tokio::test(start_paused = true)]
async fn a_new_role_and_a_new_policy_are_each_waited_for() {
    let world = world();
    world.sandbox.delete_role(FIRST);
    world.sandbox.inject(Fault::access_denied().resource(BUCKET).times(usize::MAX));
    let spread = async {
        sleep(Duration::from_secs(45)).await;
        world.sandbox.create_role(FIRST, None);
        sleep(Duration::from_secs(50)).await;
        world.sandbox.clear_faults();
    };
    let mut stack = world.stack("app");
    tokio::join!(stack.add("It", FILE, file(FIRST, "a")).deployed(), spread);
    assert_eq!(world.sandbox.objects(BUCKET).len(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_denial_that_lasts_fails_after_a_minute_and_names_the_action_and_the_role() {
    let world = world();
    world.sandbox.inject(Fault::access_denied().on(Operation::PutObject).resource(BUCKET).times(usize::MAX));
    let started = Instant::now();
    let reason = world.stack("app").add("It", FILE, file(FIRST, "a")).failed().await;
    assert!(reason.contains(&format!("The role {FIRST} is denied s3:PutObject on a.")), "{reason}");
    assert!((60..80).contains(&started.elapsed().as_secs()), "{:?}", started.elapsed());
}

#[tokio::test(start_paused = true)]
async fn a_claim_includes_the_account_and_the_region() {
    let world = world();
    world.stack("first").add("It", FILE, file(FIRST, "a")).deployed().await;
    world.stack("account").add("It", FILE, file(ELSEWHERE, "a")).deployed().await;
    world.stack("region").add("It", FILE, with(file(FIRST, "a"), "Region", "eu-west-1")).deployed().await;
    for same in [file(SECOND, "a"), with(file(FIRST, "a"), "Region", "us-east-1")] {
        let reason = world.stack("second").add("It", FILE, same).failed().await;
        assert!(reason.contains("belongs to first/It"), "{reason}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_lookup_has_a_role_by_default_and_reads_again_only_for_a_role_in_another_account() {
    let world = world();
    let mut stack = world.stack("app");
    stack.add("It", WHERE, json!({"Key": "a", "Text": "x"})).deployed().await;
    stack.update("It", file(FIRST, "a")).deployed().await;
    stack.update("It", file(ELSEWHERE, "a")).deployed().await;
    let roles: Vec<_> = assumed(&world).into_iter().map(|(role, _)| role).collect();
    assert_eq!(roles, [LOOKUP_ROLE_ARN, ELSEWHERE]);
}

//! A secret passes between steps in memory, and reaches neither state nor a reason.

use cfnkit_testing::{Fault, STATE_BUCKET, succeeded};
use serde_json::{Value, json};

use super::*;
use crate::{die_after, with};

const SECRET: &str = "hunter2-hunter2";

fn setup() -> (InMemory, Account, TestStack) {
    let (world, account, stack) = super::setup();
    account.reply("GetSecretValue", [json!({"Name": "db", "SecretString": SECRET})]);
    (world, account, stack)
}

fn get() -> Value {
    json!({"Name": "got", "Call": "secretsmanager:GetSecretValue", "Parameters": {"SecretId": "db"}})
}

fn put(name: &str) -> Value {
    json!({"Call": "ssm:PutParameter", "Parameters": {"Name": name, "Value.$": "got.SecretString"}})
}

/// It looks at every version, because the state bucket keeps them.
#[track_caller]
fn assert_never_stored(world: &InMemory) {
    for version in world.sandbox.object_versions(STATE_BUCKET) {
        assert!(!format!("{version:?}").contains(SECRET), "{version:?}");
    }
    assert!(format!("{:?}", world.sandbox.object_versions(STATE_BUCKET)).contains("app/It"));
}

#[tokio::test(start_paused = true)]
async fn a_secret_outlasts_a_write_and_a_wait_in_memory() {
    let (world, account, mut stack) = setup();
    let properties =
        with(task(json!([get(), put("a"), {"Sleep": 30}, put("b")])), "Select", json!({"All": "got"}));
    stack.add("It", TASK, properties).deployed().await;
    assert_eq!(account.sent("PutParameter"), ["a", "b"].map(|name| json!({"Name": name, "Value": SECRET})));
    assert_eq!(json!(stack["It"].attributes), json!({"All.Name": "db"}));
    assert_never_stored(&world);
}

#[tokio::test(start_paused = true)]
async fn after_a_crash_a_secret_is_read_again_unless_a_write_came_since() {
    let poll = logs("DescribeLogGroups", json!({}));
    let first_write = logs("CreateLogGroup", json!({"logGroupName": "new"}));
    let copy = json!({"Call": "secretsmanager:PutSecretValue", "Parameters": {"SecretId": "copy", "SecretString.$": "got.SecretString"}});
    for (steps, dies_after, expected) in [
        (
            json!([first_write, get(), copy]),
            2,
            Ok("CreateLogGroup GetSecretValue PutSecretValue GetSecretValue PutSecretValue"),
        ),
        (
            json!([get(), put("a"), poll, put("b")]),
            2,
            Err("needs a secret from Steps[0] (secretsmanager:GetSecretValue)"),
        ),
    ] {
        let (world, account, _) = setup();
        let create = world.sandbox.resource("app", "It", TASK).create(task(steps));
        let gate = cfnkit_testing::Gate::new();
        world.sandbox.inject(Fault::pause_after(&gate).on(CALL).skip(dies_after));
        tokio::select! {
            _ = world.invoke(create.payload()) => panic!("the provider finished"),
            () = gate.arrived() => {}
        }
        let reply = world.send(&create).await;
        match expected {
            Ok(calls) => {
                assert_eq!((reply.reason.as_str(), account.take_calls().join(" ")), ("", calls.into()))
            }
            Err(phrase) => says(reply.reason, &[phrase]),
        }
        assert_never_stored(&world);
    }
}

#[tokio::test(start_paused = true)]
async fn a_secret_is_an_attribute_only_on_request_and_is_read_again_for_a_duplicate() {
    let (world, account, stack) = setup();
    let first_write = logs("CreateLogGroup", json!({"logGroupName": "new"}));
    let properties = with(task(json!([first_write, get()])), "Select", json!({"Value": "got.SecretString"}));
    says(
        stack.another("other").add("It", TASK, properties.clone()).failed().await,
        &["Select.Value", "RevealSecrets"],
    );

    let create = world.sandbox.resource("app", "It", TASK).create(with(properties, "RevealSecrets", true));
    die_after(&world, cfnkit_testing::Operation::Respond, &create).await;
    let reply = succeeded(world.send(&create).await);
    assert_eq!((reply.no_echo, &reply.data["Value"]), (true, &json!(SECRET)));
    assert_eq!(account.take_calls(), ["CreateLogGroup", "GetSecretValue", "GetSecretValue"]);
    assert_never_stored(&world);
}

#[tokio::test(start_paused = true)]
async fn a_reason_does_not_repeat_a_secret_that_aws_or_a_function_quotes() {
    let (world, account, mut stack) = setup();
    let literal = json!({"Call": "ssm:PutParameter", "Parameters": {"Name": "a", "Value": SECRET}});
    let ordinary = logs("CreateLogGroup", json!({"logGroupName.$": "got.SecretString"}));
    for step in [put("a"), literal, ordinary] {
        world.sandbox.inject(
            Fault::error(400, "ValidationException", &format!("Value '{SECRET}' is bad.")).on(CALL).skip(1),
        );
        says(stack.add("It", TASK, task(json!([get(), step]))).failed().await, &["Value '…' is bad"]);
    }
    account.reply("Invoke", [json!({"errorType": "Login", "errorMessage": format!("{SECRET} is wrong")})]);
    let invoke = json!({"Call": "lambda:Invoke", "Parameters": {"FunctionName": "f", "Payload": {"Key.$": "got.SecretString"}}});
    says(stack.add("It", TASK, task(json!([get(), invoke]))).failed().await, &["Login: … is wrong"]);
    assert_never_stored(&world);
}

#[tokio::test(start_paused = true)]
async fn a_map_key_that_names_a_secret_stops_a_create_before_it_overwrites_what_it_could_not_restore() {
    let (world, account, mut stack) = setup();
    account.reply("GetItem", [json!({"Item": {"id": {"S": "1"}, "password": {"S": SECRET}}})]);
    let call = |operation: &str, key: &str, value: Value| json!({"Call": format!("dynamodb:{operation}"), "Parameters": {"TableName": "users", key: value}});
    let id = json!({"id": {"S": "1"}});
    let properties = json!({
        "RoleArn": ROLE,
        "Key": "user:1",
        "Create": [named("before", call("GetItem", "Key", id.clone())), call("PutItem", "Item", id)],
        "Delete": [call("PutItem", "Item.$", json!("before.Item"))],
    });
    says(
        stack.add("It", RESOURCE, properties).failed().await,
        &["Delete[0].Parameters.Item.$ reads before.Item, which may hold a secret"],
    );
    assert_eq!(account.take_calls(), ["GetItem"]);
    assert_never_stored(&world);
}

#[tokio::test(start_paused = true)]
async fn a_functions_result_is_ordinary() {
    let (_, account, mut stack) = setup();
    account.reply("Invoke", [json!({"NextToken": "abc"})]);
    stack.add("It", TASK, with(migration(1), "Select", json!({"Token": "NextToken"}))).deployed().await;
    assert_eq!(stack["It"].attributes["Token"], "abc");
}

#[tokio::test(start_paused = true)]
async fn nothing_is_computed_or_restored_from_a_map_that_has_lost_a_key() {
    let (_, account, mut stack) = setup();
    let item = json!({"id": {"S": "1"}, "apiKey": {"S": SECRET}});
    account.reply("PutItem", [json!({"Attributes": item})]);
    let put = |key: &str, item: Value| json!({"Call": "dynamodb:PutItem", "Parameters": {"TableName": "users", key: item}});
    let create = json!([named("put", put("Item", json!({"id": {"S": "1"}})))]);
    let properties = json!({"RoleArn": ROLE, "Key": "user:1", "Create": create, "Delete": [put("Item.$", json!("put.Attributes"))]});
    says(
        stack.add("It", RESOURCE, properties).failed().await,
        &["Create[0] (dynamodb:PutItem) took effect, and cannot be undone"],
    );
    assert_eq!(account.take_calls(), ["PutItem"]);

    let counted = with(
        task(create),
        "Select",
        json!({"Count": "length(values(put.Attributes))", "All": "put.Attributes"}),
    );
    let reason = stack.add("It", TASK, counted).failed().await;
    assert!(
        reason.starts_with("Select.Count computes with put.Attributes") && !reason.contains("Select.All"),
        "{reason}"
    );
}

#[tokio::test(start_paused = true)]
async fn a_delete_whose_secret_is_missing_fails() {
    let (world, _, mut stack) = setup();
    stack.add("It", RESOURCE, with(group("a"), "Delete", json!([get(), put("a")]))).deployed().await;
    world.sandbox.inject(Fault::error(400, "ResourceNotFoundException", "No such secret.").on(CALL));
    says(stack.try_delete().await.to_string(), &["FAILED Delete[0]", "No such secret"]);
}

//! Calls from scripts and from Terraform, which wait for the result and never roll back.

use std::time::Duration;

use cfnkit_testing::InMemory;
use serde_json::{Value, json};
use tokio::time::Instant;

use crate::{note, with, with_state};

fn input(properties: Value) -> Value {
    json!({"ResourceType": "Custom::Note", "Owner": "memo", "ResourceProperties": properties})
}

fn script(request_type: &str, properties: Value) -> Value {
    with(input(properties), "RequestType", request_type)
}

fn terraform(action: &str, earlier: Option<Value>, input: Value) -> Value {
    with(input, "tf", json!({"action": action, "prev_input": earlier}))
}

async fn ok(world: &InMemory, payload: Value) -> Value {
    world.invoke(&payload).await.unwrap()
}

async fn refused(world: &InMemory, payload: Value, phrase: &str) {
    let error = world.invoke(&payload).await.unwrap_err().to_string();
    assert!(error.contains(phrase), "no {phrase:?} in: {error}");
}

#[tokio::test(start_paused = true)]
async fn a_script_creates_changes_moves_and_deletes_by_owner_alone() {
    let (world, shelf, _) = with_state();
    let created =
        ok(&world, script("Create", json!({"Folder": "a", "Text": 7, "Seconds": 1.0, "Trouble": null})))
            .await;
    assert_eq!(created["Data"], json!({"Text": "7", "Details.Checks": "0"}));

    for text in ["y", "7", "y"] {
        let updated = ok(&world, script("Update", note("a", text))).await;
        assert_eq!(
            (&updated["PhysicalResourceId"], shelf.notes()),
            (&created["PhysicalResourceId"], vec![format!("a: {text}")])
        );
    }
    let moved = ok(&world, script("Update", note("b", "y"))).await;
    assert!(moved["PhysicalResourceId"] != created["PhysicalResourceId"] && shelf.notes() == ["b: y"]);

    for _ in 0..2 {
        ok(&world, script("Delete", Value::Null)).await;
        assert_eq!(shelf.notes(), [""; 0]);
    }
    let again = ok(&world, script("Create", note("b", "y"))).await;
    assert!(again["PhysicalResourceId"] != moved["PhysicalResourceId"] && shelf.notes() == ["b: y"]);
}

#[tokio::test(start_paused = true)]
async fn a_repeated_create_changes_nothing_and_a_different_one_is_refused() {
    let (world, shelf, _) = with_state();
    let created = ok(&world, script("Create", with(note("a", "x"), "Seconds", 1))).await;
    assert_eq!(ok(&world, script("Create", with(note("a", "x"), "Seconds", "1"))).await, created);
    refused(&world, script("Create", note("a", "y")), "Owner \"memo\" is in use").await;
    assert_eq!((shelf.notes(), shelf.take_calls()), (vec!["a: x".into()], vec!["create"]));
}

#[tokio::test(start_paused = true)]
async fn terraform_cannot_create_twice_under_one_owner() {
    let (world, shelf, _) = with_state();
    let create = terraform("create", None, input(note("a", "x")));
    ok(&world, create.clone()).await;
    refused(&world, create, "is in use").await;
    assert_eq!(shelf.notes(), ["a: x"]);
}

#[tokio::test(start_paused = true)]
async fn a_failed_create_cleans_up_after_itself() {
    for trouble in ["Fail", "Panic", "Hang"] {
        let (world, shelf, _) = with_state();
        refused(&world, terraform("create", None, input(with(note("a", "x"), "Trouble", trouble))), "").await;
        assert_eq!(shelf.notes(), [""; 0]);
        ok(&world, terraform("create", None, input(note("a", "x")))).await;
    }
}

#[tokio::test(start_paused = true)]
async fn what_follows_a_failed_update_goes_by_the_record() {
    let bad = [with(note("b", "x"), "Trouble", "Fail"), json!({"Folder": []})].map(input);
    for (bad, deletes) in bad.into_iter().flat_map(|bad| [(bad.clone(), true), (bad, false)]) {
        let (world, shelf, _) = with_state();
        ok(&world, terraform("create", None, input(note("a", "x")))).await;
        refused(&world, terraform("update", Some(input(note("a", "x"))), bad.clone()), "").await;
        assert_eq!(shelf.notes(), ["a: x"]);

        let (action, next) =
            if deletes { ("delete", bad.clone()) } else { ("update", input(note("c", "x"))) };
        ok(&world, terraform(action, Some(bad), next)).await;
        assert_eq!(shelf.notes(), if deletes { vec![] } else { vec!["c: x"] });
    }
}

#[tokio::test(start_paused = true)]
async fn an_update_with_no_create_before_it_creates() {
    let (world, shelf, _) = with_state();
    ok(&world, terraform("update", Some(input(note("a", "x"))), input(note("a", "x")))).await;
    assert_eq!(shelf.notes(), ["a: x"]);
}

#[tokio::test(start_paused = true)]
async fn a_changed_owner_takes_the_resource_with_it_unless_that_owner_is_in_use() {
    let (world, shelf, _) = with_state();
    let owned_by = |owner, folder| with(input(note(folder, "x")), "Owner", owner);
    let created = ok(&world, terraform("create", None, owned_by("old", "a"))).await;
    ok(&world, terraform("create", None, owned_by("taken", "b"))).await;

    refused(
        &world,
        terraform("update", Some(owned_by("old", "a")), owned_by("taken", "a")),
        "\"taken\" is in use",
    )
    .await;
    for _ in 0..2 {
        assert_eq!(
            ok(&world, terraform("update", Some(owned_by("old", "a")), owned_by("new", "a"))).await,
            created
        );
    }
    ok(&world, terraform("delete", None, owned_by("old", "a"))).await;
    assert_eq!(shelf.notes(), ["a: x", "b: x"]);
    ok(&world, terraform("delete", None, owned_by("new", "a"))).await;
    assert_eq!(shelf.notes(), ["b: x"]);
}

#[tokio::test(start_paused = true)]
async fn a_type_cannot_change_and_can_be_set_back() {
    let (world, shelf, _) = with_state();
    let memo = input(note("a", "x"));
    ok(&world, terraform("create", None, memo.clone())).await;
    let echo = with(memo.clone(), "ResourceType", "Custom::Echo");
    refused(&world, terraform("update", Some(memo.clone()), echo.clone()), "is a Custom::Note").await;
    for other in ["Custom::Unstartable", "Custom::Nite"] {
        refused(&world, terraform("delete", None, with(memo.clone(), "ResourceType", other)), "Custom::Note")
            .await;
    }
    ok(&world, terraform("update", Some(echo), memo)).await;
    assert_eq!(shelf.notes(), ["a: x"]);
}

#[tokio::test(start_paused = true)]
async fn a_call_with_no_action_may_compute_but_never_writes() {
    let (world, shelf, _) = with_state();
    let echo = json!({"ResourceType": "Custom::Echo", "ResourceProperties": {"Long": "x".repeat(5000)}});
    let first = ok(&world, echo.clone()).await;
    assert_eq!((&first["Data"], &ok(&world, echo.clone()).await), (&echo["ResourceProperties"], &first));
    refused(&world, input(note("a", "x")), "lifecycle_scope = \"CRUD\"").await;
    assert_eq!((shelf.take_calls(), world.sandbox.calls()), (vec![], vec![]));
}

#[tokio::test(start_paused = true)]
async fn a_faulty_call_is_a_function_error_that_names_the_fault() {
    let (world, shelf, _) = with_state();
    let create = || script("Create", note("a", "x"));
    let cases = [
        (script("Create", json!({"Folder": "a"})), "Text is required"),
        (script("create", note("a", "x")), "RequestType must be"),
        (with(create(), "Owner", Value::Null), "Owner is required"),
        (with(create(), "Owner", 7), "Owner must be text"),
        (with(create(), "DeleteOnly", "true"), "DeleteOnly must be true or false"),
        (with(create(), "tf", json!({"action": "read"})), "tf.action must be"),
        (json!({"ResourceType": "Custom::Echo", "Properties": {}}), "did you mean ResourceProperties?"),
    ];
    for (payload, phrase) in cases {
        refused(&world, payload, phrase).await;
    }
    assert_eq!((shelf.take_calls(), world.sandbox.calls()), (vec![], vec![]));
}

#[tokio::test(start_paused = true)]
async fn work_that_outlasts_the_invocation_fails_in_time_and_the_next_call_carries_on() {
    let (world, shelf, _) = with_state();
    let create = terraform("create", None, input(with(note("a", "x"), "Checks", 20)));
    let started = Instant::now();
    refused(&world, create.clone(), "Send the same request again").await;
    assert!(started.elapsed() < Duration::from_secs(900));
    assert_eq!(world.sandbox.take_invocations(), [Value::Null; 0]);

    assert_eq!(ok(&world, create).await["Data"]["Details.Checks"], "20");
    assert_eq!(shelf.take_calls().len(), 21);
}

#[tokio::test(start_paused = true)]
async fn what_a_killed_call_left_is_removed_by_the_next() {
    let (world, shelf, _) = with_state();
    let create = script("Create", with(note("a", "x"), "Trouble", "Hang"));
    tokio::time::timeout(Duration::from_secs(5), world.invoke(&create)).await.unwrap_err();
    ok(&world, script("Create", note("b", "x"))).await;
    assert_eq!(shelf.notes(), ["b: x"]);
}

#[tokio::test(start_paused = true)]
async fn a_delete_only_call_does_nothing_until_the_delete() {
    let (world, shelf, _) = with_state();
    let send = async |action| {
        ok(&world, terraform(action, None, with(input(Value::Null), "DeleteOnly", true))).await
    };
    send("create").await;
    assert_eq!(world.sandbox.calls(), []);
    ok(&world, script("Update", note("a", "x"))).await;
    send("update").await;
    assert_eq!(shelf.notes(), ["a: x"]);
    send("delete").await;
    assert_eq!(shelf.notes(), [""; 0]);
}

#[tokio::test(start_paused = true)]
async fn secret_attributes_are_left_out_unless_they_are_asked_for() {
    let (world, _, _) = with_state();
    let update = script("Update", with(note("a", "hunter2"), "Trouble", "Secret"));
    let withheld = ok(&world, update.clone()).await;
    assert_eq!((&withheld["Data"], &withheld["NoEcho"]), (&json!({}), &json!(true)));
    let revealed = ok(&world, with(update, "RevealSecrets", true)).await;
    assert_eq!((&revealed["Data"]["Text"], &revealed["NoEcho"]), (&json!("hunter2"), &json!(true)));
}

#[tokio::test(start_paused = true)]
async fn after_a_failed_update_only_the_same_create_is_let_in_and_it_converges() {
    let (world, shelf, _) = with_state();
    ok(&world, script("Create", note("a", "x"))).await;
    refused(&world, script("Update", with(note("a", "y"), "Trouble", "Fail")), "y").await;
    refused(&world, script("Create", note("b", "x")), "is in use").await;
    ok(&world, script("Create", note("a", "x"))).await;
    assert_eq!(shelf.notes(), ["a: x"]);
}

//! Every answer is valid, and is delivered.

use cfnkit_testing::{Fault, Operation, Signing, failed, succeeded};
use serde_json::json;

use crate::{note, with, with_and_without_state, with_state};

#[tokio::test(start_paused = true)]
async fn the_same_bytes_are_sent_until_the_endpoint_takes_them() {
    let (world, shelf, memo) = with_state();
    for fault in [Fault::reset_before(), Fault::slow_down(), Fault::hang()] {
        world.sandbox.inject(fault.on(Operation::Respond));
    }
    let create = memo.create(note("a", "x"));
    succeeded(world.send(&create).await);
    let deliveries = create.deliveries();
    assert_eq!(deliveries.len(), 4);
    assert!(deliveries.iter().all(|delivery| delivery.body == deliveries[0].body));
    assert_eq!(shelf.take_calls(), ["create"]);
}

#[tokio::test(start_paused = true)]
async fn a_reply_that_cannot_be_delivered_is_a_function_error_so_that_lambda_tries_again() {
    for fault in [Fault::internal_error(), Fault::access_denied()] {
        let (world, _, memo) = with_state();
        world.sandbox.inject(fault.on(Operation::Respond).always());
        let create = memo.create(note("a", "x"));
        let error = world.invoke(create.payload()).await.unwrap_err().to_string();
        assert!(error.contains("could not be delivered") && !error.contains(create.signature()), "{error}");
    }
}

#[tokio::test(start_paused = true)]
async fn multibyte_text_arrives_whole_under_either_signature() {
    for signing in [Signing::V2, Signing::V4] {
        let (world, _, memo) = with_state();
        assert_eq!(world.send(&memo.signing(signing).create(note("a", "é☃"))).await.data["Text"], "é☃");
    }
}

#[tokio::test(start_paused = true)]
async fn a_long_reason_is_cut_to_fit_whatever_its_characters() {
    for piece in ["☃", "\"", "\\", "a"] {
        let (world, _, memo) = with_state();
        let create = memo.create(with(note("a", &piece.repeat(10_000)), "Trouble", "Fail"));
        let reason = failed(world.send(&create).await, &[piece]).reason;
        assert!(reason.ends_with('…'));
        assert!((4090..=4096).contains(&create.deliveries()[0].body.len()));
    }
}

#[tokio::test(start_paused = true)]
async fn a_reason_is_never_empty_and_never_holds_a_signed_url() {
    let (world, _, memo) = with_state();
    let reason = async |text| world.send(&memo.create(with(note("a", text), "Trouble", "Fail"))).await.reason;
    assert_eq!(reason("").await, "The provider failed and gave no reason.");
    assert_eq!(reason("GET https://s3/key?X-Amz-Signature=abc failed").await, "GET https://s3/key?… failed");
}

#[tokio::test(start_paused = true)]
async fn too_much_data_fails_naming_the_largest_and_can_be_rolled_back() {
    for (world, shelf, memo) in with_and_without_state() {
        let properties = note("a", &"x".repeat(5000));
        let reply =
            failed(world.send(&memo.create(properties.clone())).await, &["4096", "Text (5006 bytes)"]);
        world.ok(memo.delete(&reply.physical_id, properties)).await;
        assert_eq!(shelf.notes(), [""; 0]);
    }
}

#[tokio::test(start_paused = true)]
async fn attributes_become_dotted_keys_of_strings_and_lists_of_strings() {
    let (world, ..) = with_state();
    let create = world.sandbox.resource("app", "Echo", "Custom::Echo").create(json!({}));
    let attributes = json!({"a": {"b": 1, "c": null}, "list": [1, true], "rows": [{"x": "y"}]});
    world.invoke(&with(create.payload().clone(), "ResourceProperties", attributes)).await.unwrap();
    let expected = json!({"a.b": "1", "a.c": "", "list": ["1", "true"], "rows.0.x": "y"});
    assert_eq!(json!(create.reply().unwrap().data), expected);
    assert_eq!(world.sandbox.calls(), [], "a query touches no state");
}

#[tokio::test(start_paused = true)]
async fn an_update_that_changes_nothing_important_returns_every_attribute() {
    for (world, _, memo) in with_and_without_state() {
        let created = world.send(&memo.create(note("a", "x"))).await;
        let update =
            memo.update(&created.physical_id, note("a", "x"), with(note("a", "x"), "ServiceTimeout", 60));
        assert_eq!(world.send(&update).await, created);
        assert_eq!(created.data["Details.Checks"], "0");
    }
}

#[tokio::test(start_paused = true)]
async fn secret_attributes_reach_only_the_reply() {
    let (world, _, memo) = with_state();
    let create = memo.create(with(note("a", "hunter2"), "Trouble", "Secret"));
    let returned = world.invoke(create.payload()).await.unwrap();
    let reply = create.reply().unwrap();
    assert!(reply.no_echo && reply.data["Text"] == "hunter2");
    assert!(!format!("{returned}{}", world.state()).contains("hunter2"));
}

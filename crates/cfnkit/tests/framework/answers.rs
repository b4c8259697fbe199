//! Every request is answered, and in time.

use std::time::Duration;

use cfnkit_testing::{Fault, Signing, failed, failure_record, succeeded};
use serde_json::json;
use tokio::time::Instant;

use crate::{note, with, with_and_without_state, with_state};

#[tokio::test(start_paused = true)]
async fn an_aws_that_never_answers_fails_the_request_and_its_rollback_succeeds_once_aws_is_back() {
    let (world, _, memo) = with_state();
    world.sandbox.inject(Fault::hang().always());
    let started = Instant::now();
    let reply = failed(world.send(&memo.create(note("a", "x"))).await, &["s3:PutObject", "cfnkit-state"]);
    assert!(started.elapsed() < Duration::from_secs(60));
    world.sandbox.clear_faults();
    world.ok(memo.delete(&reply.physical_id, note("a", "x"))).await;
}

#[tokio::test(start_paused = true)]
async fn a_panic_is_answered_without_its_message_and_rolled_back() {
    for (world, shelf, memo) in with_and_without_state() {
        let properties = with(note("a", "hunter2"), "Trouble", "Panic");
        let reply = failed(world.send(&memo.create(properties.clone())).await, &["panicked"]);
        assert!(!reply.reason.contains("hunter2"));
        world.ok(memo.delete(&reply.physical_id, properties)).await;
        assert_eq!(shelf.notes(), [""; 0]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_handler_that_never_returns_is_answered_before_the_earlier_deadline() {
    for (lambda, service, within) in [(900, 30, 30), (10, 3600, 10), (900, 3600, 900), (900, 1, 1)] {
        let (mut world, shelf, memo) = with_state();
        world.timeout = Duration::from_secs(lambda);
        let properties = with(with(note("a", "x"), "Trouble", "Hang"), "ServiceTimeout", service);
        let started = Instant::now();
        let reply = failed(world.send(&memo.create(properties.clone())).await, &["ran out of time"]);
        assert!(started.elapsed() < Duration::from_secs(within));

        // The lease was given back, so even a short rollback gets through.
        world.ok(memo.delete(&reply.physical_id, properties)).await;
        assert_eq!(shelf.notes(), [""; 0]);
    }
}

#[tokio::test(start_paused = true)]
async fn time_spent_in_the_queue_counts_against_service_timeout() {
    for signing in [Signing::V2, Signing::V4] {
        let (world, _, memo) = with_state();
        let started = Instant::now();
        let create = memo.signing(signing).create(with(
            with(note("a", "x"), "Trouble", "Hang"),
            "ServiceTimeout",
            100,
        ));
        tokio::time::sleep(Duration::from_secs(60)).await;
        failed(world.send(&create).await, &["ran out of time"]);
        assert!(started.elapsed() < Duration::from_secs(100));
    }
}

#[tokio::test(start_paused = true)]
async fn polling_that_never_ends_stops_before_service_timeout() {
    let (world, _, memo) = with_state();
    let started = Instant::now();
    let create = memo.create(with(with(note("a", "x"), "Checks", 1000), "ServiceTimeout", 300));
    failed(world.send(&create).await, &["ServiceTimeout"]);
    assert!((Duration::from_secs(200)..Duration::from_secs(300)).contains(&started.elapsed()));
}

#[tokio::test(start_paused = true)]
async fn bad_properties_are_all_named_at_once_and_nothing_is_called() {
    let (world, shelf, memo) = with_state();
    let properties = json!({"Foldr": "a", "Seconds": "soon"});
    let phrases =
        ["Foldr is not a known property; did you mean Folder?", "Seconds must be", "Text is required"];
    let reply = failed(world.send(&memo.create(properties.clone())).await, &phrases);
    assert_eq!(world.sandbox.calls(), []);

    world.ok(memo.delete(&reply.physical_id, properties)).await;
    assert_eq!(shelf.take_calls(), [""; 0]);
}

#[tokio::test(start_paused = true)]
async fn an_unknown_type_or_a_failed_start_is_answered_and_rolls_back() {
    let cases = [
        ("Custom::Nite", "Did you mean Custom::Note?"),
        ("AWS::CloudFormation::CustomResource", "It has Custom::Note, "),
        ("Custom::Unstartable", "could not start Custom::Unstartable: its settings are missing."),
    ];
    for (resource_type, phrase) in cases {
        for (world, ..) in with_and_without_state() {
            let resource = world.sandbox.resource("app", "Memo", resource_type);
            let reply = failed(world.send(&resource.create(json!({"Folder": "a"}))).await, &[phrase]);
            world.ok(resource.delete(&reply.physical_id, json!({"Folder": "a"}))).await;
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_broken_envelope_is_still_answered() {
    let cases = [
        ("RequestType", json!("Upsert"), "RequestType must be"),
        ("RequestType", json!("Update"), "needs a PhysicalResourceId"),
        ("ResourceProperties", json!("text"), "Properties must be a map"),
        ("ResourceProperties", json!(null), "Folder is required"),
        ("ResourceType", json!(7), "no resource type"),
    ];
    for (field, value, phrase) in cases {
        let (world, _, memo) = with_state();
        let create = memo.create(note("a", "x"));
        world.invoke(&with(create.payload().clone(), field, value)).await.unwrap();
        failed(create.reply().unwrap(), &[phrase]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_request_by_way_of_sns_is_answered_alike() {
    let (world, shelf, memo) = with_state();
    let create = memo.create(note("a", "x"));
    world.invoke(&create.sns_payload()).await.unwrap();
    assert_eq!(succeeded(create.reply().unwrap()).data["Text"], "x");
    assert_eq!(shelf.notes(), ["a: x"]);
}

#[tokio::test(start_paused = true)]
async fn what_a_dead_provider_left_is_rolled_back_by_the_responders_id() {
    for (world, shelf, memo) in with_and_without_state() {
        let properties = with(note("a", "x"), "Trouble", "Hang");
        let create = memo.create(properties.clone());
        tokio::time::timeout(Duration::from_secs(5), world.send(&create)).await.unwrap_err();
        world.invoke(&failure_record(&create.sns_payload())).await.unwrap();
        assert_eq!(shelf.notes(), ["a: x"]);

        world.ok(memo.delete(&failed(create.reply().unwrap(), &["gave up"]).physical_id, properties)).await;
        assert_eq!(shelf.notes(), [""; 0]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_payload_of_no_known_protocol_is_a_function_error() {
    let (world, ..) = with_state();
    let stray_message = json!({"Records": [{"Sns": {"Message": "hello"}}]});
    for payload in [json!({"hello": 1}), json!([1]), json!(null), stray_message] {
        assert!(world.invoke(&payload).await.unwrap_err().to_string().contains("no known protocol"));
    }
    assert_eq!(world.sandbox.calls(), []);
}

#[tokio::test(start_paused = true)]
async fn a_new_permission_on_the_state_bucket_is_waited_for_and_a_missing_one_is_named() {
    let (world, shelf, memo) = with_state();
    world.sandbox.inject(Fault::access_denied().times(2));
    let id = world.ok(memo.create(note("a", "x"))).await;

    world.sandbox.inject(Fault::access_denied().always());
    failed(
        world.send(&memo.delete(&id, note("a", "x"))).await,
        &["denied s3:GetObject on s3://cfnkit-state/"],
    );
    assert_eq!(shelf.notes(), ["a: x"]);
}

#[tokio::test(start_paused = true)]
async fn a_long_run_of_throttles_does_not_use_up_the_retries() {
    let (world, _, _) = with_state();
    for stack in 0..60 {
        world.sandbox.inject(Fault::slow_down().times(4));
        let memo = world.sandbox.resource(&format!("app-{stack}"), "Memo", "Custom::Note");
        world.ok(memo.create(note(&stack.to_string(), "x"))).await;
    }
}

#[test]
fn the_catalog_says_what_replaces_and_what_is_called() {
    let catalog = crate::shelf::Shelf::default().provider().catalog();
    let note = catalog.get("Custom::Note").unwrap();
    assert_eq!(
        (&note.replace_on[..], &note.actions[..]),
        (&["Folder".into(), "Labels".into()][..], &["shelf:PutNote".into()][..])
    );
    assert_eq!(note.attributes.names().collect::<Vec<_>>(), ["Text", "Details"]);
}

#[test]
#[should_panic(expected = "Custom::Note is registered twice")]
fn a_type_cannot_be_registered_twice() {
    let shelf = crate::shelf::Shelf::default();
    _ = shelf.provider().resource(move |_| Ok(shelf.clone()));
}

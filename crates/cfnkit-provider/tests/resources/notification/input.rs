//! From properties to the entry, or to a validation error.

use cfnkit_testing::{ACCOUNT, STATE_BUCKET, failed, succeeded};
use tokio::time::Instant;

use super::*;
use crate::with;

#[tokio::test(start_paused = true)]
async fn each_kind_of_destination_gets_its_entry_and_loses_it_again() {
    for (property, arn) in [("LambdaFunctionArn", FUNCTION), ("QueueArn", QUEUE), ("TopicArn", TOPIC)] {
        let world = world();
        let properties = json!({"BucketName": BUCKET, property: arn, "Events": [CREATED], "Suffix": ".jpg"});
        let reply = succeeded(world.send(&resource(&world, "Img").create(properties.clone())).await);
        let id = reply.data["Id"].as_str().unwrap();
        assert!(id.starts_with("cfnkit-Img-") && reply.data["BucketName"] == BUCKET);
        assert_eq!(
            world.sandbox.notification(BUCKET).entries,
            [Entry::new(id, arn, &[CREATED]).suffix(".jpg")]
        );

        world.ok(resource(&world, "Img").delete(&reply.physical_id, properties)).await;
        assert_eq!(world.sandbox.notification(BUCKET).entries, []);
    }
}

#[tokio::test(start_paused = true)]
async fn an_uncontended_request_makes_few_calls() {
    let world = world();
    let img = resource(&world, "Img");
    let id = world.ok(img.create(under("a/"))).await;
    assert_eq!(world.sandbox.calls().len(), 7);
    for event in [img.update(&id, under("a/"), under("b/")), img.delete(&id, under("b/"))] {
        world.sandbox.clear_calls();
        world.ok(event).await;
        assert_eq!(world.sandbox.calls().len(), 8);
    }
}

#[tokio::test(start_paused = true)]
async fn a_filter_is_encoded_once_and_a_foreign_one_never() {
    let world = world();
    world.sandbox.set_notification(BUCKET, [foreign("theirs", "a%3Db+c/")]);
    for (name, prefix) in [("A", "dt=1/"), ("B", "dt%3D2/"), ("C", "my photos/é+<&>")] {
        let id = world.ok(resource(&world, name).create(under(prefix))).await;
        world.ok(resource(&world, name).update(&id, under(prefix), with(under(prefix), "Suffix", "x"))).await;
    }
    assert_eq!(prefixes(&world), ["a%3Db+c/", "dt%253D2/", "dt%3D1/", "my+photos/%C3%A9%2B%3C%26%3E"]);
}

#[tokio::test(start_paused = true)]
async fn events_that_repeat_each_other_are_sent_once() {
    let world = world();
    let events = json!(["s3:ObjectCreated:Put", CREATED, CREATED, "s3:ObjectRemoved:Delete"]);
    world.ok(resource(&world, "Img").create(with(under(""), "Events", events))).await;
    assert_eq!(world.sandbox.notification(BUCKET).entries[0].events, [CREATED, "s3:ObjectRemoved:Delete"]);
}

#[tokio::test(start_paused = true)]
async fn bad_input_fails_promptly_names_the_cause_and_changes_nothing() {
    let queue = |arn: &str| json!({"BucketName": BUCKET, "QueueArn": arn, "Events": [CREATED]});
    let set = |name, value: Value| with(under("a/"), name, value);
    let cases = [
        (set("Sufix", json!(".jpg")), "Sufix is not a known property; did you mean Suffix?"),
        (json!({"EventBridge": true}), "BucketName is required"),
        (json!({"BucketName": BUCKET, "QueueArn": QUEUE}), "Events is required"),
        (set("Events", json!([])), "Events is required"),
        (set("Events", json!(CREATED)), "Events must be a list"),
        (set("Events", json!(["s3:ObjectCreate:Put"])), "did you mean s3:ObjectCreated:Put?"),
        (set("Adopt", json!("maybe")), "Adopt must be true or false"),
        (set("QueueArn", json!(QUEUE)), "exactly one of"),
        (set("LambdaFunctionArn", json!("")), "exactly one of"),
        (set("LambdaFunctionArn", json!("resize")), "must be a function's ARN"),
        (queue(&format!("{QUEUE}.fifo")), "QueueArn is FIFO"),
        (queue(&QUEUE.replace("us-east-1", "eu-west-1")), "QueueArn is in eu-west-1"),
        (queue("https://sqs.us-east-1.amazonaws.com/123456789012/jobs"), "not its URL"),
        (queue(TOPIC), "must be a queue's ARN"),
        (with(event_bridge(), "Prefix", "a/"), "Prefix cannot go with EventBridge"),
        (set("Suffix", json!("*.jpg")), "wildcard"),
        (set("Prefix", json!("=".repeat(400))), "over 1024 characters"),
        (set("BucketName", json!("arn:aws:s3:::uploads")), "not an ARN"),
        (set("BucketName", json!("fast--use1-az4--x-s3")), "directory bucket"),
        (set("BucketName", json!(STATE_BUCKET)), "state bucket"),
        (set("BucketName", json!("absent")), "Bucket absent does not exist"),
        (set("ExpectedBucketOwner", json!(12345678901_u64)), "12 digits"),
        (set("ExpectedBucketOwner", json!("999999999999")), "Check ExpectedBucketOwner"),
    ];
    for (properties, phrase) in cases {
        let world = world();
        let started = Instant::now();
        let reply = failed(world.send(&resource(&world, "Img").create(properties.clone())).await, &[phrase]);
        assert!(started.elapsed() < Duration::from_secs(7), "{phrase}");
        world.ok(resource(&world, "Img").delete(&reply.physical_id, properties)).await;
        assert_eq!(take_writes(&world), 0, "{phrase}");
    }
}

#[tokio::test(start_paused = true)]
async fn the_expected_owner_is_accepted() {
    let world = world();
    world.ok(resource(&world, "Img").create(with(under("a/"), "ExpectedBucketOwner", ACCOUNT))).await;
    assert_eq!(prefixes(&world), ["a/"]);
}

#[tokio::test(start_paused = true)]
async fn a_provider_without_state_says_what_it_needs() {
    let world = InMemory::within(&world().sandbox, cfnkit_provider::provider(), None);
    let reply =
        failed(world.send(&resource(&world, "Img").create(under("a/"))).await, &["CFNKIT_STATE_BUCKET"]);
    world.ok(resource(&world, "Img").delete(&reply.physical_id, under("a/"))).await;
}

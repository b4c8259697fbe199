//! S3 says no, or says nothing.

use cfnkit_testing::Operation::{GetNotification, PutNotification};
use cfnkit_testing::{Fault, Gate, failed, succeeded};
use tokio::time::{Instant, sleep};

use super::*;
use crate::with;

#[tokio::test(start_paused = true)]
async fn after_a_conflict_the_bucket_is_read_again() {
    for fault in [Fault::operation_aborted(), Fault::internal_error(), Fault::slow_down()] {
        let (world, gate) = (world(), Gate::new());
        world.sandbox.inject(fault.on(PutNotification));
        world.sandbox.inject(Fault::pause_before(&gate).on(GetNotification).skip(1));
        let rival = async {
            gate.arrived().await;
            world.sandbox.set_notification(BUCKET, [foreign("theirs", "z/")]);
            gate.release();
        };
        tokio::join!(world.ok(resource(&world, "Img").create(under("a/"))), rival);
        assert_eq!(prefixes(&world), ["a/", "z/"]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_permission_that_takes_some_seconds_is_waited_for() {
    let world = world();
    world.sandbox.deny_destination(FUNCTION);
    let grant = async {
        sleep(Duration::from_secs(5)).await;
        world.sandbox.allow_destination(FUNCTION);
    };
    tokio::join!(world.ok(resource(&world, "Img").create(under("a/"))), grant);
    assert!(take_writes(&world) > 2);
}

#[tokio::test(start_paused = true)]
async fn a_destination_that_stays_closed_is_explained_and_never_written() {
    let to_queue = with(with(under("a/"), "LambdaFunctionArn", ""), "QueueArn", QUEUE);
    for (properties, arn, fix, seconds) in
        [(under("a/"), FUNCTION, "AWS::Lambda::Permission", 12..30), (to_queue, QUEUE, "KMS key", 60..75)]
    {
        let world = world();
        world.sandbox.deny_destination(arn);
        let started = Instant::now();
        failed(world.send(&resource(&world, "Img").create(properties)).await, &[arn, fix, "DependsOn"]);
        assert!(seconds.contains(&started.elapsed().as_secs()));

        world.ok(resource(&world, "Bus").create(event_bridge())).await;
        assert_eq!(prefixes(&world), [""; 0]);
    }
}

#[tokio::test(start_paused = true)]
async fn validation_can_be_skipped_on_request() {
    let world = world();
    world.sandbox.remove_destination(FUNCTION);
    world.ok(resource(&world, "Img").create(with(under("a/"), "SkipDestinationValidation", true))).await;
    assert_eq!(prefixes(&world), ["a/"]);
}

#[tokio::test(start_paused = true)]
async fn another_owners_dead_destination_blocks_nothing_and_hides_no_fault_of_ours() {
    let world = world();
    let dead = Entry::new("dead", &format!("{FUNCTION}-deleted"), &["s3:ObjectRemoved:*"]);
    world.sandbox.set_notification(BUCKET, [dead.clone()]);
    let img = resource(&world, "Img");
    let id = world.ok(img.create(under("a/"))).await;
    world.ok(img.delete(&id, under("a/"))).await;

    world.sandbox.deny_destination(FUNCTION);
    failed(
        world.send(&img.create(under("a/"))).await,
        &[&format!("cannot send to {FUNCTION} (Not authorized")],
    );
    assert_eq!(world.sandbox.notification(BUCKET).entries, [dead]);
}

#[tokio::test(start_paused = true)]
async fn a_denial_is_retried_briefly_and_is_never_taken_for_deleted() {
    let world = world();
    let img = resource(&world, "Img");
    world.sandbox.inject(Fault::access_denied().resource(BUCKET).times(2));
    let id = world.ok(img.create(under("a/"))).await;

    for (operation, action) in
        [(GetNotification, "s3:GetBucketNotification"), (PutNotification, "s3:PutBucketNotification")]
    {
        world.sandbox.inject(Fault::access_denied().on(operation).always());
        failed(
            world.send(&img.delete(&id, under("a/"))).await,
            &[action, "bucket uploads", "OtherAccountBuckets"],
        );
        world.sandbox.clear_faults();
    }
    world.ok(img.delete(&id, under("a/"))).await;
    assert_eq!(prefixes(&world), [""; 0]);
}

#[tokio::test(start_paused = true)]
async fn what_a_denied_write_failed_to_do_rolls_back_without_writing() {
    let world = world();
    let (img, other) = (resource(&world, "Img"), resource(&world, "Other"));
    let id = world.ok(img.create(under("a/"))).await;
    world.sandbox.inject(Fault::access_denied().on(PutNotification).always());

    failed(world.send(&img.update(&id, under("a/"), under("b/"))).await, &["denied"]);
    world.ok(img.update(&id, under("b/"), under("a/"))).await;
    let reply = failed(world.send(&other.create(under("c/"))).await, &["denied"]);
    world.ok(other.delete(&reply.physical_id, under("c/"))).await;
}

#[tokio::test(start_paused = true)]
async fn a_write_that_took_effect_unseen_is_undone_by_the_rollback() {
    for properties in [under("a/"), event_bridge()] {
        let world = world();
        world.sandbox.inject(Fault::reset_after().on(PutNotification).always());
        let reply = failed(world.send(&resource(&world, "Img").create(properties.clone())).await, &[]);
        assert_ne!(world.sandbox.notification(BUCKET), [].into());
        world.sandbox.clear_faults();
        world.ok(resource(&world, "Img").delete(&reply.physical_id, properties)).await;
        assert_eq!(world.sandbox.notification(BUCKET), [].into());
    }
}

#[tokio::test(start_paused = true)]
async fn a_crash_at_any_call_is_made_good_by_the_redelivery() {
    for (pause, call) in
        [Fault::pause_before, Fault::pause_after].into_iter().flat_map(|it| (0..7).map(move |n| (it, n)))
    {
        let world = world();
        let crash_then_send = async |event: cfnkit_testing::Event| {
            let gate = Gate::new();
            world.sandbox.inject(pause(&gate).skip(call));
            tokio::select! {
                reply = world.send(&event) => panic!("call {call} was never made: {reply:?}"),
                () = gate.arrived() => succeeded(world.send(&event).await).physical_id,
            }
        };
        let img = resource(&world, "Img");
        let id = crash_then_send(img.create(under("a/"))).await;
        assert_eq!(prefixes(&world), ["a/"]);
        crash_then_send(img.update(&id, under("a/"), under("b/"))).await;
        assert_eq!(prefixes(&world), ["b/"]);
        crash_then_send(img.delete(&id, under("b/"))).await;
        assert_eq!(prefixes(&world), [""; 0]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_delete_succeeds_when_the_bucket_or_the_destination_is_gone() {
    for lose in [|it: &Sandbox| it.delete_bucket(BUCKET), |it: &Sandbox| it.remove_destination(FUNCTION)] {
        let world = world();
        let id = world.ok(resource(&world, "Img").create(under("a/"))).await;
        lose(&world.sandbox);
        world.ok(resource(&world, "Img").delete(&id, under("a/"))).await;
        assert!(!world.state().contains(FUNCTION), "the claim is still there");
    }
}

#[tokio::test(start_paused = true)]
async fn a_throttled_write_is_tried_again_for_as_long_as_there_is_time() {
    let world = world();
    world.sandbox.inject(Fault::slow_down().on(PutNotification).times(60));
    world.ok(resource(&world, "Img").create(under("a/"))).await;
    let reads = world.sandbox.calls().iter().filter(|call| call.operation == GetNotification).count();
    assert_eq!((prefixes(&world), reads), (vec!["a/".into()], 61));
}

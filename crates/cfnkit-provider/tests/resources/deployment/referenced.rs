//! A function whose own zip stays in its owner's bucket. Lambda gives no URL to download that.

use std::time::Duration;

use cfnkit_testing::{Fault, Gate, Operation};

use super::*;

fn world() -> (InMemory, Snapshot) {
    let (world, _) = super::world();
    world.sandbox.create_bucket("own-code");
    world.sandbox.enable_versioning("own-code");
    let version = world.sandbox.put_object("own-code", "api.zip", zip("own")).unwrap();
    world.sandbox.reference_function_code(API, "own-code", "api.zip", &version).unwrap();
    world.sandbox.finish_update(API);
    let own = world.sandbox.latest(API);
    assert!(own.reference.is_some());
    (world, own)
}

#[tokio::test(start_paused = true)]
async fn the_reference_is_put_back() {
    let (world, own) = world();
    let blue = deploy(&world, "Blue", release(&world, "blue")).await;
    assert_is_release(&published(&world, &blue), "blue");
    assert_tidy(&world, &own, &[&blue]);
}

#[tokio::test(start_paused = true)]
async fn the_next_request_puts_the_reference_back_after_a_crash() {
    let (world, own) = world();
    let gate = Gate::new();
    // The first is the dry run.
    world.sandbox.inject(Fault::pause_after(&gate).on(Operation::UpdateFunctionCode).skip(1));
    let create = resource(&world, "Blue").create(release(&world, "blue"));
    tokio::time::timeout(Duration::from_secs(10), world.send(&create)).await.unwrap_err();
    assert_is_release(&world.sandbox.latest(API), "blue");

    let green = deploy(&world, "Green", from_latest()).await;
    assert_tidy(&world, &own, &[&green]);
}

#[tokio::test(start_paused = true)]
async fn nothing_is_changed_if_lambda_would_not_take_the_reference_back() {
    let (world, own) = world();
    world.sandbox.inject(Fault::access_denied().on(Operation::UpdateFunctionCode).always());
    refuse(&world, release(&world, "blue"), &["Nothing was changed", "CodeBuckets"]).await;
    assert_tidy(&world, &own, &[]);
}

//! Delete removes one version, and only when that is safe.

use cfnkit_testing::{Fault, Operation};

use super::*;

#[tokio::test(start_paused = true)]
async fn a_version_in_use_is_kept_until_a_later_request_finds_it_free() {
    type Use = fn(&Sandbox, u64, bool);
    let by_alias: Use = |it, version, on| match on {
        true => it.set_alias(API, "live", version, None).unwrap(),
        false => it.delete_alias(API, "live"),
    };
    for set_in_use in [by_alias, |it, version, on| it.set_replicated(API, version, on)] {
        let (world, own) = world();
        let blue = deploy(&world, "Blue", from_latest()).await;
        set_in_use(&world.sandbox, number(&blue), true);
        world.ok(resource(&world, "Blue").delete(&blue.physical_id, from_latest())).await;
        let green = deploy(&world, "Green", from_latest()).await;
        assert_tidy(&world, &own, &[&blue, &green]);

        set_in_use(&world.sandbox, number(&blue), false);
        world.ok(resource(&world, "Green").delete(&green.physical_id, from_latest())).await;
        assert_tidy(&world, &own, &[]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_delete_tells_a_function_that_is_gone_from_one_that_lost_its_tag() {
    let (world, _) = world();
    let id = deploy(&world, "Blue", from_latest()).await.physical_id;
    world.sandbox.set_tags(API, &[]);
    failed(world.send(&resource(&world, "Blue").delete(&id, from_latest())).await, &["Tag the function"]);
    world.sandbox.delete_function(API);
    world.ok(resource(&world, "Blue").delete(&id, from_latest())).await;
}

#[tokio::test(start_paused = true)]
async fn a_denied_delete_is_not_taken_for_done() {
    let (world, own) = world();
    let id = deploy(&world, "Blue", from_latest()).await.physical_id;
    world.sandbox.inject(Fault::access_denied().on(Operation::DeleteFunction).always());
    failed(
        world.send(&resource(&world, "Blue").delete(&id, from_latest())).await,
        &["lambda:DeleteFunction"],
    );
    world.sandbox.clear_faults();
    world.ok(resource(&world, "Blue").delete(&id, from_latest())).await;
    assert_tidy(&world, &own, &[]);
}

#[tokio::test(start_paused = true)]
async fn the_same_number_on_a_function_that_was_made_anew_is_somebody_elses() {
    let (world, _) = world();
    let blue = deploy(&world, "Blue", from_latest()).await;
    world.sandbox.delete_function(API);
    furnish(&world.sandbox, Code::Zip(zip("new")), json!({}));
    while world.sandbox.publish_version(API, "theirs").unwrap() < number(&blue) {
        world.sandbox.update_function(API, json!({})).unwrap();
        world.sandbox.finish_update(API);
    }
    world.ok(resource(&world, "Blue").delete(&blue.physical_id, from_latest())).await;
    assert_eq!(published(&world, &blue).settings["Description"], "theirs");
}

#[tokio::test(start_paused = true)]
async fn no_id_and_no_record_can_delete_the_function_itself() {
    let (world, _) = world();
    world.sandbox.enforce_role(false);
    let blue = deploy(&world, "Blue", from_latest()).await;
    let description = published(&world, &blue).settings["Description"].clone();
    world.sandbox.update_function(API, json!({"Description": description})).unwrap();
    world.sandbox.finish_update(API);

    let key = "function/api.json";
    let record = String::from_utf8(world.sandbox.object(STATE_BUCKET, key).unwrap().body.into()).unwrap();
    for version in ["", "$LATEST"] {
        let damaged = record.replace(&format!("\"{}\"", number(&blue)), &format!("\"{version}\""));
        world.sandbox.put_object(STATE_BUCKET, key, damaged);
        world.send(&resource(&world, "Blue").delete(&blue.physical_id, from_latest())).await;
    }
    for id in [cfnkit_testing::function_arn(API), API.into()] {
        world.send(&resource(&world, "Blue").delete(&id, from_latest())).await;
    }
    assert_eq!(world.sandbox.functions(), [API]);
}

//! Whatever fails, `$LATEST` is restored and no version is mixed.

use std::time::Duration;

use cfnkit_testing::Operation::{self, PublishVersion, UpdateFunctionCode, UpdateFunctionConfiguration};
use cfnkit_testing::{Fault, Gate};
use tokio::time::{Instant, sleep};

use super::*;

#[tokio::test(start_paused = true)]
async fn a_refusal_of_any_step_leaves_nothing_behind() {
    let steps =
        [(PublishVersion, 0), (UpdateFunctionConfiguration, 0), (UpdateFunctionCode, 0), (PublishVersion, 1)];
    for (operation, skip) in steps {
        let (world, own) = world();
        let complaint = "Not this. String measured: {\"COLOUR\":\"hunter2\"}";
        world
            .sandbox
            .inject(Fault::error(400, "InvalidParameterValueException", complaint).on(operation).skip(skip));
        let reply = failed(
            world.send(&resource(&world, "Blue").create(release(&world, "blue"))).await,
            &["Not this"],
        );
        assert!(!reply.reason.contains("hunter2"));
        assert_tidy(&world, &own, &[]);
    }
}

#[tokio::test(start_paused = true)]
async fn an_update_that_ends_failed_gives_lambdas_reason() {
    let (world, own) = world();
    world.sandbox.fail_next_update(API, "The subnet has no free addresses.");
    refuse(&world, release(&world, "blue"), &["The subnet has no free addresses."]).await;
    assert_tidy(&world, &own, &[]);
    deploy(&world, "Blue", release(&world, "blue")).await;
}

#[tokio::test(start_paused = true)]
async fn a_version_that_fails_to_start_is_removed_and_never_used_again() {
    let (world, own) = world();
    world.sandbox.fail_next_snapshot(API, "The handler threw while starting.");
    let properties = with(release(&world, "blue"), "SnapStart", json!({"ApplyOn": "PublishedVersions"}));
    let create = resource(&world, "Blue").create(properties);
    failed(world.send(&create).await, &["The handler threw while starting."]);
    assert_tidy(&world, &own, &[]);

    let blue = succeeded(world.send(&create.retried()).await);
    assert_tidy(&world, &own, &[&blue]);
}

#[tokio::test(start_paused = true)]
async fn a_lost_answer_or_a_throttle_at_any_write_is_ridden_out() {
    let writes = [PublishVersion, UpdateFunctionConfiguration, UpdateFunctionCode];
    for fault in [Fault::reset_after(), Fault::slow_down().times(9), Fault::hang()] {
        for (operation, skip) in writes.into_iter().flat_map(|it| [(it, 0), (it, 1)]) {
            let (world, own) = world();
            world.sandbox.inject(fault.clone().on(operation).skip(skip));
            let blue = deploy(&world, "Blue", release(&world, "blue")).await;
            assert_eq!(world.sandbox.pending_faults(), 0);
            assert_is_release(&published(&world, &blue), "blue");
            assert_tidy(&world, &own, &[&blue]);
        }
    }
}

#[tokio::test(start_paused = true)]
async fn an_outside_update_at_any_point_is_kept_and_never_published_as_ours() {
    let points =
        [(PublishVersion, 0), (UpdateFunctionConfiguration, 0), (UpdateFunctionCode, 0), (PublishVersion, 1)];
    for (operation, skip) in points {
        let ((world, own), gate) = (world(), Gate::new());
        world.sandbox.inject(Fault::pause_before(&gate).on(operation).skip(skip));
        tokio::join!(
            refuse(&world, release(&world, "blue"), &["Something else changed function api"]),
            async {
                gate.arrived().await;
                world.sandbox.update_function(API, json!({"Environment": variables("theirs")})).unwrap();
                gate.release();
            }
        );
        let mut expected = own.clone();
        expected.settings["Environment"] = variables("theirs");
        assert_tidy(&world, &expected, &[]);
    }
}

#[tokio::test(start_paused = true)]
async fn code_that_is_swapped_after_it_was_hashed_is_not_published() {
    let ((world, own), gate) = (world(), Gate::new());
    world.sandbox.inject(Fault::pause_before(&gate).on(UpdateFunctionCode));
    tokio::join!(refuse(&world, release(&world, "blue"), &["or its code"]), async {
        gate.arrived().await;
        world.sandbox.put_object("code", "blue", zip("swapped"));
        gate.release();
    });
    assert_tidy(&world, &own, &[]);
}

#[tokio::test(start_paused = true)]
async fn code_that_cannot_be_fetched_stops_the_deployment_before_it_starts() {
    for fault in [Fault::access_denied(), Fault::reset_before(), Fault::hang()] {
        let (world, own) = world();
        world.sandbox.inject(fault.on(Operation::DownloadCode).always());
        let reply = refuse(&world, release(&world, "blue"), &[]).await;
        assert!(!reply.reason.contains("Signature"));
        assert!(world.sandbox.calls().iter().all(|call| call.operation != UpdateFunctionConfiguration));
        assert_tidy(&world, &own, &[]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_restore_that_fails_is_reported_and_finished_by_the_rollback() {
    let (world, own) = world();
    world.sandbox.inject(Fault::access_denied().on(UpdateFunctionCode).skip(1).always());
    let (blue, properties) = (resource(&world, "Blue"), release(&world, "blue"));
    let reply = failed(world.send(&blue.create(properties.clone())).await, &["could not be restored"]);
    world.sandbox.clear_faults();
    world.ok(blue.delete(&reply.physical_id, properties)).await;
    assert_tidy(&world, &own, &[]);
}

#[tokio::test(start_paused = true)]
async fn running_out_of_time_leaves_time_to_restore() {
    let (world, own) = world();
    world.sandbox.set_update_delay(Duration::from_secs(25));
    let started = Instant::now();
    let create = resource(&world, "Blue").create(with(release(&world, "blue"), "ServiceTimeout", 116));
    failed(world.send(&create).await, &["Raise ServiceTimeout"]);
    assert!(started.elapsed() < Duration::from_secs(116));
    sleep(Duration::from_secs(25)).await;
    assert_eq!(world.sandbox.latest(API), own);
}

#[tokio::test(start_paused = true)]
async fn an_update_that_cannot_reach_the_function_still_rolls_back() {
    let (world, _) = world();
    let (old, new) = (release(&world, "blue"), release(&world, "green"));
    let blue = deploy(&world, "Blue", old.clone()).await;
    world.sandbox.set_tags(API, &[]);
    let (resource, id) = (resource(&world, "Blue"), &blue.physical_id);
    failed(world.send(&resource.update(id, old.clone(), new.clone())).await, &["Tag the function"]);
    assert_eq!(world.send(&resource.update(id, new, old)).await, blue);
}

#[tokio::test(start_paused = true)]
async fn a_restore_that_stays_stuck_blocks_new_deployments_and_nothing_else() {
    let (world, own) = world();
    let (old, new) = (release(&world, "blue"), release(&world, "green"));
    let (blue, other) =
        (deploy(&world, "Blue", old.clone()).await, deploy(&world, "Other", from_latest()).await);
    world.sandbox.inject(Fault::access_denied().on(UpdateFunctionCode).skip(1).always());
    let (resource_blue, id) = (resource(&world, "Blue"), &blue.physical_id);
    let update = resource_blue.update(id, old.clone(), new.clone());
    failed(
        world.send(&update).await,
        &["may still have a deployment's Code, Environment. Copy the original values back from version 5"],
    );

    world.ok(resource_blue.update(id, new, old.clone())).await;
    world.ok(resource(&world, "Other").delete(&other.physical_id, from_latest())).await;
    failed(world.send(&resource(&world, "New").create(from_latest())).await, &["could not be restored"]);

    world.sandbox.clear_faults();
    world.ok(resource_blue.delete(id, old)).await;
    assert_tidy(&world, &own, &[]);
}

#[tokio::test(start_paused = true)]
async fn a_restore_outlasts_a_long_run_of_conflicts() {
    let (world, own) = world();
    let conflict = Fault::error(409, "ResourceConflictException", "An update is in progress");
    world.sandbox.inject(conflict.on(UpdateFunctionCode).skip(1).times(25));
    let blue = deploy(&world, "Blue", release(&world, "blue")).await;
    assert_tidy(&world, &own, &[&blue]);
}

#[tokio::test(start_paused = true)]
async fn code_does_not_go_in_when_there_is_no_time_to_take_it_out() {
    let (world, own) = world();
    let code_only = with(from_latest(), "Code", release(&world, "blue")["Code"].clone());
    refuse(&world, with(code_only, "ServiceTimeout", 5), &["Raise ServiceTimeout"]).await;
    assert!(world.sandbox.calls().iter().all(|call| call.operation != UpdateFunctionCode));
    assert_tidy(&world, &own, &[]);
}

#[tokio::test(start_paused = true)]
async fn an_image_that_somebody_deploys_just_after_ours_is_not_published_as_ours() {
    let (world, gate) = (crate::world(), Gate::new());
    let [own, ours, theirs] =
        ["own", "ours", "theirs"].map(|it| format!("123456789012.dkr.ecr.us-east-1.amazonaws.com/api:{it}"));
    let [.., their_digest] = [&own, &ours, &theirs].map(|tag| world.sandbox.push_image(tag, tag));
    furnish(&world.sandbox, Code::Image(own), json!({}));
    // The first is the dry run of the restore.
    world.sandbox.inject(Fault::pause_after(&gate).on(UpdateFunctionCode).skip(1));

    let properties = json!({"FunctionName": API, "Code": {"ImageUri": ours}});
    tokio::join!(refuse(&world, properties, &["Something else changed function api"]), async {
        gate.arrived().await;
        world.sandbox.finish_update(API);
        world.sandbox.update_function_code(API, Code::Image(theirs)).unwrap();
        gate.release();
    });
    assert_eq!(world.sandbox.latest(API).image, Some(their_digest));
    assert!(world.sandbox.versions(API).is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_quoted_variable_is_hidden_whole_though_another_is_part_of_it() {
    let (world, _) = world();
    let url = "postgres://shop:hunter2@db";
    let complaint = Fault::error(400, "ValidationException", &format!("Value '{url}' is bad"));
    world.sandbox.inject(complaint.on(UpdateFunctionConfiguration));
    let environment = json!({"Variables": {"DB_NAME": "shop", "DB_URL": url}});
    refuse(&world, with(from_latest(), "Environment", environment), &["Value '…' is bad"]).await;
}

#[tokio::test(start_paused = true)]
async fn a_read_that_has_not_seen_an_update_is_not_believed() {
    for skip in 0..90 {
        let (world, own) = world();
        world.sandbox.set_update_delay(Duration::from_millis(100));
        world.sandbox.inject(Fault::stale_read().on(Operation::GetFunction).skip(skip).times(2));
        let blue = deploy(&world, "Blue", release(&world, "blue")).await;
        assert_is_release(&published(&world, &blue), "blue");
        assert_tidy(&world, &own, &[&blue]);
        if world.sandbox.pending_faults() > 0 {
            return;
        }
    }
    panic!("some reads were never stale");
}

#[tokio::test(start_paused = true)]
async fn a_process_that_has_been_denied_many_times_still_rides_out_a_throttle() {
    let (world, _) = world();
    world.sandbox.set_tags(API, &[]);
    for _ in 0..25 {
        refuse(&world, from_latest(), &["Tag the function"]).await;
    }
    world.sandbox.set_tags(API, &[("cfnkit:deployments", "enabled")]);
    world.sandbox.inject(Fault::slow_down().on(Operation::GetFunction).times(5));
    deploy(&world, "Green", from_latest()).await;
}

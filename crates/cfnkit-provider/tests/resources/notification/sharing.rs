//! Renames, moves, and owners that want the same entry.

use cfnkit_testing::{STATE_BUCKET, StackStatus, failed};

use super::*;
use crate::with;

#[tokio::test(start_paused = true)]
async fn a_renamed_logical_id_keeps_its_entry_whichever_way_the_stack_goes() {
    for leaves_first in [0, 1] {
        let world = world();
        let owners = ["Old", "New"].map(|name| resource(&world, name));
        let ids =
            [world.ok(owners[0].create(under("a/"))).await, world.ok(owners[1].create(under("a/"))).await];
        let entry = world.sandbox.notification(BUCKET);

        world.ok(owners[leaves_first].delete(&ids[leaves_first], under("a/"))).await;
        assert_eq!((world.sandbox.notification(BUCKET), take_writes(&world)), (entry, 1));
        world.ok(owners[1 - leaves_first].delete(&ids[1 - leaves_first], under("a/"))).await;
        assert_eq!(prefixes(&world), [""; 0]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_resource_can_move_to_another_provider() {
    let world = world();
    let other = InMemory::within(&world.sandbox, cfnkit_provider::provider(), Some(STATE_BUCKET));
    let moved =
        resource(&world, "New").service_token("arn:aws:lambda:us-east-1:123456789012:function:second");
    let old = world.ok(resource(&world, "Old").create(under("a/"))).await;
    let new = other.ok(moved.create(under("a/"))).await;
    world.ok(resource(&world, "Old").delete(&old, under("a/"))).await;
    assert_eq!(prefixes(&world), ["a/"]);
    other.ok(moved.delete(&new, under("a/"))).await;
    assert_eq!(prefixes(&world), [""; 0]);
}

#[tokio::test(start_paused = true)]
async fn changing_a_shared_entry_leaves_the_other_owners_as_it_was() {
    let world = world();
    let [first, second] = ["First", "Second"].map(|name| resource(&world, name));
    let id = world.ok(first.create(under("a/"))).await;
    world.ok(second.create(under("a/"))).await;
    let shared = world.sandbox.notification(BUCKET);

    failed(world.send(&first.update(&id, under("a/"), under("a/x/"))).await, &["for app/Second"]);
    world.ok(first.update(&id, under("a/x/"), under("b/"))).await;
    assert_eq!(prefixes(&world), ["a/", "b/"]);
    assert!(world.sandbox.notification(BUCKET).entries.contains(&shared.entries[0]));

    world.ok(first.update(&id, under("b/"), under("a/"))).await;
    assert_eq!(world.sandbox.notification(BUCKET), shared);
}

#[tokio::test(start_paused = true)]
async fn a_rename_that_changes_the_destination_is_told_to_take_two_deployments() {
    let world = world();
    world.ok(resource(&world, "Old").create(under("a/"))).await;
    let to_queue = json!({"BucketName": BUCKET, "QueueArn": QUEUE, "Events": [CREATED], "Prefix": "a/"});
    let new = resource(&world, "New");
    let reply = failed(world.send(&new.create(to_queue.clone())).await, &["app/Old", "two deployments"]);
    world.ok(new.delete(&reply.physical_id, to_queue)).await;
    assert_eq!((prefixes(&world), take_writes(&world)), (vec!["a/".into()], 1));
}

#[tokio::test(start_paused = true)]
async fn a_move_to_another_bucket_leaves_the_first_until_its_delete() {
    let world = world();
    world.sandbox.create_bucket("second");
    let (img, moved) = (resource(&world, "Img"), with(under("a/"), "BucketName", "second"));
    let counts = || [BUCKET, "second"].map(|bucket| world.sandbox.notification(bucket).entries.len());
    let old = world.ok(img.create(under("a/"))).await;

    let rolled_back = world.ok(img.update(&old, under("a/"), moved.clone())).await;
    assert_eq!(counts(), [1, 1]);
    world.ok(img.delete(&rolled_back, moved.clone())).await;
    assert_eq!(counts(), [1, 0]);

    world.ok(img.update(&old, under("a/"), moved)).await;
    world.ok(img.delete(&old, under("a/"))).await;
    assert_eq!(counts(), [0, 1]);
}

#[tokio::test(start_paused = true)]
async fn a_provider_with_other_state_never_relies_on_an_entry_that_the_first_will_remove() {
    let world = world();
    world.sandbox.create_bucket("other-state");
    let other = InMemory::within(&world.sandbox, cfnkit_provider::provider(), Some("other-state"));
    let id = world.ok(resource(&world, "Old").create(under("a/"))).await;
    let adopting = resource(&world, "New").create(with(under("a/"), "Adopt", true));
    failed(other.send(&adopting).await, &["the same state bucket"]);

    // As after a reinstall: the entry's id is all that shows whose it is.
    other.ok(resource(&world, "Old").delete(&id, under("a/"))).await;
    assert_eq!(prefixes(&world), [""; 0]);
}

#[tokio::test(start_paused = true)]
async fn a_split_rolls_back_though_the_new_half_is_deleted_last() {
    let world = world();
    let (all, videos) = (resource(&world, "All"), resource(&world, "Videos"));
    let id = world.ok(all.create(under(""))).await;
    world.ok(all.update(&id, under(""), under("images/"))).await;
    let new = world.ok(videos.create(under("videos/"))).await;
    failed(world.send(&all.update(&id, under("images/"), under(""))).await, &["app/Videos", "DependsOn"]);

    world.sandbox.set_stack_status("app", StackStatus::UpdateRollbackInProgress);
    world.ok(all.update(&id, under("images/"), under(""))).await;
    assert_eq!(prefixes(&world), ["images/", "videos/"]);
    world.ok(videos.delete(&new, under("videos/"))).await;
    assert_eq!(prefixes(&world), [""]);
    world.ok(all.delete(&id, under(""))).await;
    assert_eq!(prefixes(&world), [""; 0]);
}

#[tokio::test(start_paused = true)]
async fn an_update_that_the_outside_world_blocks_can_still_roll_back() {
    let displace = |it: &Sandbox| it.set_notification(BUCKET, [foreign("theirs", "")]);
    for block in [displace, |it: &Sandbox| it.delete_bucket(BUCKET)] {
        let world = world();
        let img = resource(&world, "Img");
        let id = world.ok(img.create(under("a/"))).await;
        block(&world.sandbox);
        failed(world.send(&img.update(&id, under("a/"), under("b/"))).await, &[]);
        world.sandbox.set_stack_status("app", StackStatus::UpdateRollbackInProgress);
        world.ok(img.update(&id, under("b/"), under("a/"))).await;
        assert_eq!(take_writes(&world), 1);
    }
}

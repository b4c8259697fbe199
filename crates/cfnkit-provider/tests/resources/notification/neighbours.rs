//! Whatever else is on the bucket survives.

use cfnkit_testing::{Fault, Notification, failed, succeeded};
use tokio::time::sleep;

use super::*;
use crate::with;

#[tokio::test(start_paused = true)]
async fn foreign_entries_and_the_switch_are_unchanged_after_every_step() {
    let world = world();
    let entries = vec![
        Entry::new("", FUNCTION, &["s3:ObjectRemoved:*", "s3:FutureThing:Happened"]).suffix(".tmp"),
        foreign("a <b> & \"c\"", "jobs/").suffix(""),
        Entry::new("topic", TOPIC, &["s3:ObjectRestore:Post"]),
    ];
    world.sandbox.set_notification(BUCKET, Notification { entries, event_bridge: true });
    let before = world.sandbox.notification(BUCKET);
    let without_ours = || {
        let mut now = world.sandbox.notification(BUCKET);
        now.entries.retain(|entry| !entry.id.starts_with("cfnkit-"));
        now
    };
    let img = resource(&world, "Img");
    let id = world.ok(img.create(under("a/"))).await;
    assert_eq!(without_ours(), before);
    world.ok(img.update(&id, under("a/"), under("b/"))).await;
    assert_eq!(without_ours(), before);
    world.ok(img.delete(&id, under("b/"))).await;
    assert_eq!((world.sandbox.notification(BUCKET), take_writes(&world)), (before, 3));
}

#[tokio::test(start_paused = true)]
async fn the_switch_goes_off_only_if_we_turned_it_on() {
    for was_on in [false, true] {
        let world = world();
        world.sandbox.set_notification(BUCKET, Notification { entries: vec![], event_bridge: was_on });
        let [first, second] = ["First", "Second"].map(|name| resource(&world, name));
        let ids =
            [world.ok(first.create(event_bridge())).await, world.ok(second.create(event_bridge())).await];
        world.ok(first.delete(&ids[0], event_bridge())).await;
        assert!(world.sandbox.notification(BUCKET).event_bridge);
        world.ok(second.delete(&ids[1], event_bridge())).await;
        assert_eq!(world.sandbox.notification(BUCKET).event_bridge, was_on);
    }
}

#[tokio::test(start_paused = true)]
async fn a_switch_that_somebody_turns_on_after_we_turned_it_off_stays_on() {
    let world = world();
    let id = world.ok(resource(&world, "Bus").create(event_bridge())).await;
    world.ok(resource(&world, "Bus").update(&id, event_bridge(), under("a/"))).await;
    let mut notification = world.sandbox.notification(BUCKET);
    assert!(!std::mem::replace(&mut notification.event_bridge, true));
    world.sandbox.set_notification(BUCKET, notification);

    world.ok(resource(&world, "Bus").delete(&id, under("a/"))).await;
    assert_eq!(world.sandbox.notification(BUCKET), Notification { entries: vec![], event_bridge: true });
}

#[tokio::test(start_paused = true)]
async fn an_update_restores_an_entry_that_an_outside_writer_erased() {
    let world = world();
    let id = world.ok(resource(&world, "Img").create(under("a/"))).await;
    sleep(A_WHILE).await;
    world.sandbox.set_notification(BUCKET, [foreign("theirs", "z/")]);
    world.ok(resource(&world, "Img").update(&id, under("a/"), with(under("a/"), "ServiceTimeout", 60))).await;
    assert_eq!(prefixes(&world), ["a/", "z/"]);
}

#[tokio::test(start_paused = true)]
async fn a_delete_removes_exactly_its_own_entry() {
    let world = world();
    world.sandbox.set_notification(BUCKET, [foreign("", "z/")]);
    let id = world.ok(resource(&world, "Img").create(under("a/"))).await;
    world.ok(resource(&world, "ImgThumb").create(under("b/"))).await;
    world.ok(world.sandbox.resource("copy", "Img", "Custom::BucketNotification").create(under("c/"))).await;
    world.ok(resource(&world, "Img").delete(&id, under("a/"))).await;
    assert_eq!(prefixes(&world), ["b/", "c/", "z/"]);
}

#[tokio::test(start_paused = true)]
async fn our_entry_is_recognised_however_s3_orders_it_and_is_not_written_again() {
    let world = world();
    world.sandbox.reorder_reads();
    let img = resource(&world, "Img");
    let properties = with(with(under("a/"), "Suffix", ".jpg"), "Events", vec![CREATED, "s3:ObjectRemoved:*"]);
    let created = succeeded(world.send(&img.create(properties.clone())).await);
    let id = &created.physical_id;
    world.ok(img.update(id, with(under("a/"), "Nonsense", 1), properties.clone())).await;
    assert_eq!(take_writes(&world), 1);

    assert_eq!(world.send(&img.update(id, properties, under("b/"))).await, created);
    assert_eq!(prefixes(&world), ["b/"]);
    world.ok(img.delete(id, under("b/"))).await;
    assert_eq!(prefixes(&world), [""; 0]);
}

#[tokio::test(start_paused = true)]
async fn an_overlap_is_found_before_writing_and_names_the_other_entry() {
    let world = world();
    world.sandbox.set_notification(BUCKET, [foreign("legacy", "img/").suffix(".jpg")]);
    let img = resource(&world, "Img");
    let put = with(under("img/small/"), "Events", vec!["s3:ObjectCreated:Put"]);
    failed(
        world.send(&img.create(put.clone())).await,
        &["\"legacy\"", QUEUE, "\"img/\"", "\".jpg\"", "change Prefix"],
    );
    assert_eq!(take_writes(&world), 0);

    world.ok(img.create(with(put, "Suffix", ".png"))).await;
    world
        .ok(resource(&world, "Gone").create(with(under("img/"), "Events", vec!["s3:ObjectRemoved:*"])))
        .await;
}

#[tokio::test(start_paused = true)]
async fn an_identical_foreign_entry_is_used_only_on_request_and_stays_as_found() {
    let world = world();
    let theirs = [Entry::new("legacy", FUNCTION, &[CREATED]).prefix("a/")];
    world.sandbox.set_notification(BUCKET, theirs.clone());
    let img = resource(&world, "Img");
    let refused = failed(world.send(&img.create(under("a/"))).await, &["\"legacy\"", "Adopt: true"]);
    world.ok(img.delete(&refused.physical_id, under("a/"))).await;

    let adopting = with(under("a/"), "Adopt", true);
    let adopted = succeeded(world.send(&img.create(adopting.clone())).await);
    assert_eq!(adopted.data["Id"], "legacy");
    world.ok(img.delete(&adopted.physical_id, adopting)).await;
    assert_eq!((world.sandbox.notification(BUCKET), take_writes(&world)), (theirs.into(), 0));
}

#[tokio::test(start_paused = true)]
async fn a_full_bucket_is_refused_clearly_but_its_entries_can_still_change() {
    let world = world();
    world.sandbox.set_notification(BUCKET, (0..99).map(|n| foreign(&format!("e{n}"), &format!("{n}/"))));
    let id = world.ok(resource(&world, "Last").create(under("a/"))).await;
    take_writes(&world);
    failed(
        world.send(&resource(&world, "Extra").create(under("b/"))).await,
        &["100 notification entries", "limit"],
    );
    assert_eq!(take_writes(&world), 0);
    world.ok(resource(&world, "Last").update(&id, under("a/"), under("b/"))).await;
    world.ok(resource(&world, "Bus").create(event_bridge())).await;
}

#[tokio::test(start_paused = true)]
async fn a_stale_read_neither_loses_an_entry_nor_revives_one() {
    let world = world();
    let first = world.ok(resource(&world, "First").create(under("a/"))).await;
    world.sandbox.inject(Fault::stale_read());
    world.ok(resource(&world, "Second").create(under("b/"))).await;
    assert_eq!(prefixes(&world), ["a/", "b/"]);

    world.ok(resource(&world, "First").delete(&first, under("a/"))).await;
    world.sandbox.inject(Fault::stale_read());
    world.ok(resource(&world, "Third").create(under("c/"))).await;
    assert_eq!((prefixes(&world), world.sandbox.pending_faults()), (vec!["b/".into(), "c/".into()], 0));
}

#[tokio::test(start_paused = true)]
async fn a_stale_read_does_not_make_a_delete_or_a_rollback_look_done() {
    let world = world();
    let img = resource(&world, "Img");
    let id = world.ok(img.create(under("a/"))).await;
    world.ok(img.update(&id, under("a/"), under("b/"))).await;
    world.sandbox.inject(Fault::stale_read());
    world.ok(img.update(&id, under("b/"), under("a/"))).await;
    assert_eq!(prefixes(&world), ["a/"]);

    let other = world.ok(resource(&world, "Other").create(under("c/"))).await;
    world.sandbox.inject(Fault::stale_read());
    world.ok(resource(&world, "Other").delete(&other, under("c/"))).await;
    assert_eq!(prefixes(&world), ["a/"]);
}

#[tokio::test(start_paused = true)]
async fn old_entries_do_not_come_back_to_a_bucket_that_was_made_anew() {
    let world = world();
    world.ok(resource(&world, "Old").create(under("a/"))).await;
    world.ok(resource(&world, "Older").create(under("b/"))).await;
    sleep(A_WHILE).await;
    world.sandbox.delete_bucket(BUCKET);
    world.sandbox.create_bucket(BUCKET);
    world.ok(resource(&world, "New").create(under("a/x/"))).await;
    assert_eq!(prefixes(&world), ["a/x/"]);
}

#[tokio::test(start_paused = true)]
async fn a_recent_entry_that_now_conflicts_is_not_carried() {
    let world = world();
    world.ok(resource(&world, "Displaced").create(under("a/"))).await;
    world.sandbox.set_notification(BUCKET, [foreign("theirs", "a/x/")]);
    world.ok(resource(&world, "New").create(under("b/"))).await;
    assert_eq!(prefixes(&world), ["a/x/", "b/"]);
}

#[tokio::test(start_paused = true)]
async fn a_stale_read_does_not_make_the_switch_look_on() {
    let world = world();
    let id = world.ok(resource(&world, "Bus").create(event_bridge())).await;
    world.ok(resource(&world, "Bus").delete(&id, event_bridge())).await;
    world.sandbox.inject(Fault::stale_read());
    world.ok(resource(&world, "Again").create(event_bridge())).await;
    assert!(world.sandbox.notification(BUCKET).event_bridge);
}

#[tokio::test(start_paused = true)]
async fn an_overlap_quotes_the_prefix_as_it_was_written() {
    let world = world();
    world.ok(resource(&world, "Docs").create(under("my docs/é+&=%"))).await;
    let reply = world.send(&resource(&world, "All").create(under("my docs/"))).await;
    failed(reply, &["under \"my docs/é+&=%\""]);
}

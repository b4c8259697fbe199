//! Duplicates, cancellations, and requests that arrive out of order.

use std::time::Duration;

use cfnkit_testing::{Signing, failed, succeeded};
use tokio::time::sleep;

use crate::{note, with, with_state};

const MADE_UP: &str = "app-Memo-1A2B3C4D5E6F";

#[tokio::test(start_paused = true)]
async fn a_request_delivered_twice_has_one_effect_and_one_answer() {
    for together in [false, true] {
        let (world, shelf, memo) = with_state();
        let create = memo.create(with(note("a", "x"), "Seconds", 3));
        let (first, second) = match together {
            true => tokio::join!(world.send(&create), world.send(&create)),
            false => (world.send(&create).await, world.send(&create).await),
        };
        assert_eq!((succeeded(first), shelf.take_calls()), (second, vec!["create"]));
    }
}

#[tokio::test(start_paused = true)]
async fn a_failure_is_never_replayed() {
    for is_signed_again in [false, true] {
        let (world, shelf, memo) = with_state();
        let create = memo.create(note("a", "x"));
        shelf.set_broken(true);
        failed(world.send(&create).await, &["broken"]);
        shelf.set_broken(false);
        world.ok(if is_signed_again { create.retried() } else { create }).await;
        assert_eq!(shelf.notes(), ["a: x"]);
    }
}

#[tokio::test(start_paused = true)]
async fn late_duplicates_of_a_whole_life_change_nothing_in_the_next() {
    let (world, shelf, memo) = with_state();
    let mut events = vec![memo.create(note("a", "0"))];
    let id = world.ok(events[0].clone()).await;
    events.extend((1..8).map(|n| memo.update(&id, note("a", "old"), note("a", &n.to_string()))));
    events.push(memo.delete(&id, note("a", "7")));
    for event in &events[1..] {
        world.ok(event.clone()).await;
    }
    world.ok(memo.create(note("a", "again"))).await;

    shelf.take_calls();
    for event in &events {
        world.send(event).await;
    }
    assert_eq!((shelf.notes(), shelf.take_calls()), (vec!["a: again".into()], vec![]));
}

#[tokio::test(start_paused = true)]
async fn a_cancelled_create_leaves_no_orphan_whenever_its_delete_comes() {
    for signing in [Signing::V2, Signing::V4] {
        // Before the Create arrives, while it writes, and after it has finished.
        for (create_delay, delete_delay) in [(10, 0), (0, 2), (0, 600)] {
            let (world, shelf, memo) = with_state();
            let (memo, properties) = (memo.signing(signing), with(note("a", "x"), "Seconds", 5));
            let (create, delete) = (memo.create(properties.clone()), memo.delete(MADE_UP, properties));
            let after = async |seconds, event| {
                sleep(Duration::from_secs(seconds)).await;
                world.send(event).await
            };
            succeeded(tokio::join!(after(create_delay, &create), after(delete_delay, &delete)).1);
            assert_eq!(shelf.notes(), [""; 0]);

            world.ok(memo.create(note("a", "added again"))).await;
            world.send(&delete).await;
            assert_eq!(shelf.notes(), ["a: added again"]);
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_cancelled_create_that_cannot_be_removed_fails_its_delete() {
    let (world, shelf, memo) = with_state();
    let properties = with(note("a", "x"), "Trouble", "Fail");
    world.send(&memo.create(properties.clone())).await;
    shelf.set_broken(true);
    failed(world.send(&memo.delete(MADE_UP, properties)).await, &["broken"]);
}

#[tokio::test(start_paused = true)]
async fn a_refused_create_that_comes_again_after_its_rollback_makes_nothing() {
    let (world, shelf, memo) = with_state();
    let other = world.sandbox.resource("other", "Memo", "Custom::Note");
    let theirs = world.ok(other.create(note("a", "theirs"))).await;
    let create = memo.create(note("a", "x"));
    let refused = failed(world.send(&create).await, &["taken"]);
    world.ok(memo.delete(&refused.physical_id, note("a", "x"))).await;
    world.ok(other.delete(&theirs, note("a", "theirs"))).await;

    failed(world.send(&create).await, &["overtaken"]);
    assert_eq!(shelf.notes(), [""; 0]);
}

#[tokio::test(start_paused = true)]
async fn a_cancelled_replacement_is_removed_by_the_rollback_or_failing_that_by_the_next_request() {
    for can_remove_at_once in [true, false] {
        let (world, shelf, memo) = with_state();
        let id = world.ok(memo.create(note("a", "x"))).await;
        world.ok(memo.update(&id, note("a", "x"), note("b", "x"))).await;

        shelf.set_broken(!can_remove_at_once);
        let rollback = world.send(&memo.update(&id, note("b", "x"), note("a", "x"))).await;
        assert_eq!(
            (rollback.physical_id.as_str(), shelf.notes() == ["a: x"]),
            (id.as_str(), can_remove_at_once)
        );
        shelf.set_broken(false);
        world.ok(memo.delete(&id, note("a", "x"))).await;
        assert_eq!(shelf.notes(), [""; 0]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_swapped_update_after_a_replacement_gives_the_old_instance_back() {
    let (world, shelf, memo) = with_state();
    let old = world.ok(memo.create(note("a", "x"))).await;
    let new = world.ok(memo.update(&old, note("a", "x"), note("b", "x"))).await;
    assert_eq!(world.ok(memo.update(&new, note("b", "x"), note("a", "x"))).await, old);
    world.ok(memo.delete(&new, note("b", "x"))).await;
    assert_eq!(shelf.notes(), ["a: x"]);
}

#[tokio::test(start_paused = true)]
async fn a_retained_instance_survives_the_cancellation_of_a_later_create() {
    for (folder, delete_first) in [("a", true), ("a", false), ("b", true), ("b", false)] {
        let (world, shelf, memo) = with_state();
        world.ok(memo.create(note("a", "retained"))).await;
        sleep(Duration::from_hours(2)).await;

        let mut events = [memo.create(note(folder, "x")), memo.delete(MADE_UP, note(folder, "x"))];
        events.rotate_left(usize::from(delete_first));
        for event in &events {
            world.send(event).await;
        }
        assert_eq!(shelf.notes(), ["a: retained"]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_write_that_a_stalled_create_makes_after_its_delete_is_undone() {
    let (world, shelf, memo) = with_state();
    let properties = with(note("a", "x"), "Seconds", 5);
    let create = memo.create(properties.clone());
    let mut stalled = std::pin::pin!(world.send(&create));
    tokio::time::timeout(Duration::from_secs(1), &mut stalled).await.unwrap_err();
    world.ok(memo.delete(MADE_UP, properties)).await;

    failed(stalled.await, &["overtaken"]);
    assert_eq!((shelf.notes(), shelf.take_calls()), (vec![], vec!["create", "delete", "delete"]));
}

#[tokio::test(start_paused = true)]
async fn a_late_delete_of_a_cancelled_create_finds_it_and_spares_the_retry() {
    let (world, shelf, memo) = with_state();
    world.ok(memo.create(note("a", "cancelled"))).await;
    world.ok(memo.create(note("b", "in use"))).await;
    for _ in 0..2 {
        world.ok(memo.delete(MADE_UP, note("a", "cancelled"))).await;
        assert_eq!(shelf.notes(), ["b: in use"]);
    }
}

#[tokio::test(start_paused = true)]
async fn the_cancellation_of_a_create_with_other_properties_spares_a_newly_retained_instance() {
    let (world, shelf, memo) = with_state();
    world.ok(memo.create(note("a", "retained"))).await;
    world.ok(memo.delete(MADE_UP, with(note("a", "retained"), "Misspelt", 1))).await;
    assert_eq!(shelf.notes(), ["a: retained"]);
}

#[tokio::test(start_paused = true)]
async fn a_retained_instance_is_not_taken_back_when_its_properties_return() {
    let (world, _, memo) = with_state();
    let old = world.ok(memo.create(note("a", "x"))).await;
    let new = world.ok(memo.update(&old, note("a", "x"), note("b", "x"))).await;
    sleep(Duration::from_hours(2)).await;
    failed(world.send(&memo.update(&new, note("b", "x"), note("a", "x"))).await, &["Folder a is taken"]);
}

#[tokio::test(start_paused = true)]
async fn a_leftover_that_will_not_go_fails_no_rollback_but_does_fail_the_last_delete() {
    for folder in ["waits", "hangs"] {
        let (world, shelf, memo) = with_state();
        let brief = |folder| with(note(folder, "x"), "ServiceTimeout", 300);
        let id = world.ok(memo.create(brief("a"))).await;
        world.ok(memo.update(&id, brief("a"), brief(folder))).await;
        assert_eq!(world.ok(memo.update(&id, brief(folder), brief("a"))).await, id);

        failed(world.send(&memo.delete(&id, brief("a"))).await, &["ServiceTimeout"]);
        assert_eq!(shelf.notes(), [format!("{folder}: x")]);
    }
}

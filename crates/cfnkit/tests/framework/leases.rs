//! The owner's record and its lease.

use std::time::Duration;

use cfnkit_testing::{Fault, Operation, STATE_BUCKET, succeeded};
use tokio::time::{Instant, sleep, timeout};

use crate::{note, with, with_state};

#[tokio::test(start_paused = true)]
async fn a_write_whose_answer_was_lost_is_recognised_as_ours() {
    for write in 0..2 {
        let (world, shelf, memo) = with_state();
        world.sandbox.inject(Fault::reset_after().on(Operation::PutObject).skip(write));
        let started = Instant::now();
        world.ok(memo.create(note("a", "x"))).await;

        assert!(world.sandbox.calls().iter().any(|call| call.status == Some(412)));
        assert!(started.elapsed() < Duration::from_secs(5), "it waited for its own lease");
        assert_eq!(shelf.take_calls(), ["create"]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_dead_holder_loses_its_lease_within_thirty_seconds() {
    let (world, shelf, memo) = with_state();
    let id = world.ok(memo.create(note("a", "x"))).await;
    let update = memo.update(&id, note("a", "x"), with(note("a", "y"), "Seconds", 600));
    timeout(Duration::from_secs(100), world.send(&update)).await.unwrap_err();

    let died = Instant::now();
    world.ok(memo.delete(&id, note("a", "x"))).await;
    assert!((Duration::from_secs(5)..Duration::from_secs(30)).contains(&died.elapsed()));
    assert_eq!(shelf.notes(), [""; 0]);
}

#[tokio::test(start_paused = true)]
async fn a_live_holder_keeps_its_lease_however_long_it_works() {
    let (world, shelf, memo) = with_state();
    let id = world.ok(memo.create(note("a", "x"))).await;
    let update = memo.update(&id, note("a", "x"), with(note("a", "y"), "Seconds", 300));
    let rollback = async {
        sleep(Duration::from_secs(5)).await;
        world.ok(memo.update(&id, note("a", "y"), note("a", "x"))).await
    };
    succeeded(tokio::join!(world.send(&update), rollback).0);
    assert_eq!(shelf.notes(), ["a: x"]);
}

#[tokio::test(start_paused = true)]
async fn only_a_record_of_nothing_is_tagged_to_expire() {
    let (world, _, memo) = with_state();
    let tags = || {
        world.sandbox.objects(STATE_BUCKET).into_values().flat_map(|object| object.tags).collect::<Vec<_>>()
    };
    let id = world.ok(memo.create(note("a", "x"))).await;
    assert_eq!(tags(), []);
    world.ok(memo.delete(&id, note("a", "x"))).await;
    assert_eq!(tags(), [("cfnkit-finished".into(), "true".into())]);
}

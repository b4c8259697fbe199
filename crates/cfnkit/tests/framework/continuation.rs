//! Work that outlasts an invocation.

use std::time::Duration;

use cfnkit_testing::{Fault, InMemory, Operation, failed, succeeded};
use tokio::time::{Instant, sleep};

use crate::{note, with, with_and_without_state, with_state};

fn hand_overs(world: &InMemory) -> usize {
    world.sandbox.calls().iter().filter(|call| call.operation == Operation::Invoke).count()
}

#[tokio::test(start_paused = true)]
async fn waiting_happens_in_the_process_while_there_is_time() {
    let (world, _, memo) = with_state();
    let reply = succeeded(world.send(&memo.create(with(note("a", "x"), "Checks", 5))).await);
    assert_eq!((&reply.data["Details.Checks"], hand_overs(&world)), (&"5".into(), 0));
}

#[tokio::test(start_paused = true)]
async fn work_spans_three_invocations_and_is_answered_once() {
    for (world, shelf, memo) in with_and_without_state() {
        let create = memo.create(with(note("a", "x"), "Checks", 25));
        let started = Instant::now();
        let reply = succeeded(world.send(&create).await);
        assert_eq!(
            (&reply.data["Details.Checks"], hand_overs(&world), create.replies().len()),
            (&"25".into(), 2, 1)
        );
        assert_eq!((started.elapsed().as_secs() / 60, shelf.take_calls().len()), (25, 26));
    }
}

#[tokio::test(start_paused = true)]
async fn an_hour_stays_far_below_lambdas_recursion_limit() {
    let (world, _, memo) = with_state();
    let started = Instant::now();
    failed(world.send(&memo.create(with(note("a", "x"), "Checks", 1000))).await, &["ServiceTimeout"]);
    assert!((3500..3600).contains(&started.elapsed().as_secs()));
    assert!(hand_overs(&world) <= 6);
}

#[tokio::test(start_paused = true)]
async fn a_short_function_timeout_fails_before_lambda_would_stop_the_chain() {
    let (mut world, _, memo) = with_state();
    world.timeout = Duration::from_secs(30);
    failed(world.send(&memo.create(with(note("a", "x"), "Checks", 1000))).await, &["function's timeout"]);
    assert_eq!(hand_overs(&world), 12);
}

#[tokio::test(start_paused = true)]
async fn a_provider_that_may_not_invoke_itself_says_so_and_rolls_back() {
    let (world, shelf, memo) = with_state();
    world.sandbox.inject(Fault::access_denied().on(Operation::Invoke).always());
    let properties = with(note("a", "x"), "Checks", 25);
    let reply = failed(world.send(&memo.create(properties.clone())).await, &["denied lambda:InvokeFunction"]);
    world.ok(memo.delete(&reply.physical_id, properties)).await;
    assert_eq!(shelf.notes(), [""; 0]);
}

#[tokio::test(start_paused = true)]
async fn a_redelivery_takes_up_where_the_dead_invocation_had_got_to() {
    let (world, shelf, memo) = with_state();
    let create = memo.create(with(note("a", "x"), "Checks", 5));
    tokio::time::timeout(Duration::from_secs(150), world.send(&create)).await.unwrap_err();
    succeeded(world.send(&create).await);
    assert_eq!(shelf.take_calls().len(), 6);
}

#[tokio::test(start_paused = true)]
async fn a_cancellation_does_not_wait_for_the_work_and_ends_it() {
    let (world, shelf, memo) = with_state();
    let properties = with(note("a", "x"), "Checks", 50);
    let create = memo.create(properties.clone());
    let (reply, ()) = tokio::join!(world.send(&create), async {
        sleep(Duration::from_secs(90)).await;
        let asked = Instant::now();
        world.ok(memo.delete("app-Memo-MADEUP", properties)).await;
        assert!(asked.elapsed() < Duration::from_secs(1));
    });
    failed(reply, &["overtaken"]);
    assert_eq!(shelf.notes(), [""; 0]);
}

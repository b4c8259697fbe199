//! The provider is killed before and after each AWS call in turn, and Lambda then delivers the event again.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use cfnkit_testing::{Fault, Gate, History, StackStatus};
use serde_json::json;
use tokio::time::sleep;

use super::*;

/// Plays `story` once for each place at which the provider can die, and returns how many there are.
async fn with_each_kill(redelivery: Duration, story: impl AsyncFn(&Account, &mut TestStack)) -> usize {
    for kills in 0.. {
        let (world, account, _) = setup();
        let (gate, was_killed) = (Gate::new(), Rc::new(Cell::new(false)));
        let pause = if kills % 2 == 0 { Fault::pause_before(&gate) } else { Fault::pause_after(&gate) };
        world.sandbox.inject(pause.skip(kills / 2));
        let (provider, killed) = (world.clone(), Rc::clone(&was_killed));
        let mut stack = TestStack::new(&world.sandbox, "app", async move |payload| {
            if !killed.get() {
                tokio::select! {
                    _ = provider.invoke(&payload) => return,
                    () = gate.arrived() => killed.set(true),
                }
                sleep(redelivery).await;
            }
            provider.invoke(&payload).await.unwrap();
        });
        story(&account, &mut stack).await;
        if !was_killed.get() {
            return kills;
        }
    }
    unreachable!()
}

/// Whether the request failed, which it may do only because of a step in doubt.
#[track_caller]
fn is_in_doubt(history: &History) -> bool {
    for failure in history.failures() {
        says(failure.reply.clone().unwrap().reason, &["interrupted during", "may or may not"]);
    }
    history.failures().next().is_some()
}

async fn delete_with_a_retry(stack: &mut TestStack) {
    if is_in_doubt(&stack.try_delete().await) {
        stack.delete().await;
    }
}

const A_MINUTE: Duration = Duration::from_secs(60);

#[tokio::test(start_paused = true)]
async fn a_lookup_answers() {
    let lookup = json!({"RoleArn": ROLE, "Call": "logs:DescribeLogGroups", "Select": {"Name": "one(logGroups).logGroupName"}});
    let kills = with_each_kill(A_MINUTE, async |_, stack| {
        stack.add("It", LOOKUP, lookup.clone()).deployed().await;
        assert_eq!(stack["It"].attributes["Name"], "app");
        stack.delete().await;
    });
    assert!(kills.await > 10);
}

#[tokio::test(start_paused = true)]
async fn a_setting_is_put_back_unless_its_first_write_is_in_doubt() {
    let kept = Cell::new(0);
    let kills = with_each_kill(A_MINUTE, async |account, stack| {
        if is_in_doubt(&stack.add("It", RESOURCE, retention("app", 30)).attempted().await) {
            assert!(account.sent("PutRetentionPolicy").len() <= 1);
            return kept.set(kept.get() + 1);
        }
        let has_failed = is_in_doubt(&stack.update("It", retention("app", 60)).attempted().await);
        assert_eq!(account.groups(), json!({"app": if has_failed { 30 } else { 60 }}));
        assert_eq!(stack["It"].attributes["Earlier"], "7");
        delete_with_a_retry(stack).await;
        assert_eq!(account.groups(), json!({"app": 7}));
    });
    assert!(kills.await > 60);
    // The doubt lasts from the save before the write to the save after it.
    assert_eq!(kept.get(), 4);
}

#[tokio::test(start_paused = true)]
async fn a_thing_is_never_made_twice_and_is_deleted_once_its_first_write_is_recorded() {
    with_each_kill(A_MINUTE, async |account, stack| {
        let history = stack.add("It", RESOURCE, group("a")).attempted().await;
        assert!(account.sent("CreateLogGroup").len() <= 1);
        if is_in_doubt(&history) && history.to_string().contains("Create[0]") {
            return assert_eq!(account.sent("DeleteLogGroup").len(), 0);
        }
        delete_with_a_retry(stack).await;
        assert_eq!(account.groups(), json!({"app": 7}));
    })
    .await;
}

#[tokio::test(start_paused = true)]
async fn a_migration_runs_at_most_once_and_succeeds_only_if_it_ran() {
    with_each_kill(A_MINUTE, async |account, stack| {
        for version in [1, 2] {
            let change = if version == 1 {
                stack.add("It", TASK, migration(1))
            } else {
                stack.update("It", migration(2))
            };
            let has_failed = is_in_doubt(&change.attempted().await);
            let runs = account
                .sent("Invoke")
                .iter()
                .filter(|event| **event == json!({"To": version.to_string()}))
                .count();
            assert!(runs == 1 || (has_failed && runs == 0), "{runs}");
            if has_failed {
                break;
            }
        }
        assert_eq!(stack.try_delete().await.status, StackStatus::DeleteComplete);
    })
    .await;
}

#[tokio::test(start_paused = true)]
async fn a_build_is_started_once_and_its_token_is_trusted_for_five_minutes() {
    for (redelivery, expected_failures) in [(A_MINUTE, 0), (Duration::from_secs(301), 4)] {
        let failures = Cell::new(0);
        with_each_kill(redelivery, async |account, stack| {
            account.state().build_time = Duration::from_secs(2);
            let has_failed = is_in_doubt(&stack.add("It", TASK, build("site")).attempted().await);
            failures.set(failures.get() + usize::from(has_failed));
            let builds = account.state().builds.len();
            assert!(builds == 1 || (has_failed && builds == 0), "{builds}");
        })
        .await;
        assert_eq!(failures.get(), expected_failures);
    }
}

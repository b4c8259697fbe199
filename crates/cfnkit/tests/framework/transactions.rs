//! Records that an author's handlers share.

use std::time::Duration;

use cfnkit::state::Record;
use cfnkit::{Context, Error, Provider, Query, Result};
use cfnkit_testing::InMemory;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep, timeout};

#[derive(Default, Serialize, Deserialize)]
struct Counter(u32);

impl Record for Counter {
    const KIND: &str = "counter";

    fn is_finished(&self) -> bool {
        false
    }
}

#[derive(Default, Serialize, Deserialize)]
struct Impostor;

impl Record for Impostor {
    const KIND: &str = "counter";

    fn is_finished(&self) -> bool {
        true
    }
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
enum Then {
    Succeed,
    TakeAMinute,
    Fail,
    Panic,
    Hang,
    LockAndFail,
    UseAnotherType,
}

#[derive(Deserialize, JsonSchema)]
struct Count {
    then: Then,
}

async fn count(cx: &Context, Count { then }: Count) -> Result<u32> {
    match then {
        Then::LockAndFail => return cx.lock::<Counter>("it").await.and(Err(Error::new("It failed."))),
        Then::UseAnotherType => return cx.transaction("it", async |_, _: &mut Impostor| Ok(0)).await,
        _ => {}
    }
    cx.transaction("it", async |_, Counter(count)| {
        *count += 1;
        match then {
            Then::TakeAMinute => sleep(Duration::from_secs(60)).await,
            Then::Fail => return Err(Error::new("It failed.")),
            Then::Panic => panic!("it panicked"),
            Then::Hang => std::future::pending().await,
            _ => {}
        }
        Ok(*count)
    })
    .await
}

fn world() -> InMemory {
    InMemory::new(Provider::new().record::<Counter>().query(Query::new("Custom::Count", count)))
}

async fn call(world: &InMemory, then: Then) -> Result<Value> {
    let request = json!({"ResourceType": "Custom::Count", "ResourceProperties": {"then": then}});
    Ok(world.invoke(&request).await?["Data"]["Value"].take())
}

#[tokio::test(start_paused = true)]
async fn transactions_take_turns_however_long_each_takes() {
    let world = world();
    let (one, other) = tokio::join!(call(&world, Then::TakeAMinute), call(&world, Then::TakeAMinute));
    let mut counts = [one.unwrap().to_string(), other.unwrap().to_string()];
    counts.sort();
    assert_eq!(counts, [r#""1""#, r#""2""#]);
}

#[tokio::test(start_paused = true)]
async fn a_lock_is_released_however_its_handler_ends() {
    for (then, next) in [(Then::Fail, "2"), (Then::Panic, "1"), (Then::Hang, "1"), (Then::LockAndFail, "1")] {
        let world = world();
        call(&world, then).await.unwrap_err();
        let started = Instant::now();
        assert_eq!(call(&world, Then::Succeed).await.unwrap(), next);
        assert!(started.elapsed() < Duration::from_secs(1));
    }
}

#[tokio::test(start_paused = true)]
async fn a_transaction_that_lost_its_lease_runs_again_on_the_new_record() {
    let world = world();
    let mut stalled = std::pin::pin!(call(&world, Then::TakeAMinute));
    timeout(Duration::from_secs(1), &mut stalled).await.unwrap_err();
    assert_eq!(call(&world, Then::Succeed).await.unwrap(), "1");
    assert_eq!(stalled.await.unwrap(), "2");
}

#[tokio::test(start_paused = true)]
async fn a_record_kind_that_another_type_has_is_the_authors_mistake() {
    let world = world();
    let reason = call(&world, Then::UseAnotherType).await.unwrap_err().to_string();
    assert!(
        reason.contains("Impostor has the KIND \"counter\"") && reason.contains("bug in the provider"),
        "{reason}"
    );
    assert_eq!(world.state(), "");
}

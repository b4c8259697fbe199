//! A cfnkit provider serves a test stack in memory.

use std::time::Duration;

use cfnkit::{Context, Done, Outcome, Provider, Resource};
use cfnkit_testing::{Operation, TestStack};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
struct Job {
    minutes: u64,
}

/// A job takes as many minutes to create as its property says.
struct Jobs;

impl Resource for Jobs {
    const TYPE: &str = "Custom::Job";
    type Target = Job;
    type Properties = Job;
    type Attributes = Job;

    async fn create(&self, cx: &Context, job: Job) -> Outcome<Job> {
        match cx.resumed::<bool>()? {
            Some(_) => Ok(Done(job)),
            None => cx.later(Duration::from_mins(job.minutes), true),
        }
    }

    async fn delete(&self, _: &Context, _: Job) -> Outcome<()> {
        Ok(Done(()))
    }
}

fn provider() -> Provider {
    Provider::new().resource(|_| Ok(Jobs))
}

#[tokio::test(start_paused = true)]
async fn a_job_survives_rollbacks() {
    let mut stack = TestStack::in_memory(provider());
    stack.add("Old", "Custom::Job", json!({"Minutes": 5})).deployed().await;

    stack.rename("Old", "New").rolled_back().await;
    let reason = stack.update("Old", json!({"Minutes": "many"})).failed().await;

    assert!(reason.contains("Minutes"));
    assert_eq!(stack["Old"].attributes["Minutes"], "5");
    stack.delete().await;
}

#[tokio::test(start_paused = true)]
async fn siblings_that_each_outlast_an_invocation_get_their_own_replies() {
    let mut stack = TestStack::in_memory(provider());
    let job = |minutes: u64| json!({"Minutes": minutes});
    stack.add("Long", "Custom::Job", job(40)).add("Short", "Custom::Job", job(20)).deployed().await;
    assert_eq!([&stack["Long"], &stack["Short"]].map(|it| &it.attributes["Minutes"]), ["40", "20"]);
    assert!(stack.sandbox().calls().iter().any(|call| call.operation == Operation::Invoke));
}

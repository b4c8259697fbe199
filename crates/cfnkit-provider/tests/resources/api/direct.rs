//! Calls from a script or from Terraform.

use std::time::Duration;

use serde_json::{Value, json};

use super::*;
use crate::with;

fn request(verb: &str, resource_type: &str, properties: Value) -> Value {
    json!({"RequestType": verb, "Owner": "ci/it", "ExternalId": "team", "ResourceType": resource_type, "ResourceProperties": properties})
}

#[tokio::test(start_paused = true)]
async fn a_setting_is_made_changed_and_put_back_under_the_callers_external_id() {
    let (world, account, _) = setup();
    world.sandbox.create_role(ROLE, Some("owner:team"));
    for (verb, days) in [("Create", 30), ("Create", 30), ("Update", 60)] {
        world.invoke(&request(verb, RESOURCE, retention("app", days))).await.unwrap();
    }
    assert_eq!((account.sent("PutRetentionPolicy").len(), account.groups()), (2, json!({"app": 60})));
    world.invoke(&request("Delete", RESOURCE, json!({}))).await.unwrap();
    assert_eq!(account.groups(), json!({"app": 7}));
}

#[tokio::test(start_paused = true)]
async fn a_client_that_sends_its_call_again_does_not_run_a_migration_twice() {
    let (world, account, _) = setup();
    for (verb, version) in [("Create", 1), ("Create", 1), ("Update", 2), ("Update", 2)] {
        let result = world.invoke(&request(verb, TASK, migration(version))).await.unwrap();
        assert_eq!(result["Data"]["Run"], version.to_string());
    }
    assert_eq!(account.sent("Invoke").len(), 2);
}

#[tokio::test(start_paused = true)]
async fn a_wait_that_outlasts_the_call_is_carried_on_by_the_next_unless_it_is_to_be_cancelled() {
    let (world, account, _) = setup();
    account.state().build_time = Duration::from_secs(1200);
    let patient = request("Create", TASK, with(build("site"), "Cancel", json!([])));
    says(world.invoke(&patient).await.unwrap_err().to_string(), &["Send the same request again"]);
    world.invoke(&patient).await.unwrap();
    assert_eq!(account.sent("StartBuild").len(), 1);

    says(
        world.invoke(&request("Update", TASK, build("other"))).await.unwrap_err().to_string(),
        &["Time ran out"],
    );
    assert!(account.state().builds[1].is_stopped);
}

#[tokio::test(start_paused = true)]
async fn stack_delete_is_refused() {
    let (world, account, _) = setup();
    let properties = with(migration(1), "RunOn", json!(["Create", "StackDelete"]));
    says(
        world.invoke(&request("Create", TASK, properties)).await.unwrap_err().to_string(),
        &["a direct call has no stack"],
    );
    assert_eq!(account.take_calls(), NO_CALLS);
}

#[tokio::test(start_paused = true)]
async fn a_duplicate_of_a_call_that_fails_gets_its_failure_and_a_retry_runs_again() {
    let (world, account, _) = setup();
    world.sandbox.set_latency(Duration::from_millis(100));
    for (verb, version) in [("Create", 1), ("Update", 2)] {
        account.reply("Invoke", [json!({"errorType": "Conflict"}), json!({"Run": 1})]);
        let call = request(verb, TASK, migration(version));
        let duplicate = async {
            tokio::time::sleep(Duration::from_millis(200)).await;
            world.invoke(&call).await
        };
        let (first, duplicate) = tokio::join!(world.invoke(&call), duplicate);
        [first, duplicate]
            .into_iter()
            .for_each(|result| says(result.unwrap_err().to_string(), &["Conflict"]));
        assert_eq!(account.take_calls(), ["Invoke"]);
        world.invoke(&call).await.unwrap();
        assert_eq!(account.take_calls(), ["Invoke"]);
    }
}

#[tokio::test(start_paused = true)]
async fn going_back_to_earlier_steps_sends_a_new_idempotency_token() {
    let (world, account, _) = setup();
    for (verb, project) in [("Create", "a"), ("Update", "b"), ("Update", "a")] {
        world.invoke(&request(verb, TASK, build(project))).await.unwrap();
    }
    assert_eq!(account.state().builds.len(), 3);
}

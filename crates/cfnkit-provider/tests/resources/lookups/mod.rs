mod ec2;
mod preflight;
mod resource;

use cfnkit_testing::{Fault, InMemory, Reply, Resource, STATE_BUCKET, succeeded};
use serde_json::{Value, json};

use crate::world;

fn lookup(world: &InMemory, name: &str) -> Resource {
    world.sandbox.resource("app", "It", &format!("Custom::{name}"))
}

async fn create(world: &InMemory, name: &str, properties: Value) -> Reply {
    world.send(&lookup(world, name).create(properties)).await
}

async fn data(world: &InMemory, name: &str, properties: Value) -> Value {
    succeeded(create(world, name, properties).await).data.into()
}

async fn direct(world: &InMemory, name: &str, properties: Value) -> Value {
    let call = json!({"ResourceType": format!("Custom::{name}"), "ResourceProperties": properties});
    world.invoke(&call).await.unwrap()["Data"].take()
}

#[tokio::test(start_paused = true)]
async fn a_delete_always_succeeds_and_lets_the_kept_answers_expire() {
    let world = world();
    let id = succeeded(create(&world, "Account", json!({})).await).physical_id;
    for name in ["Lookup", "AvailabilityZones", "InstanceTypes", "Account", "Preflight"] {
        world.ok(lookup(&world, name).delete(&id, json!({"No": "longer valid"}))).await;
    }
    let records = world.sandbox.objects(STATE_BUCKET);
    assert_eq!(records.values().map(|record| record.tags.len()).collect::<Vec<_>>(), [1]);

    world.sandbox.inject(Fault::access_denied().always());
    world.ok(lookup(&world, "Account").delete(&id, json!({}))).await;
}

#[tokio::test(start_paused = true)]
async fn a_call_that_only_reads_keeps_no_state() {
    let world = world();
    direct(&world, "Account", json!({})).await;
    assert_eq!(world.state(), "");
}

use cfnkit_testing::{failed, succeeded};
use serde_json::json;

use crate::world;

#[tokio::test(start_paused = true)]
async fn a_function_keeps_its_id_and_calls_nothing() {
    let world = world();
    let sorted = world.sandbox.resource("app", "Sorted", "Custom::Sort");
    let (old, new) = (json!({"Values": [10, 9]}), json!({"Values": [10, 9], "Numeric": true}));

    let created = succeeded(world.send(&sorted.create(old.clone())).await);
    let updated = succeeded(world.send(&sorted.update(&created.physical_id, old, new)).await);
    world.ok(sorted.delete(&created.physical_id, json!({"Values": "no longer valid"}))).await;

    assert_eq!((&created.data["Value"], &updated.data["Value"]), (&json!(["10", "9"]), &json!(["9", "10"])));
    assert_eq!(updated.physical_id, created.physical_id);
    assert_eq!(world.sandbox.calls(), []);
}

#[tokio::test(start_paused = true)]
async fn a_random_value_belongs_to_its_owner_and_never_changes() {
    let world = world();
    let uuid = async |stack, logical_id| {
        let create = world.sandbox.resource(stack, logical_id, "Custom::Uuid").create(json!({}));
        succeeded(world.send(&create).await).data["Value"].clone()
    };
    assert_eq!(uuid("app", "Id").await, "e4ecc308-dfc4-4068-8659-3e4c6dd057d0");
    assert_ne!(uuid("app", "Id").await, uuid("app", "Other").await);
    assert_ne!(uuid("app", "Id").await, uuid("other", "Id").await);
}

#[tokio::test(start_paused = true)]
async fn every_function_refuses_an_unknown_property() {
    let world = world();
    for function in cfnkit_template::functions::FUNCTIONS {
        let resource = world.sandbox.resource("app", "It", &format!("Custom::{}", function.name));
        failed(world.send(&resource.create(json!({"Refesh": 1}))).await, &["did you mean Refresh?"]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_blank_list_parameter_is_an_empty_list() {
    let world = world();
    let create = |kind: &str, properties| {
        world.sandbox.resource("app", kind, &format!("Custom::{kind}")).create(properties)
    };
    for (function, expected) in [("Empty", "true"), ("Size", "0")] {
        let reply = succeeded(world.send(&create(function, json!({"Value": [""]}))).await);
        assert_eq!(reply.data["Value"], expected);
    }

    world.ok(create("SharedValue", json!({"Name": "cidr", "Value": "a", "Regions": [""]}))).await;
    assert_eq!(world.sandbox.parameters().len(), 1);
}

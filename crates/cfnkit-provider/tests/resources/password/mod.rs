mod moving;
mod ownership;
mod rotation;
mod secrecy;

use cfnkit_lifecycle_tests::{World, failed, succeeded};
use cfnkit_testing::Operation::{GetParameterHistory, PutParameter};
use cfnkit_testing::{Fault, Parameter, REGION, Resource};
use serde_json::{Value, json};

use crate::{die_after, with, world};

const NAME: &str = "/cfnkit/secrets/db";

fn resource(world: &World, stack: &str, logical_id: &str) -> Resource {
    world.sandbox.resource(stack, logical_id, "Custom::GenPasswd")
}

fn salted(salt: &str) -> Value {
    json!({"Name": "db", "Salt": salt})
}

fn stored(world: &World) -> Parameter {
    world.sandbox.parameter(REGION, NAME).expect("the password exists")
}

/// A world with the password of `app/Db`, made with the salt 1, and that resource's physical id.
async fn created() -> (World, Resource, String) {
    let world = world();
    let db = resource(&world, "app", "Db");
    let id = world.ok(db.create(salted("1"))).await;
    (world, db, id)
}

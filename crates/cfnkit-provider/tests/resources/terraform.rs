//! The payloads that Terraform sends: through the module in `terraform/`, and from a bare invocation.

use std::time::Duration;

use cfnkit::Result;
use cfnkit_testing::{Code, InMemory, zip};
use serde_json::{Value, json};
use tokio::time::Instant;

use crate::with;

const NOTIFICATION: &str = "Custom::BucketNotification";
const DEPLOYMENT: &str = "Custom::LambdaDeployment";
const QUEUE: &str = "arn:aws:sqs:us-east-1:123456789012:jobs";
const API: &str = "api";

/// Two buckets, of which the first has a stack's entry, and a function.
async fn world() -> InMemory {
    let world = crate::world();
    ["uploads", "archive"].into_iter().for_each(|bucket| world.sandbox.create_bucket(bucket));
    world.sandbox.allow_destination(QUEUE);
    world.sandbox.create_function(API, Code::Zip(zip("own")), json!({})).unwrap();
    world.ok(world.sandbox.resource("app", "Entry", NOTIFICATION).create(entry("uploads", "stack/"))).await;
    world
}

fn entry(bucket: &str, prefix: &str) -> Value {
    json!({"BucketName": bucket, "QueueArn": QUEUE, "Events": ["s3:ObjectCreated:*"], "Prefix": prefix, "Suffix": null})
}

fn release(memory: u64) -> Value {
    json!({"FunctionName": API, "Code": {"FromLatest": true}, "MemorySize": memory, "Timeout": null})
}

/// Every entry, as its bucket and prefix.
fn entries(world: &InMemory) -> Vec<String> {
    let of = |bucket| {
        let entries = world.sandbox.notification(bucket).entries.into_iter();
        entries.map(move |entry| format!("{bucket}/{}", entry.prefix.unwrap()))
    };
    let mut all: Vec<_> = of("archive").chain(of("uploads")).collect();
    all.sort();
    all
}

fn versions(world: &InMemory) -> Vec<u64> {
    world.sandbox.versions(API).into_keys().collect()
}

#[track_caller]
fn refused(result: Result<Value>, phrase: &str) {
    let error = result.unwrap_err().to_string();
    assert!(error.contains(phrase), "no {phrase:?} in: {error}");
}

/// An `aws_lambda_invocation` with `lifecycle_scope = "CRUD"`.
struct Invocation<'a> {
    world: &'a InMemory,
    input: Value,
}

impl<'a> Invocation<'a> {
    async fn create(world: &'a InMemory, input: Value) -> Result<Self> {
        world.invoke(&with(input.clone(), "tf", json!({"action": "create", "prev_input": null}))).await?;
        Ok(Self { world, input })
    }

    /// The new input is stored even if the call fails.
    async fn update(&mut self, key: &str, value: impl Into<Value>) -> Result<Value> {
        let tf = json!({"action": "update", "prev_input": self.input});
        self.input[key] = value.into();
        self.world.invoke(&with(self.input.clone(), "tf", tf)).await
    }

    async fn destroy(self) {
        let tf = json!({"action": "delete", "prev_input": self.input});
        self.world.invoke(&with(self.input, "tf", tf)).await.unwrap();
    }
}

fn bare(owner: &str, properties: Value) -> Value {
    json!({"ResourceType": NOTIFICATION, "Owner": owner, "ResourceProperties": properties})
}

/// One instance of the module.
struct Module<'a>(Invocation<'a>);

impl<'a> Module<'a> {
    async fn new(world: &'a InMemory, resource_type: &str, owner: &str) -> Self {
        let input = json!({"ResourceType": resource_type, "Owner": owner, "DeleteOnly": true});
        Self(Invocation::create(world, input).await.unwrap())
    }

    async fn apply(&self, properties: Value) -> Result<Value> {
        let Invocation { world, input } = &self.0;
        let payload = json!({
            "RequestType": "Update",
            "ResourceType": input["ResourceType"],
            "Owner": input["Owner"],
            "ResourceProperties": properties,
            "RevealSecrets": false,
        });
        world.invoke(&payload).await
    }

    async fn publish(&self, properties: Value) -> u64 {
        self.apply(properties).await.unwrap()["Data"]["Version"].as_str().unwrap().parse().unwrap()
    }

    async fn destroy(self) {
        self.0.destroy().await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_notification_is_changed_fails_to_change_moves_and_goes_beside_a_stacks_entry() {
    let world = world().await;
    let module = Module::new(&world, NOTIFICATION, "one").await;
    let made = module.apply(entry("uploads", "a/")).await.unwrap();
    assert_eq!(module.apply(entry("uploads", "b/")).await.unwrap(), made);
    refused(module.apply(entry("uploads", "stack/inside/")).await, "already sends");
    assert_eq!(entries(&world), ["uploads/b/", "uploads/stack/"]);

    module.apply(entry("archive", "b/")).await.unwrap();
    assert_eq!(entries(&world), ["archive/b/", "uploads/stack/"]);
    module.destroy().await;
    assert_eq!(entries(&world), ["uploads/stack/"]);
}

#[tokio::test(start_paused = true)]
async fn of_two_instances_with_equal_properties_the_second_outlives_the_first() {
    let world = world().await;
    let [old, new] =
        [Module::new(&world, NOTIFICATION, "old").await, Module::new(&world, NOTIFICATION, "new").await];
    for module in [&old, &new] {
        module.apply(entry("archive", "a/")).await.unwrap();
    }
    old.destroy().await;
    assert_eq!(entries(&world), ["archive/a/", "uploads/stack/"]);
    new.destroy().await;
    assert_eq!(entries(&world), ["uploads/stack/"]);
}

#[tokio::test(start_paused = true)]
async fn sending_the_properties_again_puts_back_an_entry_that_was_erased() {
    let world = world().await;
    let module = Module::new(&world, NOTIFICATION, "one").await;
    module.apply(entry("archive", "a/")).await.unwrap();
    world.sandbox.set_notification("archive", cfnkit_testing::Notification::default());
    module.apply(entry("archive", "a/")).await.unwrap();
    assert_eq!(entries(&world), ["archive/a/", "uploads/stack/"]);
}

#[tokio::test(start_paused = true)]
async fn a_version_that_the_alias_still_used_goes_on_a_later_request() {
    let world = world().await;
    let [blue, green] =
        [Module::new(&world, DEPLOYMENT, "blue").await, Module::new(&world, DEPLOYMENT, "green").await];
    let [first, second] = [blue.publish(release(256)).await, green.publish(release(512)).await];
    world.sandbox.set_alias(API, "live", first, Some((second, 0.1))).unwrap();
    assert_eq!(green.publish(release(512)).await, second);

    let third = green.publish(release(1024)).await;
    world.sandbox.set_alias(API, "live", first, Some((third, 0.1))).unwrap();
    assert_eq!(versions(&world), [first, second, third]);

    world.sandbox.set_alias(API, "live", third, None).unwrap();
    blue.destroy().await;
    assert_eq!(versions(&world), [third]);
    world.sandbox.delete_alias(API, "live");
    green.destroy().await;
    assert_eq!(versions(&world), [0; 0]);
}

#[tokio::test(start_paused = true)]
async fn a_slow_deployment_fails_in_time_and_is_then_finished_or_destroyed() {
    for finishes in [true, false] {
        let world = world().await;
        world.sandbox.set_snapshot_delay(world.timeout + Duration::from_secs(60));
        let module = Module::new(&world, DEPLOYMENT, "slow").await;
        let mut slow = with(release(256), "SnapStart", json!({"ApplyOn": "PublishedVersions"}));
        slow["Runtime"] = "python3.13".into();
        let started = Instant::now();
        refused(module.apply(slow.clone()).await, "Send the same request again");
        assert!(started.elapsed() < world.timeout);

        let begun = *versions(&world).last().unwrap();
        if finishes {
            assert_eq!(module.publish(slow).await, begun);
        }
        module.destroy().await;
        assert_eq!(versions(&world), [0; 0]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_random_value_belongs_to_its_instance() {
    let world = world().await;
    let [one, other] = [
        Module::new(&world, "Custom::Uuid", "one").await,
        Module::new(&world, "Custom::Uuid", "other").await,
    ];
    let value = async |module: &Module| module.apply(json!({})).await.unwrap()["Data"]["Value"].clone();
    assert_eq!(value(&one).await, value(&one).await);
    assert_ne!(value(&one).await, value(&other).await);
    one.destroy().await;
}

#[tokio::test(start_paused = true)]
async fn a_data_source_computes_at_every_plan_and_never_writes() {
    let world = world().await;
    world.sandbox.clear_calls();
    for _ in 0..3 {
        let lower = json!({"ResourceType": "Custom::Lower", "ResourceProperties": {"Value": "Main"}});
        assert_eq!(world.invoke(&lower).await.unwrap()["Data"], json!({"Value": "main"}));
        refused(world.invoke(&bare("plan", entry("archive", "a/"))).await, "lifecycle_scope = \"CRUD\"");
    }
    assert_eq!(world.sandbox.calls(), []);
}

#[tokio::test(start_paused = true)]
async fn after_a_failed_update_that_terraform_stored_the_live_entry_is_still_found() {
    for deletes in [true, false] {
        let world = world().await;
        let mut it = Invocation::create(&world, bare("one", entry("archive", "a/"))).await.unwrap();
        refused(it.update("ResourceProperties", entry("missing", "b/")).await, "does not exist");
        if !deletes {
            it.update("ResourceProperties", entry("uploads", "c/")).await.unwrap();
            assert_eq!(entries(&world), ["uploads/c/", "uploads/stack/"]);
        }
        it.destroy().await;
        assert_eq!(entries(&world), ["uploads/stack/"]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_create_needs_valid_properties_and_an_owner_that_is_free() {
    let world = world().await;
    let create = async |input| Invocation::create(&world, input).await.map(|it| it.input);
    let input = bare("one", entry("archive", "a/"));
    refused(create(bare("one", with(entry("archive", "a/"), "Prefx", "b/"))).await, "Prefx");
    refused(create(with(input.clone(), "Owner", Value::Null)).await, "Owner is required");
    create(input.clone()).await.unwrap();
    refused(create(input).await, "is in use");
    assert_eq!(entries(&world), ["archive/a/", "uploads/stack/"]);
}

#[tokio::test(start_paused = true)]
async fn a_changed_owner_takes_its_entry_along() {
    let world = world().await;
    let mut it = Invocation::create(&world, bare("old", entry("archive", "a/"))).await.unwrap();
    it.update("Owner", "new").await.unwrap();
    assert_eq!(entries(&world), ["archive/a/", "uploads/stack/"]);
    it.destroy().await;
    assert_eq!(entries(&world), ["uploads/stack/"]);
}

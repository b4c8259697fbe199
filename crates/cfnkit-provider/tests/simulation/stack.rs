//! CloudFormation's side: a stack of one resource that is changed, renamed, cancelled and rolled back.

use std::rc::Rc;
use std::time::Duration;

use cfnkit_testing::{Event, Reply, Resource};
use fastrand::Rng;
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};

use crate::account::{Account, BUCKETS, COLOURS, FUNCTION, QUEUE};
use crate::lambda::Lambda;
use crate::up_to;

#[derive(Clone, Copy)]
pub enum Kind {
    Notification,
    Deployment,
}

pub struct Stack {
    name: String,
    kind: Kind,
    account: Account,
    lambda: Rc<Lambda>,
    random: Rng,
    current: Option<Made>,
}

#[derive(Clone)]
struct Made {
    logical_id: &'static str,
    id: String,
    properties: Value,
}

impl Stack {
    pub fn new(number: usize, kind: Kind, account: &Account, lambda: &Rc<Lambda>, random: Rng) -> Self {
        Self {
            name: format!("s{number}"),
            kind,
            account: account.clone(),
            lambda: lambda.clone(),
            random,
            current: None,
        }
    }

    pub fn owned(&self) -> Option<(&str, &Value)> {
        self.current.as_ref().map(|made| (made.id.as_str(), &made.properties))
    }

    pub async fn live(&mut self) {
        for _ in 0..self.random.u8(1..=3) {
            let properties = self.properties();
            self.current = match (self.current.take(), self.random.u8(0..6)) {
                (None, _) => self.create("First", properties).await,
                (Some(made), 0) => Some(self.rename(made).await),
                (Some(made), 1) => {
                    self.remove(&made).await;
                    None
                }
                (Some(made), _) => Some(self.update(made, properties).await),
            };
        }
    }

    pub async fn delete(&mut self) {
        if let Some(made) = self.current.take() {
            self.remove(&made).await;
        }
    }

    async fn create(&mut self, logical_id: &'static str, properties: Value) -> Option<Made> {
        let reply = self.send_or_cancel(self.resource(logical_id).create(properties.clone())).await;
        let id = reply
            .as_ref()
            .map_or_else(|| format!("{}-{logical_id}-MADEUP", self.name), |it| it.physical_id.clone());
        let made = Made { logical_id, id, properties };
        if reply.is_some_and(|reply| reply.is_success()) && !self.sibling_fails() {
            return Some(made);
        }
        self.remove(&made).await;
        None
    }

    async fn rename(&mut self, old: Made) -> Made {
        let logical_id = if old.logical_id == "First" { "Second" } else { "First" };
        let Some(new) = self.create(logical_id, old.properties.clone()).await else { return old };
        self.remove(&old).await;
        new
    }

    async fn update(&mut self, old: Made, properties: Value) -> Made {
        let event = self.resource(old.logical_id).update(&old.id, old.properties.clone(), properties.clone());
        let reply = self.send_or_cancel(event).await;
        let new = Made {
            id: reply.as_ref().map_or(old.id.clone(), |it| it.physical_id.clone()),
            properties,
            ..old
        };
        let is_success = reply.is_some_and(|reply| reply.is_success());
        assert!(is_success || new.id == old.id, "a failed Update changed the id");
        let is_replaced = new.id != old.id;
        if is_success && !self.sibling_fails() {
            if is_replaced {
                self.remove(&old).await;
            }
            return new;
        }
        // Whether a rolled-back replacement gets a swapped Update first is not known, so it is played both ways.
        if !is_replaced || self.random.bool() {
            let swapped = |it: &Resource| it.update(&new.id, new.properties.clone(), old.properties.clone());
            assert_eq!(
                self.insist(old.logical_id, swapped).await.physical_id,
                old.id,
                "the rollback changed the id"
            );
        }
        if is_replaced {
            self.remove(&new).await;
        }
        old
    }

    async fn remove(&mut self, made: &Made) {
        self.insist(made.logical_id, |resource| resource.delete(&made.id, made.properties.clone())).await;
    }

    /// A request that has to succeed. Only the provider's death excuses a failure, and then it is sent anew.
    async fn insist(&mut self, logical_id: &str, request: impl Fn(&Resource) -> Event) -> Reply {
        loop {
            let reply = self.send(request(&self.resource(logical_id))).await;
            if reply.is_success() {
                return reply;
            }
            assert!(reply.reason.contains("Lambda gave up"), "{}", reply.reason);
        }
    }

    async fn send_or_cancel(&mut self, event: Event) -> Option<Reply> {
        let patience = if self.random.u8(0..5) == 0 { up_to(&mut self.random, 10) } else { Duration::MAX };
        let properties = event.payload()["ResourceProperties"].clone();
        let reply = timeout(patience, self.send(event)).await.ok()?;
        let is_bad = properties["Misspelt"].is_string() || properties["Prefix"] == "theirs/overlap/";
        assert!(reply.is_success() != is_bad || reply.reason.contains("Lambda gave up"), "{reply:?}");
        Some(reply)
    }

    async fn send(&self, event: Event) -> Reply {
        let request = event.payload();
        let [action, id, physical_id] =
            ["RequestType", "RequestId", "PhysicalResourceId"].map(|name| &request[name]);
        self.lambda.tell(format_args!(
            "{} {action} {id} {physical_id} {}",
            self.name, request["ResourceProperties"]
        ));
        self.lambda.enqueue(request);
        let reply = timeout(Duration::from_hours(1), event.wait_for_reply(0))
            .await
            .expect("every request is answered");
        sleep(Duration::from_millis(200)).await;
        reply.expect("the reply keeps to the protocol")
    }

    fn sibling_fails(&mut self) -> bool {
        self.random.u8(0..4) == 0
    }

    fn resource(&self, logical_id: &str) -> Resource {
        let resource_type = match self.kind {
            Kind::Notification => "Custom::BucketNotification",
            Kind::Deployment => "Custom::LambdaDeployment",
        };
        self.account.sandbox.resource(&self.name, logical_id, resource_type)
    }

    fn properties(&mut self) -> Value {
        let (name, random) = (&self.name, &mut self.random);
        let mut properties = match self.kind {
            Kind::Notification => {
                let bucket = BUCKETS[usize::from(random.u8(0..4) == 0)];
                let prefixes =
                    [format!("{name}/a/"), format!("{name}/b/"), "shared/".into(), "theirs/overlap/".into()];
                match random.u8(0..5) {
                    0 if !self.account.has_stale_reads => json!({"BucketName": bucket, "EventBridge": true}),
                    _ => json!({
                        "BucketName": bucket, "QueueArn": QUEUE, "Events": ["s3:ObjectCreated:*"], "Prefix": random.choice(prefixes),
                    }),
                }
            }
            Kind::Deployment => {
                let colour = random.choice(COLOURS);
                let mut properties =
                    json!({"FunctionName": FUNCTION, "Code": {"S3Bucket": "code", "S3Key": colour}});
                if random.bool() {
                    properties["Environment"] = json!({"Variables": {"COLOUR": colour, "STACK": name}});
                }
                properties
            }
        };
        if random.u8(0..12) == 0 {
            properties["Misspelt"] = true.into();
        }
        properties
    }
}

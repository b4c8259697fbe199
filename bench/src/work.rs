//! The work that is timed. Each kind checks its own result, so a wrong answer never counts as a fast one.

use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::lookup::Lookup;
use crate::parameter::Stored;
use crate::provider::Provider;
use crate::sample::{Metric, Sample};
use crate::stage::{Setup, Stage};
use crate::template::{self, Job};
use crate::{deployment, direct, footprint};

/// Deployments and crowds mostly wait on fixed delays, so they take long and vary little.
pub const SLOW_RUNS: usize = 3;

pub const BUCKET: &str = "uploads";
pub const DESTINATION: &str = "arn:aws:lambda:us-east-1:123456789012:function:resize";

#[derive(Clone, Copy)]
pub enum Work {
    /// A Create of `Custom::Upper`.
    Function,
    /// The same, by way of SNS.
    SnsFunction,
    /// A Create of `Custom::Size` on a list of 900 KB, near Lambda's limit for an event.
    LargeFunction,
    /// `Custom::Upper`, as a Terraform data source calls it.
    DirectFunction,
    /// A new notification, as the Terraform module asks for it.
    DirectNotification,
    /// A Create of a lookup, from its sample event.
    Lookup(&'static Lookup),
    /// A Create of a type that keeps or reads SSM parameters.
    Parameter(Stored),
    /// One request from each of `stacks` stacks at once, each for its own entry on the same bucket.
    Notification {
        request: Request,
        stacks: usize,
        latency_ms: u64,
    },
    /// Creates of `count` deployments of one function at once.
    Deployment {
        count: usize,
        own_kilobytes: usize,
    },
    /// A `cfnkit` command on a template of 500 resources and 1 MB.
    Template(Job),
    /// The same, and then on ten times as much.
    TemplateGrowth(Job),
    /// The macro on the 1 MB template.
    Macro,
    Zipped,
    Warm,
}

#[derive(Clone, Copy)]
pub enum Request {
    Create,
    Update,
    Delete,
}

impl Work {
    pub fn most_runs(self) -> usize {
        match self {
            Self::Zipped | Self::Warm => 1,
            Self::Deployment { .. } | Self::Notification { stacks: 21.., .. } => SLOW_RUNS,
            _ => usize::MAX,
        }
    }

    pub async fn run(self, provider: Provider, setup: &Setup) -> Result<Sample> {
        let stage = || Stage::new(provider, setup);
        match self {
            Self::Function => function(&stage().await?).await,
            Self::SnsFunction => {
                let mut stage = stage().await?;
                stage.by_sns = true;
                function(&stage).await
            }
            Self::LargeFunction => large_function(&stage().await?).await,
            Self::Zipped => footprint::zipped(setup),
            Self::Warm => footprint::warm(&stage().await?).await,
            Self::DirectFunction => direct::function(&stage().await?).await,
            Self::DirectNotification => direct::notification(&stage().await?).await,
            Self::Template(job) => template::once(job, provider, setup).await,
            Self::Macro => template::transform(provider, setup).await,
            Self::TemplateGrowth(job) => template::growth(job, setup).await,
            Self::Lookup(lookup) => lookup.create(&stage().await?).await,
            Self::Parameter(stored) => stored.create(&stage().await?).await,
            Self::Deployment { count, own_kilobytes } => {
                deployment::create(&stage().await?, count, own_kilobytes).await
            }
            Self::Notification { request, stacks, latency_ms } => {
                let stage = stage().await?;
                stage.sandbox.set_latency(Duration::from_millis(latency_ms));
                notification(&stage, request, stacks).await
            }
        }
    }
}

async fn function(stage: &Stage<'_>) -> Result<Sample> {
    compute(stage, "Custom::Upper", "hello".into(), "HELLO").await
}

async fn large_function(stage: &Stage<'_>) -> Result<Sample> {
    compute(stage, "Custom::Size", (0..60_000).map(|n| format!("item-{n:07}")).collect(), "60000").await
}

async fn compute(stage: &Stage<'_>, function: &str, value: Value, expected: &str) -> Result<Sample> {
    let events = [stage.sandbox.resource("app", "Name", function).create(json!({"Value": value}))];
    let sample = stage.run(&events).await?;
    let data = Value::from(events[0].reply()?.data);
    ensure!(data["Value"] == expected, "it replied with the data {data}");
    Ok(sample)
}

async fn notification(stage: &Stage<'_>, request: Request, stacks: usize) -> Result<Sample> {
    let Stage { sandbox, provider, .. } = stage;
    sandbox.create_bucket(BUCKET);
    sandbox.allow_destination(DESTINATION);
    let resource = |stack| sandbox.resource(&format!("app-{stack}"), "Trigger", "Custom::BucketNotification");
    let prefix = |age, stack| format!("{age}-{stack:03}-");
    let entry = |age, stack| properties(*provider, &prefix(age, stack));

    let mut events = Vec::new();
    for stack in 0..stacks {
        let existing_id = async || {
            let create = [resource(stack).create(entry("old", stack))];
            stage.run(&create).await?;
            anyhow::Ok(create[0].reply()?.physical_id)
        };
        events.push(match request {
            Request::Create => resource(stack).create(entry("new", stack)),
            Request::Update => {
                resource(stack).update(&existing_id().await?, entry("old", stack), entry("new", stack))
            }
            Request::Delete => resource(stack).delete(&existing_id().await?, entry("old", stack)),
        });
    }
    let sample = stage.run(&events).await?;

    let entries = sandbox.notification(BUCKET).entries;
    let mut found: Vec<_> = entries.into_iter().map(|entry| entry.prefix.unwrap_or_default()).collect();
    found.sort();
    let expected = match request {
        Request::Create | Request::Update => (0..stacks).map(|stack| prefix("new", stack)).collect(),
        Request::Delete => Vec::new(),
    };
    // What a peer loses in a crowd is a figure to report. cfnkit must lose nothing in any run.
    let may_lose = stacks > 1 && *provider != Provider::Cfnkit;
    ensure!(may_lose || found == expected, "the bucket has the prefixes {found:?}, not {expected:?}");
    Ok(sample.with(Metric::Entries, found.len() as f64))
}

/// One entry, as each provider's template declares it.
pub fn properties(provider: Provider, prefix: &str) -> Value {
    let mut entry = json!({"LambdaFunctionArn": DESTINATION, "Events": ["s3:ObjectCreated:*"]});
    if provider == Provider::Cdk {
        entry["Filter"] = json!({"Key": {"FilterRules": [{"Name": "prefix", "Value": prefix}]}});
        // Unmanaged is CDK's mode for a bucket that other stacks use too.
        let configuration = json!({"LambdaFunctionConfigurations": [entry]});
        return json!({"BucketName": BUCKET, "Managed": false, "NotificationConfiguration": configuration});
    }
    entry["BucketName"] = BUCKET.into();
    entry["Prefix"] = prefix.into();
    entry
}

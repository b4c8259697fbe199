//! The types that call any AWS API.

use anyhow::{Context, Result, ensure};
use cfnkit_testing::{Ec2Item, REGION};
use serde_json::{Value, json};

use crate::provider::Provider;
use crate::sample::{Metric, Sample};
use crate::stage::{Setup, Stage};

const ROLE: &str = "arn:aws:iam::123456789012:role/cfnkit/bench";
const DEFAULT_VPC: &str = "vpc-0def0000000000000";
const INSTANCES: usize = 2000;
const TAGS_PER_INSTANCE: usize = 20;

/// Finds the default VPC's id, as each provider's template asks for it.
pub async fn lookup(stage: &Stage<'_>) -> Result<Sample> {
    let parameters = json!({"Filters": [{"Name": "is-default", "Values": ["true"]}]});
    let (resource_type, properties, attribute) = if stage.provider == Provider::AwsCustomResource {
        let call = json!({
            "service": "ec2",
            "action": "DescribeVpcs",
            "parameters": parameters,
            "physicalResourceId": {"id": "vpc"},
            "outputPaths": ["Vpcs.0.VpcId"],
        });
        ("Custom::AWS", json!({"Create": call.to_string(), "InstallLatestAwsSdk": false}), "Vpcs.0.VpcId")
    } else {
        let select = json!({"Id": "one(Vpcs).VpcId"});
        (
            "Custom::ApiLookup",
            json!({"Call": "ec2:DescribeVpcs", "Parameters": parameters, "Select": select}),
            "Id",
        )
    };
    let (sample, data) = create(stage, resource_type, properties).await?;
    ensure!(data[attribute] == DEFAULT_VPC, "it replied with the data {data}");
    Ok(sample)
}

pub async fn large_lookup(stage: &Stage<'_>) -> Result<Sample> {
    for number in 0..INSTANCES {
        let tag = |tag| json!({"key": format!("key-{tag:02}"), "value": format!("value-{number:04}")});
        let tags = Value::from_iter((0..TAGS_PER_INSTANCE).map(tag));
        stage.sandbox.add_ec2_item(
            Ec2Item::Instance,
            json!({"instanceId": format!("i-{number:017}"), "tagSet": tags}),
        );
    }
    let select = json!({"Tags": "length(Reservations[].Instances[].Tags[])"});
    let properties = json!({"Call": "ec2:DescribeInstances", "Select": select});
    let (sample, data) = create(stage, "Custom::ApiLookup", properties).await?;
    let tags = (INSTANCES * TAGS_PER_INSTANCE).to_string();
    ensure!(data["Tags"] == tags, "it replied with the data {data}");
    Ok(sample)
}

pub async fn resource(stage: &Stage<'_>) -> Result<Sample> {
    let properties = json!({
        "RoleArn": ROLE,
        "Key": "parameter:/mode",
        "Create": [{"Call": "ssm:PutParameter", "Parameters": {"Name": "/mode", "Type": "String", "Value": "blue"}}],
        "Delete": [{"Call": "ssm:DeleteParameter", "Parameters": {"Name": "/mode"}}],
    });
    let (sample, _) = create(stage, "Custom::ApiResource", properties).await?;
    expect_written_once(stage, "/mode")?;
    Ok(sample)
}

/// A task that writes `count` parameters with one `ForEach`.
pub async fn task(stage: &Stage<'_>, count: usize) -> Result<Sample> {
    let names = Vec::from_iter((0..count).map(|number| format!("/seeds/{number:04}")));
    let parameters = json!({"Name.$": "item", "Type": "String", "Value": "blue", "Overwrite": true});
    let step = json!({"Call": "ssm:PutParameter", "ForEach": names, "Parameters": parameters});
    let (sample, _) = create(stage, "Custom::Task", json!({"RoleArn": ROLE, "Steps": [step]})).await?;
    names.iter().try_for_each(|name| expect_written_once(stage, name))?;
    Ok(sample)
}

pub async fn task_growth(setup: &Setup) -> Result<Sample> {
    let time = async |count| {
        let sample = task(&Stage::new(Provider::Cfnkit, setup).await?, count).await?;
        sample.get(Metric::Time).context("the run was not timed")
    };
    Ok(Sample::default().with(Metric::ForEachGrowth, time(1000).await? / time(100).await?))
}

/// Gives the reply's attributes too.
async fn create(stage: &Stage<'_>, resource_type: &str, properties: Value) -> Result<(Sample, Value)> {
    stage.sandbox.create_role(ROLE, None);
    let events = [stage.sandbox.resource("app", "It", resource_type).create(properties)];
    Ok((stage.run(&events).await?, events[0].reply()?.data.into()))
}

fn expect_written_once(stage: &Stage<'_>, name: &str) -> Result<()> {
    let found = stage.sandbox.parameter(REGION, name).map(|it| (it.value, it.version));
    ensure!(found == Some(("blue".into(), 1)), "the value and version of {name} are {found:?}");
    Ok(())
}

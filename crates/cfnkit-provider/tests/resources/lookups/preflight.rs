use cfnkit_testing::{Ec2Item, Fault, InMemory, LOOKUP_ROLE_ARN, Operation, StackStatus, failed};
use serde_json::{Value, json};

use super::{create, data, direct, lookup, world};
use crate::with;

fn add(world: &InMemory, count: usize, kind: Ec2Item, fields: Value) {
    (0..count).for_each(|_| world.sandbox.add_ec2_item(kind, fields.clone()));
}

fn too_much() -> Value {
    json!({
        "ResourceTypes": ["AWS::S3::Bucket", "AWS::Braket::Job", "Custom::Lower", "AWS::Serverless::Api"],
        "InstanceTypes": ["t3.micro", "z9.huge"],
        "Quotas": {
            "Vpcs": 5,
            "InternetGateways": 6,
            "ElasticIps": 6,
            "Instances": [{"InstanceType": "m7g.2xlarge", "Count": 2}, {"InstanceType": "inf2.xlarge", "Count": 1}],
            "Other": [{"ServiceCode": "lambda", "QuotaCode": "L-B99A9384", "Needed": 2000}],
        },
    })
}

#[tokio::test(start_paused = true)]
async fn every_problem_is_in_one_reason() {
    let phrases = [
        "us-east-1 has no resource type AWS::Braket::Job:",
        "does not offer z9.huge:",
        "VPCs: the stack needs 5 beside 1 in use, and us-east-1 allows 5. Raise quota L-F678F1CE of vpc to 6",
        "Internet gateways: the stack needs 6,",
        "Elastic IPs: the stack needs 6,",
        "vCPUs: the stack needs 16,",
        "Quota L-B99A9384: the stack needs 2000,",
        "Not checked: AWS::Serverless::Api:",
        "Not checked: vCPUs of inf2.xlarge:",
    ];
    failed(create(&world(), "Preflight", too_much()).await, &phrases);
}

#[tokio::test(start_paused = true)]
async fn report_only_gives_the_findings_as_data() {
    let report = direct(&world(), "Preflight", with(too_much(), "ReportOnly", true)).await;
    assert_eq!(report["Passed"], "false");
    assert_eq!(report["Problems"].as_array().unwrap().len(), 7);
    assert_eq!(report["MissingResourceTypes"], json!(["AWS::Braket::Job"]));
    assert_eq!(report["MissingInstanceTypes"], json!(["z9.huge"]));
    assert_eq!(report["ExceededQuotas"][0], "vpc/L-F678F1CE");
}

#[tokio::test(start_paused = true)]
async fn only_what_counts_against_a_quota_is_counted() {
    let world = world();
    world.sandbox.set_quota("L-1216C47A", 16.0);
    world.sandbox.set_quota("L-F678F1CE", 5.0);
    add(&world, 3, Ec2Item::Instance, json!({"instanceType": "c7g.xlarge"}));
    add(&world, 1, Ec2Item::Instance, json!({"instanceLifecycle": "spot"}));
    add(&world, 1, Ec2Item::Instance, json!({"instanceState": {"name": "stopped"}}));
    add(&world, 1, Ec2Item::Instance, json!({"instanceType": "g5.xlarge"}));
    add(&world, 1, Ec2Item::Instance, json!({"placement": {"tenancy": "host"}}));
    add(&world, 3, Ec2Item::Vpc, json!({}));
    add(&world, 2, Ec2Item::Vpc, json!({"ownerId": "999999999999"}));
    add(&world, 4, Ec2Item::Address, json!({}));
    add(&world, 2, Ec2Item::Address, json!({"publicIpv4Pool": "ipv4pool-ec2-1"}));
    let properties = |n: u32| json!({"Quotas": {"Vpcs": n, "ElasticIps": n, "Instances": [{"InstanceType": "t3.small", "Count": n + 1}]}});

    let fits = data(&world, "Preflight", properties(1)).await;
    assert_eq!((&fits["Passed"], &fits["Unchecked"]), (&json!("true"), &json!([])));
    let phrases =
        ["VPCs: the stack needs 2 beside 4", "IPs: the stack needs 2 beside 4", "needs 6 beside 12"];
    failed(create(&world, "Preflight", properties(2)).await, &phrases);
}

#[tokio::test(start_paused = true)]
async fn instances_that_a_service_manages_and_the_account_hides_are_counted() {
    let world = world();
    world.sandbox.set_quota("L-1216C47A", 4.0);
    add(&world, 2, Ec2Item::Instance, json!({"operator": {"managed": true}}));
    let properties = json!({"Quotas": {"Instances": [{"InstanceType": "t3.small", "Count": 1}]}});
    failed(create(&world, "Preflight", properties).await, &["needs 2 beside 4"]);
}

#[tokio::test(start_paused = true)]
async fn a_stacks_own_resources_are_not_counted_twice() {
    let world = world();
    let stack_id = lookup(&world, "Preflight").create(json!({})).payload()["StackId"].clone();
    let tags = json!([
        {"key": "aws:cloudformation:stack-id", "value": stack_id},
        {"key": "aws:cloudformation:stack-name", "value": "app"},
    ]);
    add(&world, 3, Ec2Item::Vpc, json!({"tagSet": tags}));
    let properties = |count| json!({"Quotas": {"Vpcs": count}});
    let passes = async |properties| {
        direct(&world, "Preflight", with(properties, "ReportOnly", true)).await["Passed"] == "true"
    };

    assert_eq!(data(&world, "Preflight", properties(4)).await["Passed"], "true");
    failed(create(&world, "Preflight", properties(5)).await, &["needs 5 beside 1 in use"]);
    assert!(passes(with(properties(4), "StackName", "app")).await);
    assert!(!passes(properties(4)).await);

    world.sandbox.set_quota("L-F678F1CE", 2.0);
    assert_eq!(data(&world, "Preflight", properties(3)).await["Passed"], "true");
}

#[tokio::test(start_paused = true)]
async fn what_cannot_be_checked_is_said_and_fails_nothing() {
    let world = world();
    for operation in [Operation::DescribeType, Operation::DescribeEc2, Operation::GetQuota] {
        world.sandbox.inject(Fault::access_denied().on(operation).always());
    }
    let types: Vec<_> = (0..300).map(|number| format!("AWS::EC2::Type{number}")).collect();
    let report = data(&world, "Preflight", with(too_much(), "ResourceTypes", types)).await;

    assert_eq!(report["Passed"], "true");
    let unchecked = report["Unchecked"].to_string();
    for phrase in ["cloudformation:DescribeType", "Instance types: ", "VPCs: ", "LookupPolicyArns"] {
        assert!(unchecked.contains(phrase), "no {phrase} in {unchecked}");
    }
}

#[tokio::test(start_paused = true)]
async fn without_its_role_a_preflight_says_so_and_fails_nothing() {
    let world = world();
    world.sandbox.delete_role(LOOKUP_ROLE_ARN);
    let report = data(&world, "Preflight", too_much()).await;
    assert_eq!(report["Passed"], "true");
    assert!(report["Unchecked"].to_string().contains("sts:AssumeRole"), "{report}");
}

#[tokio::test(start_paused = true)]
async fn a_rollback_is_never_refused() {
    let world = world();
    let check = lookup(&world, "Preflight");
    let id = world.ok(check.create(json!({}))).await;
    world.sandbox.set_stack_status("app", StackStatus::UpdateRollbackInProgress);
    assert_eq!(world.ok(check.update(&id, json!({}), too_much())).await, id);
}

//! `Custom::ApiLookup`, `Custom::ApiResource` and `Custom::Task`.

mod account;
mod crashes;
mod direct;
mod lookup;
mod resource;
mod secrets;
mod steps;
mod stored;
mod task;

use cfnkit_testing::{InMemory, TestStack};
use serde_json::{Value, json};

use self::account::{Account, CALL};
use crate::says;

const LOOKUP: &str = "Custom::ApiLookup";
const RESOURCE: &str = "Custom::ApiResource";
const TASK: &str = "Custom::Task";
const ROLE: &str = "arn:aws:iam::123456789012:role/cfnkit/steps";
const OTHER_ROLE: &str = "arn:aws:iam::123456789012:role/cfnkit/other";
const NO_CALLS: [&str; 0] = [];

/// An account with the log group `app`, which is kept for 7 days, and an empty stack.
fn setup() -> (InMemory, Account, TestStack) {
    let world = crate::world();
    [ROLE, OTHER_ROLE].into_iter().for_each(|role| world.sandbox.create_role(role, None));
    let account = Account::add_to(&world.sandbox);
    account.state().groups.insert("app".into(), Some(7));
    let stack = world.stack("app");
    (world, account, stack)
}

fn logs(operation: &str, parameters: Value) -> Value {
    json!({"Call": format!("logs:{operation}"), "Parameters": parameters})
}

fn named(name: &str, step: Value) -> Value {
    crate::with(step, "Name", name)
}

/// A setting: the retention of `group`, which is put back.
fn retention(group: &str, days: u64) -> Value {
    let put = logs("PutRetentionPolicy", json!({"logGroupName": group, "retentionInDays": days}));
    let earlier = "one(before.logGroups).retentionInDays";
    json!({
        "RoleArn": ROLE,
        "Key": format!("retention:{group}"),
        "Create": [named("before", logs("DescribeLogGroups", json!({"logGroupNamePrefix": group}))), put],
        "Update": [put],
        "Delete": [logs("PutRetentionPolicy", json!({"logGroupName": group, "retentionInDays.$": earlier}))],
        "Select": {"Earlier": earlier},
    })
}

/// A thing: a log group, made in two writes.
fn group(name: &str) -> Value {
    let target = json!({"logGroupName": name});
    let keep = logs("PutRetentionPolicy", json!({"logGroupName": name, "retentionInDays": 1}));
    json!({
        "RoleArn": ROLE,
        "Key": format!("group:{name}"),
        "Create": [logs("CreateLogGroup", target.clone()), keep],
        "Delete": [logs("DeleteLogGroup", target)],
    })
}

fn migration(version: u32) -> Value {
    json!({"RoleArn": ROLE, "FunctionName": "migrate", "Payload": {"To": version}, "Select": {"Run": "Run"}})
}

fn build(project: &str) -> Value {
    json!({
        "RoleArn": ROLE,
        "Steps": [
            {"Name": "start", "Call": "codebuild:StartBuild", "Parameters": {"projectName": project}},
            {
                "Name": "poll",
                "Call": "codebuild:BatchGetBuilds",
                "Parameters": {"ids.$": "[start.build.id]"},
                "Until": "poll.builds[0].buildStatus != 'IN_PROGRESS'",
                "Assert": "poll.builds[0].buildStatus == 'SUCCEEDED'",
                "Message": "See the build's log.",
            },
        ],
        "Cancel": [{"Call": "codebuild:StopBuild", "Parameters": {"id.$": "start.build.id"}}],
        "Select": {"Id": "start.build.id"},
    })
}

fn task(steps: Value) -> Value {
    json!({"RoleArn": ROLE, "Steps": steps})
}

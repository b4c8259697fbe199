//! Deletes what one run made, and only that: each name starts with the run's own random prefix.

use serde_json::json;

use super::{LIVE_STACKS, list};
use crate::Emulator;
use crate::wait::{STACK_PATIENCE, within};

type Delete = fn(&Emulator, &str) -> Result<(), String>;

/// Carries on after a failure, and returns every one.
pub(super) fn sweep(aws: &Emulator) -> Vec<String> {
    let prefix = aws.name("");
    // Newest first, so that the provider outlives the stacks that use it.
    let stacks = format!("{LIVE_STACKS} | [?starts_with(StackName, '{prefix}')]");
    let kinds: [(&[&str], String, Delete); 5] = [
        (
            &["cloudformation", "describe-stacks"],
            format!("{stacks} | reverse(sort_by(@, &CreationTime))[].StackId"),
            stack,
        ),
        (&["s3api", "list-buckets"], format!("Buckets[?starts_with(Name, '{prefix}')].Name"), bucket),
        (&["sqs", "list-queues", "--queue-name-prefix", &prefix], "QueueUrls".into(), |aws, url| {
            aws.try_cli(&["sqs", "delete-queue", "--queue-url", url]).map(drop)
        }),
        (
            &["sns", "list-topics"],
            format!("Topics[?contains(TopicArn, ':{prefix}')].TopicArn"),
            |aws, arn| aws.try_cli(&["sns", "delete-topic", "--topic-arn", arn]).map(drop),
        ),
        (
            &["logs", "describe-log-groups", "--log-group-name-prefix", &format!("/aws/lambda/{prefix}")],
            "logGroups[].logGroupName".into(),
            |aws, name| aws.try_cli(&["logs", "delete-log-group", "--log-group-name", name]).map(drop),
        ),
    ];
    let mut failures = Vec::new();
    for (listing, query, delete) in kinds {
        match list(aws, listing, &query) {
            Ok(names) => failures.extend(names.iter().filter_map(|name| delete(aws, name).err())),
            Err(failure) => failures.push(failure),
        }
    }
    failures
}

fn stack(aws: &Emulator, id: &str) -> Result<(), String> {
    let settle = || {
        let query = "Stacks[0].StackStatus";
        let status =
            || aws.try_cli(&["cloudformation", "describe-stacks", "--stack-name", id, "--query", query]);
        // A stack under review has only a change set, and would stay so.
        let busy = |status: &str| status.ends_with("_IN_PROGRESS") && !status.starts_with("REVIEW");
        within(STACK_PATIENCE, || status().ok().filter(|status| !status.as_str().is_some_and(busy)))
    };
    settle();
    aws.try_cli(&["cloudformation", "delete-stack", "--stack-name", id])?;
    match settle() {
        Some(status) if status == "DELETE_COMPLETE" => Ok(()),
        Some(status) => Err(format!("{id} is {status}")),
        None => Err(format!("{id} did not settle")),
    }
}

fn bucket(aws: &Emulator, name: &str) -> Result<(), String> {
    let query = "[Versions, DeleteMarkers][].{Key: Key, VersionId: VersionId}";
    let versions = aws.try_cli(&["s3api", "list-object-versions", "--bucket", name, "--query", query])?;
    for batch in versions.as_array().into_iter().flat_map(|versions| versions.chunks(100)) {
        let batch = json!({"Objects": batch}).to_string();
        aws.try_cli(&["s3api", "delete-objects", "--bucket", name, "--delete", &batch])?;
    }
    aws.try_cli(&["s3api", "delete-bucket", "--bucket", name]).map(drop)
}

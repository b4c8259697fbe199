//! What the stack's events say when an entry cannot be made.

use cfnkit::Error;

use super::entry::{Destination, Entry};
use super::merge::{MOST_ENTRIES, Obstacle};

pub(super) fn obstacle(bucket: &str, obstacle: &Obstacle) -> Error {
    let sends = |Entry { id, rule }: &Entry| format!("Bucket {bucket} already sends {rule} (entry \"{id}\")");
    let rule = "S3 allows one destination per event and key: change Prefix, Suffix or Events";
    Error::refusal(match obstacle {
        Obstacle::Overlap { entry, owner: None } => {
            format!("{}. {rule}, or remove that entry.", sends(entry))
        }
        Obstacle::Overlap { entry, owner: Some(owner) } => format!(
            "{} for {owner}. {rule}. To rename a resource and change it too, use two deployments: the old one \
             is deleted only after the new one is made.",
            sends(entry)
        ),
        Obstacle::Identical(entry) => format!(
            "{}, and this provider did not make it. Set Adopt: true to rely on that entry, or remove it.",
            sends(entry)
        ),
        Obstacle::Full => format!(
            "Bucket {bucket} already has {MOST_ENTRIES} notification entries, which is S3's limit. Remove one, or \
             fan out with a topic or EventBridge: true."
        ),
    })
}

pub(super) fn unreachable(bucket: &str, destination: &Destination, reason: Option<&String>) -> Error {
    let advice = match destination {
        Destination::Function(_) => {
            "Give this very ARN an AWS::Lambda::Permission for s3.amazonaws.com, and name it in DependsOn"
        }
        _ => {
            "Its policy, and its KMS key's if it has one, must allow s3.amazonaws.com; name the policy in DependsOn"
        }
    };
    let arn = destination.arn().unwrap_or_default();
    let reason = reason.map(|reason| format!(" ({reason})")).unwrap_or_default();
    Error::new(format!("Bucket {bucket} cannot send to {arn}{reason}. Check that it exists. {advice}."))
}

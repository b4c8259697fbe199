//! `AWS::S3::Bucket`, the one type of CloudFormation's own that a test stack can have.

use serde_json::Map;

use super::StackResource;
use crate::{Reply, Sandbox, StackStatus, Status};

pub(super) const TYPE: &str = "AWS::S3::Bucket";

impl StackResource {
    pub(super) fn is_bucket(&self) -> bool {
        self.resource_type == TYPE
    }

    /// Whether its `DeletionPolicy` keeps it when a stack with this status lets it go.
    pub(super) fn is_retained(&self, status: StackStatus) -> bool {
        use StackStatus::{RollbackInProgress, UpdateRollbackCompleteCleanupInProgress};
        match self.deletion_policy.as_deref() {
            None | Some("Delete") => false,
            Some("RetainExceptOnCreate") => {
                !matches!(status, RollbackInProgress | UpdateRollbackCompleteCleanupInProgress)
            }
            Some(_) => true,
        }
    }
}

pub(super) fn create(sandbox: &Sandbox, bucket: &StackResource) -> Reply {
    let name = bucket.properties["BucketName"].as_str().expect("a test stack's bucket needs a BucketName");
    if exists(sandbox, name) {
        return reply(Status::Failed, "", &format!("{name} already exists"));
    }
    sandbox.create_bucket(name);
    if bucket.properties["VersioningConfiguration"]["Status"] == "Enabled" {
        sandbox.enable_versioning(name);
    }
    reply(Status::Success, name, "")
}

pub(super) fn delete(sandbox: &Sandbox, name: &str) -> Reply {
    if exists(sandbox, name) && !sandbox.is_empty(name) {
        return reply(Status::Failed, name, "The bucket you tried to delete is not empty");
    }
    sandbox.delete_bucket(name);
    reply(Status::Success, name, "")
}

fn exists(sandbox: &Sandbox, name: &str) -> bool {
    sandbox.buckets().iter().any(|other| other == name)
}

fn reply(status: Status, name: &str, reason: &str) -> Reply {
    Reply { status, physical_id: name.into(), reason: reason.into(), data: Map::new(), no_echo: false }
}

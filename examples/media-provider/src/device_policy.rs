//! A thing that has to be cleared before it can be deleted.

use std::time::Duration;

use aws_sdk_iot::Client;
use cfnkit::{AwsResult, Context, Done, Error, Outcome, Resource, Result};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::name::{Named, Prefix};

/// An IoT policy that devices attach at run time. Deleting it detaches them; updating it does not.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub struct DevicePolicy {
    #[serde(flatten)]
    prefix: Prefix,
    /// The policy document.
    document: Map<String, Value>,
}

pub struct DevicePolicies(pub Client);

impl Resource for DevicePolicies {
    const TYPE: &str = "Custom::DevicePolicy";
    const ACTIONS: &[&str] = &[
        "iot:CreatePolicy",
        "iot:CreatePolicyVersion",
        "iot:DeletePolicy",
        "iot:DeletePolicyVersion",
        "iot:DetachPolicy",
        "iot:ListPolicyVersions",
        "iot:ListTargetsForPolicy",
    ];
    const REF: Option<&str> = Some("Name");
    type Target = Prefix;
    type Properties = DevicePolicy;
    type Attributes = Named;

    async fn create(&self, cx: &Context, policy: DevicePolicy) -> Outcome<Named> {
        let (name, document) = (policy.prefix.name(cx), serde_json::to_string(&policy.document)?);
        if let Some(old_versions) = self.old_versions(&name).await.map_err(Error::into_refusal)? {
            // A policy has room for five.
            self.delete_versions(&name, old_versions).await?;
            let add = self.0.create_policy_version().policy_name(&name).policy_document(document);
            let added = add.set_as_default(true).send().await;
            added.during("iot:CreatePolicyVersion", &name)?;
        } else {
            let create = self.0.create_policy().policy_name(&name).policy_document(document);
            create.send().await.during("iot:CreatePolicy", &name)?;
        }
        Ok(Done(Named { name }))
    }

    async fn delete(&self, cx: &Context, prefix: Prefix) -> Outcome<()> {
        let name = prefix.name(cx);
        let Some(old_versions) = self.old_versions(&name).await? else { return Ok(Done(())) };
        self.delete_versions(&name, old_versions).await?;

        // One page to a run, so that a fleet of any size can outlast an invocation.
        let list = self.0.list_targets_for_policy().policy_name(&name).page_size(250);
        let page = list.send().await.during("iot:ListTargetsForPolicy", &name)?;
        for target in page.targets() {
            let detach = self.0.detach_policy().policy_name(&name).target(target);
            detach.send().await.during("iot:DetachPolicy", &name)?;
        }
        let deleted = self.0.delete_policy().policy_name(&name).send().await;
        match deleted.unless("DeleteConflictException").during("iot:DeletePolicy", &name)? {
            Some(_) => Ok(Done(())),
            // There are more pages, or IoT has yet to notice, which can take five minutes.
            None => cx.later(Duration::from_secs(5), ()),
        }
    }
}

impl DevicePolicies {
    /// The versions that are not in force, or `None` if there is no such policy.
    async fn old_versions(&self, name: &str) -> Result<Option<Vec<String>>> {
        let listed = self.0.list_policy_versions().policy_name(name).send().await;
        let listed = listed.unless("ResourceNotFoundException").during("iot:ListPolicyVersions", name)?;
        Ok(listed.map(|listed| {
            let old = listed.policy_versions().iter().filter(|version| !version.is_default_version);
            old.filter_map(|version| version.version_id.clone()).collect()
        }))
    }

    async fn delete_versions(&self, name: &str, versions: Vec<String>) -> Result<()> {
        for version in versions {
            let delete = self.0.delete_policy_version().policy_name(name).policy_version_id(version);
            delete.send().await.during("iot:DeletePolicyVersion", name)?;
        }
        Ok(())
    }
}

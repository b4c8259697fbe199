//! A setting, whose earlier value comes back when the resource is deleted.

use cfnkit::{AwsResult, Context, Done, Outcome, Ownership, Resource};

#[derive(serde::Deserialize, serde::Serialize, schemars::JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub struct Place {
    group: String,
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "PascalCase")]
pub struct Retention {
    group: String,
    days: i32,
}

pub struct Retentions(pub aws_sdk_cloudwatchlogs::Client);

impl Resource for Retentions {
    const TYPE: &str = "Custom::LogRetention";
    const OWNERSHIP: Ownership = Ownership::Setting;
    type Target = Place;
    type Properties = Retention;
    type Attributes = ();

    async fn create(&self, cx: &Context, Retention { group, days }: Retention) -> Outcome<()> {
        let read_days = async || {
            let found = self.0.describe_log_groups().log_group_name_prefix(&group).send().await;
            let all = found.during("logs:DescribeLogGroups", &group)?.log_groups.unwrap_or_default();
            Ok(all.iter().find(|it| it.log_group_name() == Some(&group)).and_then(|it| it.retention_in_days))
        };
        cx.remember(read_days).await?;
        let put = self.0.put_retention_policy().log_group_name(&group).retention_in_days(days);
        put.send().await.during_first("logs:PutRetentionPolicy", group).map(|_| Done(()))
    }

    async fn delete(&self, cx: &Context, Place { group }: Place) -> Outcome<()> {
        if let Some(Some(days)) = cx.recall()? {
            let put = self.0.put_retention_policy().log_group_name(&group).retention_in_days(days);
            put.send().await.unless("ResourceNotFoundException").during("logs:PutRetentionPolicy", group)?;
        } else if let Some(None::<i32>) = cx.recall()? {
            let unset = self.0.delete_retention_policy().log_group_name(&group).send().await;
            unset.unless("ResourceNotFoundException").during("logs:DeleteRetentionPolicy", group)?;
        }
        Ok(Done(()))
    }
}

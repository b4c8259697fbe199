//! The three API types, under a role that requires the module's `external_id`.

use cfnkit_e2e::Ministack;
use serde_json::json;

use crate::root::Root;

const CONFIGURATION: &str = r#"
variable "provider_role" {}
variable "days" {}

resource "aws_iam_role" "logs" {
  path = "/cfnkit/"
  assume_role_policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Action    = "sts:AssumeRole"
      Principal = { AWS = var.provider_role }
      Condition = { StringEquals = { "sts:ExternalId" = "owner:shop" } }
    }]
  })
}

resource "aws_iam_role_policy" "logs" {
  role = aws_iam_role.logs.name
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect   = "Allow"
      Action   = ["logs:CreateLogStream", "logs:DescribeLogGroups", "logs:PutRetentionPolicy"]
      Resource = "*"
    }]
  })
}

module "group" {
  source      = "../terraform"
  type        = "Custom::ApiLookup"
  external_id = "shop"
  depends_on  = [aws_iam_role_policy.logs]
  properties = {
    RoleArn    = aws_iam_role.logs.arn
    Call       = "logs:DescribeLogGroups"
    Parameters = { logGroupNamePrefix = "/shop/" }
    Select     = { Name = "one(logGroups).logGroupName" }
  }
}

locals {
  group = module.group.attributes.Name
  put   = { Call = "logs:PutRetentionPolicy", Parameters = { logGroupName = local.group, retentionInDays = var.days } }
}

module "retention" {
  source      = "../terraform"
  type        = "Custom::ApiResource"
  external_id = "shop"
  depends_on  = [aws_iam_role_policy.logs]
  properties = {
    RoleArn = aws_iam_role.logs.arn
    Key     = "log-retention:${local.group}"
    Create  = [{ Name = "before", Call = "logs:DescribeLogGroups", Parameters = { logGroupNamePrefix = local.group } }, local.put]
    Update  = [local.put]
    Delete = [{
      Call       = "logs:PutRetentionPolicy"
      Parameters = { logGroupName = local.group, "retentionInDays.$" = "before.logGroups[0].retentionInDays" }
    }]
  }
}

# A second run with the same name would fail, because the stream exists.
module "stream" {
  source      = "../terraform"
  type        = "Custom::Task"
  external_id = "shop"
  depends_on  = [aws_iam_role_policy.logs]
  properties = {
    RoleArn = aws_iam_role.logs.arn
    Steps   = [{ Call = "logs:CreateLogStream", Parameters = { logGroupName = local.group, logStreamName = "days-${var.days}" } }]
  }
}
"#;

#[test]
fn a_lookup_a_setting_and_a_task_use_the_role_that_requires_their_external_id() {
    let aws = Ministack::start();
    let role = aws.install_provider().output("RoleArn");
    aws.cli_line("logs create-log-group --log-group-name /shop/web");
    aws.cli_line("logs put-retention-policy --log-group-name /shop/web --retention-in-days 365");
    let days_and_streams = || {
        let days =
            "logs describe-log-groups --log-group-name-prefix /shop/ --query logGroups[0].retentionInDays";
        let streams =
            "logs describe-log-streams --log-group-name /shop/web --query sort(logStreams[].logStreamName)";
        json!([days, streams].map(|line| aws.cli_line(line)))
    };
    let root = Root::of(&aws, "root", CONFIGURATION);

    root.set(&json!({"provider_role": role, "days": 14}));
    root.apply(&[]);
    assert_eq!((days_and_streams(), root.plan()), (json!([14, ["days-14"]]), None));

    root.apply(&["-replace=module.stream.aws_lambda_invocation.properties"]);
    root.set(&json!({"provider_role": role, "days": 30}));
    root.apply(&[]);
    assert_eq!(days_and_streams(), json!([30, ["days-14", "days-30"]]));

    // Terraform's Delete has no external id, so the provider has to use the one that it stored.
    root.apply(&["-destroy"]);
    assert_eq!(days_and_streams(), json!([365, ["days-14", "days-30"]]));
}

//! A rollback's Update looks like any other, but one that fails leaves the stack needing manual recovery.

use cfnkit::Context;
use cfnkit::aws::quick_calls;

pub(crate) const DESCRIBE: &str = "cloudformation:DescribeStacks";

/// Asks CloudFormation. Without a clear yes, the request fails as it would have.
pub(crate) async fn is_under_way(cx: &Context) -> bool {
    let Some(stack) = cx.stack_id() else { return false };
    let config = aws_sdk_cloudformation::config::Builder::from(cx.aws().await).timeout_config(quick_calls());
    let request = aws_sdk_cloudformation::Client::from_conf(config.build()).describe_stacks();
    let Ok(found) = Box::pin(request.stack_name(stack).send()).await else { return false };
    found
        .stacks()
        .iter()
        .filter_map(|stack| stack.stack_status())
        .any(|status| status.as_str().contains("ROLLBACK"))
}

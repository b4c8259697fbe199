use cfnkit_testing::{Fault, Operation, Sandbox};
use http::Response;

use crate::{assert_answer, send};

/// A call in the protocol of EC2 and CloudFormation, or with a `target` in that of the JSON services.
pub async fn post(sandbox: &Sandbox, service: &str, target: Option<&str>, body: &str) -> Response<String> {
    let scope = format!("AWS4-HMAC-SHA256 Credential=test/20270101/us-east-1/{service}/aws4_request");
    let mut headers = vec![("authorization", &*scope)];
    headers.extend(target.map(|target| ("x-amz-target", target)));
    send(sandbox, "POST", "/", &headers, body).await.unwrap()
}

#[tokio::test]
async fn an_unserved_call_is_named_and_refused_in_the_callers_protocol() {
    for (name, target, body, start) in [
        ("dynamodb:PutItem", Some("DynamoDB_20120810.PutItem"), "{}", r#"{"__type":"NotImplemented""#),
        ("ssm:SendCommand", Some("AmazonSSM.SendCommand"), "{}", r#"{"__type":"NotImplemented""#),
        ("iam:CreateRole", None, "Action=CreateRole&RoleName=a", "<ErrorResponse><Error>"),
        ("ec2:DescribeSubnets", None, "Action=DescribeSubnets", "<Response><Errors><Error>"),
    ] {
        let sandbox = Sandbox::new();
        let response = post(&sandbox, name.split(':').next().unwrap(), target, body).await;
        assert!(response.body().starts_with(start), "{response:?}");
        assert_answer(response, 501, name);
        let call = &sandbox.calls()[0];
        assert_eq!((call.operation, &*call.resource), (Operation::Unsupported, name));
    }
}

#[tokio::test]
async fn an_unserved_filter_is_not_blamed_on_the_caller() {
    let body = "Action=DescribeVpcs&Filter.1.Name=vpc-id&Filter.1.Value.1=vpc-1";
    assert_answer(post(&Sandbox::new(), "ec2", None, body).await, 501, "the filter vpc-id");
}

#[tokio::test]
async fn injected_errors_come_in_cloudformations_format() {
    let sandbox = Sandbox::new();
    for body in ["Action=DescribeStacks&StackName=app", "Action=DescribeType&TypeName=AWS::S3::Bucket"] {
        for (fault, status, code) in
            [(Fault::access_denied(), 403, "AccessDenied"), (Fault::slow_down(), 400, "Throttling")]
        {
            sandbox.inject(fault);
            let error = format!("<ErrorResponse><Error><Code>{code}</Code>");
            assert_answer(post(&sandbox, "cloudformation", None, body).await, status, &error);
        }
        assert_answer(post(&sandbox, "cloudformation", None, body).await, 200, "Result>");
    }
}

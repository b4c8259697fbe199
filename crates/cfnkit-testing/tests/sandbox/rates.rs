use std::time::Duration;

use cfnkit_testing::{Fault, Operation, REGION, Sandbox};
use http::Response;
use serde_json::json;
use tokio::time::advance;

use crate::services::post;
use crate::{assert_answer, put, sandbox, send};

async fn put_parameter(sandbox: &Sandbox, region: &str) -> Response<String> {
    let scope = format!("AWS4-HMAC-SHA256 Credential=test/20270101/{region}/ssm/aws4_request");
    let headers = [("authorization", &*scope), ("x-amz-target", "AmazonSSM.PutParameter")];
    let input = json!({"Name": "a", "Type": "String", "Value": "b", "Overwrite": true});
    send(sandbox, "POST", "/", &headers, &input.to_string()).await.unwrap()
}

/// How many of ten writes at one instant succeed.
async fn admitted(sandbox: &Sandbox, region: &str) -> usize {
    let mut count = 0;
    for _ in 0..10 {
        count += usize::from(put_parameter(sandbox, region).await.status() == 200);
    }
    count
}

#[tokio::test(start_paused = true)]
async fn a_limit_allows_one_seconds_burst_and_refills_at_its_rate_in_each_region() {
    let sandbox = Sandbox::new();
    sandbox.limit_rate(Operation::PutParameter, 3);
    for (milliseconds, expected) in [(0, 3), (300, 0), (40, 1), (670, 2), (60_000, 3)] {
        advance(Duration::from_millis(milliseconds)).await;
        assert_eq!(admitted(&sandbox, REGION).await, expected, "after {milliseconds} ms more");
    }
    assert_eq!(sandbox.parameter(REGION, "a").unwrap().version, 9, "a throttled write took effect");
    assert_eq!(admitted(&sandbox, "eu-west-1").await, 3);
}

#[tokio::test(start_paused = true)]
async fn each_service_throttles_with_its_own_error() {
    let sandbox = sandbox();
    for operation in [Operation::PutParameter, Operation::DescribeStacks, Operation::PutObject] {
        sandbox.limit_rate(operation, 1);
    }
    for expected in [
        [(200, "Version"), (200, "StackStatus"), (200, "")],
        [
            (400, r#""ThrottlingException","message":"Rate exceeded""#),
            (400, ">Throttling<"),
            (503, "SlowDown"),
        ],
    ] {
        let responses = [
            put_parameter(&sandbox, REGION).await,
            post(&sandbox, "cloudformation", None, "Action=DescribeStacks&StackName=app").await,
            put(&sandbox, "/b/k", &[], "").await,
        ];
        for (response, (status, text)) in responses.into_iter().zip(expected) {
            assert_answer(response, status, text);
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_throttled_call_does_not_use_up_a_fault() {
    let sandbox = Sandbox::new();
    sandbox.limit_rate(Operation::PutParameter, 1);
    put_parameter(&sandbox, REGION).await;
    sandbox.inject(Fault::access_denied());
    assert_answer(put_parameter(&sandbox, REGION).await, 400, "ThrottlingException");
    assert_eq!(sandbox.pending_faults(), 1);
}

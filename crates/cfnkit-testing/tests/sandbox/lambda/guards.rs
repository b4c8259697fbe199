use cfnkit_testing::{Fault, Operation, function_arn};

use super::*;

#[tokio::test]
async fn the_role_tells_a_missing_function_from_an_untagged_one_only_by_its_concurrency() {
    let sandbox = sandbox();
    assert_eq!(output(ask(&sandbox, "GET f").await)["Tags"], json!({"cfnkit:deployments": "enabled"}));
    let role = json!({"Role": "arn:role"});
    assert_error(
        call(&sandbox, "PUT f/configuration", role).await,
        403,
        "AccessDeniedException",
        "iam:PassRole",
    );

    sandbox.set_tags("f", &[("cfnkit:deployments", "disabled")]);
    for name in ["f", "gone"] {
        for line in ["GET {}", "DELETE {}:1", "PUT {}/code", "GET {}/policy", "POST {}/invocations"] {
            let response = ask(&sandbox, &line.replace("{}", name)).await;
            assert_error(response, 403, "AccessDeniedException", &function_arn(name));
        }
        output(ask(&sandbox, &format!("GET /2015-03-31/event-source-mappings?FunctionName={name}")).await);
    }
    output(ask(&sandbox, "GET /2019-09-30/functions/f/concurrency").await);
    assert_not_found(ask(&sandbox, "GET /2019-09-30/functions/gone/concurrency").await, "Function not found");

    sandbox.enforce_role(false);
    output(ask(&sandbox, "GET f").await);
    assert_not_found(ask(&sandbox, "GET gone").await, "Function not found");
}

#[tokio::test]
async fn a_function_is_named_by_its_arn_only_in_its_own_region_and_account() {
    let sandbox = sandbox();
    let get = format!("GET {}", function_arn("f").replace(':', "%3A"));
    output(ask(&sandbox, &get).await);
    assert_eq!((sandbox.calls()[0].operation, &*sandbox.calls()[0].resource), (Operation::GetFunction, "f"));
    assert_not_found(ask(&sandbox, &get.replace("us-east-1", "eu-west-1")).await, "not reachable");
    assert_eq!(ask(&sandbox, &get.replace("1234", "9999")).await.status(), 403);
}

#[tokio::test(start_paused = true)]
async fn reading_a_function_has_a_higher_rate_than_the_calls_that_share_one() {
    let sandbox = sandbox();
    for (lines, rate) in [(["GET f/versions", "GET f/aliases"], 15), (["GET f"; 2], 100)] {
        for line in lines.iter().cycle().take(rate) {
            output(ask(&sandbox, line).await);
        }
        assert_error(ask(&sandbox, lines[0]).await, 429, "TooManyRequestsException", "Rate exceeded");
    }
    sleep(SECOND).await;
    output(ask(&sandbox, "GET f/versions").await);
}

#[tokio::test]
async fn injected_errors_come_in_lambdas_format() {
    let sandbox = sandbox();
    let cases = [
        (Fault::access_denied(), 403, "AccessDeniedException", "perform: lambda:PublishVersion"),
        (Fault::slow_down(), 429, "TooManyRequestsException", "Rate exceeded"),
        (Fault::internal_error(), 500, "ServiceException", "internal error"),
        (
            Fault::error(400, "CodeStorageExceededException", "full"),
            400,
            "CodeStorageExceededException",
            "full",
        ),
    ];
    for (fault, status, code, text) in cases {
        sandbox.inject(fault.resource("f"));
        assert_error(ask(&sandbox, "POST f/versions").await, status, code, text);
    }
    assert!(sandbox.versions("f").is_empty());
}

//! What `template.yaml` does about a provider that dies, and what its two functions may do to each other.

use std::io::{Cursor, Write};

use cfnkit_e2e::{Ministack, eventually};
use cfnkit_testing::Sandbox;
use serde_json::{Value, json};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

/// ministack's stacks bypass the asynchronous queue, so the sandbox plays CloudFormation.
#[tokio::test(flavor = "multi_thread")]
async fn a_provider_that_dies_is_tried_twice_and_then_answered_for() {
    let aws = Ministack::start();
    aws.install_provider();
    let provider = aws.function("cfnkit-provider".into());
    let tries = aws.write("tries", "");
    aws.write("dying.zip", bootstrap(&format!("echo try >> '{}'; kill -9 $$", tries.display())));
    provider.call("update-function-code", &["--zip-file", "fileb://dying.zip"]);
    let sandbox = Sandbox::new();
    let _server = sandbox.serve().await.unwrap();
    let create = sandbox.resource("app", "Name", "Custom::Lower").create(json!({"Value": "A"}));

    let payload = create.payload().to_string();
    provider.call("invoke", &["--invocation-type", "Event", "--payload", &payload, "response"]);

    let reply = eventually("the responder's reply", || create.replies().pop()).unwrap();
    assert!(!reply.is_success());
    assert!(reply.reason.starts_with("Lambda gave up on the provider's function"), "{reply:?}");
    assert_eq!(std::fs::read_to_string(tries).unwrap(), "try\ntry\n");
    let settings = provider.call("get-function-event-invoke-config", &["--qualifier", "$LATEST"]);
    assert_eq!(settings["MaximumEventAgeInSeconds"], 1800);
}

#[test]
fn the_provider_may_invoke_both_functions_and_change_neither_and_the_responder_may_only_log() {
    let aws = Ministack::start();
    aws.install_provider();
    let [provider, responder] = ["cfnkit-provider", "cfnkit-responder"]
        .map(|name| aws.function(name.into()).call("get-function-configuration", &[]));
    let [own, other] = [&provider, &responder].map(|function| function["FunctionArn"].as_str().unwrap());
    let grants = |function: &Value, query: &str| {
        let role = function["Role"].as_str().unwrap().rsplit('/').next().unwrap();
        let names = aws.cli(&["iam", "list-role-policies", "--role-name", role, "--query", "PolicyNames"]);
        let query = format!("PolicyDocument.Statement{query}");
        let found = names.as_array().unwrap().iter().map(|name| {
            let name = name.as_str().unwrap();
            aws.cli(&[
                "iam",
                "get-role-policy",
                "--role-name",
                role,
                "--policy-name",
                name,
                "--query",
                &query,
            ])
        });
        found.flat_map(|values| values.as_array().unwrap().clone()).collect::<Vec<_>>()
    };

    assert_eq!(grants(&provider, "[?contains(Action, 'lambda:InvokeFunction')].Resource"), [own, other]);
    assert_eq!(
        grants(&provider, "[?Effect=='Deny' && contains(Action, 'lambda:Update*')].Resource[]"),
        [own, &format!("{own}:*"), other, &format!("{other}:*")]
    );
    assert_eq!(grants(&responder, "[].Action[]"), ["logs:CreateLogStream", "logs:PutLogEvents"]);
    assert_eq!(provider["CodeSha256"], responder["CodeSha256"]);
}

fn bootstrap(script: &str) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    archive.start_file("bootstrap", SimpleFileOptions::default().unix_permissions(0o755)).unwrap();
    writeln!(archive, "#!/bin/sh\n{script}").unwrap();
    archive.finish().unwrap().into_inner()
}

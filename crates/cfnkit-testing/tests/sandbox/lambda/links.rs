use cfnkit_testing::function_arn;

use super::*;

#[tokio::test]
async fn each_qualifier_has_its_own_policy_and_mappings() {
    let sandbox = sandbox();
    sandbox.set_alias("f", "live", add_version(&sandbox, json!({})), None).unwrap();
    sandbox.add_grant("f:live", "s3.amazonaws.com", "arn:aws:s3:::b");
    assert_not_found(ask(&sandbox, "GET f/policy").await, "does not exist");
    let policy = output(ask(&sandbox, "GET f/policy?Qualifier=live").await);
    let policy: Value = policy["Policy"].as_str().unwrap().parse().unwrap();
    assert_eq!(policy["Statement"][0]["Resource"], function_arn("f:live"));

    sandbox.add_event_source_mapping("f:live", "arn:one", true);
    let uuid = sandbox.add_event_source_mapping("f", "arn:two", false);
    assert_eq!(
        output(ask(&sandbox, "GET /2015-03-31/event-source-mappings?FunctionName=f").await)["EventSourceMappings"],
        json!([{"UUID": uuid, "FunctionArn": function_arn("f"), "EventSourceArn": "arn:two", "State": "Disabled"}])
    );
}

#[tokio::test]
async fn an_alias_is_listed_with_its_weights_and_must_be_valid() {
    let sandbox = sandbox();
    for settings in [json!({}), json!({}), json!({"DeadLetterConfig": {"TargetArn": "arn:queue"}})] {
        add_version(&sandbox, settings);
    }
    let refused = [
        ("9", (1, 0.5), "not found"),
        ("1", (1, 0.5), "already included"),
        ("$LATEST", (1, 0.5), "not supported"),
        ("1", (2, 1.5), "between 0 and 1"),
        ("1", (3, 0.5), "dead-letter"),
    ];
    for (version, weighted, text) in refused {
        let error = sandbox.set_alias("f", "live", version, Some(weighted)).unwrap_err();
        assert!(error.message.contains(text), "{error}");
    }
    sandbox.set_alias("f", "dev", "$LATEST", None).unwrap();
    sandbox.set_alias("f", "live", 1, Some((2, 0.1))).unwrap();
    let listed = output(ask(&sandbox, "GET f/aliases?FunctionVersion=1").await);
    assert_eq!(listed["Aliases"][0]["RoutingConfig"], json!({"AdditionalVersionWeights": {"2": 0.1}}));
    assert_eq!(configuration(&sandbox, "f:live").await["Version"], "1");
}

#[tokio::test(start_paused = true)]
async fn an_asynchronous_invocation_is_only_queued() {
    let sandbox = sandbox();
    let invoke = async |payload| call(&sandbox, "POST cfnkit-provider/invocations", payload).await.status();
    assert_eq!(tokio::join!(sandbox.next_invocation(), invoke(json!(1))).0, 1);
    assert_eq!([invoke(json!(2)).await, invoke(json!("x".repeat(1 << 20))).await], [202, 413]);
    assert_eq!(sandbox.take_invocations(), [2]);
    assert!(sandbox.take_invocations().is_empty());
    let synchronous = send(&sandbox, "POST", "/2015-03-31/functions/f/invocations", &[SIGNED], "").await;
    assert_eq!(synchronous.unwrap().status(), 501);
}

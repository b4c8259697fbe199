//! A service that is written outside the crate.

use std::collections::BTreeMap;
use std::time::SystemTime;

use cfnkit_testing::{Fault, Sandbox, Watcher};
use http::Response;
use serde_json::{Value, json};

use crate::assert_answer;
use crate::services::post;

// The manual quotes from here to the end of the `Service` implementation.
use cfnkit_testing::wire::{HttpRequest, action, json_body, json_response};
use cfnkit_testing::{Answer, Call, CallContext, Contents, Operation, Service, ServiceError};

const CREATE_QUEUE: Operation = Operation::Custom("sqs:CreateQueue");

/// Each queue's attributes, by the queue's name.
#[derive(Default)]
struct Sqs(BTreeMap<String, Value>);

impl Service for Sqs {
    fn signing_name(&self) -> &'static str {
        "sqs"
    }

    fn identify(&self, request: &HttpRequest) -> Option<Call> {
        let call = Call::new(CREATE_QUEUE, json_body(request)["QueueName"].as_str()?);
        (action(request)? == "CreateQueue").then_some(call)
    }

    fn answer(&mut self, call: &Call, request: &HttpRequest, cx: &CallContext) -> Answer {
        let attributes = &json_body(request)["Attributes"];
        if self.0.entry(call.resource.clone()).or_insert(attributes.clone()) != attributes {
            return Err(ServiceError::new(400, "QueueNameExists", "The queue has other attributes."));
        }
        Ok(json_response(200, &json!({"QueueUrl": format!("{}/{}", cx.origin, call.resource)})))
    }

    fn contents(&mut self, _: SystemTime) -> Contents {
        self.0.iter().map(|(name, attributes)| (format!("queue {name}"), attributes)).collect()
    }
}

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.add_service(Sqs::default());
    sandbox
}

async fn create(sandbox: &Sandbox, name: &str, delay: &str) -> Response<String> {
    let input = json!({"QueueName": name, "Attributes": {"DelaySeconds": delay}});
    post(sandbox, "sqs", Some("AmazonSQS.CreateQueue"), &input.to_string()).await
}

#[tokio::test]
async fn an_added_service_answers_its_calls_and_they_are_logged() {
    let sandbox = sandbox();
    assert_answer(create(&sandbox, "orders", "0").await, 200, "/orders");
    assert_answer(create(&sandbox, "orders", "5").await, 400, r#""__type":"QueueNameExists""#);
    assert_answer(post(&sandbox, "sqs", Some("AmazonSQS.PurgeQueue"), "{}").await, 501, "sqs:PurgeQueue");

    let calls = sandbox.calls();
    let calls: Vec<_> = calls.iter().map(|it| (it.operation, &*it.resource, it.status.unwrap())).collect();
    let unsupported = (Operation::Unsupported, "sqs:PurgeQueue", 501);
    assert_eq!(calls, [(CREATE_QUEUE, "orders", 200), (CREATE_QUEUE, "orders", 400), unsupported]);
}

#[tokio::test(start_paused = true)]
async fn faults_and_rate_limits_stop_calls_of_an_added_service() {
    let sandbox = sandbox();
    sandbox.inject(Fault::access_denied().on(CREATE_QUEUE).resource("denied"));
    sandbox.limit_rate(CREATE_QUEUE, 2);

    assert_answer(create(&sandbox, "made", "0").await, 200, "/made");
    assert_answer(create(&sandbox, "denied", "0").await, 400, "AccessDeniedException");
    assert_answer(create(&sandbox, "throttled", "0").await, 400, "ThrottlingException");
    assert_eq!(sandbox.with_service(|sqs: &mut Sqs| Vec::from_iter(sqs.0.keys().cloned())), ["made"]);
}

#[tokio::test]
async fn a_watcher_names_what_changed_in_an_added_service() {
    let sandbox = sandbox();
    create(&sandbox, "old", "0").await;
    create(&sandbox, "kept", "0").await;
    let mut watcher = Watcher::new(&sandbox);

    create(&sandbox, "new", "0").await;
    sandbox.with_service(|sqs: &mut Sqs| sqs.0.remove("old"));

    let change = json!({"Service": "sqs", "Removed": ["queue old"], "Added": ["queue new"]});
    assert_eq!(json!(watcher.effects().changes), json!([change]));
    assert_eq!(json!(watcher.effects()), json!({"AwsCalls": 0, "Changes": []}));
}

#[tokio::test]
async fn an_added_service_takes_over_only_the_built_in_calls_that_it_identifies() {
    struct FullSsm;

    impl Service for FullSsm {
        fn signing_name(&self) -> &'static str {
            "ssm"
        }

        fn identify(&self, request: &HttpRequest) -> Option<Call> {
            (action(request)? == "PutParameter").then(|| Call::new(Operation::PutParameter, "any"))
        }

        fn answer(&mut self, _: &Call, _: &HttpRequest, _: &CallContext) -> Answer {
            Err(ServiceError::new(400, "ParameterLimitExceeded", "The account is full."))
        }
    }

    let sandbox = Sandbox::new();
    sandbox.add_service(FullSsm);
    for (target, code) in [
        ("AmazonSSM.PutParameter", "ParameterLimitExceeded"),
        ("AmazonSSM.GetParameter", "ParameterNotFound"),
    ] {
        assert_answer(post(&sandbox, "ssm", Some(target), r#"{"Name": "a"}"#).await, 400, code);
    }
}

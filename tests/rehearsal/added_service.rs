//! A rehearsal observes a service that an author adds to the sandbox.

use std::collections::BTreeSet;
use std::time::SystemTime;

use cfnkit_testing::wire::{HttpRequest, action, json_response};
use cfnkit_testing::{Answer, Call, CallContext, Contents, Harm, Operation, Rehearsal, Scenario, Service};
use serde_json::json;

use crate::flaws::expect;
use crate::notes;

/// The names of the items. The provider's `PutItem` always writes the one named `log`.
struct DynamoDb(BTreeSet<String>);

impl Service for DynamoDb {
    fn signing_name(&self) -> &'static str {
        "dynamodb"
    }

    fn identify(&self, request: &HttpRequest) -> Option<Call> {
        (action(request)? == "PutItem").then(|| Call::new(Operation::Custom("dynamodb:PutItem"), "log"))
    }

    fn answer(&mut self, call: &Call, _: &HttpRequest, _: &CallContext) -> Answer {
        self.0.insert(call.resource.clone());
        Ok(json_response(200, &json!({})))
    }

    fn contents(&mut self, _: SystemTime) -> Contents {
        self.0.iter().map(|name| (format!("item {name}"), "")).collect()
    }
}

/// A rehearsal of a provider that writes an item and never deletes it, in a table that starts with `items`.
fn with_table<'a>(items: &'a [&str]) -> Rehearsal<'a> {
    notes("calls-dynamodb").furnish(async move |sandbox| {
        sandbox.add_service(DynamoDb(items.iter().map(ToString::to_string).collect()));
    })
}

#[tokio::test]
async fn what_a_provider_leaves_in_an_added_service_is_an_orphan() {
    expect(with_table(&[]), Scenario::Lifecycle, &[Harm::Orphan], "outlives the stack: item log").await;
}

#[tokio::test]
async fn an_added_service_that_ends_as_it_began_is_observed_and_passes() {
    with_table(&["log"]).only([Scenario::Lifecycle]).run().await.unwrap().assert_complete();
}

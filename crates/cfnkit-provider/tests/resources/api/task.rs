//! Work that happens once.

use std::time::Duration;

use cfnkit_testing::wire::{HttpRequest, form, xml_response};
use cfnkit_testing::{Answer, Call, CallContext, Fault, Operation, Service, failed, succeeded};
use serde_json::{Value, json};
use tokio::time::Instant;

use super::*;
use crate::with;

fn cleanup() -> Value {
    json!({"RoleArn": ROLE, "FunctionName": "sweep", "RunOn": ["StackDelete"]})
}

#[tokio::test(start_paused = true)]
async fn it_runs_once_for_each_change_of_its_work_and_for_nothing_else() {
    let (_, account, mut stack) = setup();
    let mut properties = migration(1);
    stack.add("It", TASK, properties.clone()).deployed().await;
    assert_eq!(account.sent("Invoke"), [json!({"To": "1"})]);
    let cancel = json!([logs("DescribeLogGroups", json!({}))]);
    for (property, value, runs) in [
        ("RoleArn", json!(OTHER_ROLE), 1),
        ("ServiceTimeout", json!(300), 1),
        ("Cancel", cancel, 1),
        ("Select", json!({"Run": "not_null(Run)"}), 1),
        ("RunOn", json!(["Update", "Create"]), 1),
        ("Payload", json!(r#"{"To": 2}"#), 2),
        ("FunctionName", json!("other"), 3),
        ("Refresh", json!("again"), 4),
        ("Region", json!("eu-west-1"), 5),
    ] {
        properties[property] = value;
        stack.update("It", properties.clone()).deployed().await;
        assert_eq!(stack["It"].attributes["Run"], runs.to_string(), "{property}");
    }
    stack.delete().await;
    assert_eq!(account.take_calls().len(), 5);
}

#[tokio::test(start_paused = true)]
async fn a_rollback_runs_nothing_and_gives_the_earlier_attributes() {
    let (_, account, mut stack) = setup();
    stack.add("It", TASK, migration(1)).deployed().await;
    stack.update("It", migration(2)).rolled_back().await;
    stack.update("It", with(migration(1), "Region", "eu-west-1")).rolled_back().await;
    assert_eq!((account.sent("Invoke").len(), &stack["It"].attributes["Run"]), (3, &json!("1")));

    // Going back on purpose is a change like any other.
    stack.update("It", migration(2)).deployed().await;
    stack.update("It", migration(1)).deployed().await;
    assert_eq!(stack["It"].attributes["Run"], "5");
}

#[tokio::test(start_paused = true)]
async fn a_function_error_fails_the_task_and_a_redelivery_does_not_invoke_again() {
    let (world, account, _) = setup();
    account.reply(
        "Invoke",
        [json!({"errorType": "Conflict", "errorMessage": "table is locked"}), json!({"Run": 2})],
    );
    let create = world.sandbox.resource("app", "It", TASK).create(migration(1));
    for _ in 0..2 {
        failed(world.send(&create).await, &["The function migrate failed (Conflict: table is locked)"]);
    }
    assert_eq!(account.sent("Invoke").len(), 1);

    let again = world.sandbox.resource("app", "Other", TASK).create(migration(1));
    for _ in 0..2 {
        assert_eq!(succeeded(world.send(&again).await).data["Run"], "2");
    }
    assert_eq!(account.sent("Invoke").len(), 2);
}

#[tokio::test(start_paused = true)]
async fn run_on_chooses_the_requests() {
    let (_, account, mut stack) = setup();
    let on = |trigger: &str, version| {
        with(with(migration(version), "RunOn", json!([trigger])), "Select", json!({}))
    };
    stack.add("Create", TASK, on("Create", 1)).add("Update", TASK, on("Update", 2)).deployed().await;
    stack.update("Create", on("Create", 3)).update("Update", on("Update", 4)).deployed().await;
    stack.delete().await;
    assert_eq!(account.sent("Invoke"), [json!({"To": "1"}), json!({"To": "4"})]);
}

#[tokio::test(start_paused = true)]
async fn stack_delete_runs_only_when_the_stack_is_deleted_or_its_creation_rolled_back() {
    let (_, account, mut stack) = setup();
    stack.add("Old", TASK, cleanup()).add("Removed", TASK, cleanup()).deployed().await;
    stack.rename("Old", "New").remove("Removed").deployed().await;
    stack.add("Added", TASK, cleanup()).rolled_back().await;
    stack.update("New", with(cleanup(), "Payload", json!({"All": "yes"}))).deployed().await;
    assert_eq!(account.take_calls(), NO_CALLS);

    stack.delete().await;
    stack.another("failed").add("It", TASK, cleanup()).rolled_back().await;
    assert_eq!(account.sent("Invoke"), [json!({"All": "yes"}), json!({})]);
}

/// A nested stack that is being deleted, under a root with this status.
struct Nested(&'static str);

impl Service for Nested {
    fn signing_name(&self) -> &'static str {
        "cloudformation"
    }

    fn identify(&self, request: &HttpRequest) -> Option<Call> {
        Some(Call::new(Operation::DescribeStacks, form(request).remove("StackName")?))
    }

    fn answer(&mut self, call: &Call, _: &HttpRequest, _: &CallContext) -> Answer {
        let stack = match call.resource.as_str() {
            "root" => json!({"StackStatus": self.0}),
            _ => json!({"StackStatus": "DELETE_IN_PROGRESS", "RootId": "root"}),
        };
        Ok(xml_response(
            200,
            "DescribeStacksResponse",
            &json!({"DescribeStacksResult": {"Stacks": {"member": stack}}}),
        ))
    }
}

#[tokio::test(start_paused = true)]
async fn in_a_nested_stack_it_is_the_root_stacks_deletion_that_counts() {
    for (root, runs) in [
        ("UPDATE_COMPLETE_CLEANUP_IN_PROGRESS", 0),
        ("UPDATE_ROLLBACK_COMPLETE_CLEANUP_IN_PROGRESS", 0),
        ("DELETE_IN_PROGRESS", 1),
        ("ROLLBACK_IN_PROGRESS", 1),
    ] {
        let (world, account, mut stack) = setup();
        stack.add("It", TASK, cleanup()).deployed().await;
        world.sandbox.add_service(Nested(root));
        stack.delete().await;
        assert_eq!(account.take_calls().len(), runs, "{root}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_failed_build_fails_the_task_with_its_message_and_is_not_cancelled() {
    let (_, account, mut stack) = setup();
    account.state().build_time = Duration::from_secs(20);
    let reason = stack.add("It", TASK, build("broken")).failed().await;
    assert_eq!(
        reason,
        "Steps[1].Assert (poll.builds[0].buildStatus == 'SUCCEEDED') is not true. See the build's log."
    );
    assert_eq!(account.sent("StopBuild").len(), 0);
}

#[tokio::test(start_paused = true)]
async fn cancel_runs_once_before_the_reply_if_time_runs_out_or_a_poll_fails() {
    for (fault, phrase) in [
        (None, "Time ran out at Steps[1] (codebuild:BatchGetBuilds)"),
        (Some(Fault::error(400, "InvalidInputException", "No.")), "InvalidInputException"),
    ] {
        let (world, account, _) = setup();
        account.state().build_time = Duration::from_secs(9999);
        fault
            .into_iter()
            .for_each(|fault| world.sandbox.inject(fault.on(CALL).resource("BatchGetBuilds").skip(2)));
        let (started, it) = (Instant::now(), world.sandbox.resource("app", "It", TASK));
        let reply =
            failed(world.send(&it.create(with(build("site"), "ServiceTimeout", 120))).await, &[phrase]);
        assert!(account.state().builds[0].is_stopped && started.elapsed().as_secs() < 120);
        world.ok(it.delete(&reply.physical_id, json!({}))).await;
        assert_eq!(account.sent("StopBuild").len(), 1);
    }
}

#[tokio::test(start_paused = true)]
async fn cancel_runs_if_the_first_poll_fails() {
    let (world, account, mut stack) = setup();
    world.sandbox.inject(
        Fault::error(400, "AccessDeniedException", "No.").on(CALL).resource("BatchGetBuilds").always(),
    );
    says(stack.add("It", TASK, build("site")).failed().await, &["is denied codebuild:BatchGetBuilds"]);
    assert!(account.state().builds[0].is_stopped);
}

#[tokio::test(start_paused = true)]
async fn cancel_runs_if_the_stack_gives_up_on_a_create_or_an_update() {
    let (_, account, mut stack) = setup();
    stack.add("It", TASK, build("first")).deployed().await;
    account.state().build_time = Duration::from_secs(600);
    let changed: Value = with(build("second"), "Select", json!({}));
    stack
        .update("It", changed)
        .add("New", TASK, build("third"))
        .cancel_after(Duration::from_secs(45))
        .rolled_back()
        .await;

    assert_eq!(
        Vec::from_iter(account.state().builds.iter().map(|build| build.is_stopped)),
        [false, true, true]
    );
    assert_eq!((account.sent("StartBuild").len(), &stack["It"].attributes["Id"]), (3, &json!("0")));
}

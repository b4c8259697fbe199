//! A thing or a setting.

use cfnkit_testing::{Fault, StackStatus};
use serde_json::{Value, json};

use super::*;
use crate::with;

#[tokio::test(start_paused = true)]
async fn a_setting_is_changed_rolled_back_and_put_back() {
    let (world, account, mut stack) = setup();
    stack.add("It", RESOURCE, retention("app", 30)).deployed().await;
    let id = stack["It"].physical_id.clone();
    stack.update("It", retention("app", 60)).deployed().await;
    stack.update("It", retention("app", 90)).rolled_back().await;
    assert_eq!(account.groups(), json!({"app": 60}));
    assert_eq!((&stack["It"].physical_id, &stack["It"].attributes["Earlier"]), (&id, &json!("7")));
    assert!(!world.state().contains("unread"), "state has a member that no expression reads");

    stack.delete().await;
    assert_eq!(account.groups(), json!({"app": 7}));
    assert!(!world.state().contains("retentionInDays"));
}

#[tokio::test(start_paused = true)]
async fn only_a_new_key_or_region_replaces_it() {
    let (_, account, mut stack) = setup();
    stack.add("It", RESOURCE, group("a")).deployed().await;
    stack.update("It", group("b")).rolled_back().await;
    assert_eq!(account.groups(), json!({"a": 1, "app": 7}));
    stack.update("It", group("c")).deployed().await;
    assert_eq!(account.groups(), json!({"c": 1, "app": 7}));

    account.take_calls();
    account.reply("CreateLogGroup", [json!({})]);
    stack.update("It", with(group("c"), "Region", "eu-west-1")).deployed().await;
    let calls = Vec::from_iter(account.state().calls.iter().map(|call| format!("{} {}", call.0, call.1)));
    assert_eq!(
        calls,
        ["CreateLogGroup eu-west-1", "PutRetentionPolicy eu-west-1", "DeleteLogGroup us-east-1"]
    );
}

#[tokio::test(start_paused = true)]
async fn a_changed_create_under_the_same_key_is_refused_without_update() {
    let (_, account, mut stack) = setup();
    stack.add("It", RESOURCE, group("a")).deployed().await;
    account.take_calls();
    for changed in [with(group("b"), "Key", "group:a"), with(group("a"), "Refresh", "2")] {
        says(stack.update("It", changed).failed().await, &["there is no Update", "another Key"]);
    }
    assert_eq!(account.take_calls(), NO_CALLS);
}

#[tokio::test(start_paused = true)]
async fn a_new_role_select_or_delete_runs_nothing_and_the_delete_is_the_last_applied() {
    let (world, account, mut stack) = setup();
    stack.add("It", RESOURCE, retention("app", 30)).deployed().await;
    account.take_calls();
    let mut changed = with(retention("app", 30), "RoleArn", OTHER_ROLE);
    changed["Select"] = json!({"Text": "to_string(before.logGroups[0].retentionInDays)"});
    changed["Delete"] = json!([logs("DeleteRetentionPolicy", json!({"logGroupName": "app"}))]);
    stack.update("It", changed).deployed().await;
    stack.update("It", with(retention("app", 30), "Delete", json!([]))).rolled_back().await;
    assert_eq!((account.take_calls(), &stack["It"].attributes["Text"]), (vec![], &json!("7")));

    world.sandbox.delete_role(ROLE);
    world.sandbox.set_stack_status("app", StackStatus::DeleteInProgress);
    world.ok(world.sandbox.resource("app", "It", RESOURCE).delete(&stack["It"].physical_id, json!({}))).await;
    assert_eq!(account.groups(), json!({"app": null}));
}

#[tokio::test(start_paused = true)]
async fn an_update_that_reads_what_was_not_kept_is_refused_before_any_call() {
    let (_, account, mut stack) = setup();
    stack.add("It", RESOURCE, retention("app", 30)).deployed().await;
    account.take_calls();
    let unkept = "before.logGroups[0].kmsKeyId";
    let steps = json!([logs("DeleteLogGroup", json!({"logGroupName.$": unkept}))]);
    for (property, value) in
        [("Update", steps.clone()), ("Delete", steps), ("Select", json!({"Key": unkept}))]
    {
        let reason = stack.update("It", with(retention("app", 60), property, value)).failed().await;
        says(reason, &[property, "reads before.logGroups[*].kmsKeyId, which was not kept"]);
    }
    assert_eq!(account.take_calls(), NO_CALLS);
}

#[tokio::test(start_paused = true)]
async fn select_reads_the_reply_of_an_update_step_that_has_a_create_steps_name() {
    let (_, _, mut stack) = setup();
    let properties = |days| {
        let mut properties = retention("app", days);
        let find =
            logs("DescribeLogGroups", json!({"logGroupNamePrefix.$": "before.logGroups[0].logGroupName"}));
        properties["Update"].as_array_mut().unwrap().push(named("before", find));
        properties
    };
    stack.add("It", RESOURCE, properties(30)).deployed().await;
    stack.update("It", properties(60)).deployed().await;
    assert_eq!(stack["It"].attributes["Earlier"], "60");
}

#[tokio::test(start_paused = true)]
async fn delete_does_not_run_if_the_first_write_was_refused_ignored_or_skipped() {
    let (_, account, mut stack) = setup();
    says(
        stack.add("It", RESOURCE, group("app")).failed().await,
        &["Create[0]", "ResourceAlreadyExistsException"],
    );
    assert_eq!(account.groups(), json!({"app": 7}));

    let (mut ignored, mut skipped) = (group("app"), group("app"));
    ignored["Create"][0]["IgnoreErrors"] = json!(["ResourceAlreadyExistsException"]);
    skipped["Create"][0]["If"] = "`false`".into();
    for properties in [ignored, skipped] {
        stack.add("It", RESOURCE, properties).deployed().await;
        stack.remove("It").deployed().await;
    }
    assert_eq!(account.groups(), json!({"app": 1}));
}

#[tokio::test(start_paused = true)]
async fn a_first_write_in_doubt_is_kept_and_the_reason_says_so() {
    let (world, account, mut stack) = setup();
    world.sandbox.inject(Fault::reset_after().on(CALL));
    says(stack.add("It", RESOURCE, group("a")).failed().await, &["Create[0]", "may or may not", "is kept"]);
    assert_eq!(
        (account.take_calls(), account.groups()),
        (vec!["CreateLogGroup".into()], json!({"a": null, "app": 7}))
    );
}

#[tokio::test(start_paused = true)]
async fn a_half_made_thing_is_deleted_by_the_steps_whose_replies_exist() {
    let (world, account, mut stack) = setup();
    let mut properties = group("a");
    properties["Create"]
        .as_array_mut()
        .unwrap()
        .push(named("second", logs("CreateLogGroup", json!({"logGroupName": "app"}))));
    let delete_second =
        with(logs("DeleteLogGroup", json!({"logGroupName": "app"})), "If", "second != `null`");
    properties["Delete"].as_array_mut().unwrap().insert(0, delete_second);
    says(stack.add("It", RESOURCE, properties).failed().await, &["Create[2]"]);
    assert_eq!(account.groups(), json!({"app": 7}));

    world.sandbox.inject(Fault::internal_error().on(CALL).resource("PutRetentionPolicy"));
    says(stack.add("It", RESOURCE, group("a")).failed().await, &["Create[1]"]);
    assert_eq!(account.groups(), json!({"app": 7}));
}

#[tokio::test(start_paused = true)]
async fn a_create_that_only_reads_still_gets_its_delete() {
    let (_, account, mut stack) = setup();
    stack
        .add("It", RESOURCE, with(group("app"), "Create", json!([logs("DescribeLogGroups", json!({}))])))
        .deployed()
        .await;
    stack.delete().await;
    assert_eq!(account.groups(), json!({}));
}

#[tokio::test(start_paused = true)]
async fn delete_succeeds_if_the_thing_is_gone_and_a_failed_one_can_be_retried() {
    let (world, account, mut stack) = setup();
    stack.add("Gone", RESOURCE, group("a")).add("Setting", RESOURCE, retention("app", 30)).deployed().await;
    account.state().groups.remove("a");
    world.sandbox.inject(
        Fault::error(400, "OperationAbortedException", "Busy.").on(CALL).resource("PutRetentionPolicy"),
    );
    assert_eq!(stack.try_delete().await.status, StackStatus::DeleteFailed);
    assert_eq!(Vec::from_iter(stack.resources().keys()), ["Setting"]);
    stack.delete().await;
    assert_eq!(account.groups(), json!({"app": 7}));
}

#[tokio::test(start_paused = true)]
async fn the_rollback_of_a_failed_update_runs_only_if_that_update_wrote() {
    let (_, account, mut stack) = setup();
    stack.add("It", RESOURCE, retention("app", 30)).deployed().await;
    let (put, refuse) = (retention("app", 60)["Update"][0].clone(), json!({"Assert": "`false`"}));
    account.take_calls();
    stack.update("It", with(retention("app", 60), "Update", json!([refuse, put]))).failed().await;
    assert_eq!(account.take_calls(), NO_CALLS);
    stack.update("It", with(retention("app", 60), "Update", json!([put, refuse]))).failed().await;
    assert_eq!((account.take_calls().len(), account.groups()), (2, json!({"app": 30})));
}

#[tokio::test(start_paused = true)]
async fn a_rollback_to_properties_without_update_does_not_leave_the_stack_stuck() {
    let (_, _, mut stack) = setup();
    stack.add("It", RESOURCE, with(retention("app", 30), "Update", json!([]))).deployed().await;
    stack.update("It", retention("app", 60)).rolled_back().await;
    stack.rename("It", "New").deployed().await;
    assert_eq!(stack["New"].attributes["Earlier"], "7");
}

#[tokio::test(start_paused = true)]
async fn the_key_is_refused_to_another_stack_and_passes_to_a_renamed_resource() {
    let (_, account, mut stack) = setup();
    stack.add("Old", RESOURCE, retention("app", 30)).deployed().await;
    account.take_calls();
    says(
        stack.another("other").add("It", RESOURCE, retention("app", 60)).failed().await,
        &["belongs to app/Old"],
    );
    stack.rename("Old", "New").rolled_back().await;
    stack.rename("Old", "New").deployed().await;
    assert_eq!((account.take_calls(), &stack["New"].attributes["Earlier"]), (vec![], &json!("7")));
    stack.delete().await;
    assert_eq!(account.groups(), json!({"app": 7}));
}

#[tokio::test(start_paused = true)]
async fn an_adopter_runs_nothing_and_the_last_holder_to_leave_deletes() {
    let (_, account, mut stack) = setup();
    let mut other = stack.another("other");
    stack.add("It", RESOURCE, retention("app", 30)).deployed().await;
    account.take_calls();
    says(
        other.add("It", RESOURCE, with(retention("app", 60), "Adopt", true)).failed().await,
        &["Adopt it with the same"],
    );
    other.add("It", RESOURCE, with(retention("app", 30), "Adopt", true)).rolled_back().await;
    other.add("It", RESOURCE, with(retention("app", 30), "Adopt", true)).deployed().await;
    stack.delete().await;
    assert_eq!(account.take_calls(), NO_CALLS);
    other.delete().await;
    assert_eq!(account.groups(), json!({"app": 7}));
}

#[tokio::test(start_paused = true)]
async fn a_delete_step_is_skipped_if_the_id_that_it_needs_was_never_given() {
    for (key, value) in
        [("If", json!("`false`")), ("IgnoreErrors", json!(["ResourceAlreadyExistsException"]))]
    {
        let (world, account, mut stack) = setup();
        let start =
            json!({"Name": "start", "Call": "codebuild:StartBuild", "Parameters": {"projectName": "site"}});
        world
            .sandbox
            .inject(Fault::error(400, "ResourceAlreadyExistsException", "").on(CALL).resource("StartBuild"));
        let mut properties = group("a");
        properties["Create"][1] = with(start, key, value);
        let delete = json!({"Call": "codebuild:ListBuilds", "Parameters": {"nextToken.$": "start.build.id"}});
        properties["Delete"].as_array_mut().unwrap().push(delete);
        stack.add("It", RESOURCE, properties).deployed().await;
        stack.delete().await;
        assert_eq!(account.take_calls(), ["CreateLogGroup", "DeleteLogGroup"]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_retried_delete_reads_again_and_repeats_no_finished_write() {
    let (_, account, mut stack) = setup();
    let is_unused = with(
        named("users", logs("DescribeLogGroups", json!({"logGroupNamePrefix": "app"}))),
        "Assert",
        "!(users.logGroups)",
    );
    let steps =
        json!([logs("CreateLogGroup", json!({"logGroupName": "final"})), is_unused, group("a")["Delete"][0]]);
    stack.add("It", RESOURCE, with(group("a"), "Delete", steps)).deployed().await;
    assert_eq!(stack.try_delete().await.status, StackStatus::DeleteFailed);
    account.state().groups.remove("app");
    stack.delete().await;
    assert_eq!(account.groups(), json!({"final": null}));
}

#[tokio::test(start_paused = true)]
async fn a_create_over_an_empty_list_owns_what_a_later_update_adds() {
    let (_, account, mut stack) = setup();
    let each = |operation, names: &Value| {
        json!([with(logs(operation, json!({"logGroupName.$": "item"})), "ForEach", names.clone())])
    };
    let groups = |names: Value| {
        let create = each("CreateLogGroup", &names);
        json!({"RoleArn": ROLE, "Key": "groups", "Create": create, "Update": create, "Delete": each("DeleteLogGroup", &names)})
    };
    stack.add("It", RESOURCE, groups(json!([]))).deployed().await;
    stack.update("It", groups(json!(["a"]))).deployed().await;
    stack.delete().await;
    assert_eq!(account.take_calls(), ["CreateLogGroup", "DeleteLogGroup"]);
}

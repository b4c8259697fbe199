//! A fact about the account.

use cfnkit_testing::{Fault, LOOKUP_ROLE_ARN};
use serde_json::{Value, json};
use tokio::time::Instant;

use super::*;
use crate::with;

fn days(prefix: &str) -> Value {
    with(
        logs("DescribeLogGroups", json!({"logGroupNamePrefix": prefix})),
        "Select",
        json!({"Days": "one(logGroups).retentionInDays"}),
    )
}

#[tokio::test(start_paused = true)]
async fn the_answer_stays_until_a_property_changes_and_a_rollback_gets_the_earlier_one() {
    let (_, account, mut stack) = setup();
    stack.add("It", LOOKUP, days("app")).deployed().await;
    account.state().groups.insert("app".into(), Some(30));

    stack.update("It", with(days("app"), "RoleArn", ROLE)).deployed().await;
    stack.update("It", with(days("app"), "Refresh", "1")).rolled_back().await;
    assert_eq!(stack["It"].attributes["Days"], "7");
    stack.update("It", with(days("app"), "Refresh", "2")).deployed().await;
    assert_eq!(stack["It"].attributes["Days"], "30");
}

#[tokio::test(start_paused = true)]
async fn calls_are_made_by_the_lookup_role_or_the_given_one_and_in_the_given_region() {
    let (world, account, mut stack) = setup();
    let steps = json!([
        named("here", logs("DescribeLogGroups", json!({}))),
        with(logs("DescribeLogGroups", json!({})), "Region", "eu-west-3")
    ]);
    let given = json!({"RoleArn": ROLE, "Region": "eu-west-1", "Steps": steps, "Select": {"Names": "here.logGroups[].logGroupName"}});
    stack.add("Default", LOOKUP, days("app")).deployed().await;
    stack.add("Given", LOOKUP, given).deployed().await;

    assert_eq!(stack["Given"].attributes["Names"], json!(["app"]));
    let calls = world.sandbox.calls().into_iter().filter(|call| call.operation == CALL);
    assert_eq!(Vec::from_iter(calls.map(|call| call.role.unwrap())), [LOOKUP_ROLE_ARN, ROLE, ROLE]);
    let regions = Vec::from_iter(account.state().calls.iter().map(|call| call.1.clone()));
    assert_eq!(regions, ["us-east-1", "eu-west-1", "eu-west-3"]);
}

#[tokio::test(start_paused = true)]
async fn a_search_that_finds_none_or_several_fails_with_the_count() {
    let (_, account, mut stack) = setup();
    account.state().groups.insert("app-2".into(), None);
    says(
        stack.add("It", LOOKUP, days("app")).failed().await,
        &["Select.Days", "exactly one item, and found 2"],
    );
    says(stack.add("It", LOOKUP, days("web")).failed().await, &["found 0"]);
    says(stack.add("It", LOOKUP, days("app-2")).failed().await, &["Select.Days", "matches nothing"]);
}

#[tokio::test(start_paused = true)]
async fn a_read_gives_all_its_pages_up_to_a_limit() {
    let (_, account, mut stack) = setup();
    let page = |name: usize, is_last: bool| json!({"logGroups": [{"logGroupName": name.to_string()}], "nextToken": (!is_last).then(|| format!("t{name}"))});
    let names =
        with(logs("DescribeLogGroups", json!({})), "Select", json!({"Names": "logGroups[].logGroupName"}));
    account.reply("DescribeLogGroups", (0..3).map(|n| page(n, n == 2)));
    stack.add("It", LOOKUP, names.clone()).deployed().await;
    assert_eq!(stack["It"].attributes["Names"], json!(["0", "1", "2"]));
    assert_eq!(
        account.sent("DescribeLogGroups"),
        [json!({}), json!({"nextToken": "t0"}), json!({"nextToken": "t1"})]
    );

    account.reply("DescribeLogGroups", (0..1001).map(|n| page(n, false)));
    says(stack.add("Endless", LOOKUP, names.clone()).failed().await, &["over 1000 pages", "Narrow the call"]);
    account.reply("DescribeLogGroups", [json!({"unknown": "x".repeat(9 << 20)})]);
    says(stack.add("Huge", LOOKUP, names).failed().await, &["8 MB"]);
}

#[tokio::test(start_paused = true)]
async fn an_operation_that_is_not_a_read_is_refused_by_name() {
    let (world, _, mut stack) = setup();
    for (call, parameters) in [
        ("logs:DeleteLogGroup", json!({"logGroupName": "app"})),
        ("sts:GetFederationToken", json!({"Name": "me"})),
    ] {
        let properties = json!({"Steps": [{"Call": call, "Parameters": parameters}], "Select": {"A": "'a'"}});
        says(
            stack.add("It", LOOKUP, properties).failed().await,
            &[&format!("Steps[0].Call is {call}, which is not a read")],
        );
    }
    assert!(world.sandbox.calls().iter().all(|call| call.role.is_none()));
}

#[tokio::test(start_paused = true)]
async fn a_new_roles_denials_are_retried_and_a_lasting_one_names_the_action_and_the_role() {
    let (world, _, mut stack) = setup();
    let denial = Fault::error(400, "AccessDeniedException", "No.").on(CALL);
    world.sandbox.inject(denial.clone().times(4));
    stack.add("New", LOOKUP, with(days("app"), "RoleArn", ROLE)).deployed().await;

    world.sandbox.inject(denial.always());
    let reason = stack.add("It", LOOKUP, with(days("app"), "RoleArn", ROLE)).failed().await;
    assert_eq!(reason, format!("The role {ROLE} is denied logs:DescribeLogGroups on us-east-1."));
    let started = Instant::now();
    says(stack.add("It", LOOKUP, days("app")).failed().await, &[LOOKUP_ROLE_ARN, "LookupPolicyArns"]);
    assert!(started.elapsed().as_secs() < 5);
}

#[tokio::test(start_paused = true)]
async fn pages_that_the_model_does_not_describe_are_followed_too() {
    let (_, account, mut stack) = setup();
    let page =
        |name: &str, token: Option<&str>| json!({"logGroups": [{"logGroupName": name}], "nextToken": token});
    account.reply("ListLogGroups", [page("a", Some("more")), page("b", None)]);
    let select = json!({"Names": "logGroups[].logGroupName"});
    stack.add("It", LOOKUP, with(logs("ListLogGroups", json!({})), "Select", select)).deployed().await;
    assert_eq!(stack["It"].attributes["Names"], json!(["a", "b"]));
}

//! The recipes for `Custom::Task`.

use serde_json::json;

use super::{Recipe, account};

#[test]
fn a_migration_runs_once_for_each_version_and_never_on_a_rollback() {
    let aws = account();
    let mut recipe = Recipe::new(&aws, "migration", "schema");

    recipe.deploy(&["SchemaVersion=1"]);
    let function = aws.function(recipe.stack.output("Function"));
    let runs = || {
        let log = function.log();
        Vec::from_iter(log.lines().filter_map(|line| line.strip_prefix("Migrated to version "))).join(",")
    };
    assert_eq!([runs(), recipe.stack.output("Version")], ["1", "1"]);

    recipe.deploy(&["SchemaVersion=2"]);
    assert_eq!([runs(), recipe.stack.output("Version")], ["1,2", "2"]);

    recipe.roll_back(&["SchemaVersion=3"]);
    let reason = recipe.fail_to_deploy(&["SchemaVersion=four"], "Migration");
    assert!(reason.contains("invalid literal for int()"), "{reason}");
    recipe.add_a_queue();
    assert_eq!([runs(), recipe.stack.output("Version")], ["1,2,3", "2"]);

    recipe.stack.delete();
    assert_eq!(runs(), "1,2,3");
}

#[test]
fn a_build_is_awaited_and_one_that_takes_too_long_is_stopped() {
    let aws = account();
    let trust = json!({"Effect": "Allow", "Principal": {"Service": "codebuild.amazonaws.com"}, "Action": "sts:AssumeRole"});
    let trust = json!({"Version": "2012-10-17", "Statement": [trust]});
    let role = format!("iam create-role --role-name builder --assume-role-policy-document {trust}");
    let role = super::text(&aws, &format!("{role} --query Role.Arn"));
    aws.cli_line(&format!(
        "codebuild create-project --name site --service-role {role} --source type=NO_SOURCE --artifacts \
         type=NO_ARTIFACTS --environment type=LINUX_CONTAINER,image=standard,computeType=BUILD_GENERAL1_SMALL"
    ));
    let builds = || {
        let ids = super::text(&aws, "codebuild list-builds --query join(',',ids)").replace(',', " ");
        let query = "sort_by(builds,&buildNumber)[].[sourceVersion,buildStatus]";
        aws.cli_line(&format!("codebuild batch-get-builds --query {query} --ids {ids}"))
    };
    let mut recipe = Recipe::new(&aws, "awaited-build", "build");

    recipe.deploy(&["Project=site", "Commit=a1"]);
    assert_eq!(builds(), json!([["a1", "SUCCEEDED"]]));
    assert!(recipe.stack.output("BuildId").starts_with("site:"));

    recipe.deploy(&["Commit=slow"]);
    assert_eq!(builds(), json!([["a1", "SUCCEEDED"], ["slow", "SUCCEEDED"]]));

    let reason = recipe.fail_to_deploy(&["Commit=broken"], "Build");
    assert!(reason.contains("The build of broken did not succeed"), "{reason}");

    recipe.properties("Build")["ServiceTimeout"] = 20.into();
    let reason = recipe.fail_to_deploy(&["Commit=endless"], "Build");
    assert!(reason.contains("Time ran out at Steps[1] (codebuild:BatchGetBuilds)"), "{reason}");
    assert_eq!(recipe.stack.status(), "UPDATE_ROLLBACK_COMPLETE");

    // Neither rollback, nor the deletion, starts a build.
    recipe.stack.delete();
    let all =
        json!([["a1", "SUCCEEDED"], ["slow", "SUCCEEDED"], ["broken", "FAILED"], ["endless", "STOPPED"]]);
    assert_eq!(builds(), all);
}

#[test]
fn a_cleanup_runs_only_when_its_stack_is_deleted() {
    let aws = account();
    let all = ["/shop/carts-archive/a", "/shop/carts/a", "/shop/carts/b/c", "/shop/new/a", "/shop/old/a"];
    for name in all {
        aws.cli_line(&format!("ssm put-parameter --name {name} --type String --value 1"));
    }
    let names = || {
        aws.cli_line("ssm get-parameters-by-path --path /shop --recursive --query sort(Parameters[].Name)")
    };
    let mut recipe = Recipe::new(&aws, "cleanup", "shop");

    recipe.deploy(&["Path=/shop/old"]);
    recipe.deploy(&["Path=/shop/carts"]);
    recipe.roll_back(&["Path=/shop/new"]);
    assert_eq!(names(), json!(all));

    recipe.stack.delete();
    assert_eq!(names(), json!(["/shop/carts-archive/a", "/shop/new/a", "/shop/old/a"]));
}

//! Refusals that come before any change.

use std::time::Duration;

use cfnkit_testing::{Fault, Operation, function_arn};

use super::*;

#[tokio::test(start_paused = true)]
async fn bad_input_gets_the_cause_and_the_fix_and_changes_nothing() {
    let cases: [(&str, Value, &[&str]); 15] = [
        ("FunctionName", json!("absent"), &["Function absent does not exist", "Check FunctionName"]),
        ("FunctionName", json!("api:live"), &["without a version or alias"]),
        ("FunctionName", json!(function_arn(API).replace("us-east-1", "eu-west-1")), &["is in eu-west-1"]),
        ("FunctionName", json!(function_arn(API).replace("123456", "999999")), &["another account"]),
        ("Code", json!({"S3Bucket": "code", "S3Key": "nope"}), &["no object s3://code/nope", "Upload"]),
        ("Code", json!({"S3Bucket": STATE_BUCKET, "S3Key": "k"}), &["state bucket"]),
        ("Code", json!({"S3Bucket": "code"}), &["Code.S3Key is required"]),
        ("Code", json!({"ZipFile": "x", "FromLatest": true}), &["exactly one of"]),
        ("Code", json!({"ImageUri": "api:1"}), &["package is a zip"]),
        ("Code", json!("./src"), &["local path", "S3Bucket and S3Key"]),
        ("CodeSha256", json!("AAAA"), &["CodeSha256 expects AAAA", "correct CodeSha256"]),
        ("Role", json!("arn:aws:iam::123456789012:role/admin"), &["Role is not a known property"]),
        (
            "Environment",
            variables("{{resolve:secretsmanager:hunter2}}"),
            &["Variables.COLOUR is a dynamic", "ARN"],
        ),
        ("Environment", variables(&"hunter2".repeat(600)), &["allows 4 KB", "SSM"]),
        ("DurableConfig", json!({"ExecutionTimeout": 60}), &["DurableConfig could not be put back"]),
    ];
    for (name, value, phrases) in cases {
        let (world, own) = world();
        let reply = refuse(&world, with(release(&world, "blue"), name, value), phrases).await;
        assert!(!reply.reason.contains("hunter2"), "{}", reply.reason);
        assert_eq!(writes(&world), 0, "{phrases:?}");
        assert_tidy(&world, &own, &[]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_function_without_the_tag_is_refused_whatever_the_role_allows() {
    for role_is_narrow in [true, false] {
        let (world, _) = world();
        world.sandbox.enforce_role(role_is_narrow);
        world.sandbox.set_tags(API, &[("cfnkit:deployments", "disabled")]);
        refuse(&world, release(&world, "blue"), &["Tag the function cfnkit:deployments=enabled"]).await;
        assert_eq!(writes(&world), 0);
    }
}

#[tokio::test(start_paused = true)]
async fn tags_that_lambda_cannot_read_at_first_are_read_again() {
    let (world, own) = world();
    world.sandbox.hide_tags(API, Duration::from_secs(10));
    let blue = deploy(&world, "Blue", release(&world, "blue")).await;
    assert_tidy(&world, &own, &[&blue]);
}

#[tokio::test(start_paused = true)]
async fn tags_that_stay_unreadable_give_lambdas_error_and_do_not_block_a_delete() {
    let (world, own) = world();
    let green = deploy(&world, "Green", from_latest()).await;
    world.sandbox.hide_tags(API, Duration::from_secs(86_400));
    world.sandbox.clear_calls();
    let phrases = ["could not read the tags of function api", "Rate exceeded", "lambda:ListTags"];
    let reply = refuse(&world, release(&world, "blue"), &phrases).await;
    assert!(!reply.reason.contains("Tag the function"), "{}", reply.reason);
    assert_eq!(writes(&world), 0);

    world.ok(resource(&world, "Green").delete(&green.physical_id, from_latest())).await;
    assert_tidy(&world, &own, &[]);
}

#[tokio::test(start_paused = true)]
async fn a_trigger_on_latest_is_named_and_can_be_allowed() {
    const QUEUE: &str = "arn:aws:sqs:us-east-1:123456789012:jobs";
    let triggers: [(fn(&Sandbox), _); 4] = [
        (|it| _ = it.add_event_source_mapping("api:$LATEST", QUEUE, true), QUEUE),
        (|it| it.add_grant(API, "s3.amazonaws.com", "arn:aws:s3:::uploads"), "s3.amazonaws.com"),
        (|it| _ = it.add_event_source_mapping(API, QUEUE, true), QUEUE),
        (|it| it.set_alias(API, "dev", "$LATEST", None).unwrap(), "the alias dev"),
    ];
    for (add_trigger, name) in triggers {
        let (world, _) = world();
        add_trigger(&world.sandbox);
        refuse(&world, release(&world, "blue"), &[name, "AllowLatestTraffic: true"]).await;
        assert_eq!(writes(&world), 0);
        deploy(&world, "Blue", with(release(&world, "blue"), "AllowLatestTraffic", true)).await;
    }
}

#[tokio::test(start_paused = true)]
async fn triggers_that_cannot_reach_latest_are_no_obstacle() {
    let (world, _) = world();
    let blue = deploy(&world, "Blue", release(&world, "blue")).await;
    world.sandbox.set_alias(API, "live", number(&blue), None).unwrap();
    world.sandbox.add_grant("api:live", "s3.amazonaws.com", "arn:aws:s3:::uploads");
    world.sandbox.add_event_source_mapping("api:live", "arn:aws:sqs:us-east-1:123456789012:jobs", true);
    world.sandbox.add_event_source_mapping(API, "arn:aws:sqs:us-east-1:123456789012:old", false);
    deploy(&world, "Green", release(&world, "green")).await;
}

#[tokio::test(start_paused = true)]
async fn variables_that_cannot_be_read_are_never_overwritten() {
    let (world, own) = world();
    world.sandbox.hide_environment(API, true);
    refuse(&world, release(&world, "blue"), &["Environment could not be put back", "kms:Decrypt"]).await;
    let reply = deploy(&world, "Blue", with(from_latest(), "Timeout", 9)).await;
    assert_eq!(published(&world, &reply).settings["Environment"], variables(OWN_SECRET));
    assert_tidy(&world, &own, &[&reply]);
}

#[tokio::test(start_paused = true)]
async fn a_layer_that_could_not_be_put_back_is_found_out_first() {
    let (world, own) = world_with(Code::Zip(zip("own")), json!({"Layers": [LAYER]}));
    world.sandbox.delete_layer(LAYER);
    refuse(&world, with(release(&world, "blue"), "Layers", json!([])), &["Nothing was changed", LAYER]).await;
    assert_tidy(&world, &own, &[]);

    // It is no obstacle while it stays, as only what changes is ever sent.
    let blue = deploy(&world, "Blue", release(&world, "blue")).await;
    assert_tidy(&world, &own, &[&blue]);
}

#[tokio::test(start_paused = true)]
async fn a_durable_functions_key_is_written_back_before_it_is_replaced() {
    let durable = |key| json!({"ExecutionTimeout": 60, "KMSKeyArn": format!("arn:aws:kms:us-east-1:123456789012:key/{key}")});
    let (world, own) = world_with(Code::Zip(zip("own")), json!({"DurableConfig": durable("own")}));
    world.sandbox.inject(Fault::access_denied().on(Operation::UpdateFunctionConfiguration).always());
    refuse(&world, with(from_latest(), "DurableConfig", durable("new")), &["Nothing was changed"]).await;
    assert_tidy(&world, &own, &[]);
}

#[tokio::test(start_paused = true)]
async fn a_customer_managed_runtime_is_kept_and_never_replaced() {
    let runtime =
        json!({"RuntimeArn": "arn:aws:lambda:us-east-1:123456789012:runtime:own", "RuntimeAlias": "live"});
    let (world, own) =
        world_with(Code::Zip(zip("own")), json!({"Runtime": "custom", "RuntimeConfig": runtime}));
    refuse(&world, with(from_latest(), "Runtime", "python3.13"), &["Runtime could not be put back"]).await;
    assert_eq!(writes(&world), 0);
    let blue = deploy(&world, "Blue", release(&world, "blue")).await;
    assert_eq!(published(&world, &blue).settings["RuntimeConfig"], runtime);
    assert_tidy(&world, &own, &[&blue]);
}

#[tokio::test(start_paused = true)]
async fn a_function_on_managed_instances_never_runs_latest_so_its_triggers_are_no_obstacle() {
    let pool = json!({"CapacityProviderArn": "arn:aws:lambda:us-east-1:123456789012:capacity-provider:pool"});
    let settings = json!({"CapacityProviderConfig": {"LambdaManagedInstancesCapacityProviderConfig": pool}});
    let (world, _) = world_with(Code::Zip(zip("own")), settings);
    world.sandbox.add_grant(API, "s3.amazonaws.com", "arn:aws:s3:::uploads");
    deploy(&world, "Blue", release(&world, "blue")).await;
}

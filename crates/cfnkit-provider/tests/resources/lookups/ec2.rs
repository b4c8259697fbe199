use cfnkit_testing::{Fault, LOOKUP_ROLE_ARN, Operation, STATE_BUCKET, failed};
use serde_json::json;

use super::{create, data, direct, world};

#[tokio::test(start_paused = true)]
async fn zones_come_by_name_without_local_and_wavelength_zones() {
    let expected = json!({
        "Names": ["us-east-1a", "us-east-1b", "us-east-1c"],
        "Ids": ["use1-az6", "use1-az2", "use1-az1"],
        "Count": "3",
    });
    assert_eq!(data(&world(), "AvailabilityZones", json!({})).await, expected);
    assert_eq!(data(&world(), "AvailabilityZones", json!({"Count": 1})).await["Ids"], json!(["use1-az6"]));
}

#[tokio::test(start_paused = true)]
async fn a_type_offered_in_two_zones_gives_those_two_and_explains_why_not_three() {
    let world = world();
    world.sandbox.set_zone("us-east-1a", "available", &["m7g.large"]);
    let properties = |count| json!({"Count": count, "InstanceTypes": ["t3.micro", "m7g.large"]});

    assert_eq!(
        data(&world, "AvailabilityZones", properties(2)).await["Names"],
        json!(["us-east-1b", "us-east-1c"])
    );
    let phrases =
        ["Count is 3", "only 2 usable: us-east-1b, us-east-1c.", "us-east-1a does not offer m7g.large."];
    failed(create(&world, "AvailabilityZones", properties(3)).await, &phrases);
}

#[tokio::test(start_paused = true)]
async fn no_usable_zone_is_a_failure_even_without_a_count() {
    let world = world();
    world.sandbox.set_zone("us-east-1b", "impaired", &[]);
    let reply = create(&world, "AvailabilityZones", json!({"InstanceTypes": ["z9.huge"]})).await;
    failed(reply, &["no usable zone", "us-east-1b is impaired.", "us-east-1c does not offer z9.huge."]);
}

#[tokio::test(start_paused = true)]
async fn instance_types_keep_the_candidates_order_and_a_pattern_goes_by_size() {
    let properties = json!({"Candidates": ["m8g.large", "t3.micro", "m7*.*large", "t3.*", "*.metal"]});
    let available = ["t3.micro", "m7g.large", "m7g.2xlarge", "m7g.12xlarge", "t3.small", "m7g.metal"];
    assert_eq!(
        data(&world(), "InstanceTypes", properties).await,
        json!({"Available": available, "First": "t3.micro"})
    );
    let reply = create(&world(), "InstanceTypes", json!({"Candidates": ["z9.*", "m5"]})).await;
    failed(reply, &["us-east-1 offers none of z9.*, m5."]);
}

#[tokio::test(start_paused = true)]
async fn a_direct_call_lists_every_type_from_every_page() {
    let world = world();
    let found = direct(&world, "InstanceTypes", json!({"Candidates": ["*"]})).await;
    assert_eq!(found["Available"].as_array().unwrap().len(), 10);
    let roles: Vec<_> = world.sandbox.calls().into_iter().map(|call| call.role).collect();
    assert_eq!(roles, [None, Some(LOOKUP_ROLE_ARN.into()), Some(LOOKUP_ROLE_ARN.into())]);
}

#[tokio::test(start_paused = true)]
async fn an_account_without_a_default_vpc_gives_empty_text() {
    let world = world();
    assert_eq!(data(&world, "Account", json!({})).await["DefaultVpcId"], "vpc-0def0000000000000");
    world.sandbox.delete_default_vpc();
    assert_eq!(data(&world, "Account", json!({})).await, json!({"Platforms": ["VPC"], "DefaultVpcId": ""}));
}

#[tokio::test(start_paused = true)]
async fn throttles_resets_and_silence_are_retried() {
    let world = world();
    for fault in [Fault::slow_down(), Fault::reset_before(), Fault::hang(), Fault::internal_error()] {
        world.sandbox.inject(fault.on(Operation::DescribeEc2));
    }
    assert_eq!(direct(&world, "AvailabilityZones", json!({})).await["Count"], "3");
    assert_eq!(world.sandbox.calls().len(), 6);
}

#[tokio::test(start_paused = true)]
async fn a_denial_names_the_action_and_the_parameter() {
    let world = world();
    world.sandbox.inject(Fault::access_denied().on(Operation::DescribeEc2));
    failed(
        create(&world, "Account", json!({})).await,
        &["ec2:DescribeAccountAttributes", LOOKUP_ROLE_ARN, "LookupPolicyArns"],
    );
}

#[tokio::test(start_paused = true)]
async fn a_chosen_zone_keeps_its_position_or_fails_the_update() {
    let world = world();
    let mut stack = world.stack("app");
    world.sandbox.set_zone("us-east-1a", "unavailable", &[]);
    stack.add("Zones", "Custom::AvailabilityZones", json!({"Count": 2})).deployed().await;
    world.sandbox.set_zone("us-east-1a", "available", &[]);
    stack.update("Zones", json!({"Count": 3})).deployed().await;
    assert_eq!(stack["Zones"].attributes["Names"], json!(["us-east-1b", "us-east-1c", "us-east-1a"]));
    assert_eq!(stack["Zones"].attributes["Ids"], json!(["use1-az2", "use1-az1", "use1-az6"]));

    world.sandbox.set_zone("us-east-1c", "available", &["m7g.large"]);
    let with_type = json!({"Count": 2, "InstanceTypes": ["m7g.large"]});
    let reason = stack.update("Zones", with_type.clone()).failed().await;
    assert!(
        reason.contains("us-east-1c does not offer m7g.large") && reason.contains("new logical id"),
        "{reason}"
    );
    stack.remove("Zones").add("Afresh", "Custom::AvailabilityZones", with_type).deployed().await;
    assert_eq!(stack["Afresh"].attributes["Names"], json!(["us-east-1a", "us-east-1b"]));
}

#[tokio::test(start_paused = true)]
async fn a_direct_callers_zones_keep_their_positions_too() {
    let world = world();
    let mut names = json!(null);
    for (state, count) in [("unavailable", 1), ("available", 2)] {
        world.sandbox.set_zone("us-east-1a", state, &[]);
        let call = json!({
            "ResourceType": "Custom::AvailabilityZones", "RequestType": "Update", "Owner": "zones",
            "ResourceProperties": {"Count": count},
        });
        names = world.invoke(&call).await.unwrap()["Data"]["Names"].take();
    }
    assert_eq!(names, json!(["us-east-1b", "us-east-1a"]));
}

#[tokio::test(start_paused = true)]
async fn zones_that_were_chosen_before_answers_were_kept_keep_their_positions() {
    let world = world();
    let mut stack = world.stack("app");
    world.sandbox.set_zone("us-east-1a", "available", &["m7g.large"]);
    stack.add("Zones", "Custom::AvailabilityZones", json!({"Count": 2})).deployed().await;
    world.sandbox.objects(STATE_BUCKET).keys().for_each(|key| world.sandbox.delete_object(STATE_BUCKET, key));

    let reason = stack.update("Zones", json!({"Count": 2, "InstanceTypes": ["m7g.large"]})).failed().await;
    assert!(reason.starts_with("us-east-1a was chosen before"), "{reason}");
    assert_eq!(stack["Zones"].attributes["Names"], json!(["us-east-1a", "us-east-1b"]));
}

use cfnkit_testing::{Fault, InMemory, Operation, REGION, failed, succeeded};
use serde_json::{Value, json};

use super::{create, data, lookup, world};
use crate::with;

const VPC: &str = "AWS::EC2::VPC";

fn holding(type_name: &str, properties: Value) -> InMemory {
    let world = world();
    world.sandbox.put_resource(REGION, type_name, "it", properties);
    world
}

fn network() -> InMemory {
    let tags = json!([{"Key": "Name", "Value": "main"}, {"Key": "Team", "Value": "web"}]);
    holding(
        VPC,
        json!({"CidrBlock": "10.0.0.0/16", "EnableDnsSupport": false, "Ipv6CidrBlocks": [], "Tags": tags}),
    )
}

fn of(type_name: &str, select: Value) -> Value {
    json!({"TypeName": type_name, "Identifier": "it", "Select": select})
}

#[tokio::test(start_paused = true)]
async fn each_selected_name_becomes_an_attribute() {
    let select = json!({
        "Dns": "EnableDnsSupport",
        "First": "Tags[0]",
        "Keys": "join(', ', Tags[].Key)",
        "Name": "Tags[?Key=='Name'].Value | [0]",
        "Owner": "Owner || 'nobody'",
        "V6": "Ipv6CidrBlocks",
    });
    let expected = json!({
        "Dns": "false", "First.Key": "Name", "First.Value": "main", "Keys": "Name, Team", "Name": "main",
        "Owner": "nobody", "V6": [],
    });
    assert_eq!(data(&network(), "Lookup", of(VPC, select)).await, expected);
}

#[tokio::test(start_paused = true)]
async fn a_changed_refresh_reads_again_under_the_same_id() {
    let world = network();
    let old = of(VPC, json!({"Cidr": "CidrBlock"}));
    let created = succeeded(create(&world, "Lookup", old.clone()).await);
    world.sandbox.put_resource(REGION, VPC, "it", json!({"CidrBlock": "10.9.0.0/16"}));

    let update = lookup(&world, "Lookup").update(&created.physical_id, old.clone(), with(old, "Refresh", 2));
    let updated = succeeded(world.send(&update).await);

    assert_eq!([&created.data["Cidr"], &updated.data["Cidr"]], ["10.0.0.0/16", "10.9.0.0/16"]);
    assert_eq!(updated.physical_id, created.physical_id);
}

#[tokio::test(start_paused = true)]
async fn selections_that_match_nothing_fail_together_and_list_the_properties() {
    let reply =
        create(&network(), "Lookup", of(VPC, json!({"A": "Cidr", "B": "Tags[?Key=='x'].Value"}))).await;
    let properties = "has the properties CidrBlock, EnableDnsSupport, Ipv6CidrBlocks, Tags.";
    failed(reply, &["Select.A (Cidr) matches nothing", "Select.B", properties]);
}

#[tokio::test(start_paused = true)]
async fn a_resource_is_looked_for_in_the_region_named() {
    let world = world();
    world.sandbox.put_resource("eu-west-1", VPC, "it", json!({"CidrBlock": "10.1.0.0/16"}));
    let properties = of(VPC, json!({"Cidr": "CidrBlock"}));
    failed(create(&world, "Lookup", properties.clone()).await, &["no AWS::EC2::VPC it in us-east-1"]);
    failed(
        create(&world, "Lookup", with(properties.clone(), "Region", "example.com/")).await,
        &["Region", "pattern"],
    );
    failed(
        create(&world, "Lookup", with(properties.clone(), "TypeName", "AWS::No::Such")).await,
        &["no resource type"],
    );
    assert_eq!(data(&world, "Lookup", with(properties, "Region", "eu-west-1")).await["Cidr"], "10.1.0.0/16");
}

#[tokio::test(start_paused = true)]
async fn a_costly_or_broken_expression_is_refused_before_any_call() {
    let world = network();
    for (expression, phrase) in [
        (["[@,@]"; 30].join("|"), "could multiply"),
        (format!("{}@{}", "to_string([".repeat(15), "])".repeat(15)), "could multiply"),
        ("join(to_string(@), Tags[].Key)".into(), "literal separator"),
        ("(".repeat(200), "32 brackets"),
        ("a.".repeat(200), "256 characters"),
        ("Tags[".into(), "is not JMESPath"),
    ] {
        failed(create(&world, "Lookup", of(VPC, json!({"It": expression}))).await, &["Select.It", phrase]);
    }
    failed(create(&world, "Lookup", of(VPC, json!({}))).await, &["Select must have 1 to 50"]);
    assert_eq!(world.sandbox.calls(), []);
}

#[tokio::test(start_paused = true)]
async fn the_deepest_expressions_allowed_fit_the_stack() {
    for expression in [format!("a{}", ".a".repeat(127)), format!("a{}", ".*".repeat(127))] {
        failed(create(&network(), "Lookup", of(VPC, json!({"It": expression}))).await, &["Select.It"]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_secret_is_withheld_unless_it_is_asked_for() {
    let function = "AWS::Lambda::Function";
    let world = holding(
        function,
        json!({"Environment": {"Variables": {"DB": "hunter2"}}, "L": [{"ClientSecret": "x"}]}),
    );
    assert_eq!(
        data(&world, "Lookup", of(function, json!({"All": "to_string(@)"}))).await["All"],
        r#"{"L":[{}]}"#
    );

    let properties = of(function, json!({"Db": "Environment.Variables.DB"}));
    failed(
        create(&world, "Lookup", properties.clone()).await,
        &["RevealSecrets is true: ClientSecret, Environment."],
    );
    let revealed = succeeded(create(&world, "Lookup", with(properties, "RevealSecrets", true)).await);
    assert_eq!((&revealed.data["Db"], revealed.no_echo), (&json!("hunter2"), true));
}

#[tokio::test(start_paused = true)]
async fn a_secure_string_is_never_returned() {
    let parameter = "AWS::SSM::Parameter";
    let world = holding(parameter, json!({"Type": "SecureString", "Value": "hunter2"}));
    let properties = with(of(parameter, json!({"It": "Value"})), "RevealSecrets", true);
    failed(create(&world, "Lookup", properties).await, &["never returned"]);
}

#[tokio::test(start_paused = true)]
async fn a_denial_of_the_types_own_call_names_it_and_the_parameter() {
    let world = network();
    world.sandbox.inject(
        Fault::error(400, "GeneralServiceException", "not authorized to perform: ec2:DescribeVpcs")
            .on(Operation::GetResource),
    );
    failed(
        create(&world, "Lookup", of(VPC, json!({"It": "@"}))).await,
        &["ec2:DescribeVpcs", "LookupPolicyArns"],
    );
}

#[tokio::test(start_paused = true)]
async fn a_rollback_gets_the_earlier_answer_and_a_return_to_old_properties_reads_again() {
    let world = network();
    let mut stack = world.stack("app");
    let refreshed = |refresh| with(of(VPC, json!({"Cidr": "CidrBlock"})), "Refresh", refresh);
    stack.add("Vpc", "Custom::Lookup", refreshed("1")).deployed().await;

    world.sandbox.put_resource(REGION, VPC, "it", json!({"CidrBlock": "10.9.0.0/16"}));
    stack.update("Vpc", refreshed("2")).rolled_back().await;
    assert_eq!(stack["Vpc"].attributes["Cidr"], "10.0.0.0/16");
    world.sandbox.put_resource(REGION, VPC, "it", json!({}));
    stack.update("Vpc", refreshed("2")).failed().await;
    assert_eq!(stack["Vpc"].attributes["Cidr"], "10.0.0.0/16");

    for (refresh, cidr) in [("2", "10.2.0.0/16"), ("1", "10.1.0.0/16")] {
        world.sandbox.put_resource(REGION, VPC, "it", json!({"CidrBlock": cidr}));
        stack.update("Vpc", refreshed(refresh)).deployed().await;
        assert_eq!(stack["Vpc"].attributes["Cidr"], cidr);
    }
}

#[tokio::test(start_paused = true)]
async fn a_secret_answer_is_not_kept_so_its_rollback_reads_again() {
    let world = holding("AWS::RDS::DBInstance", json!({"MasterUserPassword": "hunter2"}));
    let mut stack = world.stack("app");
    let revealing =
        with(of("AWS::RDS::DBInstance", json!({"Secret": "MasterUserPassword"})), "RevealSecrets", true);
    stack.add("Db", "Custom::Lookup", revealing.clone()).deployed().await;
    stack.update("Db", with(revealing, "Refresh", "2")).rolled_back().await;
    assert_eq!(stack["Db"].attributes["Secret"], "hunter2");
    assert!(!world.state().contains("hunter2"));
}

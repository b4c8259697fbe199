//! `examples/existing-vpc` and the other lookups.

use cfnkit_e2e::{Emulator, Ministack, Stack, repository};
use serde_json::{Value, json};

/// Makes a VPC with these subnets, and gives the stack parameter that names it.
fn vpc_parameter(aws: &Ministack, cidr: &str, subnets: &[String]) -> String {
    let vpc = aws.cli(&["ec2", "create-vpc", "--cidr-block", cidr, "--query", "Vpc.VpcId"]);
    let vpc = vpc.as_str().unwrap();
    for subnet in subnets {
        aws.cli(&["ec2", "create-subnet", "--vpc-id", vpc, "--cidr-block", subnet]);
    }
    // ministack's Cloud Control reads only what it was told of itself.
    let state = json!({"Id": vpc, "VpcId": vpc, "CidrBlock": cidr}).to_string();
    aws.cli(&["cloudcontrol", "create-resource", "--type-name", "AWS::EC2::VPC", "--desired-state", &state]);
    format!("VpcId={vpc}")
}

/// The zone and the address range of each of the stack's subnets.
fn subnets(aws: &Ministack, stack: &Stack) -> Value {
    let query = "Subnets[0].[AvailabilityZone,CidrBlock]";
    let placed = |id| aws.cli_line(&format!("ec2 describe-subnets --subnet-ids {id} --query {query}"));
    stack.output("Subnets").split(',').map(placed).collect()
}

#[test]
fn a_vpc_id_is_enough_for_a_security_group_and_subnets_in_usable_zones() {
    let moto = Emulator::moto();
    let aws = Ministack::beside(&moto);
    aws.install_provider();
    // A default VPC has a /20 in each zone, from the start of its range. The largest region has six zones.
    let cidr = "172.31.0.0/16";
    let default_subnets: Vec<_> = (0..6).map(|zone| format!("172.31.{}.0/20", zone * 16)).collect();
    let vpc = vpc_parameter(&aws, cidr, &default_subnets);
    let template = repository("examples/existing-vpc/template.yaml");
    let stack = aws.stack("app", template.clone());

    stack.deploy(&[&vpc]);

    let (group, query) =
        (stack.output("SecurityGroup"), "SecurityGroups[].IpPermissions[].IpRanges[].CidrIp");
    assert_eq!(
        aws.cli(&["ec2", "describe-security-groups", "--group-ids", &group, "--query", query]),
        json!([cidr])
    );
    assert_eq!(
        subnets(&aws, &stack),
        json!([["us-east-1a", "172.31.254.0/24"], ["us-east-1b", "172.31.255.0/24"]])
    );

    let small = aws.stack("small", template);
    small.deploy(&[&vpc_parameter(&aws, "10.42.0.0/20", &[]), "PrefixLength=20"]);
    assert_eq!(
        subnets(&aws, &small),
        json!([["us-east-1a", "10.42.14.0/24"], ["us-east-1b", "10.42.15.0/24"]])
    );

    let reason = stack.fail_to_deploy(&[&vpc, "InstanceType=z9.huge"], "Zones");
    assert!(reason.contains("us-east-1a does not offer z9.huge"), "{reason}");
    assert_eq!(stack.status(), "UPDATE_ROLLBACK_COMPLETE");
    stack.delete();
}

#[test]
fn a_preflight_counts_what_the_account_uses() {
    let moto = Emulator::moto();
    let aws = Ministack::beside(&moto);
    aws.install_provider();
    moto.cli(&["ec2", "create-internet-gateway"]);
    let stack = aws.stack("app", repository("tests/templates/lookups.yaml"));

    stack.deploy(&["Networks=1"]);
    assert_eq!(stack.output("DefaultVpc"), "", "moto's account attribute is always `none`");
    assert_eq!(stack.output("Smallest"), "t3.nano");
    assert_eq!(stack.output("Unchecked"), "");

    let reason = stack.fail_to_deploy(&["Networks=5"], "Check");
    for problem in ["VPCs: the stack needs 5 beside 1 in use", "Internet gateways: the stack needs 5 beside"]
    {
        assert!(reason.contains(problem), "{reason}");
    }
}

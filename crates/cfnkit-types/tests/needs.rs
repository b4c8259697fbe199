//! What a template and its values need of a region.

use cfnkit_template::evaluate::Inputs;
use cfnkit_template::read;
use cfnkit_types::preflight::needs::Needs;

fn needs(source: &str, values: &[(&str, &str)]) -> Needs {
    let values = values.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
    Needs::of(read(source).unwrap(), &Inputs { values, ..Inputs::default() }).unwrap()
}

fn on_demand(needs: &Needs) -> Vec<(&str, u32)> {
    needs.on_demand.iter().map(|(name, count)| (name.as_str(), *count)).collect()
}

/// A group with these properties, beside launch templates and configurations that it may name.
fn group(properties: &str) -> Needs {
    let source = format!(
        "
Resources:
  Plain: {{Type: AWS::EC2::LaunchTemplate, Properties: {{LaunchTemplateName: web, LaunchTemplateData: {{InstanceType: m5.large}}}}}}
  Spot:
    Type: AWS::EC2::LaunchTemplate
    Properties: {{LaunchTemplateData: {{InstanceType: c5.large, InstanceMarketOptions: {{MarketType: spot}}}}}}
  Hosted:
    Type: AWS::EC2::LaunchTemplate
    Properties: {{LaunchTemplateData: {{InstanceType: c5.large, Placement: {{Tenancy: host}}}}}}
  Block:
    Type: AWS::EC2::LaunchTemplate
    Properties: {{LaunchTemplateData: {{InstanceType: c5.large, InstanceMarketOptions: {{MarketType: capacity-block}}}}}}
  Old: {{Type: AWS::AutoScaling::LaunchConfiguration, Properties: {{InstanceType: t2.micro}}}}
  OldSpot: {{Type: AWS::AutoScaling::LaunchConfiguration, Properties: {{InstanceType: t2.small, SpotPrice: 0.1}}}}
  Group: {{Type: AWS::AutoScaling::AutoScalingGroup, Properties: {{{properties}}}}}"
    );
    needs(&source, &[])
}

#[test]
fn only_resources_whose_condition_holds_are_counted() {
    let source = "
Parameters: {Env: {Type: String}}
Conditions: {IsProd: !Equals [!Ref Env, prod]}
Resources:
  Vpc: {Type: AWS::EC2::VPC}
  Gateway: {Type: AWS::EC2::InternetGateway, Condition: IsProd}
  Address: {Type: AWS::EC2::EIP}
  Managed: {Type: AWS::EC2::EIP, Properties: {IpamPoolId: !ImportValue pool}}
  OwnAddress: {Type: AWS::EC2::EIP, Properties: {PublicIpv4Pool: ipv4pool-ec2-1}}";
    let counts = |needs: &Needs| (needs.vpcs, needs.internet_gateways, needs.elastic_ips);

    assert_eq!(counts(&needs(source, &[("Env", "prod")])), (1, 1, 1));
    let dev = needs(source, &[("Env", "dev")]);
    assert_eq!((counts(&dev), dev.unknown.len()), ((1, 0, 1), 0));
    assert_eq!(Vec::from_iter(dev.resource_types), ["AWS::EC2::EIP", "AWS::EC2::VPC"]);
    assert_eq!(
        needs(source, &[]).unknown,
        ["Gateway: The resource's condition IsProd needs a value for Env. Give it with -p."]
    );
}

#[test]
fn an_instance_type_is_followed_through_references_branches_mappings_and_variables() {
    let source = "
Parameters: {Size: {Type: String, Default: t3.micro}}
Variables: {Loud: {Kit::Lower: !Ref Size}}
Mappings: {Sizes: {eu-west-1: {Web: m5.large}}}
Conditions: {InIreland: !Equals [!Ref AWS::Region, eu-west-1]}
Resources:
  A: {Type: AWS::EC2::Instance, Properties: {InstanceType: !Ref Loud}}
  B: {Type: AWS::EC2::Instance, Properties: {InstanceType: !FindInMap [Sizes, !Ref AWS::Region, Web]}}
  C: {Type: AWS::EC2::Instance, Properties: {InstanceType: !If [InIreland, m5.large, z1d.large]}}
  Template: {Type: AWS::EC2::LaunchTemplate, Properties: {LaunchTemplateData: {InstanceType: r5.large}}}
  D:
    Type: AWS::EC2::Instance
    Properties:
      InstanceType: !If [InIreland, !Ref AWS::NoValue, z1d.large]
      LaunchTemplate: {LaunchTemplateId: !Ref Template}";

    let needs = needs(source, &[("AWS::Region", "eu-west-1"), ("Size", "C5.LARGE")]);

    assert_eq!(on_demand(&needs), [("c5.large", 1), ("m5.large", 2), ("r5.large", 1)]);
    assert_eq!(needs.unknown, [""; 0]);
}

#[test]
fn a_group_counts_at_the_size_that_it_starts_with() {
    let desired =
        group("MinSize: 1, DesiredCapacity: 3, MaxSize: 9, LaunchTemplate: {LaunchTemplateId: !Ref Plain}");
    assert_eq!(on_demand(&desired), [("m5.large", 3)]);
    assert_eq!(desired.unknown, ["Group: The group is counted at its first size, 3, and may grow to 9."]);
    assert_eq!(on_demand(&group("MinSize: 2, LaunchTemplate: {LaunchTemplateName: web}")), [("m5.large", 2)]);
    assert_eq!(on_demand(&group("MinSize: '4', LaunchConfigurationName: !Ref Old")), [("t2.micro", 4)]);
}

#[test]
fn instances_with_a_quota_of_their_own_must_be_offered_but_are_not_on_demand() {
    for launch in [
        "LaunchTemplate: {LaunchTemplateId: !Ref Spot}",
        "LaunchTemplate: {LaunchTemplateId: !Ref Hosted}",
        "LaunchTemplate: {LaunchTemplateId: !Ref Block}",
        "LaunchConfigurationName: !Ref OldSpot",
        "MixedInstancesPolicy: {LaunchTemplate: {
           LaunchTemplateSpecification: {LaunchTemplateId: !Ref Hosted}, Overrides: [{InstanceType: r5.large}]}}",
    ] {
        let needs = group(&format!("MinSize: 2, MaxSize: 5, {launch}"));
        assert_eq!((on_demand(&needs), needs.unknown.len()), (vec![], 0), "{launch}");
        assert!(needs.instance_types.contains("c5.large") && needs.instance_types.contains("t2.small"));
    }
}

#[test]
fn an_instance_on_a_dedicated_host_is_not_on_demand() {
    let source = "
Resources:
  Host: {Type: AWS::EC2::Host}
  Hosted: {Type: AWS::EC2::LaunchTemplate, Properties: {LaunchTemplateData: {Placement: {HostId: !Ref Host}}}}
  A: {Type: AWS::EC2::Instance, Properties: {InstanceType: m5.large, Tenancy: host}}
  B: {Type: AWS::EC2::Instance, Properties: {InstanceType: m5.large, HostId: !Ref Host}}
  C: {Type: AWS::EC2::Instance, Properties: {InstanceType: m5.large, LaunchTemplate: {LaunchTemplateId: !Ref Hosted}}}
  D: {Type: AWS::EC2::Instance, Properties: {InstanceType: c5.large, Tenancy: dedicated}}";

    let needs = needs(source, &[]);

    assert_eq!((on_demand(&needs), needs.unknown.len()), (vec![("c5.large", 1)], 0));
    assert!(needs.instance_types.contains("m5.large"));
}

#[test]
fn a_regional_nat_gateway_that_takes_its_own_addresses_is_listed() {
    let source = "
Resources:
  Zonal: {Type: AWS::EC2::NatGateway, Properties: {AllocationId: eipalloc-1}}
  Manual: {Type: AWS::EC2::NatGateway, Properties: {AvailabilityMode: regional, AvailabilityZoneAddresses: [{}]}}
  Automatic: {Type: AWS::EC2::NatGateway, Properties: {AvailabilityMode: regional}}";

    let needs = needs(source, &[]);

    assert_eq!(needs.elastic_ips, 0);
    assert_eq!(
        needs.unknown,
        ["Automatic: The addresses that the gateway takes in each zone are not counted."]
    );
}

#[test]
fn a_group_that_takes_its_cheapest_override_is_not_counted_as_its_first() {
    let needs = group(
        "MinSize: 2, MixedInstancesPolicy: {
           InstancesDistribution: {OnDemandAllocationStrategy: lowest-price},
           LaunchTemplate: {Overrides: [{InstanceType: r5.24xlarge}, {InstanceType: r5.large}]}}",
    );
    assert_eq!((on_demand(&needs), needs.unknown.len()), (vec![], 1));
}

#[test]
fn what_somebodys_macro_may_replace_is_not_asked_of_the_region() {
    let source = "
Transform: S3Objects
Resources:
  File: {Type: AWS::S3::Object}
  Web: {Type: AWS::EC2::Instance, Properties: {InstanceType: '%size%'}}";

    let needs = needs(source, &[]);

    assert_eq!((needs.resource_types.len(), needs.instance_types.len(), needs.on_demand.len()), (0, 0, 0));
    assert!(needs.unknown[0].starts_with("S3Objects: "), "{:?}", needs.unknown);
}

#[test]
fn a_mixed_group_counts_its_on_demand_share_as_its_first_override() {
    let mixed = |overrides: &str| {
        group(&format!(
            "MinSize: 12, MixedInstancesPolicy: {{
               InstancesDistribution: {{OnDemandBaseCapacity: 2, OnDemandPercentageAboveBaseCapacity: 25}},
               LaunchTemplate: {{LaunchTemplateSpecification: {{LaunchTemplateId: !Ref Plain}}, Overrides: [{overrides}]}}}}"
        ))
    };
    assert_eq!(on_demand(&mixed("")), [("m5.large", 5)]);
    let weighted = mixed("{InstanceType: r5.xlarge, WeightedCapacity: 2}, {InstanceType: r6i.large}");
    assert_eq!(on_demand(&weighted), [("r5.xlarge", 3)]);
    assert!(weighted.instance_types.contains("r6i.large"));
}

#[test]
fn what_cannot_be_worked_out_is_listed_and_is_no_type_for_the_region_to_lack() {
    let source = "
Transform: [AWS::Serverless-2016-10-31, AWS::LanguageExtensions, AWS::CodeDeployBlueGreen]
Resources:
  Function: {Type: AWS::Serverless::Function}
  Own: {Type: Custom::Own, Properties: {ServiceToken: arn}}
  Child: {Type: AWS::CloudFormation::Stack}
  Part: {Type: Acme::Net::Vpc::MODULE}
  Fn::ForEach::Queues: [Name, [A, B], {'Queue${Name}': {Type: AWS::SQS::Queue}}]
  Nodes: {Type: AWS::EKS::Nodegroup}
  Late: {Type: AWS::EC2::Instance, Properties: {InstanceType: !GetAtt Own.Size}}
  Foreign: {Type: AWS::EC2::Instance, Properties: {LaunchTemplate: {LaunchTemplateId: lt-1}}}";

    let needs = needs(source, &[]);

    let subjects: Vec<_> = needs.unknown.iter().map(|line| line.split_once(": ").unwrap().0).collect();
    assert_eq!(
        subjects,
        [
            "SAM",
            "AWS::CodeDeployBlueGreen",
            "Child",
            "Part",
            "Fn::ForEach::Queues",
            "Nodes",
            "Late",
            "Foreign"
        ]
    );
    let types = ["AWS::EC2::Instance", "AWS::EKS::Nodegroup", "AWS::Lambda::Function"];
    assert_eq!(Vec::from_iter(needs.resource_types), types);
}

#[test]
fn a_secret_decides_a_condition_but_is_never_repeated() {
    let source = "
Parameters: {Key: {Type: String, NoEcho: true}}
Conditions: {HasKey: !Not [!Equals [!Ref Key, '']]}
Resources:
  Vpc: {Type: AWS::EC2::VPC, Condition: HasKey}
  Web: {Type: AWS::EC2::Instance, Properties: {InstanceType: !Ref Key}}";

    let needs = needs(source, &[("Key", "hunter2")]);

    assert_eq!(needs.vpcs, 1);
    assert_eq!(needs.unknown, ["Web: The resource's InstanceType comes from Key, which is NoEcho."]);
    assert!(!format!("{needs:?}").contains("hunter2"));
}

Type: Custom::ApiLookup
Valid: { Call: "ec2:DescribeVpcs", Select: { Id: "one(Vpcs[?IsDefault]).VpcId" } }
Changed:
  RoleArn: arn:aws:iam::123456789012:role/cfnkit/reader
  Steps:
    - { Name: types, Call: "ec2:DescribeInstanceTypes" }
    - { Name: vpcs, Call: "ec2:DescribeVpcs" }
  Select: { Id: "one(vpcs.Vpcs).VpcId", Types: "length(types.InstanceTypes)" }
Invalid:
  - { Call: "ec2:DeleteVpc", Parameters: { VpcId: vpc-0def0000000000000 }, Select: { Id: VpcId } }
  - { Call: "ec2:DescribeInstanceTypes", Select: { Id: "one(InstanceTypes).InstanceType" } }
  - { Call: "ssm:GetParameter", Parameters: { Name: /demo/missing }, Select: { Id: Parameter.ARN } }

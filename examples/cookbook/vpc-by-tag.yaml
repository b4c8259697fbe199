AWSTemplateFormatVersion: "2010-09-09"
Transform: Cfnkit
Description: Finds a VPC by its Name tag, and its subnets by their Tier tag.

Parameters:
  VpcName:
    Type: String
  Tier:
    Type: String
    Default: private

Resources:
  Network:
    Type: Custom::ApiLookup
    Properties:
      Steps:
        - Name: vpcs
          Call: ec2:DescribeVpcs
          Parameters:
            Filters:
              - {Name: "tag:Name", Values: [!Ref VpcName]}
        - Name: subnets
          Call: ec2:DescribeSubnets
          Parameters:
            Filters:
              # one() fails unless exactly one VPC has the tag.
              - {Name: vpc-id, Values.$: "[one(vpcs.Vpcs).VpcId]"}
              - {Name: "tag:Tier", Values: [!Ref Tier]}
          Assert: subnets.Subnets
          Message: !Sub The VPC ${VpcName} has no subnet whose Tier is ${Tier}.
      Select:
        VpcId: one(vpcs.Vpcs).VpcId
        # EC2 lists subnets in no fixed order.
        SubnetIds: sort(subnets.Subnets[].SubnetId)

  Group:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: A group in the VPC that was found.
      VpcId: !GetAtt Network.VpcId

Outputs:
  SecurityGroup:
    Value: !GetAtt Group.GroupId
  SubnetIds:
    Value: !Join [",", !GetAtt Network.SubnetIds]

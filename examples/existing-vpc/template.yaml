AWSTemplateFormatVersion: "2010-09-09"
Description: Two subnets and a security group in a VPC that is known only by its id.

Parameters:
  VpcId:
    Type: String
    Description: An existing VPC, of /20 or larger, whose fifteenth and sixteenth /24 are free.
    AllowedPattern: vpc-[0-9a-f]+
  InstanceType:
    Type: String
    Default: t3.micro
    Description: The subnets go in zones that offer this.

Resources:
  Vpc:
    Type: Custom::Lookup
    Properties:
      ServiceToken: !ImportValue cfnkit-service-token
      ServiceTimeout: 120
      TypeName: AWS::EC2::VPC
      Identifier: !Ref VpcId
      Select:
        Cidr: CidrBlock

  Zones:
    Type: Custom::AvailabilityZones
    Properties:
      ServiceToken: !ImportValue cfnkit-service-token
      ServiceTimeout: 120
      Count: 2
      InstanceTypes: [!Ref InstanceType]

  Internal:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: HTTPS from inside the VPC
      VpcId: !Ref VpcId
      SecurityGroupIngress:
        - IpProtocol: tcp
          FromPort: 443
          ToPort: 443
          CidrIp: !GetAtt Vpc.Cidr

  FirstSubnet:
    Type: AWS::EC2::Subnet
    Properties:
      VpcId: !Ref VpcId
      AvailabilityZone: !Select [0, !GetAtt Zones.Names]
      CidrBlock: !Select [14, !Cidr [!GetAtt Vpc.Cidr, 16, 8]]

  SecondSubnet:
    Type: AWS::EC2::Subnet
    Properties:
      VpcId: !Ref VpcId
      AvailabilityZone: !Select [1, !GetAtt Zones.Names]
      CidrBlock: !Select [15, !Cidr [!GetAtt Vpc.Cidr, 16, 8]]

Outputs:
  SecurityGroup:
    Value: !GetAtt Internal.GroupId
  Subnets:
    Value: !Join [",", [!Ref FirstSubnet, !Ref SecondSubnet]]

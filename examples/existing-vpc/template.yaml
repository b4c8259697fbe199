AWSTemplateFormatVersion: "2010-09-09"
Description: Two subnets and a security group in a VPC that is known only by its id.

Parameters:
  VpcId:
    Type: String
    Description: An existing VPC whose last two /24 blocks are free, as those of a default VPC are.
    AllowedPattern: vpc-[0-9a-f]+
  PrefixLength:
    Type: String
    Default: "16"
    AllowedValues: ["16", "17", "18", "19", "20"]
    Description: The size of the VPC's address range, such as 16 for 172.31.0.0/16.
  InstanceType:
    Type: String
    Default: t3.micro
    Description: The subnets go in zones that offer this.

Mappings:
  # How many /24 blocks a VPC has, and the indexes of the last two. Default subnets start from the other end.
  Blocks:
    "16": {Count: 256, First: 254, Second: 255}
    "17": {Count: 128, First: 126, Second: 127}
    "18": {Count: 64, First: 62, Second: 63}
    "19": {Count: 32, First: 30, Second: 31}
    "20": {Count: 16, First: 14, Second: 15}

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
      CidrBlock: !Select
        - !FindInMap [Blocks, !Ref PrefixLength, First]
        - !Cidr [!GetAtt Vpc.Cidr, !FindInMap [Blocks, !Ref PrefixLength, Count], 8]

  SecondSubnet:
    Type: AWS::EC2::Subnet
    Properties:
      VpcId: !Ref VpcId
      AvailabilityZone: !Select [1, !GetAtt Zones.Names]
      CidrBlock: !Select
        - !FindInMap [Blocks, !Ref PrefixLength, Second]
        - !Cidr [!GetAtt Vpc.Cidr, !FindInMap [Blocks, !Ref PrefixLength, Count], 8]

Outputs:
  SecurityGroup:
    Value: !GetAtt Internal.GroupId
  Subnets:
    Value: !Join [",", [!Ref FirstSubnet, !Ref SecondSubnet]]

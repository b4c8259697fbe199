AWSTemplateFormatVersion: '2010-09-09'
Description: The network settings of a cluster, in a VPC that you already have.
Transform: Cfnkit

Metadata:
  AWS::CloudFormation::Interface:
    ParameterGroups:
      - Label: {default: Network}
        Parameters: [Vpc, Zones, FirstSubnet, SecondSubnet, ThirdSubnet]
      - Label: {default: Licence}
        Parameters: [Licence, AcceptTerms]
      - Label: {default: Nodes and alerts}
        Section: Advanced
        Parameters: [NodeType, Port, SendAlerts, AlertAddress]
    ParameterLabels:
      Vpc: {default: VPC}
      Zones: {default: Availability zones}
      FirstSubnet: {default: First subnet}
      SecondSubnet: {default: Second subnet}
      ThirdSubnet: {default: Third subnet}
      Licence: {default: Licence text}
      AcceptTerms: {default: I accept the licence's terms}
      NodeType: {default: Instance type}
      SendAlerts: {default: Send alerts by email}
      AlertAddress: {default: Address for alerts}

Parameters:
  Vpc:
    Type: AWS::EC2::VPC::Id
    Required: true
  Zones:
    Type: List<AWS::EC2::AvailabilityZone::Name>
    Description: Two or three zones.
    Min: 2
    Max: 3
  FirstSubnet:
    Type: AWS::EC2::Subnet::Id
    Required: true
  SecondSubnet:
    Type: AWS::EC2::Subnet::Id
    Required: true
  ThirdSubnet:
    Type: AWS::EC2::Subnet::Id
    Description: Leave it blank for two zones.
    AllowEmpty: true
  Licence:
    Type: String
    Description: Paste the whole licence file.
    Widget: TextArea
    Required: true
  AcceptTerms:
    Type: String
    Widget: Checkbox
    Required: true
  NodeType:
    Type: AWS::EC2::InstanceType
    Default: t3.medium
  Port:
    Type: Number
    Description: The port that is open to 10.0.0.0/8.
    Default: 7000
    Min: 1024
    Max: 65535
  SendAlerts:
    Type: String
    Widget: Checkbox
  AlertAddress:
    Type: String
    Condition: SendsAlerts
    AllowedPattern: '[^@ ]+@[^@ ]+'
    ConstraintDescription: Give one email address.

Conditions:
  HasThirdSubnet: !Not [!Equals [!Ref ThirdSubnet, '']]
  SendsAlerts: !Equals [!Ref SendAlerts, 'yes']

Resources:
  Nodes:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: The nodes of the cluster
      VpcId: !Ref Vpc
      SecurityGroupIngress:
        - {CidrIp: 10.0.0.0/8, IpProtocol: tcp, FromPort: !Ref Port, ToPort: !Ref Port}

  Subnets:
    Type: AWS::SSM::Parameter
    Properties:
      Type: StringList
      Value: !If
        - HasThirdSubnet
        - !Sub ${FirstSubnet},${SecondSubnet},${ThirdSubnet}
        - !Sub ${FirstSubnet},${SecondSubnet}

  LicenceText:
    Type: AWS::SSM::Parameter
    Properties:
      Type: String
      Value: !Ref Licence

  Alerts:
    Type: AWS::SNS::Topic
    Condition: SendsAlerts
    Properties:
      Subscription:
        - {Protocol: email, Endpoint: !Ref AlertAddress}

Outputs:
  Zones:
    Value: !Join [',', !Ref Zones]
  Subnets:
    Value: !GetAtt Subnets.Value
  NodeType:
    Value: !Ref NodeType

# Has a parameter of each kind that `cfnkit params` asks for, and needs of each kind that the preflight checks.
Metadata:
  AWS::CloudFormation::Interface:
    ParameterGroups:
      - Label: { default: Application }
        Parameters: [Name, Size, Zones, Licence]
      - Label: { default: Database }
        Parameters: [WithDatabase, Password]
      - Label: { default: Tuning }
        Section: Advanced
        Parameters: [Servers, WithSearch]
    ParameterLabels:
      Size: { default: Server size }

Parameters:
  Servers: { Type: Number, Default: 1, Min: 1, Max: 9 }
  WithSearch: { Type: String, Widget: Checkbox }
  WithDatabase: { Type: String, Widget: Checkbox }
  Password: { Type: String, NoEcho: true, Min: 8, Condition: HasDatabase }
  Name: { Type: String, Min: 3, Description: What the application is called. }
  Size: { Type: AWS::EC2::InstanceType, Default: t3.micro }
  Zones: { Type: List<AWS::EC2::AvailabilityZone::Name>, Min: 2, Max: 3 }
  Licence: { Type: String, Widget: TextArea, Required: true }

Conditions:
  HasDatabase: !Equals [!Ref WithDatabase, "yes"]
  HasSearch: !Equals [!Ref WithSearch, "yes"]

Resources:
  Vpc:
    Type: AWS::EC2::VPC
    Properties: { CidrBlock: 10.0.0.0/16 }
  Launch:
    Type: AWS::EC2::LaunchTemplate
    Properties:
      LaunchTemplateData: { InstanceType: !Ref Size }
  Group:
    Type: AWS::AutoScaling::AutoScalingGroup
    Properties:
      AvailabilityZones: !Ref Zones
      MinSize: !Ref Servers
      MaxSize: !Ref Servers
      LaunchTemplate:
        LaunchTemplateId: !Ref Launch
        Version: !GetAtt Launch.LatestVersionNumber
  Search:
    Type: AWS::Kendra::Index
    Condition: HasSearch

AWSTemplateFormatVersion: "2010-09-09"
Description: An app that lets the office in, from any region that the network stack shares with.

Parameters:
  Refresh:
    Type: String
    Default: "1"
    Description: Change this to read the network's value again.

Resources:
  Office:
    Type: Custom::SharedValueImport
    Properties:
      ServiceToken: !ImportValue cfnkit-service-token
      Name: network/office-cidr
      Refresh: !Ref Refresh

  FromOffice:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: HTTPS from the office
      SecurityGroupIngress:
        - IpProtocol: tcp
          FromPort: 443
          ToPort: 443
          CidrIp: !GetAtt Office.Value

Outputs:
  OfficeCidr:
    Value: !GetAtt Office.Value

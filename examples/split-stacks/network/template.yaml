AWSTemplateFormatVersion: "2010-09-09"
Description: A network that tells other stacks, in two regions, which addresses are the office's.

Parameters:
  OfficeCidr:
    Type: String
    Default: 192.0.2.0/24
    Description: The addresses that every app lets in.
  OtherRegions:
    Type: CommaDelimitedList
    Default: eu-west-1
    Description: The regions that get a copy of them.

Resources:
  SharedOffice:
    Type: Custom::SharedValue
    Properties:
      ServiceToken: !ImportValue cfnkit-service-token
      Name: network/office-cidr
      Value: !Ref OfficeCidr
      Regions: !Ref OtherRegions

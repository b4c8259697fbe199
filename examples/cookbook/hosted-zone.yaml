AWSTemplateFormatVersion: "2010-09-09"
Transform: Cfnkit
Description: Finds a public hosted zone by its name, and adds a record to it.

Parameters:
  Domain:
    Type: String
    Description: The zone's name, in lower case and without the final dot.
    AllowedPattern: "[a-z0-9.-]*[a-z0-9]"

Resources:
  Zone:
    Type: Custom::ApiLookup
    Properties:
      Call: route53:ListHostedZonesByName
      Parameters: {DNSName: !Ref Domain}
      Select:
        # DNSName says only where the list starts, and a private zone may have the same name.
        Path: !Sub "one(HostedZones[?Name == '${Domain}.' && Config.PrivateZone != `true`]).Id"

  Record:
    Type: AWS::Route53::RecordSet
    Properties:
      # Route 53 gives the id as /hostedzone/Z123.
      HostedZoneId: !Select [2, !Split [/, !GetAtt Zone.Path]]
      Name: !Sub www.${Domain}.
      Type: A
      TTL: "300"
      ResourceRecords: [192.0.2.1]

AWSTemplateFormatVersion: "2010-09-09"
Transform: Cfnkit
Description: Gets a certificate in us-east-1, where CloudFront needs it, from a stack in any region.

Parameters:
  Domain:
    Type: String
  ZoneId:
    Type: AWS::Route53::HostedZone::Id

Resources:
  Certificate:
    Type: Custom::ApiResource
    Properties:
      Region: us-east-1
      # A certificate cannot be changed, so each parameter is in the Key, and there is no Update.
      Key: !Sub certificate:${AWS::StackName}:${ZoneId}:${Domain}
      Create:
        - Name: request
          Call: acm:RequestCertificate
          Parameters: {DomainName: !Ref Domain, ValidationMethod: DNS}
        # ACM takes several seconds to show the certificate, and the record that validates it.
        - Name: pending
          Call: acm:DescribeCertificate
          Parameters: {CertificateArn.$: request.CertificateArn}
          IgnoreErrors: [ResourceNotFoundException]
          Until: pending.Certificate.DomainValidationOptions[0].ResourceRecord
        # Delete leaves this record, because the account's other certificates for the domain are renewed with it.
        - Call: route53:ChangeResourceRecordSets
          Parameters:
            HostedZoneId: !Ref ZoneId
            ChangeBatch:
              Changes:
                - Action: UPSERT
                  ResourceRecordSet:
                    Name.$: pending.Certificate.DomainValidationOptions[0].ResourceRecord.Name
                    Type: CNAME
                    TTL: 300
                    ResourceRecords:
                      - Value.$: pending.Certificate.DomainValidationOptions[0].ResourceRecord.Value
        - Name: validated
          Call: acm:DescribeCertificate
          Parameters: {CertificateArn.$: request.CertificateArn}
          Until: validated.Certificate.Status != 'PENDING_VALIDATION'
          Assert: validated.Certificate.Status == 'ISSUED'
      Delete:
        # ACM refuses to delete a certificate until CloudFront has released it.
        - Name: current
          Call: acm:DescribeCertificate
          Parameters: {CertificateArn.$: request.CertificateArn}
          Until: "!(current.Certificate.InUseBy)"
        - Call: acm:DeleteCertificate
          Parameters: {CertificateArn.$: request.CertificateArn}
      Select: {Arn: request.CertificateArn}
      Policy:
        - Effect: Allow
          Action: acm:RequestCertificate
          Resource: "*"
          Condition:
            ForAllValues:StringEquals:
              acm:DomainNames: [!Ref Domain]
        # The certificate's id is not known beforehand.
        - Effect: Allow
          Action: [acm:DeleteCertificate, acm:DescribeCertificate]
          Resource: !Sub arn:${AWS::Partition}:acm:us-east-1:${AWS::AccountId}:certificate/*
        - Effect: Allow
          Action: route53:ChangeResourceRecordSets
          Resource: !Sub arn:${AWS::Partition}:route53:::hostedzone/${ZoneId}
          Condition:
            ForAllValues:StringLike:
              route53:ChangeResourceRecordSetsActions: [UPSERT]
              route53:ChangeResourceRecordSetsNormalizedRecordNames: [_*]
              route53:ChangeResourceRecordSetsRecordTypes: [CNAME]

Outputs:
  CertificateArn:
    Value: !GetAtt Certificate.Arn

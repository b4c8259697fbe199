AWSTemplateFormatVersion: "2010-09-09"
Transform: [Cfnkit, AWS::Serverless-2016-10-31]
Description: A site from a local folder, behind CloudFront, on a versioned bucket that is deleted with its stack.

Parameters:
  Greeting:
    Type: String
    Default: Hello

Resources:
  Bucket:
    Type: AWS::S3::Bucket
    Properties:
      VersioningConfiguration: { Status: Enabled }

  # Site deletes only its current objects. This deletes their older versions too, when the whole stack is deleted.
  Emptier:
    Type: Custom::EmptyOnDelete
    Properties:
      BucketName: !Ref Bucket

  # SAM uploads the folder as it would a layer's, and the transform makes this a Custom::BucketContents.
  Site:
    Type: AWS::Serverless::LayerVersion
    Metadata:
      Cfnkit:
        ContentsOf: Bucket
        DistributionId: !Ref Distribution
        Files:
          config.json:
            greeting: !Ref Greeting
            url: !Sub https://${Distribution.DomainName}
        Headers:
          - { Pattern: "*", CacheControl: no-cache }
          - { Pattern: assets/*, CacheControl: max-age=3600 }
    Properties:
      ContentUri: site/

  Distribution:
    Type: AWS::CloudFront::Distribution
    Properties:
      DistributionConfig:
        Enabled: true
        DefaultRootObject: index.html
        Origins:
          - Id: bucket
            DomainName: !GetAtt Bucket.RegionalDomainName
            OriginAccessControlId: !GetAtt Access.Id
            S3OriginConfig: { OriginAccessIdentity: "" }
        DefaultCacheBehavior:
          TargetOriginId: bucket
          ViewerProtocolPolicy: redirect-to-https
          CachePolicyId: 658327ea-f89d-4fab-a63d-7e88639e58f6 # AWS's CachingOptimized

  Access:
    Type: AWS::CloudFront::OriginAccessControl
    Properties:
      OriginAccessControlConfig:
        Name: !Sub ${AWS::StackName}-${AWS::Region}
        OriginAccessControlOriginType: s3
        SigningBehavior: always
        SigningProtocol: sigv4

  BucketPolicy:
    Type: AWS::S3::BucketPolicy
    Properties:
      Bucket: !Ref Bucket
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: { Service: cloudfront.amazonaws.com }
            Action: s3:GetObject
            Resource: !Sub ${Bucket.Arn}/*
            Condition:
              StringEquals:
                AWS:SourceArn: !Sub arn:${AWS::Partition}:cloudfront::${AWS::AccountId}:distribution/${Distribution}

Outputs:
  Url:
    Value: !Sub https://${Distribution.DomainName}
  Bucket:
    Value: !Ref Bucket
  Distribution:
    Value: !Ref Distribution
  Objects:
    Value: !GetAtt Site.Count

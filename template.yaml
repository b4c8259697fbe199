AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: The cfnkit provider. Install it once in each account and region.

Parameters:
  OtherAccountBuckets:
    Type: CommaDelimitedList
    Default: ""
    Description: >-
      ARNs of buckets in other accounts whose notifications the provider may change.
      Each bucket's own policy has to allow the provider's role too.
    AllowedPattern: "(arn:[a-z-]+:s3:::[A-Za-z0-9._*-]+)?"
    ConstraintDescription: must be bucket ARNs separated by commas, such as arn:aws:s3:::one,arn:aws:s3:::two

Conditions:
  HasOtherAccountBuckets: !Not [!Equals [!Select [0, !Ref OtherAccountBuckets], ""]]

Resources:
  Provider:
    Type: AWS::Serverless::Function
    Metadata:
      BuildMethod: rust-cargolambda
      BuildProperties:
        Binary: cfnkit-provider
    Properties:
      # A resource can never change its ServiceToken, so this name has to stay as it is.
      FunctionName: cfnkit-provider
      Description: Serves cfnkit's custom resources.
      CodeUri: crates/cfnkit-provider
      Handler: bootstrap
      Runtime: provided.al2023
      Architectures: [x86_64]
      MemorySize: 512
      Timeout: 900
      Role: !GetAtt ProviderRole.Arn
      LoggingConfig:
        LogGroup: !Ref ProviderLogs
      Environment:
        Variables:
          CFNKIT_STATE_BUCKET: !Ref StateBucket

  # Whoever may invoke the provider borrows this role, so it is narrow until a parameter widens it.
  ProviderRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal:
              Service: lambda.amazonaws.com
            Action: sts:AssumeRole
      Policies:
        - PolicyName: Framework
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              # Without logs:CreateLogGroup, a late log line cannot bring a deleted group back.
              - Sid: WriteOwnLogs
                Effect: Allow
                Action:
                  - logs:CreateLogStream
                  - logs:PutLogEvents
                Resource: !GetAtt ProviderLogs.Arn
              - Sid: KeepState
                Effect: Allow
                Action:
                  - s3:GetObject
                  - s3:PutObject
                  - s3:PutObjectTagging
                Resource: !Sub ${StateBucket.Arn}/*
              # S3 answers 403 for a missing key, not 404, unless the caller may list the bucket.
              - Sid: SeeThatStateIsMissing
                Effect: Allow
                Action: s3:ListBucket
                Resource: !GetAtt StateBucket.Arn
        - PolicyName: BucketNotification
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Sid: ThisAccountsBuckets
                Effect: Allow
                Action:
                  - s3:GetBucketNotification
                  - s3:PutBucketNotification
                Resource: !Sub arn:${AWS::Partition}:s3:::*
                Condition:
                  StringEquals:
                    aws:ResourceAccount: !Ref AWS::AccountId
              - !If
                - HasOtherAccountBuckets
                - Sid: OtherAccountBuckets
                  Effect: Allow
                  Action:
                    - s3:GetBucketNotification
                    - s3:PutBucketNotification
                  Resource: !Ref OtherAccountBuckets
                - !Ref AWS::NoValue
              - Sid: NeverTheStateBucket
                Effect: Deny
                Action:
                  - s3:GetBucketNotification
                  - s3:PutBucketNotification
                Resource: !GetAtt StateBucket.Arn

  ProviderLogs:
    Type: AWS::Logs::LogGroup
    Properties:
      LogGroupName: /aws/lambda/cfnkit-provider
      RetentionInDays: 90

  # It outlives the stack, and has no fixed name that would stand in the way of the next install.
  StateBucket:
    Type: AWS::S3::Bucket
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BucketEncryption:
        ServerSideEncryptionConfiguration:
          - ServerSideEncryptionByDefault:
              SSEAlgorithm: AES256
      OwnershipControls:
        Rules:
          - ObjectOwnership: BucketOwnerEnforced
      PublicAccessBlockConfiguration:
        BlockPublicAcls: true
        BlockPublicPolicy: true
        IgnorePublicAcls: true
        RestrictPublicBuckets: true
      VersioningConfiguration:
        Status: Enabled
      LifecycleConfiguration:
        Rules:
          - Id: ExpireOldVersions
            Status: Enabled
            NoncurrentVersionExpiration:
              NoncurrentDays: 30
            ExpiredObjectDeleteMarker: true
          - Id: ExpireFinishedRecords
            Status: Enabled
            TagFilters:
              - Key: cfnkit-finished
                Value: "true"
            ExpirationInDays: 30

  StateBucketPolicy:
    Type: AWS::S3::BucketPolicy
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      Bucket: !Ref StateBucket
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Sid: TlsOnly
            Effect: Deny
            Principal: "*"
            Action: s3:*
            Resource:
              - !GetAtt StateBucket.Arn
              - !Sub ${StateBucket.Arn}/*
            Condition:
              Bool:
                aws:SecureTransport: "false"

  ServiceTokenParameter:
    Type: AWS::SSM::Parameter
    Properties:
      Name: /cfnkit/service-token
      Description: The ServiceToken of every cfnkit resource.
      Type: String
      Value: !GetAtt Provider.Arn

Outputs:
  ServiceToken:
    Description: The ServiceToken of every cfnkit resource.
    Value: !GetAtt Provider.Arn
    Export:
      Name: cfnkit-service-token
  RoleArn:
    Description: The principal that another account's bucket policy has to allow.
    Value: !GetAtt ProviderRole.Arn
  StateBucket:
    Description: Where the provider records who owns what. It is kept when this stack is deleted.
    Value: !Ref StateBucket

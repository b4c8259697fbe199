# A stack with an entry of its own on the bucket that Terraform uses.
Resources:
  Queue:
    Type: AWS::SQS::Queue
  Policy:
    Type: AWS::SQS::QueuePolicy
    Properties:
      Queues: [!Ref Queue]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal:
              Service: s3.amazonaws.com
            Action: sqs:SendMessage
            Resource: !GetAtt Queue.Arn
  Entry:
    Type: Custom::BucketNotification
    DependsOn: Policy
    Properties:
      ServiceToken: !ImportValue cfnkit-service-token
      BucketName: uploads
      QueueArn: !GetAtt Queue.Arn
      Events: ["s3:ObjectCreated:*"]
      Prefix: stack/

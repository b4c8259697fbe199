# A stack with an entry of its own on the bucket that Terraform uses.
Resources:
  Queue:
    Type: AWS::SQS::Queue
  Entry:
    Type: Custom::BucketNotification
    Properties:
      ServiceToken: !ImportValue cfnkit-service-token
      BucketName: uploads
      QueueArn: !GetAtt Queue.Arn
      Events: ["s3:ObjectCreated:*"]
      Prefix: stack/

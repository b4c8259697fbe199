Transform: AWS::Serverless-2016-10-31
Description: The provider's stack while its function runs Python.

Resources:
  Bucket:
    Type: AWS::S3::Bucket

  Provider:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-provider
      CodeUri: python
      Handler: with_cfnresponse.handler
      Runtime: python3.13
      Timeout: 60
      Policies:
        - Statement:
            - Effect: Allow
              Action: [s3:DeleteObject, s3:PutObject]
              Resource: !Sub ${Bucket.Arn}/*

Outputs:
  ServiceToken:
    Value: !GetAtt Provider.Arn
  Bucket:
    Value: !Ref Bucket

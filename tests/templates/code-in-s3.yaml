AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: A function whose own code is own.zip, and one deployment from the same bucket.

Parameters:
  Bucket:
    Type: String
  Key:
    Type: String

Resources:
  Function:
    Type: AWS::Serverless::Function
    Properties:
      Runtime: python3.13
      Handler: app.handler
      CodeUri:
        Bucket: !Ref Bucket
        Key: own.zip
      Tags:
        cfnkit:deployments: enabled

  Release:
    Type: Custom::LambdaDeployment
    UpdateReplacePolicy: Retain
    Properties:
      ServiceToken: !ImportValue cfnkit-service-token
      ServiceTimeout: 120
      FunctionName: !Ref Function
      Timeout: 20
      Code:
        S3Bucket: !Ref Bucket
        S3Key: !Ref Key

Outputs:
  Function:
    Value: !Ref Function
  Version:
    Value: !GetAtt Release.Version
  Ref:
    Value: !Ref Release

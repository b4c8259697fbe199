AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: A bucket that CloudFormation names triggers a function that writes back to it.

Parameters:
  Suffix:
    Type: String
    Default: .jpg
    Description: Uploads under photos/ whose keys end like this get a thumbnail.

Resources:
  Photos:
    Type: AWS::S3::Bucket
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain

  Thumbnailer:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: src
      Handler: thumbnailer.handler
      Runtime: python3.13
      Timeout: 30
      Policies:
        - Statement:
            - Effect: Allow
              Action: s3:GetObject
              Resource: !Sub ${Photos.Arn}/photos/*
            - Effect: Allow
              Action: s3:PutObject
              Resource: !Sub ${Photos.Arn}/thumbnails/*

  Permission:
    Type: AWS::Lambda::Permission
    Properties:
      FunctionName: !Ref Thumbnailer
      Action: lambda:InvokeFunction
      Principal: s3.amazonaws.com
      SourceAccount: !Ref AWS::AccountId
      SourceArn: !GetAtt Photos.Arn

  OnUpload:
    Type: Custom::BucketNotification
    DependsOn: Permission # S3 checks it when the notification is set.
    Properties:
      ServiceToken: !ImportValue cfnkit-service-token
      ServiceTimeout: 120
      BucketName: !Ref Photos
      LambdaFunctionArn: !GetAtt Thumbnailer.Arn
      Events:
        - s3:ObjectCreated:*
      Prefix: photos/ # The function writes under thumbnails/, so it cannot trigger itself.
      Suffix: !Ref Suffix

Outputs:
  Bucket:
    Value: !Ref Photos
  Function:
    Value: !GetAtt Thumbnailer.Arn
  NotificationId:
    Value: !GetAtt OnUpload.Id

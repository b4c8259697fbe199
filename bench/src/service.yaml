  FunctionNNN:
    Type: AWS::Lambda::Function
    Properties:
      FunctionName:
        Kit::Lower: !Sub ${App}-Service-NNN
      Role: !GetAtt RoleNNN.Arn
      Runtime: python3.13
      Handler: index.handler
      Code: {S3Bucket: builds, S3Key: NNN/base.zip}
      Tags:
        - {Key: "cfnkit:deployments", Value: enabled}
  ReleaseNNN:
    Type: Custom::LambdaDeployment
    Properties:
      FunctionName: !Ref FunctionNNN
      Code: {S3Bucket: builds, S3Key: NNN/release.zip}
      MemorySize: 256
      Environment:
        Variables:
          APP: !Ref App
          BUCKET: !Ref Uploads
  PermissionNNN:
    Type: AWS::Lambda::Permission
    Properties:
      FunctionName: !Ref ReleaseNNN
      Action: lambda:InvokeFunction
      Principal: s3.amazonaws.com
      SourceArn: !GetAtt Uploads.Arn
  TriggerNNN:
    Type: Custom::BucketNotification
    DependsOn: PermissionNNN
    Properties:
      BucketName: !Ref Uploads
      LambdaFunctionArn: !GetAtt ReleaseNNN.VersionArn
      Events: ["s3:ObjectCreated:*"]
      Prefix: service-NNN/
  RoleNNN:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Statement:
          - {Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}
      Policies:
        - PolicyName: access
          PolicyDocument:
            Statement:

# The thumbnailer without cfnkit. The cycle appears only after the SAM transform.
Transform: AWS::Serverless-2016-10-31

Resources:
  Photos:
    Type: AWS::S3::Bucket

  Thumbnailer:
    Type: AWS::Serverless::Function
    Properties:
      CodeUri: ../../examples/thumbnailer/src
      Handler: thumbnailer.handler
      Runtime: python3.13
      Policies:
        - S3ReadPolicy:
            BucketName: !Ref Photos
      Events:
        OnUpload:
          Type: S3
          Properties:
            Bucket: !Ref Photos
            Events: s3:ObjectCreated:*

Type: Custom::BucketNotification
Valid:
  BucketName: demo-uploads
  LambdaFunctionArn: arn:aws:lambda:us-east-1:123456789012:function:thumbnailer
  Events: ["s3:ObjectCreated:*"]
  Prefix: images/
Changed:
  BucketName: demo-uploads
  LambdaFunctionArn: arn:aws:lambda:us-east-1:123456789012:function:thumbnailer
  Events: ["s3:ObjectCreated:*"]
  Prefix: photos/
Replacing:
  BucketName: demo-archive
  LambdaFunctionArn: arn:aws:lambda:us-east-1:123456789012:function:thumbnailer
  Events: ["s3:ObjectCreated:*"]
  Prefix: images/
Invalid:
  BucketName: no-such-bucket
  LambdaFunctionArn: arn:aws:lambda:us-east-1:123456789012:function:thumbnailer
  Events: ["s3:ObjectCreated:*"]
  Prefix: images/

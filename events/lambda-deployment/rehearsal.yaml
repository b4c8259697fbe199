Type: Custom::LambdaDeployment
Valid:
  FunctionName: demo-api
  Code: { S3Bucket: demo-artifacts, S3Key: api-1.0.zip }
  Environment: { Variables: { RELEASE: 1.0 } }
Changed:
  FunctionName: demo-api
  Code: { S3Bucket: demo-artifacts, S3Key: api-1.1.zip }
  Environment: { Variables: { RELEASE: 1.1 } }
Replacing:
  FunctionName: demo-worker
  Code: { S3Bucket: demo-artifacts, S3Key: api-1.0.zip }
Invalid:
  FunctionName: demo-api
  Code: { S3Bucket: demo-artifacts, S3Key: never-uploaded.zip }
  MemorySize: 256

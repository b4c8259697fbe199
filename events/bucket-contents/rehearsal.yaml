Type: Custom::BucketContents
Valid:
  RoleArn: arn:aws:iam::123456789012:role/cfnkit/contents
  BucketName: site
  Sources: [{ S3Bucket: artifacts, S3Key: site-1.zip }]
  Files: { config.json: { Mode: blue }, old.html: Old }
# One object changes its bytes, one its headers, one is added and one is removed.
Changed:
  RoleArn: arn:aws:iam::123456789012:role/cfnkit/contents
  BucketName: site
  Sources: [{ S3Bucket: artifacts, S3Key: site-2.zip }]
  Files: { config.json: { Mode: blue }, new.html: New }
  Headers: [{ Pattern: "*.json", CacheControl: no-cache }]
Replacing:
  RoleArn: arn:aws:iam::123456789012:role/cfnkit/contents
  BucketName: site
  Prefix: v2/
  Sources: [{ S3Bucket: artifacts, S3Key: site-1.zip }]
Invalid:
  # There is no role.
  - { BucketName: site, Files: { index.html: Hello } }
  # The provider's own records are there.
  - { RoleArn: "arn:aws:iam::123456789012:role/cfnkit/contents", BucketName: cfnkit-state, Files: { index.html: Hello } }
  # A key leaves its folder.
  - { RoleArn: "arn:aws:iam::123456789012:role/cfnkit/contents", BucketName: site, Files: { ../index.html: Hello } }

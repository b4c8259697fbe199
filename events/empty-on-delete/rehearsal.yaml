# A rehearsal's buckets are not resources of its stack, so every sequence has to leave their objects alone.
Type: Custom::EmptyOnDelete
Valid: { BucketName: site, RoleArn: "arn:aws:iam::123456789012:role/cfnkit/emptier" }
Changed: { BucketName: site, RoleArn: "arn:aws:iam::123456789012:role/cfnkit/other" }
Replacing: { BucketName: logs, RoleArn: "arn:aws:iam::123456789012:role/cfnkit/emptier" }
Invalid:
  - { BucketName: "arn:aws:s3:::site", RoleArn: "arn:aws:iam::123456789012:role/cfnkit/emptier" }
  - { BucketName: cfnkit-state, RoleArn: "arn:aws:iam::123456789012:role/cfnkit/emptier" }
  - { BucketName: site }

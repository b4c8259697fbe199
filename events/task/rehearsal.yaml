# With IfNoneMatch, S3 refuses a second write. So a duplicate or a rollback that ran the task again would fail.
Type: Custom::Task
Valid:
  RoleArn: arn:aws:iam::123456789012:role/cfnkit/seeder
  Steps:
    - { Name: put, Call: "s3:PutObject", Parameters: { Bucket: seeds, Key: 001.txt, Body: first, IfNoneMatch: "*" } }
  Cancel:
    - { Call: "s3:DeleteObject", Parameters: { Bucket: seeds, Key: 001.txt } }
  Select: { ETag: put.ETag }
Changed:
  RoleArn: arn:aws:iam::123456789012:role/cfnkit/seeder
  Steps:
    - { Name: put, Call: "s3:PutObject", Parameters: { Bucket: seeds, Key: 002.txt, Body: second, IfNoneMatch: "*" } }
  Select: { ETag: put.ETag }
Replacing:
  RoleArn: arn:aws:iam::123456789012:role/cfnkit/seeder
  Region: eu-west-1
  Steps:
    - { Name: put, Call: "s3:PutObject", Parameters: { Bucket: seeds-eu, Key: 001.txt, Body: first, IfNoneMatch: "*" } }
  Select: { ETag: put.ETag }
Invalid:
  - RoleArn: arn:aws:iam::123456789012:role/cfnkit/seeder
    Steps:
      - { Call: "s3:PutObject", Parameters: { Bucket: seeds, Kee: 003.txt } }
  - RoleArn: arn:aws:iam::123456789012:role/cfnkit/seeder
    Steps:
      - { Call: "s3:PutObject", Parameters: { Bucket: no-such-bucket, Key: 003.txt, Body: third } }
Exemptions:
  - Harm: Orphan
    Because: A task never undoes its work.

Type: Custom::Sanitize
Valid: { Value: Feature/New_Login Page, For: S3Bucket }
Changed: { Value: Feature/New_Login Page, For: DnsLabel }
Invalid: { Value: Feature/New_Login Page, For: Anything }

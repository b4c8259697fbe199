Type: Custom::Manifest
Valid: { Bucket: media, Key: "${Unique}.json", Values: { title: One } }
Changed: { Bucket: media, Key: "${Unique}.json", Values: { title: Two } }
Replacing: { Bucket: media, Key: "moved/${Unique}.json", Values: { title: One } }
Invalid:
  - { Bucket: no-such-bucket, Key: "${Unique}.json", Values: { title: One } }
  - { Bucket: media, Key: "", Values: { title: One } }

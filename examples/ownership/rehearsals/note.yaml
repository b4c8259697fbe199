Type: Custom::Note
Valid: { Bucket: notes, Key: a.txt, Text: first }
Changed: { Bucket: notes, Key: a.txt, Text: second }
Replacing: { Bucket: notes, Key: b.txt, Text: first }
Invalid:
  - { Bucket: no-such-bucket, Key: a.txt, Text: first }
  - { Bucket: notes, Key: taken.txt, Text: first }

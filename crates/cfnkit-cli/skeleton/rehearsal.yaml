# The properties that the rehearsal deploys. The sandbox holds every bucket named here but Invalid's.
Type: Custom::Note
Valid: { Bucket: notes, Text: Hello }
Changed: { Bucket: notes, Text: Hello again }
Replacing: { Bucket: other-notes, Text: Hello }
Invalid: { Bucket: no-such-bucket, Text: Hello }

Description: A stack whose notes the Python handler made.

Parameters:
  ServiceToken: { Type: String }
  Bucket: { Type: String }
  Text: { Type: String, Default: first }
  LastBucket: { Type: String }

Resources:
  Edited:
    Type: Custom::Note
    Properties: { ServiceToken: !Ref ServiceToken, ServiceTimeout: 60, Bucket: !Ref Bucket, Key: edited, Text: !Ref Text }
  Untouched:
    Type: Custom::Note
    Properties: { ServiceToken: !Ref ServiceToken, ServiceTimeout: 60, Bucket: !Ref Bucket, Key: untouched, Text: kept }
  Last:
    Type: Custom::Note
    DependsOn: Edited
    Properties: { ServiceToken: !Ref ServiceToken, ServiceTimeout: 60, Bucket: !Ref LastBucket, Key: last, Text: kept }

Outputs:
  Id:
    Value: !Ref Edited
  Uri:
    Value: !GetAtt Edited.Uri
